"""The bonus that steers strong marking, without a model."""

from dataclasses import replace

import numpy as np
import pytest

from pasa_core.keys import Key
from pasa_core.schemes.fine import guide
from pasa_core.schemes.fine.clocks import Clocks

FIRST = np.zeros(1, int)


def one_word_a_cluster(cluster_map):
    """[cluster]: a token that may earn a bonus, for those that have one."""
    tokens = np.flatnonzero(guide.token_kinds(cluster_map).rewarded & (cluster_map.clusters < cluster_map.size))
    return tokens[np.unique(cluster_map.clusters[tokens], return_index=True)[1]]


def test_a_capitalised_word_loses_its_bonus_if_it_goes_on(toy_profile):
    kinds, clocks = guide.token_kinds(toy_profile.map), Clocks(toy_profile.map, 1, Key("a"))
    is_word = toy_profile.map.clusters < toy_profile.map.size
    opening = np.flatnonzero(kinds.rewarded & kinds.capitalised & is_word)[-1]
    ending, stop = np.flatnonzero(kinds.ending & is_word)[-1], np.flatnonzero(~is_word)[-1]
    steering = guide.FineGuide(clocks, np.random.default_rng(0))
    at_first, earned = steering.bonus.item(), steering.total_bonus(np.array([[opening]])).item()
    steering.advance(FIRST, FIRST)
    assert earned != pytest.approx(at_first)
    assert steering.total_bonus(np.array([[ending, stop]]))[0] == pytest.approx([at_first, earned])


def test_a_small_map_of_format_1_may_have_no_rare_cluster(toy_profile):
    own = toy_profile.map
    small = {"size": 20, "clusters": np.where(own.clusters < own.size, own.clusters % 20, 20)}
    cluster_map = replace(own, format=1, function_words=0, layout=own.layout[:20], regions=own.regions[:20], **small)
    assert cluster_map.common.all()
    steering = guide.FineGuide(Clocks(cluster_map, 16, Key("a")), np.random.default_rng(0))
    assert np.isfinite(steering.total_bonus(one_word_a_cluster(cluster_map)[None])).all()


def test_no_sub_key_is_chosen_far_more_often_than_the_others(toy_profile, monkeypatch):
    zipf = 40 + 8 * np.log(1 + toy_profile.map.clusters)
    cluster_map, rng = replace(toy_profile.map, rarity=zipf.round()), np.random.default_rng(0)
    words = one_word_a_cluster(cluster_map)
    chances = cluster_map.masses[cluster_map.clusters[words]]

    def chosen(key):
        steering = guide.FineGuide(Clocks(cluster_map, 64, Key(key)), rng)
        for candidates in rng.choice(words, (12, 1, 3), p=chances / chances.sum()):
            steering.advance(FIRST, steering.total_bonus(candidates).argmax(1))
        return steering.sub_keys[steering.bonus.argmax()]

    def crowding():
        """How much more often than by chance two answers share a sub-key."""
        counts = np.array([np.bincount([chosen(key) for _ in range(200)], minlength=64) for key in "abc"])
        return 64 * (counts * (counts - 1)).sum(1).mean() / (200 * 199) - 1

    with_handicap = crowding()
    monkeypatch.setattr(guide, "HANDICAP", 0)
    assert with_handicap < 0.5 * crowding(), with_handicap
