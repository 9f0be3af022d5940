"""Key stealing: learn a key's favoured words from marked answers alone, then forge and remove the mark with them."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from pasa_core.text.normalise import fold

from ..attacks.edits import WORDS, splice
from . import intervals

SIZES = (100, 250, 500, 1000, 2000, 5000)  # answers that the thief has seen
FAVOURITES, FORGERY_WORDS, FORGERIES = 400, 200, 100
REMOVED = 0.2  # of a text's words
HELD_OUT = 48  # marked answers to remove the mark from
RATE = 0.01


def texts_with(texts: Sequence[str]) -> Counter[str]:
    """For each word, how many of the texts hold it."""
    return Counter(word for text in texts for word in {*map(fold, WORDS.findall(text))})


def liking(marked: Sequence[str], unmarked: Sequence[str]) -> dict[str, float]:
    """For each word, a z-score for how much more often the marked answers hold it."""
    ours, theirs = texts_with(marked), texts_with(unmarked)
    return {
        word: (ours[word] - theirs[word]) / (ours[word] + theirs[word] + 2) ** 0.5 for word in sorted(ours + theirs)
    }


def _without(text: str, priority: Callable[[str], float]) -> str:
    words = sorted(WORDS.finditer(text), key=lambda word: -priority(fold(word[0])))
    return splice(text, {word.span(): "" for word in words[: round(REMOVED * len(words))]})


def steal(marked: Sequence[str], unmarked: Sequence[str], log10_p: Callable[[str], float]) -> list[dict[str, object]]:
    """For each number of answers seen: the share of forgeries that pass, and of marks that outlast a removal.

    A forgery is a list of favoured words. It need not read well, so it bounds what fluent text could do. The removal
    deletes the most favoured words, beside as many at random. `unmarked` answers the same prompts.
    """

    def detected(texts: Sequence[str]) -> list[float]:
        return intervals.proportion([log10_p(text) <= np.log10(RATE) for text in texts])

    rng, targets, rows = np.random.default_rng(0), marked[-HELD_OUT:], []
    for size in (size for size in SIZES if size <= min(len(marked) - HELD_OUT, len(unmarked))):
        learnt = Counter[str]()
        learnt.update(liking(marked[:size], unmarked[:size]))
        favourites = [word for word, _ in learnt.most_common(FAVOURITES)]
        forgeries = [" ".join(rng.permutation(favourites)[:FORGERY_WORDS]) for _ in range(FORGERIES)]
        rows.append({
            "answers": size,
            "forged": detected(forgeries),
            "after_removal": detected([_without(text, learnt.__getitem__) for text in targets]),
            "after_random_removal": detected([_without(text, lambda _: rng.random()) for text in targets]),
        })  # fmt: skip
    return rows
