"""The same sampler, inside transformers' own `generate`.

transformers tells a watermark nothing of the call. So the processor watches what is done with its choices, and refuses
a way of decoding that would lose the mark.
"""

import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor
from transformers.generation.configuration_utils import BaseWatermarkingConfig

from ..errors import PasaError
from ..maps.cluster_map import OUTPUT_PADDING, ClusterMap
from .sampler import Sampler, row_generators
from .settings import SHORT_ANSWER

MakeSampler = Callable[[np.random.Generator], Sampler]
ONE_PATH = "PASA marks one token after another, so beam search and assisted decoding, which go back, would lose it."
NO_CHOICE = (
    "There is no choice to hide a mark in, so this text will not be detected. Raise top_p, top_k or temperature."
)
LEAST_CHOICE = 0.5  # nats, in all of a short answer's tokens


def _random_state(device: torch.device) -> Tensor:
    return torch.get_rng_state() if device.type == "cpu" else torch.get_device_module(device).get_rng_state(device)


class PasaProcessor(LogitsProcessor):
    """Sees the final distribution, and leaves only the chosen token in it."""

    def __init__(self, make_sampler: MakeSampler, vocabulary: int) -> None:
        self.make_sampler, self.vocabulary = make_sampler, vocabulary
        self.samplers: list[Sampler] = []
        self.before: tuple[Tensor, Tensor] | None = None  # the last step's input, and torch's random state
        self.surprisals: list[float] = []  # [step]: the most of any row

    @property
    def supports_continuous_batching(self) -> NoReturn:
        """Were this False, transformers would drop the processor and write unmarked text."""
        raise PasaError("Continuous batching does not say which text a row belongs to. Use generate, with padding.")

    def _check_decoding(self, input_ids: Tensor) -> None:
        if self.before is None:
            return
        ids, random_state = self.before
        if not torch.equal(input_ids[:, :-1], ids):
            raise PasaError(ONE_PATH)
        if torch.equal(_random_state(input_ids.device), random_state):  # nothing was drawn
            raise PasaError("Greedy decoding leaves no choice to hide a mark in. Pass do_sample=True.")

    def _distributions(self, scores: Tensor) -> np.ndarray:
        """Q [row, vocabulary]."""
        q = scores[:, : self.vocabulary].float().softmax(1).cpu().numpy()
        if np.isnan(q).any():
            raise PasaError(
                f"No token of the vocabulary is left to choose from. If the model favours the spare ids from "
                f"{self.vocabulary:,} on, list them in suppress_tokens."
            )
        return q

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Any:
        self._check_decoding(input_ids)
        if not self.samplers:  # the seed comes from torch, so `set_seed` makes a run repeatable
            self.samplers = [*map(self.make_sampler, row_generators(int(torch.randint(2**62, ())), len(scores)))]
        q, tokens = self._distributions(scores), []
        for chances, sampler in zip(q, self.samplers, strict=True):
            possible = np.flatnonzero(chances)
            tokens.append(int(possible[sampler(possible, chances[possible].astype(float))]))
        self.surprisals.append(-np.log(q[range(len(q)), tokens].min()))
        if len(self.surprisals) == SHORT_ANSWER // 2 and sum(self.surprisals) < LEAST_CHOICE:
            warnings.warn(NO_CHOICE, stacklevel=2)
        self.before = input_ids.clone(), _random_state(input_ids.device)
        return torch.full_like(scores, -torch.inf).scatter_(1, torch.tensor(tokens, device=scores.device)[:, None], 0)


class PasaConfig(BaseWatermarkingConfig):
    __slots__ = ("_make_sampler", "_map")  # the base class prints and saves whatever is in `__dict__`

    def __init__(self, make_sampler: MakeSampler, cluster_map: ClusterMap) -> None:
        self._make_sampler, self._map = make_sampler, cluster_map

    def __deepcopy__(self, memo: object) -> "PasaConfig":
        return self

    def __repr__(self) -> str:
        return f"<PasaConfig {self._map.scheme}>"

    def to_dict(self) -> Any:
        """Saved as null. Any dictionary would load again as a green list with transformers' public key."""
        return None

    def validate(self) -> None:
        """The watermark checked its settings when it was made."""

    def construct_processor(self, vocab_size: int, device: object = None) -> PasaProcessor:
        own = len(self._map.clusters)
        if abs(vocab_size - own) > OUTPUT_PADDING:  # with another tokenizer's map, the text would come out unmarked
            raise PasaError(
                f"The map is for {self._map.tokenizer.name}, with {own:,} tokens, but this model has {vocab_size:,}. "
                "Name your model: Watermark(model=...)."
            )
        return PasaProcessor(self._make_sampler, self._map.load_tokenizer().get_vocab_size())
