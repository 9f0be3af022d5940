"""`watermarking_config` in transformers' own `generate`."""

import json

import pytest
import torch
from conftest import SMALL_MODEL, STORY, leaks
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline, set_seed

from pasa_core import PasaError, Watermark


@pytest.fixture
def tiny(tiny_model):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model, padding_side="left")
    inputs = tokenizer(["Hello", "A rather longer prompt than that"], padding=True, return_tensors="pt")
    return AutoModelForCausalLM.from_pretrained(tiny_model), tokenizer, inputs


def test_padded_batches_return_sequences_early_ends_and_repeated_calls(tiny):
    model, tokenizer, inputs = tiny
    watermark = Watermark()
    config, lengths = watermark.for_transformers(), set()
    set_seed(0)
    for _ in range(2):
        options = {"max_new_tokens": 90, "min_new_tokens": 50, "num_return_sequences": 2, "pad_token_id": 0}
        ids = model.generate(
            **inputs, do_sample=True, watermarking_config=config, eos_token_id=[*range(900, 2400)], **options
        )
        answers = ids[:, inputs.input_ids.shape[1] :]
        texts = tokenizer.batch_decode(answers, skip_special_tokens=True)
        lengths |= set((answers != 0).sum(1).tolist())
        assert len(set(texts)) == 4
        assert all(watermark.detect(text).watermarked for text in texts)
    assert len(lengths) > 2


@pytest.mark.parametrize("scheme", ["fine", "paper"])
def test_pipeline(scheme):
    watermark = Watermark(scheme=scheme)
    set_seed(0)
    options = {"do_sample": True, "temperature": 1.0, "top_k": 0, "max_new_tokens": 130, "min_new_tokens": 130}
    writer = pipeline("text-generation", SMALL_MODEL, dtype="float32")
    (output,) = writer(
        [{"role": "user", "content": STORY}], watermarking_config=watermark.for_transformers(), **options
    )
    assert watermark.detect(output["generated_text"][-1]["content"]).watermarked


def test_it_runs_after_top_k(tiny):
    model, _, inputs = tiny
    options = {
        "do_sample": True,
        "top_k": 2,
        "max_new_tokens": 20,
        "return_dict_in_generate": True,
        "output_logits": True,
    }
    output = model.generate(**inputs, watermarking_config=Watermark().for_transformers(), **options)
    for logits, tokens in zip(output.logits, output.sequences[:, -20:].T, strict=True):
        assert (logits.topk(2).indices == tokens[:, None]).any(1).all()


@pytest.mark.parametrize("mode", ["greedy", "beams", "assisted", "lookup"])
def test_decoding_that_would_lose_the_mark_is_refused(tiny, tiny_model, mode):
    model, _, inputs = tiny
    options = {
        "greedy": {"do_sample": False},
        "beams": {"num_beams": 2},
        "assisted": {"assistant_model": AutoModelForCausalLM.from_pretrained(tiny_model)},
        "lookup": {"prompt_lookup_num_tokens": 2},
    }[mode]
    with pytest.raises(PasaError, match=r"do_sample=True|beam search"):
        config = Watermark().for_transformers()
        model.generate(
            inputs.input_ids[1:], max_new_tokens=8, watermarking_config=config, **{"do_sample": True} | options
        )


def test_another_tokenizers_model_is_refused():
    model = AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    with pytest.raises(PasaError, match="gpt2"):
        model.generate(do_sample=True, max_new_tokens=2, watermarking_config=Watermark().for_transformers())


def test_a_saved_model_holds_no_key_and_loads(tiny, tmp_path):
    model, *_ = tiny
    watermark = Watermark("hunter2")
    model.generation_config.watermarking_config = config = watermark.for_transformers()
    model.save_pretrained(tmp_path)
    shown = repr(config) + config.to_json_string() + repr(model.generation_config) + repr(dict(config))
    assert not leaks(watermark.key, "hunter2", shown + (tmp_path / "generation_config.json").read_text())
    assert (vars(config), json.loads(config.to_json_string()) or None) == ({}, None)
    assert AutoModelForCausalLM.from_pretrained(tmp_path).generation_config.watermarking_config is None


def test_a_spare_id_is_never_chosen():
    scores = torch.zeros(1, 49152 + 64).index_fill_(1, torch.tensor([49200]), 20)
    processor = Watermark().for_transformers().construct_processor(scores.shape[1])
    assert max(processor(torch.zeros(1, length), scores).argmax() for length in range(1, 20)) < 49152
