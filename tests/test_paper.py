"""`paper` against an example worked out on paper, and its replay."""

from collections import Counter

import numpy as np
import pytest
from conftest import ALL_HUMAN, DEMO_KEY, EXAMPLES

from pasa_core import Profile, Watermark, surrogate
from pasa_core.clusters import ClusterMap
from pasa_core.hub import DEFAULT_SURROGATE, Source, load_tokenizer
from pasa_core.paper import PaperPicker, Replay, auxiliary

TOY = Source("toy", None, "toy")
PROFILE = Profile(ClusterMap("paper", TOY, 4, np.arange(4)), window=1, surrogate=TOY)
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
    picker = PaperPicker(PROFILE, GivenGumbels(), np.random.default_rng(0))
    picks = [picker.pick(np.array(masses)) for masses in ([0, 0, 0, 1], A, B, C, D, E)]
    assert picks == [3, 0, 2, 1, 1, 0]  # the first is unmarked; overflow goes to the one cluster above α


def test_overflow_is_shared_in_proportion_to_the_excess():
    picker = PaperPicker(PROFILE, GivenGumbels(), np.random.default_rng(0))
    picker.history = [0]
    picker.clocks = lambda _: np.array([9, 9, 9, 9, 0.01])
    counts = Counter(picker.pick(np.array(D)) for _ in range(3000))
    assert set(counts) == {0, 1}
    assert counts[0] / 3000 == pytest.approx(0.1 / 0.15, abs=0.03)


def test_detection_follows_the_worked_example():
    replay = Replay(PROFILE, GivenGumbels(), np.array([3, 0, 2, 0, 1]), np.array([B, A, B, C, D]))
    score, tail = replay.test(0, 5)
    assert replay.picks.tolist() == [-1, 4, 2, 1, 1]
    assert score == 2
    assert tail[1:].sum() == pytest.approx(0.4 + 0.2 + 0.35 + 0.4, abs=0.08)  # the mean: the P of each token's cluster


def test_one_context_repeated_counts_as_one_trial():
    _, tail = Replay(PROFILE, GivenGumbels(), np.full(61, 2), np.array([B] * 61)).test(0, 61)
    assert tail[60] == pytest.approx(0.2, abs=0.04)


def test_an_edit_reuses_the_prefix_and_gives_the_same_masses():
    cluster_map, (tokenizer, _) = Watermark(scheme="paper").profile.map, load_tokenizer(DEFAULT_SURROGATE)
    warm, tokens = surrogate.Surrogate(DEFAULT_SURROGATE, None), tokenizer.encode(ALL_HUMAN).ids[:80]
    edited, read = [*tokens[:70], 500, *tokens[72:]], []
    next(warm.masses(tokens, cluster_map))
    warm.network.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].shape[1]))
    reused = next(warm.masses(edited, cluster_map))
    warm.editable.clear()
    warm.remembered.clear()
    assert reused == pytest.approx(next(warm.masses(edited, cluster_map)), abs=1e-4)
    assert read == [8, 79]


def test_text_past_the_surrogates_context_is_all_scored(tiny_model):
    found = Watermark(scheme="paper", surrogate=tiny_model).detect(ALL_HUMAN * 4)
    assert len(found.tokens) > 2048
    assert found.scored == len(found.tokens) - 3


def test_a_buried_passage_is_found():
    before, marked = ALL_HUMAN[:1500] + "\n\n", EXAMPLES["Paper scheme"]
    found = Watermark(DEMO_KEY, "paper").detect(before + marked + "\n\n" + ALL_HUMAN[1500:3000])
    assert found.watermarked
    assert len(before) - 400 < found.part[0] < found.part[1] < len(before + marked) + 400
