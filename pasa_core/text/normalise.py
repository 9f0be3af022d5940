"""Undo what editors, mail programs and copying do to text, and keep track of where each character came from."""

import unicodedata
from collections.abc import Callable

import numpy as np
import regex

INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
LOOK_ALIKES = "аеорсухіјѕԁһԛԝАВЕКМНОРСТХУІЈЅοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ"  # Cyrillic, then Greek
_TO_LATIN = str.maketrans(LOOK_ALIKES, "aeopcyxijsdhqwABEKMHOPCTXYIJSoABEZHIKMNOPTYX")
_PLAIN_MARKS = {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-", "…": "..."}
_VISIBLE = str.maketrans("", "", INVISIBLE)
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_SURROGATE = regex.compile(r"[\ud800-\udfff]")

WORD = regex.compile(rf"\p{{L}}[\p{{L}}\p{{M}}{INVISIBLE}]{{0,99}}")


def well_formed(text: str) -> str:
    """The text with half emoji, which browsers can send and tokenizers refuse, replaced one for one."""
    return _SURROGATE.sub("\ufffd", text)


def _unmask(word: str) -> str:
    """Latin letters for their look-alikes, unless the word has letters that only another script has."""
    latin = word.translate(_TO_LATIN)
    return word if _NOT_LATIN.search(latin) else latin


def fold(word: str) -> str:
    """The one spelling that `fine` knows a word by, whatever its case, composition or disguise."""
    if word.isascii():
        return word.lower()
    return _unmask(unicodedata.normalize("NFKC", word.translate(_VISIBLE))).casefold()


class Tidied:
    """Text as the surrogate should read it. `origin[i]` is the offset, in the text as given, of offset `i`."""

    def __init__(self, given: str) -> None:
        self.text = well_formed(given)
        self.origin = np.arange(len(given) + 1)
        self._replace(r"\xad[ \t]*\r?\n", lambda _: "")
        self._replace(f"[{INVISIBLE}]+", lambda _: "")
        self._replace(r"\r\n?", lambda _: "\n")
        if all(line.startswith(">") for line in self.text.split("\n") if line.strip()):
            self._replace(r"(?m)^> ?", lambda _: "")
        self._replace(r"(?<=\S)\p{Zs}{2,}|[^\P{Zs} ]", lambda _: " ")
        if max(map(len, self.text.split("\n"))) <= 80:  # hard wrapping: join the lines that ran out of room
            self._replace(r"(?m)(?<=^.{55,80}) ?\n(?=[^\s\d*#-])", lambda _: " ")
        self._replace(f"[{''.join(_PLAIN_MARKS)}]", _PLAIN_MARKS.__getitem__)
        self._replace(r"\p{L}\p{M}+", lambda letter: unicodedata.normalize("NFC", letter))
        if 2 * len(_NOT_LATIN.findall(self.text)) < sum(map(str.isalpha, self.text)):
            self._replace(WORD.pattern, _unmask)
        self._replace(r"(?<!\s)\s++\Z", lambda _: "")

    def _replace(self, pattern: str, change: Callable[[str], str]) -> None:
        parts, kept, done = [], [0], 0
        for found in regex.finditer(pattern, self.text):
            if (new := change(found[0])) != found[0]:
                start, end = found.span()
                parts += [self.text[done:start], new]
                kept += range(done + 1, start + 1)
                kept += [start + (end - start) * step // len(new) for step in range(1, len(new) + 1)]
                done = end
        if parts:
            self.origin = self.origin[[*kept, *range(done + 1, len(self.text) + 1)]]
            self.text = "".join([*parts, self.text[done:]])
