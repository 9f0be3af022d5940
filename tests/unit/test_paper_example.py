"""`paper` against an example worked out step by step, with α = 0.4 and w = 1."""

from collections import Counter

import numpy as np
import pytest

from pasa_core.keys import Key
from pasa_core.schemes.paper.detector import Replay
from pasa_core.schemes.paper.picker import PaperPicker, auxiliary
from pasa_core.schemes.paper.scheme import _verdict

GUMBEL = np.array([0.0, 0.3, 1.6, -1.0, 1.0])
# Qf                     P, with overflow last          log P + Gumbel                     ζ
A = [0.6, 0.25, 0.1, 0.05]  # .4 .25 .1 .05 .2           -.92 -1.09 -.70 -4.00 -.61         overflow
B = [0.3, 0.3, 0.2, 0.2]  # .3 .3 .2 .2 0                -1.20 -.90 -.01 -2.61 -inf         2
C = [0.35, 0.4, 0.05, 0.2]  # .35 .4 .05 .2 0            -1.05 -.62 -1.40 -2.61 -inf        1
D = [0.5, 0.45, 0.02, 0.03]  # .4 .4 .02 .03 .15         -.92 -.62 -2.31 -4.51 -.90         1
E = [0.65, 0.0, 0.0, 0.35]  # .4 0 0 .35 .25             -.92 -inf -inf -2.05 -.39          overflow


class GivenGumbels:
    """A key whose real draw is GUMBEL in every context."""

    def uniform(self, scheme, context, stream, index):
        u = np.random.default_rng(int(context)).random((len(index), len(stream)))
        u[:, 0] = np.exp(-np.exp(-GUMBEL))
        return u


def test_auxiliary_distribution():
    assert auxiliary(np.array([A, D]), 0.4) == pytest.approx(
        np.array([[0.4, 0.25, 0.1, 0.05, 0.2], [0.4, 0.4, 0.02, 0.03, 0.15]])
    )


def test_generation_follows_the_worked_example():
    picker = PaperPicker(0.4, 1, GivenGumbels(), np.random.default_rng(0))
    picks = [picker.pick(np.array(masses)) for masses in ([0, 0, 0, 1], A, B, C, D, E)]
    assert picks == [3, 0, 2, 1, 1, 0]  # the first is unmarked; overflow goes to the one cluster above α


def test_overflow_is_shared_in_proportion_to_the_excess():
    picker = PaperPicker(0.4, 1, GivenGumbels(), np.random.default_rng(0))
    picker.history = [0]
    picker.race = lambda masses: (auxiliary(masses, 0.4), np.array([9, 9, 9, 9, 0.01]))
    counts = Counter(picker.pick(np.array(D)) for _ in range(3000))
    assert set(counts) == {0, 1}
    assert counts[0] / 3000 == pytest.approx(0.1 / 0.15, abs=0.03)


def test_detection_follows_the_worked_example():
    replay = Replay(0.4, 1, GivenGumbels(), np.array([3, 0, 2, 0, 1]), np.array([B, A, B, C, D]))
    score, tail = replay.test(0, 5)
    assert replay.picks.tolist() == [-1, 4, 2, 1, 1]
    assert score == 2
    chances = np.array([0.2, 0.4, 0.45])  # Qf of each pick, but for the overflow
    assert replay.expected(0, 5) == pytest.approx((chances.sum(), (chances @ (1 - chances)) ** 0.5))
    assert tail[1:].sum() == pytest.approx(0.4 + 0.2 + 0.35 + 0.4, abs=0.08)  # the mean: the P of each token's cluster


def test_one_context_repeated_counts_as_one_trial():
    _, tail = Replay(0.4, 1, GivenGumbels(), np.full(61, 2), np.array([B] * 61)).test(0, 61)
    assert tail[60] == pytest.approx(0.2, abs=0.04)


def test_no_key_flags_most_of_the_texts_that_the_surrogate_expects():
    """These texts keep to a few contexts, so one key's luck with those would decide for all of them."""
    rng, masses = np.random.default_rng(0), np.tile([0.85, 0.05, 0.05, 0.05], (150, 1))
    texts = rng.choice(4, (10, 150), p=masses[0])
    for number in range(40):
        replays = [Replay(0.4, 2, Key(f"key {number}"), text, masses) for text in texts]
        assert sum(_verdict(replay, 0, 150, 0.1).log_p <= np.log(0.1) for replay in replays) <= 5
