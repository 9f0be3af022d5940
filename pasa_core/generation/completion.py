"""A text as it is being written."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..backends.models import LanguageModel
from .answer import Answer
from .settings import LONGEST_STOP, Sampling


@dataclass
class Completion:
    model: LanguageModel = field(repr=False)
    prompt: list[int] = field(repr=False)
    sampling: Sampling
    tokens: list[int] = field(default_factory=list)
    surprisal: float = 0.0  # nats: how much choice the model had, which bounds the evidence
    ended: bool = False  # by the model itself or by a stop string, rather than by the length

    def __post_init__(self) -> None:
        self.model.check_room(self.prompt, self.sampling.max_tokens)

    @property
    def is_done(self) -> bool:
        return self.ended or len(self.tokens) >= self.sampling.max_tokens

    def extend(self, tokens: Iterable[int]) -> None:
        """Add tokens until one ends the text."""
        for token in tokens:
            self.ended |= token in self.model.end_tokens
            if self.ended:
                return
            self.tokens.append(token)
            if self.sampling.stop:
                tail = self.model.text(self.tokens[-4 * LONGEST_STOP :])  # a token may be one byte of a character
                self.ended = any(stop in tail for stop in self.sampling.stop)

    @property
    def text(self) -> str:
        """Up to the first stop string. What may be the beginning of one is held back, so the text only ever grows."""
        is_done = self.is_done  # first, as another thread may be adding tokens
        text, stops = self.model.text(self.tokens), self.sampling.stop
        ends = [text.index(stop) for stop in stops if stop in text]
        if not is_done:
            ends += [len(text) - size for stop in stops for size in range(len(stop)) if text.endswith(stop[:size])]
        return text[: min(ends, default=None)]

    @property
    def answer(self) -> Answer:
        """As it stands now."""
        return Answer(self.text, self.sampling, len(self.prompt), len(self.tokens), self.surprisal, self.ended)
