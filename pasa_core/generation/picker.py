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
