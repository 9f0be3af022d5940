"""The keyed numbers of `fine`. A clock has a name, and under each sub-key a number U that is uniform on (0, 1].

A rare cluster's first use in a segment has a clock named by the cluster alone, which survives rewording. Later uses,
and common clusters, have one named by the previous word's cluster too.
"""

from dataclasses import dataclass

import numpy as np

from ...keys import Key
from ...maps.cluster_map import ClusterMap
from . import gamma

SEGMENT = 256  # words; then the next sub-key takes over, with clocks that are not used up
ALONE = 0  # the context of a clock that is named by its cluster alone; 1 + c means "after cluster c"
ALONE_WEIGHT = 2.0  # the Gamma shape of such a clock's evidence; that of the others is 1
CONTEXT_BITS = 16  # a recipient's number lies above them
# Format 2 cuts each AES block into eight 16-bit numbers. U is their upper end, which can only understate evidence.
LANES, LEVELS = 8, 1 << 16
_PAIRED_EVIDENCE = -np.log(np.arange(1, LEVELS + 1) / LEVELS)
_EVIDENCE = np.concatenate([_PAIRED_EVIDENCE, gamma.double_weight(_PAIRED_EVIDENCE[:-1]), [0]]).astype(np.float32)


@dataclass(frozen=True)
class Clocks:
    """In each method, `contexts` and `clusters` are [clock], and name the clocks."""

    map: ClusterMap
    sub_keys: int
    key: Key

    def _own(self, contexts: np.ndarray) -> np.ndarray:
        """The contexts as the key's recipient has them, if it has one."""
        if not self.key.recipient:
            return contexts
        return np.where(contexts == ALONE, ALONE, contexts | Key.recipient_number(self.key.recipient) << CONTEXT_BITS)

    def _levels(self, contexts: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Format 2's 16-bit numbers, [clock, sub-key]."""
        blocks = np.arange(-(-self.sub_keys // LANES))
        bits = self.key.blocks("fine/2", self._own(contexts)[:, None], blocks, clusters[:, None])
        return bits.view("<u2").reshape(len(clusters), LANES * len(blocks))[:, : self.sub_keys]

    def _at(self, contexts: np.ndarray, clusters: np.ndarray, sub_keys: np.ndarray) -> np.ndarray:
        """U under one sub-key for each clock. The arguments are broadcast."""
        if self.map.format == 1:
            return self.key.uniform("fine", contexts, sub_keys, clusters)
        lanes = self.key.blocks("fine/2", contexts, sub_keys // LANES, clusters).view("<u2")
        lane = np.broadcast_to(sub_keys % LANES, lanes.shape[:-1])[..., None]
        return (np.take_along_axis(lanes, lane, -1)[..., 0] + 1.0) / LEVELS

    def uniform(self, contexts: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """U [clock, sub-key]."""
        if self.map.format == 1:
            return self._at(self._own(contexts)[:, None], clusters[:, None], np.arange(self.sub_keys))
        return (self._levels(contexts, clusters) + 1.0) / LEVELS

    def for_recipients(
        self, contexts: np.ndarray, clusters: np.ndarray, sub_keys: np.ndarray, recipients: np.ndarray
    ) -> np.ndarray:
        """U [recipient, clock], for clocks that are named by two words, each under its own sub-key."""
        return self._at(contexts | recipients[:, None] << CONTEXT_BITS, clusters, sub_keys)

    def evidence(self, contexts: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """[clock, sub-key]: −log U, or for a clock named by its cluster alone the Gamma(2) value with the same tail."""
        alone = contexts == ALONE
        if self.map.format == 1:
            evidence = -np.log(self.uniform(contexts, clusters))
            evidence[alone] = gamma.double_weight(evidence[alone])
            return evidence
        return _EVIDENCE.take(self._levels(contexts, clusters) + LEVELS * alone[:, None])

    def start(self, contexts: np.ndarray, clusters: np.ndarray, sub_key: int, rng: np.random.Generator) -> np.ndarray:
        """[clock]: its first time, −log(1 − U). Ordinary randomness fills in U's last bits, so that it is Exp(1)."""
        u = self._at(self._own(contexts), clusters, np.array(sub_key))
        return -np.log(1 - u if self.map.format == 1 else 1 - u + (1 - rng.random(len(u))) / LEVELS)
