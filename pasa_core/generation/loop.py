"""The decoding loop that the app, the command line and the experiments share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch

from ..backends.models import LanguageModel
from ..errors import resources_explained
from .sampler import Sampler, distribution
from .settings import Sampling

PREDICTABLE = 0.6  # nats a token
BRIEF = 32  # tokens


@dataclass
class Completion:
    """A continuation so far."""

    model: LanguageModel = field(repr=False)
    tokens: list[int] = field(default_factory=list)
    surprisal: float = 0.0  # nats: how much choice the model had, which bounds the evidence
    ended: bool = False  # by the model itself, rather than by the length

    @property
    def text(self) -> str:
        return self.model.text(self.tokens)

    @property
    def why_faint(self) -> str:
        """Why this text, if it goes undetected, carries so little evidence."""
        count = len(self.tokens)
        if count >= BRIEF and self.surprisal < PREDICTABLE * count:
            return (
                "The mark hides in the model's free choices, and here it had few: nearly every word was predictable "
                f"({self.surprisal / count:.2f} nats a token). Ask an open question, or raise the temperature."
            )
        return f"Evidence builds up word by word, and {count} tokens gave too little. Ask for a longer answer."


@torch.inference_mode()
def decode(
    model: LanguageModel, prompts: Sequence[Sequence[int]], sampling: Sampling, sampler: Sampler
) -> Iterator[list[Completion]]:
    """Yield the same completions after every token. To stop, stop iterating."""
    model.check_room(max(prompts, key=len), sampling.max_tokens)
    completions = [Completion(model) for _ in prompts]
    rows = list(range(len(prompts)))
    with resources_explained():
        batch = model.start(prompts)
        for step in range(1, sampling.max_tokens + 1):
            q = distribution(model.usable_logits(batch, may_stop=sampling.may_stop), sampling)
            tokens = sampler(q, rows)
            for row, token, chance in zip(rows, tokens, q[range(len(rows)), tokens].tolist(), strict=True):
                completions[row].ended = token in model.end_tokens
                if not completions[row].ended:
                    completions[row].tokens.append(token)
                    completions[row].surprisal -= math.log(chance)
            yield completions
            going = [place for place, row in enumerate(rows) if not completions[row].ended]
            if not going or step == sampling.max_tokens:
                return
            rows = [rows[place] for place in going]
            batch.step(going, [tokens[place] for place in going])
