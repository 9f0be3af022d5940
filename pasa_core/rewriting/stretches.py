"""Cutting a text into stretches of English sentences, each long enough to carry a mark."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import regex

from ..text.sentences import passages, sentences
from .protected import editable_words
from .substitutes import Sentence

FEWEST_WORDS, ENOUGH_WORDS = 15, 110  # editable ones, which are about half of all
LONGEST_SENTENCE = 600  # characters; a longer one is taken in parts
_WRAP = regex.compile(r"(?<=[\p{L},][ \t]*)\r?\n(?=[ \t]*\p{Ll})")
# What may not change is known for English alone. These words are in most of its sentences, and seldom in others.
_ENGLISH = regex.compile(
    r"\b(?:[Tt]he|and|that|with|this|these|they|their|you|your|have|has|had|from|were|been|would|which|its?|his|she)\b"
)


def _editable_sentences(text: str) -> Iterator[Sentence]:
    unwrapped = _WRAP.sub(lambda found: " " * len(found[0]), text)
    parts = (part for sentence in sentences(unwrapped) for part in passages(sentence, LONGEST_SENTENCE))
    words = editable_words(text)
    word = next(words, None)
    for start, end in pairwise(accumulate(map(len, parts), initial=0)):
        own = []
        while word and word[0] < end:
            own.append(word)
            word = next(words, None)
        if own and _ENGLISH.search(text, start, end):
            yield Sentence((start, end), own)


def stretches(text: str) -> Iterator[list[Sentence]]:
    stretch, words = [], 0
    for sentence in _editable_sentences(text):
        stretch.append(sentence)
        if (words := words + len(sentence.editable)) >= ENOUGH_WORDS:
            yield stretch
            stretch, words = [], 0
    if words >= FEWEST_WORDS:
        yield stretch
