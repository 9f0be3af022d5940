"""How `fine` tests one hypothesis. Each distinct clock in the text has a keyed U, which is small where the key chose.

The detector does not know the sub-key, where the segments begin, or which part of a document is marked. Each
`Hypothesis` is one guess, with its share of the false-alarm rate. Every score grows with the same independent numbers,
so the weighted Šidák correction holds across hypotheses and sub-keys.
"""

import math
from typing import NamedTuple

import numpy as np

from ...maps.cluster_map import ClusterMap
from . import gamma
from .clocks import ALONE, ALONE_WEIGHT, SEGMENT, Clocks

MATCH_BELOW = 0.15  # of U; for display only
BY_CLUSTER, BY_PAIR = 0, 1  # the two clocks that a word may have


class Hypothesis(NamedTuple):
    """Words `start` to `end` are marked, and the next sub-key takes over after the first `lead` of them."""

    start: int
    end: int
    lead: int
    share: float


class Test(NamedTuple):
    """The arrays are [word that was tested]."""

    log_p: float
    log_tries: float  # of how many tests `log_p` is corrected for
    words: np.ndarray  # their places in the text
    clock: np.ndarray
    sub_key: np.ndarray
    evidence: np.ndarray  # Gamma(shape) by chance
    shape: np.ndarray  # 0 for a clock that was counted before

    @property
    def match(self) -> np.ndarray:
        return (self.shape > 0) & (gamma.tail(self.evidence, self.shape) < MATCH_BELOW)


def fpr_penalty(cluster_map: ClusterMap, clusters: np.ndarray, sub_keys: int) -> float:
    """By what factor to lower the false-alarm rate for words whose clocks most texts of their kind share.

    The rate holds for them on average over keys, but an unlucky key would flag nearly all. That is so in another
    language, which is spelt with the same few fragments, and in a text so long that it meets each sub-key again.
    """
    laps = len(clusters) / (SEGMENT * sub_keys)
    return math.exp(min(4 * cluster_map.foreignness(clusters) + 3 * math.log(max(laps, 1)), 8))


def surprisal_weight(surprisal: np.ndarray) -> np.ndarray:
    """The assisted check's weight. A highly predictable word is chosen whatever the key says, so it only adds noise."""
    return (surprisal.clip(0.25, 3) / 2) ** 2


class Words:
    """A text's words, each with both clocks that it may have, and those clocks' evidence under every sub-key.

    `clock` and `last_use` are [BY_CLUSTER or BY_PAIR, word]: an index into `evidence` [clock, sub-key] and into
    `shape`, `contexts` and `clusters` [clock], and the latest earlier word with that clock, or -1.
    """

    def __init__(self, clocks: Clocks, clusters: np.ndarray, surprisal: np.ndarray | None = None) -> None:
        """`clusters` and the assisted check's `surprisal` are [word]."""
        states, count = clocks.map.states, len(clusters)
        self.count, self.sub_keys = count, clocks.sub_keys
        self.format = clocks.map.format
        self.map, self.word_clusters = clocks.map, clusters
        self.rare = ~clocks.map.common[clusters]
        previous = np.concatenate([[clocks.map.size], clusters[:-1]])
        names = np.concatenate([ALONE * states + clusters, (1 + previous) * states + clusters])
        order = names.argsort(kind="stable")
        is_new = np.concatenate([[True], names[order[1:]] != names[order[:-1]]])
        self.clock, self.last_use = np.empty((2, 2, count), np.intp)
        self.clock.flat[order] = is_new.cumsum() - 1
        self.last_use.flat[order] = np.where(is_new, -1, np.concatenate([[0], order[:-1]]) % count)

        self.contexts, self.clusters = np.divmod(names[order[is_new]], states)
        self.shape = np.where(self.contexts == ALONE, ALONE_WEIGHT, 1.0)
        if surprisal is None:
            needed = np.zeros(len(self.shape), bool)  # a third of the clocks are used under no hypothesis
            needed[self.clock[BY_CLUSTER, self.rare]] = True
            needed[self.clock[BY_PAIR, ~self.rare | (self.last_use[BY_CLUSTER] >= 0)]] = True
            evidence = clocks.evidence(self.contexts[needed], self.clusters[needed])
            self.evidence = np.zeros((len(needed), self.sub_keys), evidence.dtype)
            self.evidence[needed] = evidence
        else:
            self.shape *= surprisal_weight(self._at_first_use(surprisal))
            self.evidence = gamma.weighted(clocks.uniform(self.contexts, self.clusters), self.shape[:, None])

    def _at_first_use(self, values: np.ndarray) -> np.ndarray:
        """From [word] to [clock]: the value of the first word to use the clock, or else of one that may have."""
        used = np.where(self.rare & (self.last_use[BY_CLUSTER] < 0), *self.clock)
        _, first = np.unique(np.concatenate([used, *self.clock]), return_index=True)
        return values[first % self.count]

    def _clocks(
        self, words: np.ndarray, segment_starts: np.ndarray, sub_key: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For these words, each one's clock, and whether that is its first use under its sub-key."""
        alone = self.rare[words] & (self.last_use[BY_CLUSTER, words] < segment_starts)
        clock, counted = self.clock[np.where(alone, BY_CLUSTER, BY_PAIR), words], np.zeros(len(words), bool)
        counted[np.unique(clock * self.sub_keys + sub_key % self.sub_keys, return_index=True)[1]] = True
        return clock, counted

    def _segments(self, hypothesis: Hypothesis) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """[word of the hypothesis], three times: its place, where its segment begins, and that segment's number."""
        start, end, lead, _ = hypothesis
        segment = (np.arange(end - start) + SEGMENT - lead) // SEGMENT
        return np.arange(start, end), np.maximum(start, start + lead + (segment - 1) * SEGMENT), segment

    def _by_first_sub_key(self, clock: np.ndarray, counted: np.ndarray, lead: int) -> np.ndarray:
        """S [sub-key of the first segment]."""
        scores = np.zeros(self.sub_keys)
        for number, end in enumerate(range(lead, len(clock) + SEGMENT, SEGMENT)):
            own = slice(max(end - SEGMENT, 0), end)
            sums = self.evidence.take(clock[own][counted[own]], 0).sum(0)
            scores += sums.take(np.arange(number, number + self.sub_keys), mode="wrap")
        return scores

    def above_chance(self) -> np.ndarray:
        """[sub-key]: S less its mean, for the whole text from its opening."""
        clock, counted = self._clocks(*self._segments(Hypothesis(0, self.count, SEGMENT, 1.0)))
        return self._by_first_sub_key(clock, counted, SEGMENT) - self.shape[clock[counted]].sum()

    def test(self, hypothesis: Hypothesis) -> Test:
        """The exact test of one hypothesis, under its best sub-key."""
        words, segment_starts, segment = self._segments(hypothesis)
        clock, counted = self._clocks(words, segment_starts, segment)
        sub_key = (segment + self._by_first_sub_key(clock, counted, hypothesis.lead).argmax()) % self.sub_keys
        return self._judge(words, clock, counted, sub_key, math.log(self.sub_keys / hypothesis.share))

    def test_words(self, words: np.ndarray, segment_starts: np.ndarray, sub_key: np.ndarray, log_tries: float) -> Test:
        """The exact test of any words, each under a given sub-key and in a segment that begins at a given word."""
        return self._judge(words, *self._clocks(words, segment_starts, sub_key), sub_key, log_tries)

    def _judge(
        self, words: np.ndarray, clock: np.ndarray, counted: np.ndarray, sub_key: np.ndarray, log_tries: float
    ) -> Test:
        evidence, shape = self.evidence[clock, sub_key].astype(float) * counted, self.shape[clock] * counted
        log_tries += math.log(fpr_penalty(self.map, self.word_clusters[words], self.sub_keys))
        log_p = float(gamma.log_p(evidence.sum(), shape.sum(), log_tries)) if shape.any() else 0.0
        return Test(log_p, log_tries, words, clock, sub_key, evidence, shape)
