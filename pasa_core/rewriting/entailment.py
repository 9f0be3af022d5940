"""Whether two sentences say the same."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from ..backends.weights import load_pair

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-base"
SURE = 0.95


@torch.inference_mode()
def entailment(pairs: Sequence[tuple[str, str]], device: str | None = None) -> np.ndarray:
    """[pair]: the probability that its first text entails its second."""
    tokenizer, network = load_pair(AutoModelForSequenceClassification, ENTAILMENT_MODEL, device)
    inputs = tokenizer(list(pairs), padding=True, return_tensors="pt").to(network.device)
    return network(**inputs).logits.float().softmax(1)[:, network.config.label2id["entailment"]].cpu().numpy()


def means_the_same(original: str, changed: str, device: str | None = None) -> bool:
    return bool(entailment([(original, changed), (changed, original)], device).min() > SURE)
