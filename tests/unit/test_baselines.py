import numpy as np
import pytest
import torch

from pasa_core.generation.sampler import row_generators
from pasa_core.keys import Key
from pasa_lab.baselines import BASELINES, synthid
from pasa_lab.baselines.base import BaselineSampler, Secret

OURS, OTHER = Secret(Key("a"), 500), Secret(Key("b"), 500)


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_finds_its_own_mark_and_no_other(name):
    peer, rng, tokens = BASELINES[name], np.random.default_rng(0), []
    sampler = BaselineSampler(peer, OURS, *row_generators(0, 1))
    for _ in range(120):
        possible = rng.choice(500, 8, replace=False)
        tokens.append(int(possible[sampler(possible, np.full(8, 1 / 8))]))
    assert peer.log_p(OURS, tokens) < np.log(1e-6)
    assert peer.log_p(OTHER, tokens) > np.log(1e-3)
    assert peer.log_p(OURS, tokens[:10] * 30) == pytest.approx(peer.log_p(OURS, tokens[:10] * 2))


def test_synthid_on_the_possible_tokens_equals_transformers_processor():
    logits = torch.randn(1, 500, generator=torch.Generator().manual_seed(0))
    ours = synthid.SynthID().reweigh(OURS, 0, (0, 0, 0, 0), np.arange(500), logits.softmax(1)[0].numpy())
    assert ours == pytest.approx(synthid.tournament(OURS)(torch.tensor([[7]]), logits).exp()[0].numpy(), abs=1e-5)
