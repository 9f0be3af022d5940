"""What a visitor can do with the public checker alone: how many verdicts it takes to remove a mark, or to forge one."""

from collections.abc import Callable, Sequence

import numpy as np

from ..attacks.edits import WORDS

MOST_QUERIES = 5000
PROBE = 2  # words that are tried at once


class Oracle:
    """Gives the verdict alone, and counts."""

    def __init__(self, is_found: Callable[[str], bool]) -> None:
        self.is_found, self.queries = is_found, 0

    def __call__(self, words: Sequence[str]) -> bool:
        self.queries += 1
        return self.is_found(" ".join(words))

    def turning_point(self, words_at: Callable[[int], Sequence[str]], unfound: int, found: int) -> int:
        """By bisection between two numbers, one whose words are not found, beside one whose words are."""
        while abs(found - unfound) > 1:
            middle = (found + unfound) // 2
            found, unfound = (middle, unfound) if self(words_at(middle)) else (found, middle)
        return unfound


def remove(oracle: Oracle, marked: str, rng: np.random.Generator) -> float:
    """Delete random words until the mark is just gone. Gives the share that had to go."""
    words = WORDS.findall(marked)
    ranks = rng.permutation(len(words))
    kept = oracle.turning_point(
        lambda count: [w for w, rank in zip(words, ranks, strict=True) if rank < count], 0, len(words)
    )
    return 1 - kept / len(words)


def forge(oracle: Oracle, marked: str, vocabulary: Sequence[str], rng: np.random.Generator) -> str | None:
    """A list of new words that is found, or None. The forger has one marked text, but may use none of its words.

    That text is cut to just short of being found. Words that then tip it over are ones that the key favours.
    """
    words, favoured = WORDS.findall(marked), list[str]()
    base = words[: oracle.turning_point(lambda count: words[:count], 0, len(words))]
    unused = rng.permutation(sorted(set(vocabulary) - {word.lower() for word in words})).tolist()
    while unused and oracle.queries < MOST_QUERIES:
        probe, unused = unused[:PROBE], unused[PROBE:]
        if oracle([*base, *probe]):
            favoured += probe
            if len(favoured) >= 10 and oracle(favoured):
                return " ".join(favoured)
    return None
