"""Words that could stand in a sentence's gap: likely there to a masked model, and near the original in meaning."""

from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM

from ..backends.models import load_pair
from .protected import FIXED, Span

MASKED_MODEL = "FacebookAI/roberta-base"
CONTEXT = 100  # characters on each side of the gap
BATCH = 32
GUESSES = 40
LEAST_LOG_P, LEAST_SIMILARITY = -7.0, 0.3
MEANING_WEIGHT = 10.0  # nats for each unit of cosine distance


class Substitute(NamedTuple):
    span: Span
    word: str
    cost: float  # nats: how unlikely and how far from the original it is


@lru_cache(1)
def _meanings(model: str) -> Tensor:
    """[token, dimension]: the model's input embeddings, centred, of unit length."""
    vectors = load_pair(AutoModelForMaskedLM, model)[1].get_input_embeddings().weight
    return torch.nn.functional.normalize(vectors - vectors.mean(0))


def _masked(text: str, span: Span, mask: str) -> str:
    before, after = text[max(span[0] - CONTEXT, 0) : span[0]], text[span[1] : span[1] + CONTEXT]
    if span[0] > CONTEXT:
        before = before.partition(" ")[2]
    if span[1] + CONTEXT < len(text):
        after = after.rpartition(" ")[0]
    return " ".join(f"{before.replace(mask, '')}{mask}{after.replace(mask, '')}".split())


@torch.inference_mode()
def substitutes(text: str, spans: list[Span]) -> list[Substitute]:
    """For the words at `spans`. A word that the model has no single token for is rare, and is left alone."""
    tokenizer, network = load_pair(AutoModelForMaskedLM, MASKED_MODEL)
    spelt = [tokenizer.encode(f" {text[start:end]}", add_special_tokens=False) for start, end in spans]
    known = [(span, ids[0]) for span, ids in zip(spans, spelt, strict=True) if len(ids) == 1]
    meanings, found = _meanings(MASKED_MODEL), []
    for first in range(0, len(known), BATCH):
        some = known[first : first + BATCH]
        masked = [_masked(text, span, tokenizer.mask_token) for span, _ in some]
        inputs = tokenizer(masked, padding=True, return_tensors="pt").to(network.device)
        gaps = network.base_model(**inputs).last_hidden_state[inputs.input_ids == tokenizer.mask_token_id]
        for (span, original), log_p, guesses in zip(
            some, *network.lm_head(gaps).log_softmax(1).topk(GUESSES), strict=True
        ):
            similarity = meanings[guesses] @ meanings[original]
            costs = MEANING_WEIGHT * (1 - similarity) - log_p
            fits = (log_p > LEAST_LOG_P) & (similarity > LEAST_SIMILARITY) & (guesses != original)
            for token, cost in zip(guesses[fits].tolist(), costs[fits].tolist(), strict=True):
                space, _, word = tokenizer.decode([token]).partition(" ")
                if not space and word.isascii() and word.isalpha() and word.islower() and not FIXED.fullmatch(word):
                    found.append(Substitute(span, word, cost))
    return found
