"""How `fine` marks: a race of exponential clocks, one for each cluster.

The clocks have no memory, so under a random key the whole text follows the model's distribution exactly.
"""

import numpy as np

from ...keys import Key
from ...maps.cluster_map import ClusterMap

SEGMENT = 256  # words; then the next sub-key takes over, with clocks that are not used up
ALONE = 0  # the context of a clock that is named by its cluster alone; 1 + c means "after cluster c"


class FinePicker:
    """A rare cluster's first use in a segment runs on its own clock, which survives rewording.

    Later uses, and common clusters, run on a clock named by the previous word's cluster too.
    """

    def __init__(self, cluster_map: ClusterMap, sub_keys: int, key: Key, rng: np.random.Generator) -> None:
        self.map, self.sub_keys, self.key, self.rng = cluster_map, sub_keys, key, rng
        self.no_word = cluster_map.size
        self.previous = self.no_word
        self.sub_key = int(rng.integers(sub_keys))
        self.words = 0
        self.paired = cluster_map.common.copy()
        self.remaining: dict[tuple[int, int], np.ndarray] = {}  # by sub-key and context; never restarted

    def _bank(self, context: int) -> np.ndarray:
        if (self.sub_key, context) not in self.remaining:
            bank = self.remaining[self.sub_key, context] = np.full(self.no_word + 1, np.nan, np.float32)
            bank[self.no_word] = self.rng.exponential()  # punctuation is left to chance, so answers differ
        return self.remaining[self.sub_key, context]

    def clocks(self, clusters: np.ndarray) -> np.ndarray:
        paired = self.paired[clusters]
        clocks = np.where(paired, self._bank(1 + self.previous)[clusters], self._bank(ALONE)[clusters])
        if len(unused := np.isnan(clocks).nonzero()[0]):
            contexts = np.where(paired[unused], 1 + self.previous, ALONE)
            clocks[unused] = -np.log(1 - self.key.uniform("fine", contexts, self.sub_key, clusters[unused]))
        return clocks

    def race(self, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return masses, self.clocks(np.arange(len(masses)))

    def pick(self, masses: np.ndarray) -> int:
        (candidates,) = (masses > 0).nonzero()
        clocks, rates = self.clocks(candidates), masses[candidates].astype(float)
        times = clocks / rates
        first = times.argmin()
        clocks = np.maximum(clocks - rates * times[first], 0)
        clocks[first] = self.rng.exponential()
        paired = self.paired[candidates]
        self._bank(1 + self.previous)[candidates[paired]] = clocks[paired]
        self._bank(ALONE)[candidates[~paired]] = clocks[~paired]
        winner = int(candidates[first])
        if winner != self.no_word:
            self._count_word(winner)
        return winner

    def _count_word(self, cluster: int) -> None:
        self.previous = cluster
        self.paired[cluster] = True
        self.words += 1
        if self.words % SEGMENT == 0:
            self.sub_key = (self.sub_key + 1) % self.sub_keys
            self.paired = self.map.common.copy()
