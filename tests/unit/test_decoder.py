"""Both kinds of batch against one plain forward pass of the same random model."""

import numpy as np
import pytest
import torch
from conftest import random_llama

from pasa_core import Watermark
from pasa_core.backends.batch import TransformersBatch
from pasa_core.backends.llama import cache
from pasa_core.backends.llama.batch import LlamaBatch, all_logits
from pasa_core.backends.llama.model import Llama, supports
from pasa_core.backends.models import load_model

NETWORK = random_llama(256).requires_grad_(False)
PROMPTS = [[1, 5, 9, 4], [1, 5, 7, 7, 7, 3], [2]]
TOLERANCE = 0.02  # of a logit, with sixteen-bit weights
needs_x86 = pytest.mark.skipif(not supports(NETWORK.config), reason="this processor takes transformers' own pass")
START = [
    pytest.param(lambda: LlamaBatch(Llama(NETWORK), PROMPTS), marks=needs_x86, id="llama"),
    pytest.param(lambda: TransformersBatch(NETWORK, PROMPTS), id="transformers"),
]


def truth(texts):
    return torch.cat([NETWORK(torch.tensor([text])).logits[:, -1] for text in texts])


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize("start", START)
def test_beams_branch_die_and_outgrow_the_cache_while_streams_finish(start, beams, monkeypatch):
    monkeypatch.setattr(cache, "GROWTH", 5)
    monkeypatch.setattr(cache, "MOST_UNSEEN", 6)
    batch, rng, texts, width = start(), np.random.default_rng(0), PROMPTS, 1
    for step in range(24):
        assert (batch.logits - truth(texts)).abs().max() < TOLERANCE
        streams = np.arange(len(texts) // width)[int(step in (9, 17)) :]  # the first stream finishes
        parents = streams[:, None] * width + rng.integers(width, size=(len(streams), beams))
        tokens = rng.integers(256, size=parents.shape)
        batch.step(parents, tokens)
        texts, width = [[*texts[row], token] for row, token in zip(parents.flat, tokens.flat, strict=True)], beams


@needs_x86
@pytest.mark.parametrize("first", [0, 1, 3])
def test_logits_for_a_whole_text(first):
    expected = NETWORK(torch.tensor([PROMPTS[1]])).logits[0, first:]
    assert (all_logits(Llama(NETWORK), PROMPTS[1], first) - expected).abs().max() < TOLERANCE


@pytest.mark.parametrize("marked", [True, False])
def test_a_spare_id_is_never_sampled(toy_profile, monkeypatch, marked):
    watermark = Watermark(profile=toy_profile)
    model = load_model(watermark.model)

    class FavoursASpareId:
        logits = torch.zeros(1, 1024).index_fill_(1, torch.tensor([1020]), 20)

        def step(self, parents, tokens):
            pass

    monkeypatch.setattr(model, "start", lambda prompts: FavoursASpareId())
    *_, (completion,) = watermark.completions(["We"], max_tokens=30, may_stop=False, watermark=marked)
    assert len(completion.tokens) == 30
    assert max(completion.tokens) < model.vocabulary < 1020
