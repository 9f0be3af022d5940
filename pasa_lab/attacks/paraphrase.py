"""The attack that PASA exists for: a model says it all again. Copies and summaries are tried again."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import batched

import numpy as np
import regex
import torch
from transformers import AutoConfig

from pasa_core.backends.hub import pretrained
from pasa_core.backends.models import LanguageModel, load_model
from pasa_core.errors import PasaError
from pasa_core.generation.loop import decode
from pasa_core.generation.sampler import PlainSampler, SampleWriter
from pasa_core.generation.settings import Sampling
from pasa_core.text.sentences import passages, with_spacing_of

from .base import Attacked
from .edits import word_pairs, wording_kept
from .seq2seq import transform

CHAT_INSTRUCTION = (
    "Rewrite the passage below in your own words, sentence by sentence. Keep every detail and about the same length. "
    "Give only the rewritten passage.\n\n{text}"
)
SEQ2SEQ_INSTRUCTION = "paraphrase: {text}"
MOST_COPY_PENALTY = 3.0  # nats, at full strength
RETRY_PENALTY = 1.0  # nats more, after each near copy
PASSAGE = 1600  # characters
BATCH = 16
TRIES = 3
SHORTEST, LONGEST = 0.65, 1.5  # of the original's length
MOST_KEPT = 0.7  # of its word pairs
FEWEST_PAIRS = 6  # a heading or a greeting may stay as it is
_PREAMBLE = regex.compile(r"\A\s*[^\n:]{0,80}\b(rewrit|paraphras|rephras|revis|own words)[^\n:]{0,80}:\s*", regex.I)


class CopyShySampler(PlainSampler):
    """Small models copy long stretches when asked to reword. This makes the next word of a copied run less likely."""

    def __init__(self, model: LanguageModel, source: list[int], penalty: float, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self.discount, self.recent = math.exp(-penalty), (-1, -1)
        self.copies: dict[tuple[int, int], list[int]] = defaultdict(list)
        for first, second, third in zip(source, source[1:], source[2:], strict=False):
            if " " in model.text([second, third])[len(model.text([second])) :]:  # never break a word
                self.copies[first, second].append(third)

    def __call__(self, tokens: np.ndarray, chances: np.ndarray) -> int:
        is_copy = np.isin(tokens, self.copies.get(self.recent, []))
        choice = super().__call__(tokens, np.where(is_copy, self.discount * chances, chances))
        self.recent = (self.recent[1], int(tokens[choice]))
        return choice


def without_preamble(original: str, rewrite: str) -> str:
    """Drop an opening such as "Here is the rewritten passage:", unless the original has one too."""
    return rewrite if _PREAMBLE.match(original) else _PREAMBLE.sub("", rewrite)


def faults(original: str, rewrite: str) -> tuple[float, float]:
    """By how much a rewrite misses the length, and by how much it copies. Both are 0 for a faithful one."""
    if len(word_pairs(original)) < FEWEST_PAIRS:
        return float(len(rewrite) > len(original) + 40 or len(rewrite.strip()) < len(original.strip()) // 2), 0.0
    length = len(rewrite.strip()) / len(original.strip())
    return max(SHORTEST - length, length - LONGEST, 0), max(wording_kept(original, rewrite) - MOST_KEPT, 0)


def _rewrites(
    name: str, instruction: str | None, originals: list[str], penalties: list[float], rng: np.random.Generator
) -> Iterator[list[str]]:
    """One try at each passage, as it grows."""
    is_seq2seq = pretrained(AutoConfig, name).is_encoder_decoder
    template = instruction or (SEQ2SEQ_INSTRUCTION if is_seq2seq else CHAT_INSTRUCTION)
    template = template if "{text}" in template else template + "\n\n{text}"
    requests = [template.replace("{text}", original.strip()) for original in originals]
    if is_seq2seq:
        torch.manual_seed(int(rng.integers(2**32)))
        yield transform(name, requests, do_sample=True, top_p=0.75, top_k=0)  # as DIPPER's authors sample
        return
    model = load_model(name)
    if not model.is_chat:
        raise PasaError(f"{name} is a base model and cannot follow an instruction. Paraphrase with a chat model.")
    sources = [*map(model.encode, originals)]
    sampling = Sampling(max_tokens=round(1.2 * max(map(len, sources))) + 16, temperature=0.7, top_p=1.0, top_k=50)
    samplers = map(partial(CopyShySampler, model), sources, penalties, rng.spawn(len(sources)))
    pairs = zip(map(model.encode_prompt, requests), samplers, strict=True)
    for completions in decode([SampleWriter(model, prompt, sampling, sampler) for prompt, sampler in pairs]):
        yield [completion.text for completion in completions]


def paraphrase(
    texts: list[str], strength: float, rng: np.random.Generator, model: str, instruction: str | None
) -> Iterator[list[Attacked]]:
    """Yield the rewrites as they grow. The strength is how hard a chat model is discouraged from copying."""
    pieces = [passages(text, PASSAGE) for text in texts]
    originals = [passage for own in pieces for passage in own]
    bounds = np.cumsum([*map(len, pieces)])[:-1]
    best, penalties = np.array(originals, object), np.full(len(originals), MOST_COPY_PENALTY * strength)
    tries, fault = np.zeros(len(originals)), np.array([np.inf if passage.strip() else 0 for passage in originals])

    def joined(shown: np.ndarray) -> list[Attacked]:
        columns = (np.split(column, bounds) for column in (shown, tries > 1, fault > 0))
        return [Attacked("".join(own), again.mean(), bad.mean()) for own, again, bad in zip(*columns, strict=True)]

    for _ in range(TRIES):
        waiting = sorted(np.flatnonzero(fault), key=lambda index: len(originals[index]))
        for some in map(list, batched(waiting, BATCH)):
            given, shown = [originals[index] for index in some], best.copy()
            for rewrites in _rewrites(model, instruction, given, penalties[some].tolist(), rng):
                pairs = zip(given, rewrites, strict=True)
                shown[some] = [with_spacing_of(old, without_preamble(old, new)) for old, new in pairs]
                yield joined(shown)
            tries[some] += 1
            for index in some:
                length, copying = faults(originals[index], shown[index])
                penalties[index] += RETRY_PENALTY * (copying > 0)
                if length + copying < fault[index]:
                    best[index], fault[index] = shown[index], length + copying
    yield joined(best)
