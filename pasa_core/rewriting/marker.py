"""Choosing the changes: the most evidence for the least cost first, each checked in its sentence."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, islice

import numpy as np

from ..text.normalise import well_formed
from ..text.sentences import passages, sentences
from .entailment import means_the_same
from .marked_text import Change, MarkedText, with_changes
from .protected import Span, editable_words
from .substitutes import substitutes

WORDS_AT_ONCE, MOST_WORDS = 120, 480  # editable ones, which are about half of all
LONGEST_SENTENCE = 600  # characters; a longer one is checked in parts
PLANNED = 25  # the sub-key is chosen by what so many changes could give
PRICE = 0.12  # of evidence for each nat of a substitute's cost
LEAST_GAIN = 0.7

Evidence = Callable[[str], np.ndarray]


class Marker:
    """`evidence` gives a text's S above chance, [sub-key]; `is_done` says whether a text is marked strongly enough."""

    def __init__(self, text: str, evidence: Evidence, is_done: Callable[[str], bool]) -> None:
        self.text, self.evidence, self.is_done = text, evidence, is_done
        self.readable = well_formed(text)
        self.changes: list[Change] = []
        self.sub_key: int | None = None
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
        return means_the_same(self.readable[start:end].strip(), changed.strip())

    def _ranked(self, spans: list[Span], stretch: Span) -> list[Change]:
        """The changes to these words that would gain most, under the sub-key that has most to gain."""
        offered = substitutes(self.readable, spans)
        changes = [Change(*span, self.text[slice(*span)], word) for span, word, _ in offered]
        if not changes:
            return []
        now, costs = self._evidence(stretch), np.array([substitute.cost for substitute in offered])
        worth = np.array([self._evidence(stretch, change) for change in changes]) - now - PRICE * costs[:, None]
        if self.sub_key is None:
            _, firsts = np.unique([change.start for change in changes], return_index=True)
            by_word = np.sort(np.maximum.reduceat(worth, firsts).clip(0), 0)
            self.sub_key = int((now + by_word[-PLANNED:].sum(0) / 2).argmax())  # about half will fail their check
        return [changes[index] for index in np.argsort(-worth[:, self.sub_key]) if worth[index, self.sub_key] > -0.5]

    def run(self) -> MarkedText:
        """The text once `is_done` holds, or else with every change that helped."""
        spans = [*islice(editable_words(self.text), MOST_WORDS)]
        for first in range(0, len(spans), WORDS_AT_ONCE):
            some = spans[first : first + WORDS_AT_ONCE]
            stretch = (self._sentence(spans[0][0])[0], self._sentence(some[-1][0])[1])
            for change in self._ranked(some, stretch):
                if any(made.start == change.start for made in self.changes):
                    continue
                gain = (self._evidence(stretch, change) - self._evidence(stretch))[self.sub_key]
                if gain > LEAST_GAIN and self._keeps_meaning(change):
                    self.changes.append(change)
                    if self.is_done(marked := with_changes(self.text, self.changes)):
                        return marked
        return with_changes(self.text, self.changes)
