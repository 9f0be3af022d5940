"""Both kinds of batch against one plain forward pass of the same random model."""

import shutil

import numpy as np
import pytest
import torch
from conftest import random_llama
from transformers import GraniteConfig, GraniteForCausalLM

from pasa_core import PasaError, Watermark
from pasa_core.backends.batch import Move
from pasa_core.backends.llama import cache, decoder
from pasa_core.backends.llama.batch import LlamaBatch
from pasa_core.backends.llama.files import load_decoder
from pasa_core.backends.models import load_model
from pasa_core.backends.transformers_batch import PaddedBatch, SeparateBatch, all_logits

PROMPTS = [[1, 5, 9, 4], [1, 5, 7, 7, 7, 3], [2]]
EIGHT_BITS = 0.3  # of a logit. A wrong token in a text's past moves some by more than 1


@pytest.fixture
def model(toy_model):
    return load_model(toy_model, "cpu")


@pytest.mark.parametrize("kind", [LlamaBatch, PaddedBatch, SeparateBatch])
def test_streams_join_branch_outgrow_the_cache_and_leave(model, kind, monkeypatch):
    monkeypatch.setattr(cache, "GROWTH", 3)
    batch, tolerance = (kind(model.decoder), EIGHT_BITS) if kind is LlamaBatch else (kind(model.network), 1e-4)
    rng, streams, moves = np.random.default_rng(0), [], []
    for step in range(40):
        prompts = PROMPTS if step == 0 else [rng.integers(256, size=rng.integers(1, 30)).tolist()] * (step % 5 == 0)
        going = [(rows, move) for rows, move in zip(streams, moves, strict=True) if move]
        streams = [[[*rows[at], token] for at, token in zip(*move, strict=True)] for rows, move in going]
        streams += [[prompt] for prompt in prompts]
        for rows, logits in zip(streams, batch.step(moves, prompts), strict=True):
            assert abs(logits - [all_logits(model.network, row)[-1] for row in rows]).max() < tolerance
        sizes = rng.integers(1, 5, len(streams))
        moves = [
            Move(rng.integers(len(rows), size=size).tolist(), rng.integers(256, size=size).tolist())
            for rows, size in zip(streams, sizes, strict=True)
        ]
        moves = [None if rng.random() < 0.07 else move for move in moves]


@pytest.mark.parametrize("wanted", [1, 5, 11])
def test_a_text_is_read_in_several_passes(model, wanted, monkeypatch):
    monkeypatch.setattr(decoder, "PREFILL", 4)
    text = list(range(3, 14))
    assert abs(model.decoder.read(text, wanted)[0] - all_logits(model.network, text)[-wanted:]).max() < EIGHT_BITS


def test_a_folder_whose_weights_change_is_converted_again(toy_model, tmp_path):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    before = load_decoder(str(folder)).read([1, 2])[0]
    network = random_llama(1024)
    with torch.no_grad():
        network.lm_head.weight.neg_()
    network.save_pretrained(folder)
    assert load_decoder(str(folder)).read([1, 2])[0] == pytest.approx(-before, abs=EIGHT_BITS)


def test_granite_keeps_its_factors(toy_model, tmp_path):
    folder, llama = shutil.copytree(toy_model, tmp_path / "model"), random_llama(1024)
    factors = {
        "embedding_multiplier": 6.0,
        "residual_multiplier": 0.4,
        "attention_multiplier": 0.3,
        "logits_scaling": 2.0,
    }
    shape = {name: value for name, value in llama.config.to_dict().items() if name not in ("model_type", "head_dim")}
    network, text = GraniteForCausalLM(GraniteConfig(**shape, **factors)).eval(), list(range(3, 14))
    network.save_pretrained(folder)
    assert abs(load_decoder(str(folder)).read(text, 11)[0] - all_logits(network, text)).max() < EIGHT_BITS / 2


def write_with_logits(profile, monkeypatch, logits, **options):
    class Fixed:
        def step(self, moves, prompts=()):
            return [np.tile(np.float32(logits), (len(own.tokens), 1)) for own in filter(None, moves)] + [
                np.float32([logits]) for _ in prompts
            ]

    watermark = Watermark(profile=profile)
    monkeypatch.setattr(watermark.language_model(), "batch", Fixed)
    *_, (completion,) = watermark.completions(["We"], max_tokens=40, may_stop=False, **options)
    return completion.tokens


WAYS = [{"watermark": False}, {"mode": "exact"}, {"mode": "strong"}, {"temperature": 0.002}, {"top_p": 1, "top_k": 3}]


@pytest.mark.parametrize("options", WAYS, ids=str)
def test_a_spare_id_is_never_sampled(toy_profile, monkeypatch, options):
    tokens = write_with_logits(toy_profile, monkeypatch, 20 * (np.arange(1024) == 1020), **options)
    assert (len(tokens), max(tokens) < 1020) == (40, True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", WAYS, ids=str)
@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf, 3e38, -3e38, 65504, 1e-45])
@pytest.mark.parametrize("others", [0, -np.inf, -3e38])
def test_whatever_numbers_a_model_puts_out_the_result_is_text_or_an_error(
    toy_profile, monkeypatch, options, odd, others
):
    logits = np.where(np.arange(1024) == 300, odd, others)
    if np.isfinite(logits.max()):
        assert len(write_with_logits(toy_profile, monkeypatch, logits, **options)) == 40
    else:
        with pytest.raises(PasaError, match="not finite"):
            write_with_logits(toy_profile, monkeypatch, logits, **options)


def test_a_cache_that_cannot_be_written_is_done_without_and_a_damaged_one_is_named(toy_model, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert load_decoder(toy_model) is None
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    load_decoder(toy_model)
    next(tmp_path.rglob("graph.onnx")).write_text("cut short")
    with pytest.raises(PasaError, match="Delete"):
        load_decoder(toy_model)
