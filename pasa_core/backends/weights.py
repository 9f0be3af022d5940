"""How any transformers model's weights are loaded."""

import os
from functools import lru_cache
from typing import Any

import torch
from transformers import AutoTokenizer

from ..errors import resources_explained
from ..progress import Download
from .devices import CPU, choose_device, on_zero_gpu
from .hub import LOADING, commit, pretrained

_CONTEXT_FIELDS = ("max_position_embeddings", "max_seq_len", "max_target_positions", "n_positions")


def load_weights(loader: Any, name: str, revision: str | None = None, **options: Any) -> Any:
    # Given a branch with no safetensors, transformers would ask the hub to open a conversion request on it.
    revision = revision or commit(name)
    with LOADING:
        return pretrained(loader, name, revision, tqdm_class=Download, **options).eval().requires_grad_(False)


def moved(weights: Any, device: str) -> Any:
    with resources_explained():
        return weights.to(device)


@lru_cache(None if on_zero_gpu() else 2)  # there, all are loaded at the launch
def _load_pair(loader: Any, name: str, device: str) -> tuple[Any, Any]:
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()  # new in torch 2.11
    is_quicker = device == CPU and features.get("avx512_bf16") and not os.environ.get("PASA_FULL_PRECISION")
    weights = load_weights(loader, name, dtype=torch.bfloat16 if is_quicker else torch.float32)
    return pretrained(AutoTokenizer, name), moved(weights, device)


def load_pair(loader: Any, name: str, device: str | None = None) -> tuple[Any, Any]:
    """The tokenizer and the weights of an encoder or an encoder-decoder model."""
    return _load_pair(loader, name, choose_device(device))


def context_length(config: Any) -> int:
    lengths = (getattr(config.get_text_config(decoder=True), field, None) for field in _CONTEXT_FIELDS)
    return next((length for length in lengths if isinstance(length, int) and length > 0), 1 << 20)
