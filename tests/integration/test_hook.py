"""`watermarking_config` in transformers' own `generate`."""

import json

import pytest
import torch
from conftest import SMALL_MODEL, STORY, leaks
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    GenerationConfig,
    MaxLengthCriteria,
    SuppressTokensLogitsProcessor,
    TextIteratorStreamer,
    pipeline,
    set_seed,
)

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
            inputs.input_ids[1:].repeat(1, 2),
            max_new_tokens=8,
            watermarking_config=config,
            **{"do_sample": True} | options,
        )


def test_another_tokenizers_model_is_refused():
    model = AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    with pytest.raises(PasaError, match="this model has 50,257"):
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
    scores = torch.zeros(8, 49152 + 64).index_fill_(1, torch.tensor([49200]), 20)
    processor = Watermark().for_transformers().construct_processor(scores.shape[1])
    assert processor(torch.zeros(8, 1), scores).argmax(1).max() < 49152


def test_continuous_batching_is_refused_at_once(tiny):
    settings = GenerationConfig(do_sample=True, max_new_tokens=4, watermarking_config=Watermark().for_transformers())
    with pytest.raises(PasaError, match="Continuous batching"):
        tiny[0].generate_batch([[5, 6, 7]], generation_config=settings)


@pytest.mark.parametrize("cut", [{"top_p": 0.01}, {"top_k": 1}])
def test_settings_that_leave_no_choice_are_not_passed_over_in_silence(tiny, cut):
    model, _, inputs = tiny
    with pytest.warns(UserWarning, match="will not be detected"):
        model.generate(
            **inputs, do_sample=True, max_new_tokens=20, watermarking_config=Watermark().for_transformers(), **cut
        )


def has_no_repeat(output):
    return all(len(set(row)) == len(row) for row in output.tolist())


EVEN = list(range(0, 49152, 2))
# Arguments of `generate`, each with what has to stay true of the new tokens.
ARGUMENTS = [
    ({"no_repeat_ngram_size": 1}, has_no_repeat),
    ({"repetition_penalty": 100.0}, has_no_repeat),
    ({"suppress_tokens": EVEN}, lambda new: (new % 2).all()),
    ({"begin_suppress_tokens": EVEN}, lambda new: (new[:, 0] % 2).all()),
    ({"bad_words_ids": [[token] for token in range(300, 2000)]}, lambda new: ((new < 300) | (new >= 2000)).all()),
    ({"prefix_allowed_tokens_fn": lambda *_: EVEN[100:]}, lambda new: not (new % 2).any()),
    ({"sequence_bias": [[[777], 5.0]]}, lambda new: (new == 777).sum() > 2),
    ({"forced_eos_token_id": 9}, lambda new: (new[:, -1] == 9).all()),
    ({"eos_token_id": EVEN, "min_new_tokens": 55}, lambda new: (new[:, :55] % 2).all()),
    ({"logits_processor": [SuppressTokensLogitsProcessor(EVEN)]}, lambda new: (new % 2).all()),
    ({"stopping_criteria": [MaxLengthCriteria(60)]}, lambda new: new.shape[1] < 60),
    *(({name: value}, lambda new: new.shape == (2, 60)) for name, value in (
        ("min_p", 0.1), ("typical_p", 0.9), ("epsilon_cutoff", 3e-4), ("eta_cutoff", 3e-4), ("top_h", 0.9),
        ("renormalize_logits", True), ("remove_invalid_values", True), ("use_cache", False), ("temperature", 1.5),
        ("cache_implementation", "static"), ("guidance_scale", 1.5), ("prefill_chunk_size", 2), ("max_time", 600.0),
    )),
]  # fmt: skip


@pytest.mark.parametrize(("arguments", "holds"), ARGUMENTS, ids=[next(iter(own)) for own, _ in ARGUMENTS])
def test_an_argument_of_generate_stays_true_and_the_text_is_marked(tiny, arguments, holds):
    model, tokenizer, inputs = tiny
    set_seed(0)
    config = Watermark().for_transformers()
    ids = model.generate(**inputs, do_sample=True, max_new_tokens=60, watermarking_config=config, **arguments)
    assert holds(new := ids[:, inputs.input_ids.shape[1] :])
    assert all(Watermark().detect(text, 0.01).watermarked for text in tokenizer.batch_decode(new))


def test_the_outputs_and_the_streamer_stay_true(tiny):
    model, tokenizer, inputs = tiny
    streamer, prompt = TextIteratorStreamer(tokenizer, skip_prompt=True), inputs.input_ids[1:]
    wanted = dict.fromkeys(("return_dict_in_generate", "output_scores", "output_logits", "output_hidden_states"), True)
    config = Watermark().for_transformers()
    output = model.generate(
        prompt, do_sample=True, max_new_tokens=9, watermarking_config=config, streamer=streamer, **wanted
    )
    new = output.sequences[0, prompt.shape[1] :]
    assert ("".join(streamer), len(output.hidden_states)) == (tokenizer.decode(new), 9)
    assert torch.allclose(torch.cat(output.logits), model(output.sequences).logits[0, -10:-1], atol=1e-4)
    assert torch.equal(torch.cat(output.scores).argmax(1), new)
