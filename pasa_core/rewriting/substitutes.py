"""Words that could stand in a sentence's gap: likely there to a masked model, and near the original in meaning."""

from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

import regex
import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM

from ..backends.weights import load_pair
from .entailment import are_synonyms
from .inflection import is_inflected_alike
from .protected import FIXED, Span

MASKED_MODEL = "FacebookAI/roberta-base"
CONTEXT = 100  # characters on each side of the gap
BATCH = 32
GUESSES = 200
LEAST_LOG_P, LEAST_SIMILARITY = -9.5, 0.22
MOST_LINKING_LOSS = 2.5  # nats less likely than the original, since the wrong linking word breaks the grammar
MEANING_WEIGHT = 15.0  # nats for each unit of cosine distance
_WHOLE_WORD = regex.compile(r" [a-z]{2,}")
_LINKING_WORD = regex.compile(
    r"of|in|on|at|by|to|for|from|with|into|onto|over|under|through|about|as|than|that|which|who|where|when|while|but|so|"
    r"up|out|off|down|this|these|those|there|what|how"
)


class Substitute(NamedTuple):
    span: Span
    word: str
    cost: float  # nats: how unlikely and how far from the original it is


@lru_cache(1)
def _meanings(network: Any) -> Tensor:
    """[token, dimension]: the model's input embeddings, centred, of unit length."""
    vectors = network.get_input_embeddings().weight.float()
    return torch.nn.functional.normalize(vectors - vectors.mean(0))


def _masked(text: str, span: Span, mask: str) -> str:
    before, after = text[max(span[0] - CONTEXT, 0) : span[0]], text[span[1] : span[1] + CONTEXT]
    if span[0] > CONTEXT:
        before = before.partition(" ")[2]
    if span[1] + CONTEXT < len(text):
        after = after.rpartition(" ")[0]
    return " ".join(f"{before.replace(mask, '')}{mask}{after.replace(mask, '')}".split())


@torch.inference_mode()
def substitutes(text: str, spans: list[Span], device: str | None) -> list[Substitute]:
    """For the words at `spans`. A word that the model has no single token for is rare, and is left alone."""
    tokenizer, network = load_pair(AutoModelForMaskedLM, MASKED_MODEL, device)
    spelt = [tokenizer.encode(f" {text[start:end]}", add_special_tokens=False) for start, end in spans]
    known = [(span, ids[0]) for span, ids in zip(spans, spelt, strict=True) if len(ids) == 1]
    meanings, found = _meanings(network), []
    for first in range(0, len(known), BATCH):
        some = known[first : first + BATCH]
        masked = [_masked(text, span, tokenizer.mask_token) for span, _ in some]
        inputs = tokenizer(masked, padding=True, return_tensors="pt").to(network.device)
        gaps = network.base_model(**inputs).last_hidden_state[inputs.input_ids == tokenizer.mask_token_id]
        for (span, original), log_p in zip(some, network.lm_head(gaps).float().log_softmax(1), strict=True):
            old, guesses = text[slice(*span)], log_p.topk(GUESSES).indices
            similarity, loss = meanings[guesses] @ meanings[original], log_p[original] - log_p[guesses]
            fits = (log_p[guesses] > LEAST_LOG_P) & (similarity > LEAST_SIMILARITY)
            costs = MEANING_WEIGHT * (1 - similarity) + loss.clamp_min(0)
            for token, cost, its_loss in zip(
                *(column[fits].tolist() for column in (guesses, costs, loss)), strict=True
            ):
                if _may_replace(old, spelt_out := tokenizer.decode([token]), its_loss):
                    found.append(Substitute(span, spelt_out.strip(), cost))
    pairs = [(text[slice(*span)], word) for span, word, _ in found]
    return [*compress(found, are_synonyms(pairs, device))]


def _may_replace(old: str, token_text: str, loss: float) -> bool:
    """Whether the token is a whole lower-case word, another one, and fits the grammar as far as rules can tell."""
    new = token_text[1:]
    if not _WHOLE_WORD.fullmatch(token_text) or FIXED.fullmatch(new) or old.startswith(new) or new.startswith(old):
        return False
    if _LINKING_WORD.fullmatch(old) or _LINKING_WORD.fullmatch(new):
        return loss < MOST_LINKING_LOSS
    return is_inflected_alike(old, new)
