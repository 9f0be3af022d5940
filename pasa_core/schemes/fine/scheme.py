"""The `fine` scheme's settings, and its finding for a text."""

from dataclasses import dataclass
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
from .clocks import SEGMENT, Clocks
from .detector import Hypothesis, Test, Words
from .guide import FineGuide
from .passages import best_test
from .picker import FinePicker

if TYPE_CHECKING:
    from ...maps.builder import MapBuilder

MIN_CLOCKS = 10
FORMAT_1_SUB_KEYS = 16


@dataclass(frozen=True)
class Fine(Scheme):
    name = map_name = "fine"
    summary = "Clusters of synonyms; detection needs no model"
    default_size, largest_size = 2048, 32_768
    earlier_sizes = (4096,)
    can_be_assisted = True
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
        _, ids = lexicon_of(cluster_map).read(text)
        words = Words(Clocks(cluster_map, self.sub_keys, key), cluster_map.clusters[ids[ids != NO_WORD]])
        scores, _, _, shape = words.scores(Hypothesis(0, words.count, SEGMENT, 1.0))
        return scores - shape.sum()

    def examine(self, cluster_map: ClusterMap, key: Key, query: Query) -> Finding:
        text, fpr, trace, surrogate = query
        ends, ids = lexicon_of(cluster_map).read(text)
        starts = np.concatenate([[0], ends])[:-1]
        clusters = np.where(ids == NO_WORD, -1, cluster_map.clusters[ids])
        words = np.flatnonzero(ids != NO_WORD)
        test = Test(0.0, 1.0, Hypothesis(0, 0, SEGMENT, 1.0), np.zeros(0), np.zeros(0))
        if len(words):
            surprisal = None
            if surrogate and len(words) >= MIN_CLOCKS:
                surprisal = SurrogateText(text, cluster_map, surrogate).surprisal(ends)[words]
            test = best_test(Words(Clocks(cluster_map, self.sub_keys, key), clusters[words], surprisal))
        read = words[test.hypothesis.start : test.hypothesis.end]
        tries, shape = test.tries, float(test.shape.sum())
        scored = int(np.count_nonzero(test.shape))

        evidence, state = np.zeros(len(ids)), np.full(len(ids), "unscored", object)
        match = np.zeros(len(ids), bool)
        evidence[read], match[read] = test.evidence, test.match
        state[read] = "repeat"
        state[read[test.shape > 0]] = "miss"
        state[match] = "match"
        checkpoints = []
        if trace and scored:
            at = trace_stops(len(read)) - 1
            curves = (ends[read[at]], test.evidence.cumsum()[at], gamma.threshold(fpr, test.shape.cumsum()[at], tries))
            checkpoints = list(map(Checkpoint._make, zip(*(curve.tolist() for curve in curves), strict=True)))
        return Finding(
            score=float(test.evidence.sum()),
            threshold=float(gamma.threshold(fpr, shape or 1, tries)),
            chance=float(gamma.threshold(0.5, shape, self.sub_keys)) if shape else 0.0,
            log_p=test.log_p,
            scored=scored,
            too_short=scored < MIN_CLOCKS,
            part=(int(starts[read[0]]), int(ends[read[-1]])) if len(read) < len(words) else None,
            tokens=Tokens(starts, ends, ids, clusters, match, evidence, state, np.full(len(ids), None)),
            trace=checkpoints,
        )
