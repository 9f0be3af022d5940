"""What the two schemes have in common: one picks clusters for a text, the other half finds the evidence again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .keys import Key
from .result import Checkpoint, Token

# A part of a text is reported only if it would be suspicious on its own. Otherwise the gauge of an unmarked text
# would jump from part to part with each keystroke. Setting a smaller p aside can only lower the false-alarm rate.
PART_NEEDS_P = 0.05
TRACE_POINTS = 24


class Picker(Protocol):
    """Picks the clusters of one text."""

    rng: np.random.Generator  # ordinary randomness

    def pick(self, masses: np.ndarray) -> int:
        """The cluster to draw the next token from, given Qf."""

    def clocks(self, clusters: np.ndarray) -> np.ndarray:
        """The Exp(1) numbers of the next pick, for display: the smallest for its probability wins."""


@dataclass(frozen=True)
class Finding:
    score: float
    threshold: float
    chance: float
    log_p: float
    scored: int
    too_short: bool
    part: tuple[int, int] | None
    tokens: Sequence[Token]
    trace: list[Checkpoint]


class Scheme(Protocol):
    def picker(self, key: Key, rng: np.random.Generator) -> Picker: ...

    def examine(self, key: Key, text: str, fpr: float, *, trace: bool) -> Finding: ...


def trace_stops(count: int) -> np.ndarray:
    """How many of `count` tokens each checkpoint covers."""
    return np.unique(np.linspace(0, count, TRACE_POINTS + 1).round().astype(int))[1:]
