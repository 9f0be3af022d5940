"""How `fine` detects. Each distinct clock in the text has a keyed U, which is small where the key chose the word.

The detector does not know the sub-key, where the segments begin, or which part of a document is marked. Each
`Hypothesis` is one guess, with its share of the false-alarm rate. Every score grows with the same independent numbers,
so the weighted Šidák correction holds across hypotheses and sub-keys.
"""

import math
from typing import NamedTuple

import numpy as np

from ...keys import Key
from ...maps.cluster_map import ClusterMap
from ..base import PART_NEEDS_P
from . import gamma
from .picker import ALONE, SEGMENT

MATCH_BELOW = 0.15  # of U; for display only
STEP = 32  # words between the places where a hypothesis may begin or change sub-key
STEPS = SEGMENT // STEP
SHORTEST_PART = 2  # steps
EXCERPT_SHARE, PART_SHARE = 0.15, 0.1  # the hypothesis from the opening gets the rest


class Hypothesis(NamedTuple):
    """Words `start` to `end` are marked, and the next sub-key takes over after the first `lead` of them."""

    start: int
    end: int
    lead: int
    share: float


class Test(NamedTuple):
    log_p: float
    tries: float  # what `log_p` is corrected for
    hypothesis: Hypothesis
    evidence: np.ndarray  # [word of the hypothesis]: Gamma(shape) by chance, 0 for a repeat
    shape: np.ndarray  # [word of the hypothesis]
    match: np.ndarray


def fpr_penalty(excess_surprisal: np.ndarray, sub_keys: int) -> float:
    """By what factor to lower the false-alarm rate for words whose clocks most texts of their kind share.

    The rate holds for them on average over keys, but an unlucky key would flag nearly all. That is so in another
    language, which is spelt with the same few fragments, and in a text so long that it meets each sub-key again.
    """
    foreign, laps = excess_surprisal.mean() - 1, len(excess_surprisal) / (SEGMENT * sub_keys)
    return math.exp(min(4 * max(foreign, 0) + 3 * math.log(max(laps, 1)), 8))


def surprisal_weight(surprisal: np.ndarray) -> np.ndarray:
    """The assisted check's weight for a word. One that was bound to come wins on any clock, and only adds noise."""
    return (surprisal.clip(0.25, 3) / 2) ** 2


class Clocks:
    """Both clocks that each word may have run on, [alone or paired, word], with their evidence under every sub-key."""

    def __init__(
        self,
        cluster_map: ClusterMap,
        sub_keys: int,
        key: Key,
        clusters: np.ndarray,
        surprisal: np.ndarray | None = None,
    ) -> None:
        states, count = cluster_map.states, len(clusters)
        self.count, self.sub_keys = count, sub_keys
        self.excess_surprisal = cluster_map.excess_surprisal[clusters]
        self.rare = ~cluster_map.common[clusters]
        previous = np.concatenate([[cluster_map.size], clusters[:-1]])
        names = np.concatenate([ALONE * states + clusters, (1 + previous) * states + clusters])
        order = names.argsort(kind="stable")
        is_new = np.concatenate([[True], names[order[1:]] != names[order[:-1]]])
        self.slot, self.last_seen = np.empty((2, 2, count), np.intp)
        self.slot.flat[order] = is_new.cumsum() - 1
        self.last_seen.flat[order] = np.where(is_new, -1, np.roll(order, 1) % count)

        context, cluster = np.divmod(names[order[is_new], None], states)
        self.u = key.uniform("fine", context, np.arange(self.sub_keys), cluster)  # [slot, sub-key]
        alone = int((context == ALONE).sum())  # they sort first, and count double: rewording spares them
        self.shape = np.where(context[:, 0] == ALONE, 2.0, 1.0)
        if surprisal is None:
            self.evidence = -np.log(self.u)
            self.evidence[:alone] = gamma.double_weight(self.evidence[:alone])
        else:
            self.shape *= surprisal_weight(self._at_first_use(surprisal))
            self.evidence = gamma.weighted(self.u, self.shape[:, None])

    def _at_first_use(self, values: np.ndarray) -> np.ndarray:
        """For each clock, the value of the first word to run on it, or else of one that may have."""
        used = np.where(self.rare & (self.last_seen[0] < 0), *self.slot)
        _, first = np.unique(np.concatenate([used, *self.slot]), return_index=True)
        return values[first % self.count]

    def test(self, hypothesis: Hypothesis) -> Test:
        """The exact test of one hypothesis, under its best sub-key."""
        start, end, lead, share = hypothesis
        segment = (np.arange(end - start) + SEGMENT - lead) // SEGMENT
        segment_start = np.maximum(start, start + lead + (segment - 1) * SEGMENT)
        alone = self.rare[start:end] & (self.last_seen[0, start:end] < segment_start)
        slot = np.where(alone, self.slot[0, start:end], self.slot[1, start:end])
        counted = np.zeros(end - start, bool)
        counted[np.unique(slot * self.sub_keys + segment % self.sub_keys, return_index=True)[1]] = True
        sub_keys = (segment[:, None] + np.arange(self.sub_keys)) % self.sub_keys
        evidence = self.evidence[slot[:, None], sub_keys]
        scores, shape = counted @ evidence, self.shape[slot] * counted
        best = scores.argmax()
        tries = self.sub_keys / share * fpr_penalty(self.excess_surprisal[start:end], self.sub_keys)
        log_p = float(gamma.log_p(scores[best], shape.sum(), tries))
        match = counted & (self.u[slot, sub_keys[:, best]] < MATCH_BELOW)
        return Test(log_p, tries, hypothesis, evidence[:, best] * counted, shape, match)

    def _runs(self) -> np.ndarray:
        """[first step, steps − 1, sub-key]: the score of every run of up to a segment. The last column is its shape."""
        steps = -(-self.count // STEP)
        table = np.column_stack([self.evidence, self.shape])
        starts = (np.arange(self.count) // STEP - np.arange(STEPS)[:, None]) * STEP  # [steps back, word]
        alone = self.rare & (self.last_seen[0] < starts)
        by_step = np.zeros((steps + STEPS, STEPS, self.sub_keys + 1))  # [step, steps back, sub-key]
        for used, slot in ((alone, self.slot[0]), (~alone & (self.last_seen[1] < starts), self.slot[1])):
            weights = np.zeros((STEPS, steps * STEP))
            weights[:, : self.count] = used
            values = table[np.resize(slot, (steps, STEP))]
            by_step[:steps] += weights.reshape(STEPS, steps, STEP).swapaxes(0, 1) @ values
        back = np.arange(STEPS)
        return by_step[np.arange(steps)[:, None] + back, back].cumsum(1)

    def best_test(self) -> Test:
        if self.count <= SHORTEST_PART * STEP:
            return self.test(Hypothesis(0, self.count, SEGMENT, 1.0))
        tests = [self.test(Hypothesis(0, self.count, SEGMENT, 1 - EXCERPT_SHARE - PART_SHARE))]
        runs = self._runs()
        for rough_log_p, hypothesis in (self._best_excerpt(runs), self._best_part(runs)):
            if rough_log_p < math.log(PART_NEEDS_P) and (test := self.test(hypothesis)).log_p < math.log(PART_NEEDS_P):
                tests.append(test)
        return min(tests, key=lambda test: test.log_p)

    def _most_suspicious(self, totals: np.ndarray, share: float) -> tuple[float, int]:
        log_p = gamma.log_p(totals[:, :-1].max(1), totals[:, -1], self.sub_keys * len(totals) / share)
        return float(np.nanmin(log_p)), int(np.nanargmin(log_p))

    def _best_excerpt(self, runs: np.ndarray) -> tuple[float, Hypothesis]:
        """All of the text is marked, but it begins inside a segment. The segments' evidence adds up."""
        leads = np.arange(1, min(STEPS, len(runs)))
        totals = runs[0, leads - 1]
        for segment in range(1, min(self.sub_keys, len(runs) // STEPS + 2)):
            later = runs[1 + (segment - 1) * STEPS :, -1][: len(leads)]
            totals[: len(later)] += later[:, [*range(segment, self.sub_keys), *range(segment), -1]]
        log_p, best = self._most_suspicious(totals, EXCERPT_SHARE)
        return log_p, Hypothesis(0, self.count, int(leads[best]) * STEP, EXCERPT_SHARE / len(leads))

    def _best_part(self, runs: np.ndarray) -> tuple[float, Hypothesis]:
        """Only one passage is marked."""
        lengths = np.arange(1, STEPS + 1)
        fits = (np.arange(len(runs))[:, None] + lengths <= len(runs)) & (lengths >= SHORTEST_PART)
        firsts, lasts = np.nonzero(fits & (lengths < len(runs)))
        log_p, best = self._most_suspicious(runs[firsts, lasts], PART_SHARE)
        start, end = int(firsts[best]) * STEP, int(firsts[best] + lasts[best] + 1) * STEP
        return log_p, Hypothesis(start, min(end, self.count), SEGMENT, PART_SHARE / len(firsts))
