"""Exact marking: Gumbel-max sampling over clusters, written as a race of exponential clocks.

The clocks have no memory, so a clock can be used again without bias, and under a random key the whole text follows
the model's distribution exactly.
"""

import numpy as np

from .clocks import ALONE, SEGMENT, Clocks


class FinePicker:
    def __init__(self, clocks: Clocks, rng: np.random.Generator) -> None:
        self.clocks, self.rng = clocks, rng
        self.no_word = clocks.map.size
        self.previous = self.no_word
        self.sub_key = int(rng.integers(clocks.sub_keys))
        self.words = 0
        self.paired = clocks.map.common.copy()  # [cluster]: whether its next use is named by the previous word too
        self.banks: dict[tuple[int, int], np.ndarray] = {}  # by sub-key and context; never restarted

    def _bank(self, context: int) -> np.ndarray:
        """[cluster]: the time left on each clock of this context; NaN until it is first needed."""
        if (self.sub_key, context) not in self.banks:
            bank = self.banks[self.sub_key, context] = np.full(self.no_word + 1, np.nan, np.float32)
            bank[self.no_word] = self.rng.exponential()  # punctuation is left to chance, so answers differ
        return self.banks[self.sub_key, context]

    def _remaining(self, clusters: np.ndarray) -> np.ndarray:
        paired = self.paired[clusters]
        times = np.where(paired, self._bank(1 + self.previous)[clusters], self._bank(ALONE)[clusters])
        if len(unused := np.isnan(times).nonzero()[0]):
            contexts = np.where(paired[unused], 1 + self.previous, ALONE)
            times[unused] = self.clocks.start(contexts, clusters[unused], self.sub_key, self.rng)
        return times

    def _keep(self, clusters: np.ndarray, times: np.ndarray) -> None:
        paired = self.paired[clusters]
        self._bank(1 + self.previous)[clusters[paired]] = times[paired]
        self._bank(ALONE)[clusters[~paired]] = times[~paired]

    def race(self, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        clusters = np.arange(len(masses))
        self._keep(clusters, times := self._remaining(clusters))
        return masses, times

    def pick(self, masses: np.ndarray) -> int:
        (candidates,) = (masses > 0).nonzero()
        remaining, rates = self._remaining(candidates), masses[candidates].astype(float)
        finishes = remaining / rates
        first = finishes.argmin()
        remaining = np.maximum(remaining - rates * finishes[first], 0)
        remaining[first] = self.rng.exponential()
        self._keep(candidates, remaining)
        winner = int(candidates[first])
        if winner != self.no_word:
            self._count_word(winner)
        return winner

    def _count_word(self, cluster: int) -> None:
        self.previous = cluster
        self.paired[cluster] = True
        self.words += 1
        if self.words % SEGMENT == 0:
            self.sub_key = (self.sub_key + 1) % self.clocks.sub_keys
            self.paired = self.clocks.map.common.copy()
