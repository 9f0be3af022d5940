"""How `paper` detects: replay the key's picks on a surrogate model, and count the matches."""

from functools import reduce

import numpy as np

from ...keys import Key
from ..base import PART_NEEDS_P
from .picker import auxiliary, context_clocks

SEARCH_FROM = 400  # tokens; a shorter text is tested only as a whole
PART_LENGTHS = (128, 256)
PART_STRIDE = 64


class Replay:
    """The key's picks on the surrogate's distributions, and the matches that other Gumbel numbers would have given.

    Contexts recur, so matches are not independent, but contexts are. For text written without the key, a context's
    real draw is equally likely to be any of its draws. Convolving the contexts' counts over all draws, the real one
    among them, therefore gives an exact p-value, however few the draws and however far the tail.
    """

    def __init__(self, alpha: float, window: int, key: Key, clusters: np.ndarray, masses: np.ndarray) -> None:
        """`clusters` [token] are the text's, and `masses` [token, cluster] the surrogate's Qf for each."""
        states = masses.shape[1] + 1
        draws = int(np.clip(2**16 // states, 64, 1024))
        self.masses = masses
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
                races = auxiliary(masses[some].astype(float), alpha)[:, :, None] * speeds
                self.picks[some] = races[:, :, 0].argmax(1)
                self.matches[some] = races[np.arange(len(some)), clusters[some]] == races.max(1)

    def test(self, start: int, end: int) -> tuple[int, np.ndarray]:
        """S for these positions, and its tail by chance: `tail[s]` is P(S ≥ s), and ends with 0."""
        context, matches = self.context[start:end], self.matches[start:end]
        counts = (matches[context == number].sum(0) for number in np.unique(context))
        chances = reduce(np.convolve, (np.bincount(count) / len(count) for count in counts), np.ones(1))
        return int(matches[:, 0].sum()), np.append(chances[::-1].cumsum()[::-1], 0)

    def expected(self, start: int, end: int) -> tuple[float, float]:
        """The mean and standard deviation of S for text that the surrogate wrote without the key.

        One key's picks may favour what most texts say anyway, which a test over all keys cannot see. This one can.
        """
        picks, masses = self.picks[start:end], self.masses[start:end]
        (rows,) = np.nonzero((picks >= 0) & (picks < masses.shape[1]))
        chances = masses[rows, picks[rows]].astype(float).clip(0, 1)
        return float(chances.sum()), max(float(chances @ (1 - chances)) ** 0.5, 1e-6)


def best_stretch(replay: Replay) -> tuple[int, int, float]:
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
