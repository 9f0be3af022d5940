"""The fast detector against the plain one, on arbitrary runs of clusters."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pasa_core.keys import Key
from pasa_core.schemes.fine import passages, pieces, reference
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
    tries = np.exp(fast.log_tries)
    assert tries > 0.999 * clocks.sub_keys / 0.5
    assert np.exp(fast.log_p) == pytest.approx(reference.p_value(score, shape, tries), rel=1e-3)


@settings(max_examples=25)
@given(data=st.data())
def test_a_path_of_pieces_gets_the_score_of_their_distinct_clocks(toy_profile, data):
    clocks, clusters = data.draw(texts(toy_profile.map, 300))
    states = st.sampled_from([pieces.UNMARKED, 0, clocks.sub_keys - 1])
    path = np.repeat(data.draw(st.lists(states, min_size=10, max_size=10)), 4)[: -(-len(clusters) // pieces.STEP)]
    found, edges = set(), [0, *(1 + np.flatnonzero(np.diff(path))), len(path)]
    for first, last in pairwise(edges):
        start, end = first * pieces.STEP, last * pieces.STEP
        own = reference.distinct_clocks(
            clocks, clusters[start:end], clusters[start - 1] if start else clocks.map.size, 999
        )
        found |= {(path[first], context, cluster) for _, context, cluster in own if path[first] != pieces.UNMARKED}
    expected = sum(
        clocks.evidence(np.array([context]), np.array([cluster]))[0, sub_key] for sub_key, context, cluster in found
    )
    test = pieces.test_path(Words(clocks, clusters), path, 0.05)
    assert (test.evidence.sum() if test else 0) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("sub_keys", [1, 2, 4])
def test_the_shares_of_all_paths_add_up_to_at_most_one(sub_keys):
    paths = product(range(-1, sub_keys), repeat=4)
    assert 0.8 < sum(np.exp(pieces.log_share(np.array(path), sub_keys)) for path in paths) < 1 + 1e-9


@settings(max_examples=25)
@given(data=st.data())
def test_the_rough_sums_are_exact_where_no_word_repeats(toy_profile, data):
    clocks, _ = data.draw(texts(toy_profile.map, 2))
    clusters = np.array(data.draw(st.permutations(range(200))))
    runs = passages.run_scores(Words(clocks, clusters))
    first, last = data.draw(st.integers(0, len(runs) - 1)), data.draw(st.integers(0, passages.STEPS - 1))
    expected = plain_score(clocks, clusters, first * passages.STEP, (first + last + 1) * passages.STEP, SEGMENT)
    assert (runs[first, last, :-1].max(), runs[first, last, -1]) == pytest.approx(expected, rel=1e-4)
