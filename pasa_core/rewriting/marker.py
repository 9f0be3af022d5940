"""Choosing the changes: the most evidence for the least cost first, each checked in its sentence."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate, islice

import numpy as np

from ..errors import PasaError
from ..limits import DEFAULT_FPR
from ..text.normalise import well_formed
from ..text.sentences import passages, sentences
from .entailment import means_the_same
from .marked_text import Change, MarkedText, with_changes
from .protected import Span, editable_words
from .substitutes import substitutes

WORDS_AT_ONCE, MOST_WORDS = 160, 480  # editable ones, which are about half of all
LONGEST_SENTENCE = 600  # characters; a longer one is checked in parts
PLANNED = 25  # the sub-key is chosen by what so many changes could give
SUB_KEY_TRIES = 8
PRICE, USUAL_COST = 0.2, 12  # of evidence, for each nat by which a substitute costs more than usual
LEAST_GAIN = 0.7
USUAL_AIM = DEFAULT_FPR / 10  # so that a small edit does not undo the mark

Evidence = Callable[[str], np.ndarray]


class Marker:
    """`evidence` gives a text's S above chance, [sub-key]; `is_done` says whether a text is marked strongly enough."""

    def __init__(self, text: str, evidence: Evidence, is_done: Callable[[str], bool], device: str | None) -> None:
        self.text, self.evidence, self.is_done, self.device = text, evidence, is_done, device
        self.readable = well_formed(text)
        self.changes: list[Change] = []
        self.means_the_same = cache(partial(means_the_same, device=device))
        parts = (part for sentence in sentences(text) for part in passages(sentence, LONGEST_SENTENCE))
        self.bounds = [0, *accumulate(map(len, parts))]

    def _sentence(self, offset: int) -> Span:
        after = bisect_right(self.bounds, offset)
        return self.bounds[after - 1], self.bounds[after]

    def _evidence(self, stretch: Span, *tried: Change) -> np.ndarray:
        return self.evidence(with_changes(self.text, [*self.changes, *tried], *stretch))

    def _keeps_meaning(self, change: Change) -> bool:
        start, end = self._sentence(change.start)
        changed = with_changes(self.readable, [*self.changes, change], start, end)
        return self.means_the_same(self.readable[start:end].strip(), changed.strip())

    def _make(self, offers: list[Change], sub_key: int, stretch: Span) -> MarkedText:
        """Make each change in turn that still gains and keeps the meaning, until the text is done."""
        now = self._evidence(stretch)[sub_key]
        for change in offers:
            if any(made.start == change.start for made in self.changes):
                continue
            changed = self._evidence(stretch, change)[sub_key]
            if changed - now > LEAST_GAIN and self._keeps_meaning(change):
                now = changed
                self.changes.append(change)
                if self.is_done(with_changes(self.text, self.changes)):
                    break
        return with_changes(self.text, self.changes)

    def _attempts(self, spans: list[Span]) -> Iterator[MarkedText]:
        """Start afresh under each of the sub-keys that have most to gain."""
        if not (offered := substitutes(self.readable, spans, self.device)):
            return
        offers = [Change(*span, self.text[slice(*span)], word) for span, word, _ in offered]
        stretch, self.changes = (self._sentence(spans[0][0])[0], self._sentence(spans[-1][0])[1]), []
        now, costs = self._evidence(stretch), np.array([substitute.cost for substitute in offered])
        gains = np.array([self._evidence(stretch, change) for change in offers]) - now
        worth = gains - PRICE * (costs[:, None] - USUAL_COST)
        _, firsts = np.unique([change.start for change in offers], return_index=True)
        by_word = np.sort(np.maximum.reduceat(worth, firsts).clip(0), 0)
        promise = now + by_word[-PLANNED:].sum(0) * 0.8  # some will fail their check
        for sub_key in np.argsort(-promise)[:SUB_KEY_TRIES].tolist():
            self.changes = []
            order = [index for index in np.argsort(-worth[:, sub_key]) if gains[index, sub_key] > LEAST_GAIN]
            yield self._make([offers[index] for index in order], sub_key, stretch)

    def attempts(self) -> Iterator[MarkedText]:
        """Ever more tries at the text. Each ends once `is_done` holds, or else has every change that helped."""
        spans = [*islice(editable_words(self.text), MOST_WORDS)]
        for first in range(0, len(spans), WORDS_AT_ONCE):
            yield from self._attempts(spans[first : first + WORDS_AT_ONCE])


def mark(
    text: str, evidence: Evidence, p_value: Callable[[str], float], strength: float | None, device: str | None
) -> MarkedText:
    """The first attempt that reaches the p-value `strength`, or by default is found at the default rate."""
    aim, needed, best = strength or USUAL_AIM, strength or DEFAULT_FPR, with_changes(text, [])
    p_value = cache(p_value)
    if p_value(text) <= aim:
        return best
    for attempt in Marker(text, evidence, lambda changed: p_value(changed) <= aim, device).attempts():
        best = min(best, attempt, key=p_value)
        if p_value(best) <= needed:
            break
    if (reached := p_value(best)) > needed:
        raise PasaError(
            f"This text cannot carry the mark: {len(best.changes)} safe changes reach p = {reached:.2g}, and "
            f"{needed:g} is needed. It takes 150 words or more of English prose, outside quotations and code."
        )
    return best
