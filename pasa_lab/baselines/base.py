"""A watermark that reweighs the possible tokens by the last few, in the shared decoding loop."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pasa_core.generation.sampler import draw
from pasa_core.keys import Key

Context = tuple[int, ...]


class Secret(NamedTuple):
    """What marking and detection share."""

    key: Key
    vocabulary: int  # how many tokens there are

    def integers(self, count: int) -> list[int]:
        """Seeds for a library that brings its own hash."""
        return (self.key.uniform("baseline", 0, 0, np.arange(count)) * 2**30).astype(int).tolist()


class Baseline(ABC):
    name: str
    width: int = 1  # tokens of context; a text starts after that many zeros
    sub_keys: int = 1  # each text gets one at random
    skips_repeats: bool = False  # whether a context that came before is left unmarked
    search_bonus: float = 0  # above 0, strong marking's beam search writes, with this many nats for each of `worth`

    @abstractmethod
    def reweigh(
        self, secret: Secret, sub_key: int, context: Context, tokens: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """New weights for the possible `tokens`, whose probabilities are `weights`. All three are [candidate]."""

    @abstractmethod
    def log_p(self, secret: Secret, tokens: list[int]) -> float:
        """The natural logarithm of the text's p-value."""

    def worth(self, secret: Secret, sub_key: int, context: Context, tokens: np.ndarray) -> np.ndarray:
        """[candidate]: what each token would add to the score, above chance. Only a beam search needs it."""
        raise NotImplementedError

    def is_repeat(self, past: Sequence[int], tokens: np.ndarray) -> np.ndarray:
        """[candidate]: whether the detector would pass over it after `past`, which opens with `width` zeros."""
        context = past[-self.width :]
        followers = [past[at] for at in range(self.width, len(past)) if past[at - self.width : at] == context]
        return np.full(len(tokens), bool(followers)) if self.skips_repeats else np.isin(tokens, followers)

    def first_uses(self, tokens: list[int]) -> dict[Context, int]:
        """The token that followed each context the first time."""
        padded = [0] * self.width + tokens
        return {tuple(padded[at : at + self.width]): tokens[at] for at in reversed(range(len(tokens)))}


class BaselineSampler:
    def __init__(self, baseline: Baseline, secret: Secret, rng: np.random.Generator) -> None:
        self.baseline, self.secret, self.rng = baseline, secret, rng
        self.sub_key = int(rng.integers(baseline.sub_keys))
        self.context: Context = (0,) * baseline.width
        self.seen: set[Context] = set()

    def __call__(self, tokens: np.ndarray, chances: np.ndarray) -> int:
        if not (self.baseline.skips_repeats and self.context in self.seen):
            chances = self.baseline.reweigh(self.secret, self.sub_key, self.context, tokens, chances)
        choice = draw(chances, self.rng)
        self.seen.add(self.context)
        self.context = (*self.context, int(tokens[choice]))[1:]
        return choice


class BaselineGuide:
    """A `Guide` for strong marking's beam search."""

    def __init__(self, baseline: Baseline, secret: Secret, rng: np.random.Generator) -> None:
        self.baseline, self.secret, self.rng = baseline, secret, rng
        self.sub_key = int(rng.integers(baseline.sub_keys))
        self.texts: list[Context] = [(0,) * baseline.width]
        self.bonus = np.zeros(1)

    def total_bonus(self, candidates: np.ndarray) -> np.ndarray:
        peer = self.baseline
        worth = [
            peer.worth(self.secret, self.sub_key, text[-peer.width :], tokens) * ~peer.is_repeat(text, tokens)
            for text, tokens in zip(self.texts, candidates, strict=True)
        ]
        self.candidates, self.offered = candidates, self.bonus[:, None] + peer.search_bonus * np.array(worth)
        return self.offered

    def advance(self, parents: np.ndarray, choices: np.ndarray) -> None:
        tokens = self.candidates[parents, choices].tolist()
        self.texts = [(*self.texts[parent], token) for parent, token in zip(parents, tokens, strict=True)]
        self.bonus = self.offered[parents, choices]
