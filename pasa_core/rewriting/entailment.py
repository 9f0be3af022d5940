"""Whether two sentences say the same."""

import torch
from transformers import AutoModelForSequenceClassification

from ..backends.weights import load_pair

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-base"
SURE = 0.95


@torch.inference_mode()
def entails(premise: str, hypothesis: str, device: str | None = None) -> bool:
    tokenizer, network = load_pair(AutoModelForSequenceClassification, ENTAILMENT_MODEL, device)
    inputs = tokenizer(premise, hypothesis, return_tensors="pt").to(network.device)
    return bool(network(**inputs).logits[0].float().softmax(0)[network.config.label2id["entailment"]] > SURE)


def means_the_same(original: str, changed: str, device: str | None = None) -> bool:
    return entails(original, changed, device) and entails(changed, original, device)
