"""Who a text was marked for. A recipient changes the clocks that are named by two words, and leaves the others."""

from collections.abc import Sequence

import numpy as np

from . import gamma
from .clocks import ALONE, Clocks
from .detector import Words
from .passages import best_test

AT_ONCE = 200_000  # keyed numbers


def recipient_log_p(clocks: Clocks, clusters: np.ndarray, recipients: Sequence[int]) -> np.ndarray:
    """[recipient]: the log p-value of each one's own clocks, for a text's `clusters` [word].

    The clocks that all recipients share tell the passage and the sub-key. Nobody's own numbers play a part in that
    choice, so each p-value is exact for anyone who is innocent, whoever the text was marked for.
    """
    words = Words(clocks, clusters)
    paired = words.contexts != ALONE
    words.evidence[paired], words.shape[paired] = 0, 0
    test = best_test(words)
    own = paired[test.clock]
    clock, sub_key = np.unique([test.clock[own], test.sub_key[own]], axis=1)
    if not len(clock):
        return np.zeros(len(recipients))
    groups = np.array_split(np.array(recipients), len(recipients) * len(clock) // AT_ONCE + 1)
    names = (words.contexts[clock], words.clusters[clock], sub_key)
    scores = np.concatenate([-np.log(clocks.for_recipients(*names, group)).sum(1) for group in groups])
    return gamma.log_p(scores, len(clock), 0)
