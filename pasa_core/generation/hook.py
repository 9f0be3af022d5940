"""The same sampler, inside transformers' own `generate`."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor
from transformers.generation.configuration_utils import BaseWatermarkingConfig, GenerationMode

from ..backends.hub import load_tokenizer
from ..errors import PasaError
from ..maps.cluster_map import OUTPUT_PADDING, ClusterMap
from .sampler import Sampler, row_generators

MakeSampler = Callable[[Sequence[np.random.Generator]], Sampler]
ONE_PATH = "PASA marks one token after another, so beam search and assisted decoding, which go back, would lose it."


class PasaProcessor(LogitsProcessor):
    """Sees the final distribution, and leaves only the chosen token in it."""

    def __init__(self, make_sampler: MakeSampler, vocabulary: int) -> None:
        self.make_sampler, self.vocabulary = make_sampler, vocabulary
        self.sampler: Sampler | None = None
        self.length = 0

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Any:
        if self.sampler is None:  # the seed comes from torch, so `set_seed` makes a run repeatable
            self.sampler = self.make_sampler(row_generators(int(torch.randint(2**62, ())), len(scores)))
        elif input_ids.shape[1] != self.length + 1:
            raise PasaError(ONE_PATH)
        self.length = input_ids.shape[1]
        q = scores[:, : self.vocabulary].float().softmax(1)
        if q.isnan().any():
            raise PasaError(
                f"No token of the vocabulary is left to choose from. If the model favours the spare ids from "
                f"{self.vocabulary:,} on, list them in suppress_tokens."
            )
        tokens = self.sampler(q, range(len(scores)))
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
        # transformers tells a watermark nothing of the call. The caller, `_get_logits_processor`, has its settings.
        caller = inspect.stack(0)[1].frame.f_locals
        if settings := caller.get("generation_config"):
            if not settings.do_sample or settings.top_k == 1:
                raise PasaError("Greedy decoding leaves no choice to hide a mark in. Pass do_sample=True.")
            if settings.get_generation_mode() != GenerationMode.SAMPLE or settings.is_assistant:
                raise PasaError(ONE_PATH)
        self._check_model(getattr(caller.get("self"), "name_or_path", ""), vocab_size)
        return PasaProcessor(self._make_sampler, self._map.load_tokenizer().get_vocab_size())

    def _check_model(self, name: str, vocab_size: int) -> None:
        """With another tokenizer's map, the text would come out unmarked."""
        cluster_map = self._map
        if abs(vocab_size - len(cluster_map.clusters)) > OUTPUT_PADDING:
            raise PasaError(
                f"The map is for {cluster_map.tokenizer.name}, with {len(cluster_map.clusters):,} tokens, but "
                f"{name or 'this model'} has {vocab_size:,}. Name your model: Watermark(model=...)."
            )
        if name:
            try:
                source = load_tokenizer(name)[1]
            except PasaError:  # weights saved without their tokenizer: the size is all there is to check
                return
            cluster_map.tokenizer.check_same_tokenizer(source, "model")
