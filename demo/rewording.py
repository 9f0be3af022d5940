"""What each changed word did to S, for the page's guided paraphrase."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from pasa_core import Detection
from pasa_core.text.normalise import WORD, fold

MOST_WORDS = 600  # between the first change and the last
MOST_SHOWN = 40


class Word(NamedTuple):
    text: str
    clusters: tuple[int, ...]  # of its pieces
    evidence: float


def _words(text: str, found: Detection) -> list[Word]:
    tokens = [token for token in found.tokens if token.cluster >= 0]
    ends, words = np.array([token.end for token in tokens]), []
    for word in WORD.finditer(text):
        own = tokens[slice(*np.searchsorted(ends, word.span(), "right"))]
        words.append(Word(word[0], tuple(token.cluster for token in own), sum(token.evidence for token in own)))
    return words


def _same_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    most = min(len(old), len(new))
    head = next((at for at in range(most) if old[at] != new[at]), most)
    return head, next((at for at in range(most - head) if old[-1 - at] != new[-1 - at]), most - head)


def _pairs(before: list[Word], after: list[Word]) -> Iterator[tuple[Word | None, Word | None]]:
    """Each word that changed, with what took its place. One that moved, or has a synonym elsewhere, pairs with that."""
    old, new = ([fold(word.text) for word in words] for words in (before, after))
    edits = [
        (before[start:end], after[new_start:new_end])
        for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if kind != "equal"
    ]
    for gone, _ in edits:
        for word in list(gone):
            mates = ((come, mate) for _, come in edits for mate in come if mate.clusters == word.clusters != ())
            if found := next(mates, None):
                gone.remove(word)
                found[0].remove(found[1])
                yield word, found[1]
    for gone, come in edits:
        yield from zip_longest(gone, come)


def _change(old: Word | None, new: Word | None) -> dict[str, Any]:
    if old and new:
        outcome = "moved" if fold(old.text) == fold(new.text) else "stayed" if old.clusters == new.clusters else "left"
    else:
        outcome = "removed" if old else "added"
    gain = (new.evidence if new else 0) - (old.evidence if old else 0)
    return {"before": old and old.text, "after": new and new.text, "outcome": outcome, "gain": gain}


def rewording(before: str, was: Detection, after: str, now: Detection) -> dict[str, Any]:
    """The changes' `gain`s and `elsewhere` add up to the change in S. A word's neighbour may gain or lose too."""
    old, new = _words(before, was), _words(after, now)
    head, tail = _same_ends(*([word.text for word in words] for words in (old, new)))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    is_listed = max(len(old), len(new)) <= MOST_WORDS and was.settings == now.settings
    changes = [_change(*pair) for pair in _pairs(old, new)][:MOST_SHOWN] if is_listed else []
    elsewhere = now.score - was.score - sum(change["gain"] for change in changes)
    return {"changes": changes, "was": was.score, "now": now.score, "elsewhere": elsewhere}
