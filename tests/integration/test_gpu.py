"""Writing and marking on a real GPU. The models are tiny and made here, so nothing is downloaded."""

from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest
import torch
import transformers
from conftest import HUMAN
from transformers import AutoModelForCausalLM, AutoTokenizer

from pasa_core import PasaError, Watermark
from pasa_core.backends.devices import CPU, choose_device
from pasa_core.backends.hub import token_texts
from pasa_core.backends.models import LanguageModel
from pasa_core.backends.transformers_batch import all_logits
from pasa_core.rewriting import entailment, substitutes
from pasa_core.rewriting.stretches import stretches
from pasa_lab.attacks import Attacker

DEVICE = choose_device()
PROMPTS = ["We are", "Four score and seven years ago", "It"]
ENCODER = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
pytestmark = pytest.mark.skipif(DEVICE == CPU, reason="no GPU")
on_cuda = pytest.mark.skipif(DEVICE != "cuda", reason="no CUDA")


def saved(network, toy_model, folder, **special_tokens):
    network.save_pretrained(folder)
    AutoTokenizer.from_pretrained(toy_model, **special_tokens).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module", params=["float32", "bfloat16", "float16"])
def watermark(request, toy_model, toy_profile, tmp_path_factory):
    """The toy model at each precision. It writes only whole words, as a real one mostly does."""
    network = AutoModelForCausalLM.from_pretrained(toy_model, dtype=request.param).requires_grad_(False)
    texts = token_texts(toy_profile.map.load_tokenizer())
    is_word = torch.tensor([text.startswith(" ") and text.islower() for text in texts])
    network.model.embed_tokens.weight[:, 0] = 20  # a constant in every state, through which to hold the others back
    network.model.norm.weight[1:] *= 3
    network.lm_head.weight[:, 0] = -2
    network.lm_head.weight[: len(texts), 0] += 2 * is_word
    return Watermark(profile=toy_profile, model=saved(network, toy_model, tmp_path_factory.mktemp(request.param)))


def test_the_gpu_is_the_default_and_agrees_with_the_cpu(watermark):
    model = watermark.language_model()
    tokens, on_cpu = model.encode(HUMAN[:300]), LanguageModel(watermark.model, CPU).network.float()
    assert model.network.device.type == DEVICE
    assert np.abs(model.logits(tokens, len(tokens)) - all_logits(on_cpu, tokens)).mean() < 0.1


@pytest.mark.parametrize("mode", ["exact", "strong"])
def test_a_batch_is_found_under_its_key_alone_and_a_seed_repeats_it(watermark, mode):
    options = {"mode": mode, "max_tokens": 120, "seed": 0, "may_stop": False}
    (*_, first), (*_, again) = (watermark.completions(PROMPTS, **options) for _ in range(2))
    assert [own.tokens for own in first] == [own.tokens for own in again]
    assert all(watermark.detect(own.text).watermarked for own in first)
    assert not any(watermark.with_key("another key").detect(own.text).watermarked for own in first)


def test_threads_share_the_model(watermark):
    def write(seed):
        return watermark.generate(PROMPTS[seed % 3], 60, seed=seed, mode=("exact", "strong")[seed % 2])

    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(write, range(8))] == [*map(write, range(8))]


def test_transformers_generate_marks_and_refuses_greedy_decoding(watermark):
    model = watermark.language_model()
    ids = torch.tensor([model.encode("We are")], device=DEVICE)
    options = {"max_new_tokens": 120, "min_new_tokens": 120, "watermarking_config": watermark.for_transformers()}
    written = model.network.generate(ids, do_sample=True, **options)
    assert watermark.detect(model.text(written[0].tolist())).watermarked
    with pytest.raises(PasaError, match="Greedy"):
        model.network.generate(ids, do_sample=False, **options)


def test_substitutes_agree_with_the_cpu(toy_model, monkeypatch):
    monkeypatch.setenv("PASA_FULL_PRECISION", "1")
    monkeypatch.setattr(substitutes, "MOST_COST", np.inf)  # a random model finds every phrase unlikely
    models, stretch = [LanguageModel(toy_model, device) for device in (DEVICE, CPU)], next(stretches(HUMAN))
    for model in models:
        monkeypatch.setattr(model, "encode_prompt", lambda sentence, _, model=model: model.encode(sentence))
    steps = (substitutes.substitutes(model, HUMAN, stretch, substitutes.WIDE) for model in models)
    on_gpu, on_cpu = ({found.change for offered in own for found in offered} for own in steps)
    assert len(on_gpu & on_cpu) > 0.9 * len(on_gpu | on_cpu)


def test_entailment_agrees_with_the_cpu(toy_model, tmp_path, monkeypatch):
    torch.manual_seed(0)
    labels = {"label2id": {"entailment": 0, "other": 1}, "id2label": {0: "entailment", 1: "other"}}
    config = transformers.DebertaV2Config(
        vocab_size=1000, initializer_range=0.5, pooler_hidden_size=32, **ENCODER | labels
    )
    judge = transformers.DebertaV2ForSequenceClassification(config)
    monkeypatch.setenv("PASA_FULL_PRECISION", "1")
    monkeypatch.setattr(entailment, "ENTAILMENT_MODEL", saved(judge, toy_model, tmp_path))
    pairs = [*permutations(PROMPTS, 2)]
    on_gpu, on_cpu = (entailment.entailment(pairs, device) for device in (DEVICE, CPU))
    assert np.abs(on_gpu - on_cpu).max() < on_cpu.std() / 10


@pytest.mark.parametrize("attack", ["replace", "translate"])
def test_attacks_run(attack, toy_model, tmp_path):
    torch.manual_seed(0)
    masked = transformers.RobertaForMaskedLM(transformers.RobertaConfig(vocab_size=1000, **ENCODER))
    config = transformers.T5Config(vocab_size=1000, d_model=32, d_ff=32, num_layers=1, decoder_start_token_id=0)
    translator = saved(transformers.T5ForConditionalGeneration(config), toy_model, tmp_path / "a")
    attacker = Attacker(saved(masked, toy_model, tmp_path / "b", mask_token="<unk>"), translators=(translator,) * 2)
    assert attacker.run(attack, [HUMAN[:300]], 0.5, 0) != [HUMAN[:300]]


@on_cuda
def test_a_card_that_is_not_there_is_refused(watermark, toy_profile):
    with pytest.raises(PasaError, match="cuda:99 cannot be used"):
        Watermark(profile=toy_profile, model=watermark.model, device="cuda:99").generate("We are", 5)
    assert watermark.generate("We are", 5, seed=0)


@on_cuda
def test_a_full_card_gives_advice_and_the_next_call_works(watermark):
    model = watermark.language_model()
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.0)
    try:
        with pytest.raises(PasaError, match="too little memory"):
            next(watermark.completions([HUMAN[:1000]] * 256))
        with pytest.raises(PasaError, match="too little memory"):
            held = [LanguageModel(model.name, DEVICE) for _ in range(200)]  # noqa: F841
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert watermark.generate("We are", 5, seed=0)
