"""The state of the texts that a model is decoding."""

import inspect
from collections.abc import Sequence
from typing import Any, Protocol

import torch
from numpy.typing import ArrayLike
from torch import Tensor


class Batch(Protocol):
    logits: Tensor  # [row, output layer], for the next token. At first there is one row for each prompt

    def step(self, parents: ArrayLike, tokens: ArrayLike) -> None:
        """Make a new row of each parent row and its token, and update `logits`.

        Both are [stream], or [stream, beam] where a stream's beams come from one prompt. Streams keep their order.
        """


class TransformersBatch:
    """Any transformers model, through its own forward pass."""

    def __init__(self, network: Any, prompts: Sequence[Sequence[int]]) -> None:
        self.network = network
        self.accepted = inspect.signature(network.forward).parameters
        self.cache: Any = None
        width = max(map(len, prompts))
        self.mask = torch.tensor([[0] * (width - len(p)) + [1] * len(p) for p in prompts], device=network.device)
        self._forward(torch.tensor([[0] * (width - len(prompt)) + list(prompt) for prompt in prompts]))

    def _forward(self, tokens: Tensor) -> None:
        ids = tokens.to(self.network.device)
        positions = (self.mask.cumsum(1) - 1).clamp_min(0)[:, -ids.shape[1] :]
        optional = {"position_ids": positions, "logits_to_keep": 1}
        optional = {name: value for name, value in optional.items() if name in self.accepted}
        output = self.network(ids, attention_mask=self.mask, cache=self.cache, use_cache=True, **optional)
        self.cache, self.logits = output.cache, output.logits[:, -1].float()

    def step(self, parents: ArrayLike, tokens: ArrayLike) -> None:
        rows = torch.as_tensor(parents).flatten()
        if rows.tolist() != list(range(len(self.mask))):
            rows = rows.to(self.mask.device)
            self.cache.reorder_cache(rows)
            self.mask = self.mask[rows]
        self.mask = torch.nn.functional.pad(self.mask, (0, 1), value=1)
        self._forward(torch.as_tensor(tokens).view(-1, 1))
