import json

import numpy as np
import pytest
import torch
from conftest import HUMAN, SMALL_MODEL, STORY, pasa
from scipy import stats

from pasa_core import PasaError, Watermark
from pasa_core.backends.batch import TransformersBatch
from pasa_core.backends.hub import DEFAULT_MODEL
from pasa_core.backends.models import load_model
from pasa_core.errors import resources_explained
from pasa_lab.evaluation.metrics import repetition


@pytest.mark.parametrize("scheme", ["fine", "paper"])
def test_the_default_model_is_detected_from_the_string_alone_in_a_new_process(scheme):
    run = pasa("generate", STORY, "--scheme", scheme, "--seed", 0, "--max-tokens", 200)
    assert run.returncode == 0
    assert STORY not in run.stdout
    assert json.loads(pasa("detect", "-", "--scheme", scheme, "--json", stdin=run.stdout).stdout)["watermarked"]
    assert not Watermark("another key", scheme).detect(run.stdout).watermarked


def test_with_one_seed_only_the_marked_text_is_detected():
    watermark = Watermark(model=SMALL_MODEL)
    marked, unmarked = (watermark.generate(STORY, 150, seed=0, watermark=choice) for choice in (True, False))
    assert watermark.detect(marked).watermarked
    assert len(unmarked) > 300
    assert not watermark.detect(unmarked).watermarked


def test_a_chant_repeats_and_stops_as_often_marked_as_unmarked():
    def chants(watermark):
        writer = Watermark(model=SMALL_MODEL)
        *_, completions = writer.completions(
            ["Write a marching chant"] * 50, max_tokens=80, seed=0, watermark=watermark
        )
        return np.array([(repetition(completion.text), len(completion.tokens)) for completion in completions])

    assert stats.mannwhitneyu(chants(True), chants(False)).pvalue.min() > 0.005


def test_seed_zero_is_a_seed_and_streaming_gives_the_same_text(tiny_model):
    watermark = Watermark(model=tiny_model)
    text = watermark.generate("Hi", 12, seed=0)
    steps = list(watermark.stream("Hi", max_tokens=12, seed=0))
    assert (len(steps), steps[-1]) == (12, text)
    assert watermark.generate("Hi", 12) != text


def test_only_the_answer_to_a_long_prompt_is_returned(tiny_model):
    *_, (completion,) = Watermark(model=tiny_model).completions([HUMAN], max_tokens=80, seed=0)
    assert len(completion.tokens) == 80
    assert "score and seven" not in completion.text


def test_a_prompt_that_does_not_fit_is_refused(tiny_model):
    with pytest.raises(PasaError, match="Shorten the prompt"):
        Watermark(model=tiny_model).generate(HUMAN * 7)


@torch.inference_mode()
@pytest.mark.parametrize(
    ("name", "path", "bound"),
    [(DEFAULT_MODEL, "quantized", 0.01), (SMALL_MODEL, "quantized", 0.002), (SMALL_MODEL, "ordinary", 1e-5)],
)
def test_a_ragged_batch_stays_close_to_a_plain_float32_pass(name, path, bound):
    from transformers import AutoModelForCausalLM

    model = load_model(name)
    if path == "quantized" and not model.quantized:
        pytest.skip("this processor takes the ordinary path")
    exact = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    text, lengths = model.encode_prompt("Quote Lincoln.") + model.tokenizer.encode(HUMAN)[:60], [44, 1, 50, 40]
    truth = exact(torch.tensor([text])).logits[0].log_softmax(1)
    prompts, divergences = [text[:length] for length in lengths], []
    batch = model.start(prompts) if path == "quantized" else TransformersBatch(exact, prompts)
    for step in range(24):
        expected = truth[[length - 1 for length in lengths]]
        divergences += (expected.exp() * (expected - batch.logits.log_softmax(1))).sum(1).tolist()
        rows = list(range(len(lengths)))[step in (8, 16) :]  # the first row finishes
        batch.step(rows, [text[lengths[row]] for row in rows])
        lengths = [lengths[row] + 1 for row in rows]
    assert sum(divergences) / len(divergences) < bound


def test_too_little_memory_gets_advice():
    with pytest.raises(PasaError, match="too little memory"), resources_explained():
        torch.empty(2**60, dtype=torch.uint8)
