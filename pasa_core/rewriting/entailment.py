"""Whether two sentences, or two words, say the same."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from ..backends.weights import load_pair

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-base"
SURE = 0.95
ONE_WAY, OTHER_WAY = 0.7, 0.2  # for words, which the model is less sure of
BATCH = 128

Pairs = Sequence[tuple[str, str]]


@torch.inference_mode()
def entailment(pairs: Pairs, device: str | None = None) -> np.ndarray:
    """[pair]: the probability that its first text entails its second."""
    tokenizer, network = load_pair(AutoModelForSequenceClassification, ENTAILMENT_MODEL, device)
    chances = []
    for first in range(0, len(pairs), BATCH):
        inputs = tokenizer(list(pairs[first : first + BATCH]), padding=True, return_tensors="pt").to(network.device)
        chances += network(**inputs).logits.float().softmax(1)[:, network.config.label2id["entailment"]].tolist()
    return np.array(chances)


def means_the_same(original: str, changed: str, device: str | None = None) -> bool:
    return bool(entailment([(original, changed), (changed, original)], device).min() > SURE)


def are_synonyms(pairs: Pairs, device: str | None = None) -> np.ndarray:
    """[pair]. In a long sentence the model overlooks one changed word, even "years" to "days"; alone, it does not."""
    forth = entailment(pairs, device)
    back, hopeful = np.zeros(len(pairs)), np.flatnonzero(forth > OTHER_WAY)
    back[hopeful] = entailment([pairs[at][::-1] for at in hopeful.tolist()], device)
    return (np.maximum(forth, back) > ONE_WAY) & (np.minimum(forth, back) > OTHER_WAY)
