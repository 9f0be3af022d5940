import json
import re

import numpy as np
import pytest
import torch
from conftest import HUMAN, SMALL_MODEL, STORY, pasa
from scipy import stats
from scipy.special import log_softmax

from pasa_core import PasaError, Watermark
from pasa_core.backends.hub import DEFAULT_MODEL
from pasa_core.backends.models import load_model
from pasa_core.backends.transformers_batch import all_logits
from pasa_core.errors import resources_explained
from pasa_core.generation.answer import Answer
from pasa_core.generation.settings import Sampling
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


@pytest.mark.parametrize(("name", "bound"), [(DEFAULT_MODEL, 0.01), (SMALL_MODEL, 0.025)])
def test_eight_bits_stay_close_to_a_plain_float32_pass(name, bound):
    from transformers import AutoModelForCausalLM

    model = load_model(name, "cpu")
    text = model.encode_prompt("Quote Lincoln.") + model.encode(HUMAN)[:100]
    truth = log_softmax(all_logits(AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), text)[-100:], 1)
    assert (np.exp(truth) * (truth - log_softmax(model.decoder.read(text, 100)[0], 1))).sum(1).mean() < bound


def test_a_converted_model_writes_with_neither_torch_nor_transformers(tiny_model):
    load_model(tiny_model, "cpu")
    run = pasa("generate", "Hi", "--model", tiny_model, "--device", "cpu", "--max-tokens", 5, PYTHONPROFILEIMPORTTIME=1)
    assert run.stdout.strip()
    assert not re.search(r"\| +(torch|transformers)$", run.stderr, re.MULTILINE)


def test_the_command_takes_messages_a_system_prompt_and_stop_strings(tiny_model, tmp_path):
    messages = [{"role": role, "content": "Hello"} for role in ("user", "assistant", "user")]
    (tmp_path / "chat.json").write_text(json.dumps({"messages": messages}), "utf-16")
    whole = Watermark(model=tiny_model).generate(messages, 40, seed=0, system="Be brief.")
    options = (
        "--model",
        tiny_model,
        "--max-tokens",
        40,
        "--seed",
        0,
        "--system",
        "Be brief.",
        f"--stop={whole[90:99]}",
    )
    assert pasa("generate", "--messages", tmp_path / "chat.json", *options).stdout == f"{whole[:90]}\n"
    assert whole != Watermark(model=tiny_model).generate(messages, 40, seed=0)


def test_our_prompt_is_the_one_that_transformers_makes():
    from transformers import AutoTokenizer

    messages = [{"role": role, "content": " Héllo 😀\n"} for role in ("system", "user", "assistant", "user")]
    for chat in (messages, messages[1:]):
        theirs = AutoTokenizer.from_pretrained(SMALL_MODEL).apply_chat_template(chat, add_generation_prompt=True)
        assert load_model(SMALL_MODEL).encode_prompt(chat) == theirs["input_ids"]


def test_too_little_memory_gets_advice():
    with pytest.raises(PasaError, match="too little memory"), resources_explained():
        torch.empty(2**60, dtype=torch.uint8)


def test_a_language_that_the_map_was_not_made_for_is_named_as_the_reason(demo):
    text = "Le vieux gardien montait chaque soir allumer la lampe, puis regardait les bateaux rentrer au port."
    answer = Answer(text, Sampling(), 9, 40, 80, True)
    assert "foreign" in answer.why_faint(demo.detect(text), demo.profile.map)
