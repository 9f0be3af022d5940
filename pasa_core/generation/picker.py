"""The keyed half of sampling, which each scheme supplies."""

from typing import Protocol

import numpy as np


class Picker(Protocol):
    """Picks the clusters of one text."""

    rng: np.random.Generator  # ordinary randomness

    def pick(self, masses: np.ndarray) -> int:
        """The cluster to draw the next token from, given Qf [cluster]."""

    def race(self, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For display: each state's rate and Exp(1) number in the next pick. The least number for its rate wins."""


class Guide(Protocol):
    """Steers the beam search of one text. It starts with one beam, and keeps what it needs for each."""

    rng: np.random.Generator  # ordinary randomness

    def total_bonus(self, candidates: np.ndarray) -> np.ndarray:
        """For tokens [beam, candidate]: the bonus in nats of each beam's whole text with that token added."""

    def advance(self, parents: np.ndarray, choices: np.ndarray) -> None:
        """The new beams, best first, are `candidates[parents, choices]` of the last call."""
