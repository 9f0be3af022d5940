"""Phrases that could stand for a sentence's words: what a chat model would say there, if asked to reword it.

The model is made to copy the sentence. At each editable word, its likeliest other tokens begin branches. A branch
finishes its phrase and is then made to copy again, which shows whether the phrase fits the words that follow.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import batched
from typing import NamedTuple

import numpy as np
import regex
from scipy.special import log_softmax

from ..backends.batch import Move
from ..backends.hub import token_texts
from ..backends.models import LanguageModel
from ..generation.completion import Completion
from ..generation.loop import decode
from ..generation.settings import Sampling
from .marked_text import Change
from .phrases import may_replace
from .protected import Span

INSTRUCTION = (
    "Reword the user's sentence lightly. Keep its exact meaning, names and numbers. Reply with the sentence alone."
)
SENTENCES_AT_ONCE = 8
MOST_WORDS, MOST_TOKENS = 3, 6  # of a phrase
SKIP_PRICE = 2.0  # nats, for each further word that a phrase replaces
MISFIT, POOR_FIT, SURE = -8.0, -3.0, -0.9  # log-probabilities of the token after a phrase
COPIED = 3  # tokens after a phrase
MOST_COST = 9.0
_WORD_START, _WORD_ENDING = regex.compile(r" [a-z]+"), regex.compile(r"[a-z]+")
_spellings = lru_cache(1)(token_texts)

# From a row's log-probabilities [token] to the rows that continue it, each with its token.
Row = Callable[[np.ndarray], Iterator[tuple[int, "Row"]]]


class Breadth(NamedTuple):
    """How many branches may begin at a word, and how unlikely their first token may be."""

    branches: int
    least_log_p: float


NARROW, WIDE = Breadth(6, -6.5), Breadth(12, -MOST_COST)


class Sentence(NamedTuple):
    span: Span
    editable: list[Span]


class Substitute(NamedTuple):
    change: Change
    cost: float  # nats: how unlikely the phrase is, and how much less likely it makes the next words


class Phrase(NamedTuple):
    """It replaces the sentence's tokens from `start` on."""

    start: int
    tokens: list[int]
    log_p: float


class Proposer:
    """A `Writer` whose rows are the copy of one sentence, and its branches. A place is an index into its tokens."""

    def __init__(self, model: LanguageModel, text: str, sentence: Sentence, breadth: Breadth) -> None:
        self.model, self.text, self.breadth, self.spellings = model, text, breadth, _spellings(model.tokenizer)
        chunks = [*regex.finditer(r"\S+", text, pos=sentence.span[0], endpos=sentence.span[1])]
        on_one_line = " ".join(chunk[0] for chunk in chunks)
        offsets = [offset for chunk in chunks for offset in range(chunk.start(), chunk.end() + 1)]
        encoding = model.tokenizer.encode(on_one_line, add_special_tokens=False)
        self.source = encoding.ids
        self.bounds = [offsets[0], *(offsets[end] for _, end in encoding.offsets)]  # [place]: its offset in `text`
        place_of = {bound: place for place, bound in enumerate(self.bounds[:-1])}
        starts = {chunks[at + 1].start(): place_of.get(chunk.end()) for at, chunk in enumerate(chunks[:-1])}
        places = ((starts.get(start), start, place_of.get(end)) for start, end in sentence.editable)
        # For an editable word's first place: its offset in `text`, and the place after it.
        self.words = {first: (start, after) for first, start, after in places if first and after}

        prompt = model.encode_prompt(on_one_line, INSTRUCTION)
        self.completion = Completion(model, prompt, Sampling(len(self.source) + MOST_TOKENS + COPIED))
        self.copy_log_p = np.zeros(len(self.source))
        self.rejoined: list[tuple[Phrase, int, list[float]]] = []
        self.rows: list[Row] = [partial(self._copy, 0)]

    def _change(self, phrase: Phrase, end: int) -> Change:
        start, stop = self.words[phrase.start][0], self.bounds[end]
        return Change(start, stop, self.text[start:stop], self.model.text(phrase.tokens).strip())

    def _ends(self, start: int) -> list[int]:
        """Where a phrase may end: after one editable word, or after further ones on the same line."""
        ends = [self.words[start][1]]
        while len(ends) < MOST_WORDS and ends[-1] in self.words:
            offset, after = self.words[ends[-1]]
            if self.text[self.bounds[ends[-1]] : offset] != " ":
                break
            ends.append(after)
        return ends

    def _copy(self, place: int, log_p: np.ndarray) -> Iterator[tuple[int, Row]]:
        self.copy_log_p[place] = log_p[own := self.source[place]]
        if place + 1 < len(self.source):
            yield own, partial(self._copy, place + 1)
        if place in self.words:
            likely = sorted(np.flatnonzero(log_p > self.breadth.least_log_p).tolist(), key=lambda token: -log_p[token])
            others = [token for token in likely if token != own and _WORD_START.fullmatch(self.spellings[token])]
            for token in others[: self.breadth.branches]:
                yield token, partial(self._branch, Phrase(place, [token], log_p[token]))

    def _branch(self, phrase: Phrase, log_p: np.ndarray) -> Iterator[tuple[int, Row]]:
        spelling = self.spellings[token := int(log_p.argmax())]
        goes_on = bool(_WORD_ENDING.fullmatch(spelling))
        if not goes_on:
            ends = self._ends(phrase.start)
            end = max(ends, key=lambda end: log_p[self.source[end]] - SKIP_PRICE * ends.index(end))
            fit, change = log_p[self.source[end]], self._change(phrase, end)
            if fit > MISFIT and may_replace(change.before, change.after):
                yield from self._rejoin(phrase, end, [], log_p)
            needs_a_word = fit < POOR_FIT and log_p[token] > SURE and bool(_WORD_START.fullmatch(spelling))
            goes_on = needs_a_word and len(change.after.split()) < MOST_WORDS
        if goes_on and len(phrase.tokens) < MOST_TOKENS:
            longer = Phrase(phrase.start, [*phrase.tokens, token], phrase.log_p + log_p[token])
            yield token, partial(self._branch, longer)

    def _rejoin(self, phrase: Phrase, end: int, copied: list[float], log_p: np.ndarray) -> Iterator[tuple[int, Row]]:
        copied = [*copied, log_p[token := self.source[end + len(copied)]]]
        if len(copied) < min(COPIED, len(self.source) - end):
            yield token, partial(self._rejoin, phrase, end, copied)
        else:
            self.rejoined.append((phrase, end, copied))

    def step(self, logits: np.ndarray) -> Move | None:
        rows = zip(self.rows, log_softmax(logits, 1), strict=True)
        children = [(parent, *child) for parent, (row, log_p) in enumerate(rows) for child in row(log_p)]
        if not children:
            return None
        parents, tokens, self.rows = map(list, zip(*children, strict=True))
        return Move(parents, tokens)

    def substitutes(self) -> Iterator[Substitute]:
        for phrase, end, copied in self.rejoined:
            loss = (self.copy_log_p[end : end + len(copied)] - copied).clip(0).sum()
            if (cost := float(loss - phrase.log_p)) < MOST_COST:
                yield Substitute(self._change(phrase, end), cost)


def substitutes(
    model: LanguageModel, text: str, sentences: Sequence[Sentence], breadth: Breadth
) -> Iterator[list[Substitute]]:
    """An empty list at each of the model's steps, so that a caller can stop; then all, in the order of the text."""
    proposers = [Proposer(model, text, sentence, breadth) for sentence in sentences]
    for some in batched(proposers, SENTENCES_AT_ONCE):
        yield from ([] for _ in decode(some))
    yield sorted(substitute for proposer in proposers for substitute in proposer.substitutes())
