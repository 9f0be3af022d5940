"""The fast detector against the plain one, on arbitrary runs of clusters."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pasa_core.keys import Key
from pasa_core.schemes.fine import passages, reference
from pasa_core.schemes.fine.clocks import SEGMENT, Clocks
from pasa_core.schemes.fine.detector import Hypothesis, Words


@st.composite
def texts(draw, cluster_map, longest):
    """Clocks of either format, and words from few enough clusters that pairs repeat."""
    own_map = replace(cluster_map, format=draw(st.sampled_from([1, 2])))
    clocks = Clocks(own_map, draw(st.sampled_from([1, 2, 11, 64])), Key(draw(st.sampled_from("abc"))))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    return clocks, rng.integers(draw(st.sampled_from([3, 14, 40])), size=rng.integers(1, longest))


def plain_score(clocks, clusters, start, end, lead):
    return reference.score(clocks, clusters[start:end], clusters[start - 1] if start else clocks.map.size, lead)


@settings(max_examples=40)
@given(data=st.data())
def test_any_hypothesis_gets_the_same_score_and_p_value(toy_profile, data):
    clocks, clusters = data.draw(texts(toy_profile.map, 800))
    start, lead = data.draw(st.integers(0, len(clusters) // 3)), data.draw(st.integers(1, SEGMENT))
    fast = Words(clocks, clusters).test(Hypothesis(start, len(clusters), lead, 0.5))
    score, shape = plain_score(clocks, clusters, start, len(clusters), lead)
    assert (fast.evidence.sum(), fast.shape.sum()) == pytest.approx((score, shape), rel=1e-5)
    assert fast.tries >= clocks.sub_keys / 0.5
    assert np.exp(fast.log_p) == pytest.approx(reference.p_value(score, shape, fast.tries), rel=1e-3)


@settings(max_examples=25)
@given(data=st.data())
def test_the_hypothesis_that_the_search_reports_has_that_score(toy_profile, data):
    clocks, clusters = data.draw(texts(toy_profile.map, 700))
    with (
        patch.object(passages, "PART_NEEDS_P", 1),
        patch.object(passages, "PART_SHARE", data.draw(st.floats(0.1, 0.84))),
    ):
        best = passages.best_test(Words(clocks, clusters))
    expected = plain_score(clocks, clusters, *best.hypothesis[:3])
    assert (best.evidence.sum(), best.shape.sum()) == pytest.approx(expected, rel=1e-5)


@settings(max_examples=25)
@given(data=st.data())
def test_the_rough_sums_are_exact_where_no_word_repeats(toy_profile, data):
    clocks, _ = data.draw(texts(toy_profile.map, 2))
    clusters = np.array(data.draw(st.permutations(range(200))))
    runs = passages.run_scores(Words(clocks, clusters))
    first, last = data.draw(st.integers(0, len(runs) - 1)), data.draw(st.integers(0, passages.STEPS - 1))
    expected = plain_score(clocks, clusters, first * passages.STEP, (first + last + 1) * passages.STEP, SEGMENT)
    assert (runs[first, last, :-1].max(), runs[first, last, -1]) == pytest.approx(expected, rel=1e-4)
