"""The `fine` scheme's settings, and its finding for a text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ...errors import PasaError
from ...generation.settings import MODES
from ...keys import Key
from ...maps.cluster_map import ClusterMap
from ...maps.lexicon import NO_WORD, lexicon_of
from ...result import Checkpoint, Tokens
from ..base import Finding, Query, Scheme, setting, trace_stops
from ..surrogate_text import SurrogateText
from . import gamma
from .clocks import Clocks
from .detector import Test, Words
from .guide import FineGuide
from .passages import best_test
from .picker import FinePicker
from .tracing import recipient_log_p

if TYPE_CHECKING:
    from ...maps.builder import MapBuilder

MIN_CLOCKS = 10
FORMAT_1_SUB_KEYS = 16
NO_TEST = Test(0.0, 0.0, *np.zeros((5, 0), int))


def _word_clusters(cluster_map: ClusterMap, text: str) -> np.ndarray:
    _, ids = lexicon_of(cluster_map).read(text)
    return cluster_map.clusters[ids[ids != NO_WORD]]


def _token_columns(
    starts: np.ndarray, ends: np.ndarray, ids: np.ndarray, clusters: np.ndarray, tested: np.ndarray, test: Test
) -> tuple[np.ndarray, ...]:
    """The first four are [piece of the text], and `tested` says which pieces the test's words are."""
    evidence, match, state = np.zeros(len(ids)), np.zeros(len(ids), bool), np.full(len(ids), "unscored", object)
    evidence[tested], match[tested] = test.evidence, test.match
    state[tested] = "repeat"
    state[tested[test.shape > 0]] = "miss"
    state[match] = "match"
    return starts, ends, ids, clusters, match, evidence, state, np.full(len(ids), None)


@dataclass(frozen=True)
class Fine(Scheme):
    name = map_name = "fine"
    summary = "Clusters of synonyms; detection needs no model"
    default_size, largest_size = 2048, 32_768
    earlier_sizes = (4096,)
    can_be_assisted = can_trace = True
    modes = MODES
    last_state = "no word"

    sub_keys: int = setting(64, 1, 64, "Sub-keys", "Each text starts on one of them, so that no word stands out.")

    def defaults_for(self, cluster_map: ClusterMap) -> dict[str, float]:
        return {"sub_keys": FORMAT_1_SUB_KEYS} if cluster_map.format == 1 else {}

    def check_map(self, cluster_map: ClusterMap) -> None:
        super().check_map(cluster_map)
        if not cluster_map.words:
            raise PasaError("The map is damaged: it lists no words. Build or export it again.")

    def build_map(self, builder: "MapBuilder", size: int) -> ClusterMap:
        return builder.word_map(self.map_name, size)

    def picker(self, cluster_map: ClusterMap, key: Key, rng: np.random.Generator) -> FinePicker:
        return FinePicker(Clocks(cluster_map, self.sub_keys, key), rng)

    def guide(self, cluster_map: ClusterMap, key: Key, rng: np.random.Generator) -> FineGuide:
        return FineGuide(Clocks(cluster_map, self.sub_keys, key), rng)

    def evidence(self, cluster_map: ClusterMap, key: Key, text: str) -> np.ndarray:
        return Words(Clocks(cluster_map, self.sub_keys, key), _word_clusters(cluster_map, text)).above_chance()

    def trace(self, cluster_map: ClusterMap, key: Key, text: str, recipients: Sequence[int]) -> np.ndarray:
        if len(clusters := _word_clusters(cluster_map, text)) < MIN_CLOCKS:
            return np.zeros(len(recipients))
        return recipient_log_p(Clocks(cluster_map, self.sub_keys, key), clusters, recipients)

    def examine(self, cluster_map: ClusterMap, key: Key, query: Query) -> Finding:
        text, fpr, trace, surrogate = query
        ends, ids = lexicon_of(cluster_map).read(text)
        starts = np.concatenate([[0], ends])[:-1]
        clusters = np.where(ids == NO_WORD, -1, cluster_map.clusters[ids])
        words = np.flatnonzero(ids != NO_WORD)
        test = NO_TEST
        if len(words):
            surprisal = None
            if surrogate and len(words) >= MIN_CLOCKS:
                surprisal = SurrogateText(text, cluster_map, surrogate).surprisal(ends)[words]
            test = best_test(Words(Clocks(cluster_map, self.sub_keys, key), clusters[words], surprisal))
        tested, shape, scored = words[test.words], float(test.shape.sum()), int(np.count_nonzero(test.shape))

        checkpoints = []
        if trace and scored:
            at = trace_stops(len(tested)) - 1
            thresholds = gamma.threshold(fpr, test.shape.cumsum()[at], test.log_tries)
            curves = (ends[tested[at]], test.evidence.cumsum()[at], thresholds)
            checkpoints = list(map(Checkpoint._make, zip(*(curve.tolist() for curve in curves), strict=True)))
        parts = []
        if len(tested) < len(words):
            runs = np.split(np.arange(len(tested)), np.flatnonzero(np.diff(test.words) > 1) + 1)
            runs.sort(key=lambda run: -(test.evidence[run] - test.shape[run]).sum() / len(run) ** 0.5)
            parts = [(int(starts[tested[run[0]]]), int(ends[tested[run[-1]]])) for run in runs]
        return Finding(
            score=float(test.evidence.sum()),
            threshold=float(gamma.threshold(fpr, shape or 1, test.log_tries)),
            chance=float(gamma.threshold(0.5, shape, math.log(self.sub_keys))) if shape else 0.0,
            log_p=test.log_p,
            scored=scored,
            too_short=scored < MIN_CLOCKS,
            parts=parts,
            tokens=Tokens(partial(_token_columns, starts, ends, ids, clusters, tested, test)),
            trace=checkpoints,
        )
