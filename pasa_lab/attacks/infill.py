"""Attacks that blank out words and let a model fill the gaps."""

from itertools import batched

import numpy as np
import regex
import torch
from transformers import AutoModelForMaskedLM, AutoModelForSeq2SeqLM

from pasa_core.backends.weights import load_pair
from pasa_core.errors import PasaError
from pasa_core.text.sentences import passages

from .edits import WORDS, Span, some_words, splice

MOST_MASKED = 0.25  # of the words, in one pass; with more, the model has too little to go on
SPAN_WORDS = 2
SPAN_BATCH = 32


def replace_words(text: str, strength: float, rng: np.random.Generator, model: str) -> str:
    """A masked model puts its likeliest *different* word in that share of positions."""
    changed = []
    for passage in passages(text, 1200):
        spans, changes = some_words(passage, strength, rng), dict[Span, str]()
        passes = int(np.ceil(strength / MOST_MASKED))
        for turn in range(passes):
            changes |= _fill(passage, changes, sorted(spans[turn::passes]), model)
        changed.append(splice(passage, changes))
    return "".join(changed)


@torch.inference_mode()
def _fill(passage: str, changes: dict[Span, str], gaps: list[Span], model: str) -> dict[Span, str]:
    tokenizer, network = load_pair(AutoModelForMaskedLM, model)
    plain = passage.replace(tokenizer.mask_token, "_" * len(tokenizer.mask_token))
    masked = splice(plain, changes | dict.fromkeys(gaps, tokenizer.mask_token))
    ids = tokenizer(masked, truncation=True, return_tensors="pt").input_ids.to(network.device)
    guesses = network(ids).logits[ids == tokenizer.mask_token_id].topk(30).indices.tolist()
    fills = {}
    for (start, end), tokens in zip(gaps, guesses, strict=False):
        words = (tokenizer.decode(token).strip() for token in tokens)
        old = passage[start:end]
        fills[start, end] = next((w for w in words if WORDS.fullmatch(w) and w.casefold() != old.casefold()), old)
    return fills


@torch.inference_mode()
def replace_spans(texts: list[str], strength: float, rng: np.random.Generator, model: str) -> list[str]:
    """T5 writes anew short spans that cover that share of the words. A span that it leaves empty is dropped."""
    tokenizer, network = load_pair(AutoModelForSeq2SeqLM, model)
    pieces = [(number, passage) for number, text in enumerate(texts) for passage in passages(text, 240)]
    results = [""] * len(texts)
    for some in batched(pieces, SPAN_BATCH):
        batch = [(number, piece, _spans(piece, strength, rng)) for number, piece in some]
        blanked = [splice(piece, {gap: f"<extra_id_{n}>" for n, gap in enumerate(gaps)}) for _, piece, gaps in batch]
        inputs = tokenizer(blanked, padding=True, return_tensors="pt").to(network.device)
        outputs = network.generate(**inputs, do_sample=False, max_new_tokens=6 * max(len(row[2]) for row in batch) + 1)
        written = tokenizer.batch_decode(outputs)
        if "<extra_id_0>" in "".join(blanked) and "<extra_id_0>" not in "".join(written):
            raise PasaError(f"{model} does not fill spans, so this would only delete words. Use an original T5.")
        for (number, piece, gaps), output in zip(batch, written, strict=True):
            fills = dict(regex.findall(r"<extra_id_(\d+)>([^<]*)", output))
            results[number] += splice(piece, {gap: fills.get(str(n), "").strip() for n, gap in enumerate(gaps)})
    return results


def _spans(passage: str, share: float, rng: np.random.Generator) -> list[Span]:
    words = [word.span() for word in WORDS.finditer(passage)]
    groups = [*batched(words, SPAN_WORDS)]
    spans: list[Span] = []
    last = -2
    for index in np.sort(rng.permutation(len(groups))[: round(share * len(groups))]):
        start = spans.pop()[0] if index == last + 1 else groups[index][0][0]  # neighbours merge into one gap
        spans.append((start, groups[index][-1][1]))
        last = index
    return spans
