"""Which phrase may stand for which, as far as rules can tell."""

import regex

from .protected import FIXED

STEM = 4  # letters
_LINKING_WORD = regex.compile(
    r"of|in|on|at|by|to|for|from|with|into|onto|upon|over|under|through|about|across|along|around|as|than|that|which|"
    r"up|out|off|down|apart"
)


def _stems(words: list[str]) -> list[str]:
    return [word[:STEM] for word in words if not _LINKING_WORD.fullmatch(word)]


def may_replace(old: str, new: str) -> bool:
    """Whether it says one thing in other words. To keep a word is to add a detail, drop one, or change its form."""
    old_words, new_words = old.split(), new.split()
    old_stems, new_stems = _stems(old_words), _stems(new_words)
    if any(map(FIXED.fullmatch, new_words)) or len(old_stems) > 1 or len(new_stems) - len(old_stems) not in (0, 1):
        return False
    if not old_stems:
        return old != new and (not new_stems or set(old_words).isdisjoint(new_words))
    return not any(stem.startswith(old_stems[0]) or old_stems[0].startswith(stem) for stem in new_stems)


def is_risky(old: str, new: str) -> bool:
    """Whether it replaces a linking word, or one word by two. Such changes go wrong more often than others."""
    return any(map(_LINKING_WORD.fullmatch, old.split())) or len(_stems(new.split())) > 1
