"""Any causal model of transformers, through its own forward pass, on any device."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.models.auto.modeling_auto import (
    MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES,
)

from ..errors import PasaError
from .batch import Batch, Move
from .hub import pretrained
from .weights import load_weights

# These read both ways, write something else than text, draft for another model, or cannot be checked beside `generate`.
REFUSED = {
    *("bert-generation", "xlnet", "cpmant", "git", "blt", "musicgen", "musicgen_melody"),
    *("gemma4_assistant", "gemma4_unified_assistant"),
}
UNCACHED = {"recurrent_gemma", "minimax", "xlstm"}  # their state cannot be reordered, so each step reads all again


def check_architecture(name: str, kind: str) -> None:
    """Encoders and halves of translation models have a causal class too, but are not trained to write alone."""
    is_other = kind in MODEL_FOR_MASKED_LM_MAPPING_NAMES or kind in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES
    if kind in REFUSED or is_other or kind not in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
        raise PasaError(
            f"{name} is a {kind} model, which PASA cannot write with. Choose a plain causal language model."
        )


def load_network(name: str) -> Any:
    check_architecture(name, pretrained(AutoConfig, name).model_type)
    return load_weights(AutoModelForCausalLM, name, dtype="auto")


@torch.inference_mode()
def all_logits(network: Any, tokens: Sequence[int]) -> np.ndarray:
    """[token, output layer]"""
    return network(torch.tensor([tokens], device=network.device), use_cache=False).logits[0].float().cpu().numpy()


class PaddedBatch:
    """A `Batch` whose rows are padded on the left to one length. When a stream joins, all rows are read afresh."""

    def __init__(self, network: Any) -> None:
        self.network, self.accepted = network, inspect.signature(network.forward).parameters
        self.may_cache = "cache" in self.accepted and network.config.model_type not in UNCACHED
        self.streams: list[list[list[int]]] = []  # [stream][row]: the tokens so far
        self.cache: Any = None
        self.width = 0  # of the rows, with their padding

    @torch.inference_mode()
    def step(self, moves: Sequence[Move | None], prompts: Sequence[Sequence[int]] = ()) -> list[np.ndarray]:
        firsts = np.cumsum([0, *map(len, self.streams)]).tolist()
        going = [(rows, first, move) for rows, first, move in zip(self.streams, firsts, moves, strict=False) if move]
        self.streams = [[[*rows[at], token] for at, token in zip(*move, strict=True)] for rows, _, move in going]
        self.streams += [[list(prompt)] for prompt in prompts]
        parents = [first + parent for _, first, move in going for parent in move.parents]
        if prompts or not parents or not hasattr(self.cache, "reorder_cache"):
            self.cache = None
        elif parents != list(range(firsts[-1])):
            self.cache.reorder_cache(torch.tensor(parents, device=self.network.device))
        if not self.streams:
            return []
        logits = self._forward([row for rows in self.streams for row in rows])
        return np.split(logits, np.cumsum([*map(len, self.streams)])[:-1])

    def _forward(self, rows: list[list[int]]) -> np.ndarray:
        device, lengths = self.network.device, torch.tensor([*map(len, rows)])
        self.width = int(lengths.max()) if self.cache is None else self.width + 1
        fresh = self.width if self.cache is None else 1
        ids = torch.tensor([([0] * (fresh - len(row)) + row)[-fresh:] for row in rows], device=device)
        positions = (torch.arange(-self.width, 0) + lengths[:, None]).to(device)
        optional = {"position_ids": positions[:, -fresh:].clamp_min(0), "logits_to_keep": 1, "cache": self.cache}
        optional = {name: value for name, value in optional.items() if name in self.accepted}
        if lengths.min() < self.width:
            optional["attention_mask"] = (positions >= 0).long()
        output = self.network(ids, use_cache=self.may_cache, **optional)
        self.cache = getattr(output, "cache", None) if self.may_cache else None
        return output.logits[:, -1].float().cpu().numpy()


class SeparateBatch:
    """A `Batch` that runs each stream alone, for a model that cannot be told to overlook padding."""

    def __init__(self, network: Any) -> None:
        self.network, self.streams = network, list[PaddedBatch]()

    def step(self, moves: Sequence[Move | None], prompts: Sequence[Sequence[int]] = ()) -> list[np.ndarray]:
        going = {stream: move for stream, move in zip(self.streams, moves, strict=True) if move}
        joining = {PaddedBatch(self.network): prompt for prompt in prompts}
        self.streams = [*going, *joining]
        logits = [stream.step([move])[0] for stream, move in going.items()]
        return logits + [stream.step([], [prompt])[0] for stream, prompt in joining.items()]


def batch_for(network: Any) -> Batch:
    can_pad = "position_ids" in inspect.signature(network.forward).parameters
    return PaddedBatch(network) if can_pad and network.config.model_type not in UNCACHED else SeparateBatch(network)
