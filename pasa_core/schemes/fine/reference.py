"""`fine`'s test, written to be read beside docs/method.md. The tests hold the fast detector to it."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import gamma

from .clocks import ALONE, SEGMENT, Clocks


def distinct_clocks(clocks: Clocks, clusters: Sequence[int], previous: int, lead: int) -> set[tuple[int, int, int]]:
    """The (segment, context, cluster) of each word, where the first segment has `lead` words."""
    found = set()
    seen_in_segment = set()
    for position, cluster in enumerate(clusters):
        segment = 0 if position < lead else 1 + (position - lead) // SEGMENT
        is_first_rare_use = not clocks.map.common[cluster] and (segment, cluster) not in seen_in_segment
        context = ALONE if is_first_rare_use else 1 + previous
        found.add((segment % clocks.sub_keys, context, cluster))
        seen_in_segment.add((segment, cluster))
        previous = cluster
    return found


def score(clocks: Clocks, clusters: Sequence[int], previous: int, lead: int = SEGMENT) -> tuple[float, float]:
    """S under the best starting sub-key, and its Gamma shape, for words that follow the cluster `previous`."""
    scores = np.zeros(clocks.sub_keys)
    total_shape = 0
    for segment, context, cluster in distinct_clocks(clocks, clusters, previous, lead):
        (u,) = clocks.uniform(np.array([context]), np.array([cluster]))
        shape = 2 if context == ALONE else 1
        scores += gamma.isf(np.roll(u, -segment), shape)
        total_shape += shape
    return float(scores.max()), total_shape


def p_value(best_score: float, shape: float, tries: float) -> float:
    """The chance that the best of so many tries scores this high without the key."""
    return 1 - gamma.cdf(best_score, shape) ** tries
