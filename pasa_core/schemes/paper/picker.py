"""How `paper` marks: Gumbel-max sampling over capped cluster masses, keyed by the last few clusters."""

import hashlib
from collections.abc import Sequence

import numpy as np

from ...keys import Key


def auxiliary(masses: np.ndarray, alpha: float) -> np.ndarray:
    """P [..., K + 1]: each cluster's mass cut at α, then the overflow state, which takes the rest."""
    return np.concatenate([np.minimum(masses, alpha), np.maximum(masses - alpha, 0).sum(-1, keepdims=True)], -1)


def context_clocks(key: Key, context: Sequence[int], states: int, draws: int = 1) -> np.ndarray:
    """E [state, draw], where the Gumbel number is −log E. Draw 0 is the watermark's; the rest simulate chance."""
    name = int.from_bytes(hashlib.blake2b(np.asarray(context, "<u4").tobytes(), digest_size=8).digest(), "little")
    return -np.log(key.uniform("paper", np.uint64(name), np.arange(draws), np.arange(states)[:, None]))


class PaperPicker:
    def __init__(self, alpha: float, window: int, key: Key, rng: np.random.Generator) -> None:
        self.alpha, self.window, self.key, self.rng = alpha, window, key, rng
        self.history: list[int] = []

    def race(self, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return auxiliary(masses, self.alpha), context_clocks(self.key, self.history[-self.window :], len(masses) + 1)[
            :, 0
        ]

    def pick(self, masses: np.ndarray) -> int:
        masses = masses.astype(float)
        if len(self.history) < self.window:
            cluster = self._draw(masses)
        else:
            cluster = int(np.argmax(np.divide(*self.race(masses))))  # argmax(log P + Gumbel)
            if cluster == len(masses):
                cluster = self._draw(np.maximum(masses - self.alpha, 0))
        self.history.append(cluster)
        return cluster

    def _draw(self, weights: np.ndarray) -> int:
        return int(self.rng.choice(len(weights), p=weights / weights.sum()))
