"""How a map of words reads text: word by word, so that spacing, punctuation, case and Markdown cannot matter."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise

import numpy as np
import regex
from tokenizers import Tokenizer

from ..text.normalise import WORD, fold
from .cluster_map import ClusterMap

NO_WORD = -1
REMEMBERED_CHUNKS = 50_000
_LINE_BREAK = r"(?:[-‐]|(?<=\xad))[ \t]*\r?\n[ \t>]{0,20}"  # after a hyphen, which may be a soft one
_BROKEN_WORD = regex.compile(rf"( ?{WORD.pattern})({_LINE_BREAK})({WORD.pattern})")
_HUMP = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")
_CHUNK = regex.compile(
    rf" ?{WORD.pattern}(?:{_LINE_BREAK}{WORD.pattern})?|\P{{L}}{{1,40}}?(?= ?\p{{L}}|\Z)|\P{{L}}{{1,40}}"
)


def word_of(token_text: str) -> str:
    """A token's letters, folded; empty if it has none."""
    found = WORD.search(token_text)
    return fold(found[0]) if found else ""


class Splitter:
    """Cuts text into pieces. Maps with the same words share one, so a text that is tried with several is cut once.

    A piece's number is its token, or for a whole word the size of the vocabulary plus any token that spells it.
    """

    def __init__(self, tokenizer: Tokenizer, words: tuple[str, ...]) -> None:
        self.tokenizer, self.words = tokenizer, words
        self.whole = {word: len(words) + token for token, word in enumerate(words) if word}
        self.pieces, self.split = lru_cache(REMEMBERED_CHUNKS)(self._pieces), lru_cache(1)(self._split)

    def _split(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        flat = np.fromiter(chain.from_iterable(map(self.pieces, _CHUNK.findall(text))), np.int64)
        return flat[::2].cumsum(), flat[1::2]

    def _is_camel_case(self, chunk: str) -> bool:
        """Whether a model would write it as several words, as it does `userName`, but not `YouTube`."""
        humps = _HUMP.split(chunk)
        return (
            len(humps) > 1
            and all(word_of(hump) in self.whole for hump in humps)
            and len(self.tokenizer.encode(f" {chunk.lstrip()}", add_special_tokens=False)) > 1
        )

    def _pieces(self, chunk: str) -> tuple[int, ...]:
        """Length, token, length, token... A word that is a token in any spelling is one piece."""
        if broken := _BROKEN_WORD.fullmatch(chunk):
            if (word := word_of(broken[1] + broken[3])) in self.whole:
                return len(chunk), self.whole[word]
            return (*self.pieces(broken[1]), len(broken[2]), NO_WORD, *self.pieces(broken[3]))
        if self._is_camel_case(chunk):
            return tuple(chain.from_iterable(map(self.pieces, _HUMP.split(chunk))))
        word = word_of(chunk)
        if not word or word in self.whole:
            return len(chunk), self.whole.get(word, NO_WORD)
        encoding = self.tokenizer.encode(f" {word}", add_special_tokens=False)
        # For each length of the chunk, how much of " word" it spells; folding can drop or add characters.
        spelt: Sequence[int] = range(1 - chunk.startswith(" "), len(word) + 2)
        if not chunk.isascii():
            spelt = [1 + len(fold(chunk[:end].lstrip())) for end in range(len(chunk) + 1)]
        ends = [max(bisect_right(spelt, end) - 1, 0) for _, end in encoding.offsets[:-1]]
        pieces: list[int] = []
        for (start, end), token in zip(
            pairwise(accumulate([0, *ends, len(chunk)], max)), encoding.ids or [0], strict=True
        ):
            is_word = token < len(self.words) and self.words[token]
            if is_word or end > start:
                pieces += end - start, token if is_word else NO_WORD
        return tuple(pieces)


_splitter = lru_cache(8)(Splitter)


class Lexicon:
    def __init__(self, cluster_map: ClusterMap) -> None:
        words, self.tokenizer = cluster_map.words, cluster_map.load_tokenizer()
        rarest_first = np.argsort(-cluster_map.rarity.astype(int), kind="stable").tolist()
        self.token_of = {words[token]: token for token in rarest_first if words[token]}
        self.splitter = _splitter(self.tokenizer, tuple(words))
        self.tokens = np.array([*range(len(words)), *(self.token_of.get(word, NO_WORD) for word in words), NO_WORD])

    def read(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """Each piece's end offset and token, both [piece]. The pieces tile the text; a non-word's token is NO_WORD."""
        ends, numbers = self.splitter.split(text)
        return ends, self.tokens[numbers]


lexicon_of = lru_cache(8)(Lexicon)
