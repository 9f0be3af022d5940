"""Over many keys, marked text follows the model's distribution."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
import torch
from scipy import stats

from pasa_core import Profile, Watermark
from pasa_core.backends.hub import Source
from pasa_core.generation.sampler import distribution, row_generators
from pasa_core.generation.settings import Sampling
from pasa_core.maps.cluster_map import ClusterMap
from pasa_core.schemes import Fine, Paper
from pasa_core.schemes.fine import picker as fine_picker

TOY = Source("toy", "toy", "toy")
# Tokens 0 and 1 share a cluster, token 3 is no word, and one of the two clusters is common.
FINE_MAP = ClusterMap(
    "fine", TOY, 2, np.array([0, 0, 1, 2]), ["a", "b", "c", ""], np.array([200, 200, 8, 8]),
    np.zeros((2, 2)), np.zeros(2, int), ["all"],
)  # fmt: skip
PROFILES = {
    "fine, format 1": Profile(Fine(sub_keys=2), FINE_MAP),
    "fine": Profile(Fine(sub_keys=2), replace(FINE_MAP, format=2, function_words=1)),
    "paper": Profile(Paper(window=1), ClusterMap("paper", TOY, 3, np.array([0, 0, 1, 2])), TOY),
}
NEXT = np.array([[0.4, 0.2, 0.25, 0.15], [0.2, 0.25, 0.35, 0.2], [0.3, 0.15, 0.3, 0.25], [0.25, 0.3, 0.3, 0.15]])


def sample(scheme, number, length, model=NEXT):
    sampler, tokens = Watermark(f"key {number}", profile=PROFILES[scheme]).sampler(*row_generators(number, 1)), [0]
    for _ in range(length):
        tokens.append(sampler(np.arange(4), model[tokens[-1]]))
    return tuple(tokens)


def fit(scheme, length, keys):
    counts = Counter(sample(scheme, number, length) for number in range(keys))
    texts = [(0, *rest) for rest in product(range(4), repeat=length)]
    expected = np.array([np.prod([float(NEXT[pair]) for pair in pairwise(text)]) for text in texts])
    return stats.chisquare([counts[text] for text in texts], expected / expected.sum() * keys).pvalue


@pytest.mark.parametrize("scheme", PROFILES)
def test_first_use_of_a_context(scheme):
    assert fit(scheme, 2, 4000) > 0.001


@pytest.mark.parametrize("segment", [256, 1])
def test_fine_keeps_whole_sequences_although_contexts_and_sub_keys_recur(monkeypatch, segment):
    monkeypatch.setattr(fine_picker, "SEGMENT", segment)
    assert fit("fine", 4, 6000) > 0.001


def test_paper_does_not_and_so_the_check_can_fail():
    assert fit("paper", 4, 3000) < 1e-6


@pytest.mark.parametrize("scheme", PROFILES)
@pytest.mark.parametrize("cut", [Sampling(temperature=1, top_p=0.7), Sampling(temperature=1, top_p=1, top_k=2)])
def test_a_cut_token_never_appears(scheme, cut):
    q = np.tile(np.bincount(*distribution(np.log([1, 0.2, 0.6, 0.2]), cut), 4), (4, 1))
    assert q[0].tolist() == pytest.approx([0.625, 0, 0.375, 0])
    assert {token for number in range(100) for token in sample(scheme, number, 10, q)} == {0, 2}


@pytest.mark.parametrize("spread", [0.5, 3, 8])
def test_top_p_agrees_with_transformers(spread):
    from transformers import TopPLogitsWarper

    logits = spread * torch.randn(3, 5000, generator=torch.Generator().manual_seed(0))
    expected = TopPLogitsWarper(0.9)(None, logits / 0.8).softmax(1)
    for row, truth in zip(logits.numpy(), expected.numpy(), strict=True):
        q = np.bincount(*distribution(row - row.max(), Sampling(temperature=0.8, top_p=0.9)), 5000)
        assert q == pytest.approx(truth, abs=1e-6)


def test_each_row_draws_its_own_sub_key_under_one_seed():
    watermark = Watermark(profile=Profile(Fine(), FINE_MAP))
    assert len({watermark.sampler(rng).picker.sub_key for rng in row_generators(0, 32)}) > 8
