"""`paper` with its surrogate model."""

import pytest
from conftest import ALL_HUMAN, DEMO_KEY, EXAMPLES

from pasa_core import Watermark
from pasa_core.backends.hub import DEFAULT_SURROGATE, load_tokenizer
from pasa_core.schemes import surrogate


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
