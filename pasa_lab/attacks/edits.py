"""Attacks that need no model, and the measure of how much any attack changed."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice, pairwise

import numpy as np
import regex

from pasa_core.storage import ASSETS
from pasa_core.text.normalise import fold
from pasa_core.text.sentences import sentences

WORDS = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’]\p{L}+)?")
MOST_BURIAL = 8  # words of cover for each word of the text, at full strength

Span = tuple[int, int]


def some_words(text: str, share: float, rng: np.random.Generator) -> list[Span]:
    """That share of the words, at random, in random order."""
    spans = [word.span() for word in WORDS.finditer(text)]
    return [spans[index] for index in rng.permutation(len(spans))[: round(share * len(spans))]]


def splice(text: str, changes: dict[Span, str]) -> str:
    parts, done = [], 0
    for (start, end), new in sorted(changes.items()):
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def delete(text: str, strength: float, rng: np.random.Generator) -> str:
    gone = some_words(text, strength, rng)
    return splice(text, {(start, end + text.startswith(" ", end)): "" for start, end in gone})


@cache
def thesaurus() -> dict[str, list[str]]:
    """Each lower-case word's synonyms in WordNet, inflected like it."""
    return json.loads((ASSETS / "synonyms.json").read_bytes())["synonyms"]


def swap_synonyms(text: str, strength: float, rng: np.random.Generator) -> str:
    """Swap that share of the words that have a synonym, each for one at random."""
    words = [word for word in WORDS.finditer(text) if word[0].lower() in thesaurus()]
    changes = {}
    for index in rng.permutation(len(words))[: round(strength * len(words))]:
        old = words[index][0]
        new = str(rng.choice(thesaurus()[old.lower()]))
        changes[words[index].span()] = new.upper() if old.isupper() else new.title() if old.istitle() else new
    return splice(text, changes)


def insert(text: str, strength: float, rng: np.random.Generator, cover: Sequence[str]) -> str:
    """Put a word of human text before that share of the words."""
    pool = WORDS.findall(cover[int(rng.integers(len(cover)))]) or ["the"]
    places = some_words(text, strength, rng)
    return splice(text, {(start, start): f"{pool[rng.integers(len(pool))]} " for start, _ in places})


def shuffle(text: str, strength: float, rng: np.random.Generator) -> str:
    """Move that share of the sentences, each to another's place."""
    parts = sentences(text)
    moved = rng.permutation(len(parts))[: max(round(strength * len(parts)), 2)]
    shuffled = list(parts)
    for place, source in zip(moved, np.roll(moved, 1), strict=True):
        shuffled[place] = parts[source].rstrip() + parts[place][len(parts[place].rstrip()) :]
    return "".join(shuffled)


def bury(text: str, strength: float, rng: np.random.Generator, cover: Sequence[str]) -> str:
    """Hide the text between two sentences of human writing; at strength 0.5, four times its own length."""
    count = round(MOST_BURIAL * strength * len(text.split()))
    words = (word for index in cycle(rng.permutation(len(cover))) for word in cover[index].split() or ["…"])
    parts = sentences(" ".join(islice(words, count)))
    cut = rng.integers(len(parts) // 4, 3 * len(parts) // 4 + 1)
    return "\n\n".join(part for part in ("".join(parts[:cut]).strip(), text, "".join(parts[cut:])) if part)


def word_pairs(text: str) -> list[tuple[str, str]]:
    words = [fold(word) for word in WORDS.findall(text)]
    return list(pairwise(words))


def wording_kept(before: str, after: str) -> float:
    """The share of neighbouring word pairs that are still there."""
    pairs = set(word_pairs(before))
    return len(pairs & set(word_pairs(after))) / len(pairs) if pairs else 1.0
