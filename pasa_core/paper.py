"""The published algorithm (Ai and He, 2026), and a threshold for it that holds for any text."""

import hashlib
import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from .keys import Key
from .profile import Profile
from .rereading import Rereading
from .result import Checkpoint, State, Token
from .scheme import PART_NEEDS_P, Finding, trace_stops

SEARCH_FROM = 400  # tokens; a shorter text is tested only as a whole
PART_LENGTHS = (128, 256)
PART_STRIDE = 64
SPREAD = (  # as measured in docs/verdicts.md; shown wherever this scheme is offered
    "With paper, false alarms vary by key: at a nominal 1%, the worst of 200 keys flagged 15% of human texts, and 90% "
    "of the French ones. Test your key with pasa calibrate."
)


def auxiliary(masses: np.ndarray, alpha: float) -> np.ndarray:
    """P [..., K + 1]: each cluster's mass cut at α, then the overflow state, which takes the rest."""
    return np.concatenate([np.minimum(masses, alpha), np.maximum(masses - alpha, 0).sum(-1, keepdims=True)], -1)


def context_clocks(key: Key, context: Sequence[int], states: int, draws: int = 1) -> np.ndarray:
    """E [state, draw], where the Gumbel number is −log E. Draw 0 is the watermark's; the rest simulate chance."""
    name = int.from_bytes(hashlib.blake2b(np.asarray(context, "<u4").tobytes(), digest_size=8).digest(), "little")
    return -np.log(key.uniform("paper", np.uint64(name), np.arange(draws), np.arange(states)[:, None]))


class PaperPicker:
    def __init__(self, profile: Profile, key: Key, rng: np.random.Generator) -> None:
        self.profile, self.key, self.rng = profile, key, rng
        self.history: list[int] = []

    def clocks(self, clusters: np.ndarray) -> np.ndarray:
        return context_clocks(self.key, self.history[-self.profile.window :], self.profile.map.size + 1)[clusters, 0]

    def pick(self, masses: np.ndarray) -> int:
        masses = masses.astype(float)
        if len(self.history) < self.profile.window:
            cluster = self._draw(masses)
        else:
            rates = auxiliary(masses, self.profile.alpha)
            cluster = int(np.argmax(rates / self.clocks(np.arange(len(rates)))))  # argmax(log P + Gumbel)
            if cluster == len(masses):
                cluster = self._draw(np.maximum(masses - self.profile.alpha, 0))
        self.history.append(cluster)
        return cluster

    def _draw(self, weights: np.ndarray) -> int:
        return int(self.rng.choice(len(weights), p=weights / weights.sum()))


class Replay:
    """The key's picks on the surrogate's distributions, and the matches that other Gumbel numbers would have given.

    Contexts recur, so matches are not independent, but contexts are. For text written without the key, a context's
    real draw is equally likely to be any of its draws. Convolving the contexts' counts over all draws, the real one
    among them, therefore gives an exact p-value, however few the draws and however far the tail.
    """

    def __init__(self, profile: Profile, key: Key, clusters: np.ndarray, masses: np.ndarray) -> None:
        window, states = profile.window, profile.map.size + 1
        draws = int(np.clip(2**16 // states, 64, 1024))
        self.context = np.full(len(clusters), -1)
        self.picks = np.full(len(clusters), -1)
        self.matches = np.zeros((len(clusters), draws), bool)
        positions_of: dict[tuple[int, ...], list[int]] = {}
        for position in range(window, len(clusters)):
            positions_of.setdefault(tuple(clusters[position - window : position]), []).append(position)
        for number, (context, positions) in enumerate(positions_of.items()):
            self.context[positions] = number
            speeds = 1 / context_clocks(key, context, states, draws)
            for some in np.array_split(positions, len(positions) // 256 + 1):
                races = auxiliary(masses[some].astype(float), profile.alpha)[:, :, None] * speeds
                self.picks[some] = races[:, :, 0].argmax(1)
                self.matches[some] = races[np.arange(len(some)), clusters[some]] == races.max(1)

    def test(self, start: int, end: int) -> tuple[int, np.ndarray]:
        """S for these positions, and its tail by chance: `tail[s]` is P(S ≥ s), and ends with 0."""
        context, matches = self.context[start:end], self.matches[start:end]
        counts = (matches[context == number].sum(0) for number in np.unique(context))
        chances = reduce(np.convolve, (np.bincount(count) / len(count) for count in counts), np.ones(1))
        return int(matches[:, 0].sum()), np.append(chances[::-1].cumsum()[::-1], 0)


def _threshold(tail: np.ndarray, fpr: float) -> int:
    return int(np.argmax(tail <= fpr))


class Paper:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    def picker(self, key: Key, rng: np.random.Generator) -> PaperPicker:
        return PaperPicker(self.profile, key, rng)

    def examine(self, key: Key, text: str, fpr: float, *, trace: bool) -> Finding:
        assert self.profile.surrogate
        cluster_map = self.profile.map
        read = Rereading(text, cluster_map, self.profile.surrogate)
        ids, clusters, bounds = read.ids, read.clusters, read.bounds
        masses = np.empty((len(ids), cluster_map.size))
        if len(ids) > self.profile.window:
            masses = np.concatenate(list(read.masses()))
        replay = Replay(self.profile, key, clusters, masses)

        start, end, share = _best_stretch(replay)
        score, tail = replay.test(start, end)
        threshold = _threshold(tail, fpr * share)
        scored = int((replay.context[start:end] >= 0).sum())
        checkpoints = []
        for stop in start + trace_stops(end - start)[::-2][::-1] if trace else ():
            so_far, its_tail = replay.test(start, stop)
            checkpoints.append(Checkpoint(bounds[stop], so_far, _threshold(its_tail, fpr * share)))
        rows = [Token(0, len(text), -1, -1, False, 0, "unscored", None)] if text and not ids else []
        for at, (token, cluster, pick) in enumerate(zip(ids, clusters.tolist(), replay.picks.tolist(), strict=True)):
            state = _state(cluster, pick if start <= at < end else -1, cluster_map.size)
            match, replayed = state == "match", None if state == "unscored" else pick
            rows.append(Token(bounds[at], bounds[at + 1], token, cluster, match, int(match), state, replayed))
        return Finding(
            score=score,
            threshold=threshold,
            chance=float(tail[1:].sum()),
            log_p=math.log(np.clip(tail[score] / share, 1e-300, 1)),
            scored=scored,
            too_short=threshold == len(tail) - 1,
            part=(bounds[start], bounds[end]) if end - start < len(ids) else None,
            tokens=rows,
            trace=checkpoints,
        )


def _best_stretch(replay: Replay) -> tuple[int, int, float]:
    """The positions with the strongest evidence, and the share of the false-alarm rate that their test may spend."""
    count = len(replay.picks)
    if count < SEARCH_FROM:
        return 0, count, 1.0

    def corrected_p(stretch: tuple[int, int, float]) -> float:
        score, tail = replay.test(*stretch[:2])
        return float(tail[score]) / stretch[2]

    spans = [
        (start, min(start + length, count))
        for length in PART_LENGTHS
        for start in range(0, count - length + PART_STRIDE, PART_STRIDE)
    ]
    whole, part = (0, count, 0.5), min(((*span, 0.5 / len(spans)) for span in spans), key=corrected_p)
    return part if corrected_p(part) < min(corrected_p(whole), PART_NEEDS_P) else whole


def _state(cluster: int, pick: int, overflow: int) -> State:
    if pick < 0:
        return "unscored"
    return "overflow" if pick == overflow else "match" if pick == cluster else "miss"
