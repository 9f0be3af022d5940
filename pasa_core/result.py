"""The one result of a detection, which every interface reads."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

State = Literal["match", "miss", "repeat", "overflow", "unscored"]
BRIEF_TEXT = 150  # characters
SHORT_TEXT = 50  # scored tokens; below this, finding nothing means little


class Token(NamedTuple):
    """Tokens tile the text as given: `text[start:end]`, counted in code points."""

    start: int
    end: int
    id: int  # in the vocabulary; -1 for what lies between words
    cluster: int  # -1 for none
    match: bool
    evidence: float  # its share of `score`
    state: State
    replayed: int | None  # `paper` only: the replayed pick, where K stands for overflow


class Tokens(Sequence[Token]):
    """Tokens kept as one array for each field, and made when they are read: most callers want only the verdict."""

    def __init__(self, make_columns: Callable[[], tuple[np.ndarray, ...]]) -> None:
        self._make_columns = make_columns

    @cached_property
    def columns(self) -> tuple[np.ndarray, ...]:
        return self._make_columns()

    def __len__(self) -> int:
        return len(self.columns[0])

    def __iter__(self) -> Iterator[Token]:
        return map(Token._make, zip(*(column.tolist() for column in self.columns), strict=True))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(Tokens(lambda: tuple(column[index] for column in self.columns)))
        return Token._make(column.item(index) for column in self.columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class Checkpoint(NamedTuple):
    """S and τ up to an offset. Unmarked text often crosses τ somewhere, so a crossing is never a verdict."""

    end: int
    score: float
    threshold: float


@dataclass(frozen=True)
class Detection:
    watermarked: bool
    score: float  # S
    threshold: float  # τ
    chance: float  # the S that text written without the key typically gets
    p_value: float  # corrected for everything that was tried; at least 1e-300
    log10_p: float
    fpr: float
    scored: int  # tokens that count towards S
    too_short: bool
    part: tuple[int, int] | None  # the strongest passage, when S is not for the whole text
    parts: list[tuple[int, int]]  # every marked passage, in order; none unless `watermarked`
    recipient: str | None  # of those that were listed
    scheme: str
    key_fingerprint: str
    key_name: str | None  # in the key ring
    settings: dict[str, Any]
    tokens: Sequence[Token]
    trace: list[Checkpoint]
    shared_words: int = 0  # left out, because many texts of the batch have them

    @property
    def _is_brief(self) -> bool:
        return not self.tokens or self.tokens[-1].end < BRIEF_TEXT

    @property
    def verdict(self) -> str:
        if self.too_short:
            return "Too short to tell" if self._is_brief else "Too few usable words to tell"
        if not self.watermarked:
            return "No watermark found for this key"
        return "Watermark found in part of the text" if self.part else "Watermark found"

    @property
    def explanation(self) -> str:
        left_out = f" {self.shared_words:,} words that many of the texts share were left out."
        return self._odds + (left_out if self.shared_words else "")

    @property
    def _odds(self) -> str:
        if self.too_short and self._is_brief:
            return "Add more text: there are too few different words here to give a verdict."
        if self.too_short:
            return "This text repeats itself, or is mostly digits, symbols or a script that the map cannot read."
        if self.watermarked or self.p_value < 0.1:
            odds = f"Text written without this key scores this high {_once_in(-self.log10_p)}."
        else:
            odds = "Text written without this key often scores this high."
        if self.watermarked:
            return odds
        brevity = " So short a text carries little evidence." if self.scored < SHORT_TEXT else ""
        return f"{odds}{brevity} That says nothing about who wrote it."

    def to_dict(self, *, tokens: bool = True) -> dict[str, Any]:
        """Ready for JSON, with the same field names."""
        plain = {"verdict": self.verdict, "explanation": self.explanation}
        plain |= {
            field.name: getattr(self, field.name) for field in fields(self) if field.name not in ("tokens", "trace")
        }
        if not tokens:
            return plain
        lists: dict[str, Sequence[Any]] = {"tokens": self.tokens, "trace": self.trace}
        return plain | {name: [row._asdict() for row in rows] for name, rows in lists.items()}

    def __repr__(self) -> str:
        return f"<Detection: {self.verdict}; S={self.score:.4g}, τ={self.threshold:.4g}, p={self.p_value:.2g}>"


def _once_in(digits: float) -> str:
    if digits >= 15:
        return "less than once in a quadrillion"
    magnitude = 10 ** max(math.floor(digits) - 1, 0)
    odds = int(10**digits / magnitude + 1e-9) * magnitude  # two figures, rounded down
    for size, name in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if odds >= size:
            return f"once in {odds / size:g} {name}"
    return f"once in {odds:,}"
