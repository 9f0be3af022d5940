"""The `paper` scheme's settings, and its finding for a text."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri

from ...generation.settings import Sampling
from ...keys import Key
from ...maps.cluster_map import ClusterMap
from ...result import Checkpoint, State, Token
from ..base import Finding, Query, Scheme, setting, trace_stops
from ..surrogate_text import SurrogateText
from .detector import Replay, best_stretch
from .picker import PaperPicker

if TYPE_CHECKING:
    from ...maps.builder import MapBuilder


class Verdict(NamedTuple):
    score: int
    threshold: int
    chance: float
    log_p: float
    too_short: bool


def _verdict(replay: Replay, start: int, end: int, fpr: float) -> Verdict:
    """S has to pass two tests: the exact one over keys, and a z-test against what the surrogate expects."""
    (score, tail), (mean, deviation) = replay.test(start, end), replay.expected(start, end)
    over_keys, for_this_key = int(np.argmax(tail <= fpr)), math.ceil(mean - ndtri(fpr) * deviation)
    log_p = max(math.log(max(tail[score], 1e-300)), float(log_ndtr((mean - score) / deviation)))
    return Verdict(score, max(over_keys, for_this_key), float(tail[1:].sum()), log_p, over_keys == len(tail) - 1)


@dataclass(frozen=True)
class Paper(Scheme):
    name = map_name = "paper"
    summary = "The published algorithm: a few large clusters, replayed with a small model"
    sampling = Sampling(temperature=1.0, top_p=1.0)
    default_size, largest_size, offered_sizes = 4, 1024, (3, 4, 8, 16)
    needs_surrogate = has_published_threshold = True
    last_state = "overflow"

    alpha: float = setting(0.4, 0.1, 1, "Cap, α", "The cap on a cluster's mass. Much lower, and every step overflows.")
    window: int = setting(3, 1, 16, "Window, w", "The tokens of context that the key's pick depends on.", flag="-w")

    def build_map(self, builder: "MapBuilder", size: int) -> ClusterMap:
        return builder.token_map(self.name, size)

    def picker(self, cluster_map: ClusterMap, key: Key, rng: np.random.Generator) -> PaperPicker:
        return PaperPicker(self.alpha, self.window, key, rng)

    def examine(self, cluster_map: ClusterMap, key: Key, query: Query) -> Finding:
        text, fpr, trace, surrogate = query
        assert surrogate
        read = SurrogateText(text, cluster_map, surrogate)
        ids, clusters, bounds = read.ids, read.clusters, read.bounds
        masses = np.empty((len(ids), cluster_map.size))
        if len(ids) > self.window:
            masses = np.concatenate(list(read.masses()))
        replay = Replay(self.alpha, self.window, key, clusters, masses)

        start, end, share = best_stretch(replay)
        found = _verdict(replay, start, end, fpr * share)
        scored = int((replay.context[start:end] >= 0).sum())
        checkpoints = []
        for stop in start + trace_stops(end - start)[::-2][::-1] if trace else ():
            checkpoints.append(Checkpoint(bounds[stop], *_verdict(replay, start, stop, fpr * share)[:2]))
        rows = [Token(0, len(text), -1, -1, False, 0, "unscored", None)] if text and not ids else []
        for at, (token, cluster, pick) in enumerate(zip(ids, clusters.tolist(), replay.picks.tolist(), strict=True)):
            state = _state(cluster, pick if start <= at < end else -1, cluster_map.size)
            match, replayed = state == "match", None if state == "unscored" else pick
            rows.append(Token(bounds[at], bounds[at + 1], token, cluster, match, int(match), state, replayed))
        return Finding(
            score=found.score,
            threshold=found.threshold,
            chance=found.chance,
            log_p=min(found.log_p - math.log(share), 0),
            scored=scored,
            too_short=found.too_short,
            parts=[(bounds[start], bounds[end])] if end - start < len(ids) else [],
            tokens=rows,
            trace=checkpoints,
        )


def _state(cluster: int, pick: int, overflow: int) -> State:
    if pick < 0:
        return "unscored"
    return "overflow" if pick == overflow else "match" if pick == cluster else "miss"
