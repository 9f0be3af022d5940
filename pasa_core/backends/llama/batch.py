"""Texts being decoded: a prefill of each prompt, then steps."""

from collections.abc import Sequence

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ..prefix import shared_prefix
from .cache import KVCache
from .model import Llama


def prefill(model: Llama, tokens: Sequence[int], cache: Tensor, known: int) -> Tensor:
    """Hidden states [token, hidden] for all but the first `known` tokens, which one stream's `cache` holds already."""
    slots = torch.arange(len(tokens))
    causal = slots <= slots[None, known:, None]
    return model.hidden_states(torch.tensor([tokens[known:]]), slots[None, known:], cache, causal)


def all_logits(model: Llama, tokens: Sequence[int], first: int) -> Tensor:
    """[token, vocabulary]: the logits after each token from position `first` on."""
    cache = KVCache(model.config, [len(tokens)]).used
    cache[:, :, 0, :, 0], opening = model.first_position(tokens[0])
    later = [model.logits(prefill(model, tokens, cache, 1)[max(first - 1, 0) :])] if len(tokens) > 1 else []
    return torch.cat([opening[first:], *later])


class LlamaBatch:
    """A `Batch`. Prompts are read one by one, so padding costs nothing."""

    def __init__(self, model: Llama, prompts: Sequence[Sequence[int]]) -> None:
        self.model = model
        self.cache = KVCache(model.config, [len(prompt) for prompt in prompts])
        self.logits = torch.cat([self._read(stream, prompt, prompts[0]) for stream, prompt in enumerate(prompts)])

    def _read(self, stream: int, prompt: Sequence[int], first_prompt: Sequence[int]) -> Tensor:
        """Its logits [1, vocabulary]. What it shares with the first prompt, such as a chat template, is copied."""
        cache = self.cache.used[:, :, stream : stream + 1, :, -len(prompt) :]
        if known := shared_prefix(prompt[:-1], first_prompt) if stream else 0:
            cache[..., :known, :] = self.cache.used[:, :, :1, :, -len(first_prompt) :][..., :known, :]
        else:
            cache[:, :, 0, :, 0], logits = self.model.first_position(prompt[0])
            if len(prompt) == 1:
                return logits
        return self.model.logits(prefill(self.model, prompt, cache, known or 1)[-1:])

    def step(self, parents: ArrayLike, tokens: ArrayLike) -> None:
        rows, ids = (torch.as_tensor(values) for values in (parents, tokens))
        self.cache.extend(rows.view(len(rows), -1))
        visible = self.cache.visible
        positions, needed = visible.sum(2) - 1, None if visible.all() else visible
        self.logits = self.model.logits(self.model.hidden_states(ids, positions, self.cache.used, needed))
