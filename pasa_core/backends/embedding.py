"""Meaning as a vector, for words and for whole texts."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from ..progress import track
from .hub import pretrained
from .weights import load_weights

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
BATCH_TOKENS = 4096


@torch.inference_mode()
def embed(strings: Sequence[str], max_tokens: int, model: str = EMBEDDER) -> np.ndarray:
    """[string, dimension]: the encoder's mean over each string's first `max_tokens` tokens."""
    tokenizer, encoder = pretrained(AutoTokenizer, model), load_weights(AutoModel, model)
    by_length = np.argsort([len(string) for string in strings], kind="stable")
    vectors = np.empty((len(strings), encoder.config.hidden_size), np.float32)
    for some in track(np.array_split(by_length, len(strings) * max_tokens // BATCH_TOKENS + 1), "Embedding"):
        batch = [strings[index] for index in some]
        inputs = tokenizer(batch, padding=True, truncation=True, max_length=max_tokens, return_tensors="pt")
        mask = inputs.attention_mask[..., None]
        vectors[some] = ((encoder(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)).numpy()
    return vectors
