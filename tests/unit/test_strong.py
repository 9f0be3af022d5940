"""Strong marking, passages and recipients, on the toy model."""

import numpy as np
import pytest
from conftest import ALL_HUMAN

from pasa_core import PasaError, Watermark
from pasa_core.backends.hub import token_texts
from pasa_core.backends.models import load_model
from pasa_core.generation import search


@pytest.fixture
def watermark(toy_profile, monkeypatch):
    """The toy model writes only whole words here, as a real one mostly does."""
    model = load_model(toy_profile.map.tokenizer.name)
    is_word = [text.startswith(" ") and text.islower() for text in token_texts(model.tokenizer)]
    usable, handicap = model.usable_logits, np.where(is_word, 0, -20).astype(np.float32)
    monkeypatch.setattr(
        model, "usable_logits", lambda logits, **named: usable(logits[:, : len(is_word)] + handicap, **named)
    )
    return Watermark(profile=toy_profile)


def write(writer, prompts=("We are",), **options):
    *_, completions = writer.completions(prompts, **{"max_tokens": 80, "seed": 0, "may_stop": False} | options)
    return completions


@pytest.mark.parametrize("quantized", [True, False])
@pytest.mark.parametrize("temperature", [0, 0.9])
def test_it_is_found_with_no_option_on_either_decoder(watermark, toy_profile, monkeypatch, quantized, temperature):
    if not quantized:
        monkeypatch.setattr(load_model(watermark.model), "decoder", None)
    (completion,) = write(watermark, mode="strong", temperature=temperature)
    assert len(completion.tokens) == 80
    assert watermark.detect(completion.text).log10_p < -8
    assert not Watermark("another key", profile=toy_profile).detect(completion.text).watermarked


def test_streamed_text_is_never_taken_back(watermark):
    steps = list(watermark.stream("We are", mode="strong", max_tokens=60, seed=0, may_stop=False))
    assert all(steps[-1].startswith(step) for step in steps)
    assert len(set(steps)) > 60 - search.DELAY - 10


def test_the_opening_is_the_models_own_whatever_the_key(watermark):
    (greedy,) = write(watermark, watermark=False, temperature=0)
    texts = [write(watermark.with_key(key), mode="strong", temperature=0)[0].tokens for key in "abcd"]
    assert all(text[: search.SAMPLED] == greedy.tokens[: search.SAMPLED] for text in texts)
    assert len(set(map(tuple, texts))) == 4


def test_a_short_answer_is_the_models_own(watermark, monkeypatch):
    (greedy,) = write(watermark, watermark=False, temperature=0, max_tokens=20)
    monkeypatch.setattr(load_model(watermark.model), "end_tokens", {greedy.tokens[-1]})
    (strong,) = write(watermark, mode="strong", temperature=0, may_stop=True)
    assert strong.tokens == greedy.tokens[: greedy.tokens.index(greedy.tokens[-1])] != []


def test_texts_of_a_batch_end_apart_and_each_follows_its_own_prompt(toy_profile, monkeypatch):
    watermark = Watermark(profile=toy_profile)
    model, prompts = load_model(watermark.model), ["We are", "Four score and seven years", "It is", "The"] * 3
    monkeypatch.setattr(model, "end_tokens", set(range(100, 125)))
    monkeypatch.setattr(search, "SHORT_ANSWER", 1)
    monkeypatch.setattr(search, "TOO_FEW_TOKENS", 0)
    completions = write(watermark, prompts, mode="strong", may_stop=True, top_k=5)
    assert len({len(completion.tokens) for completion in completions}) > 2
    for prompt, completion in zip(prompts, completions, strict=True):
        assert not set(completion.tokens) & model.end_tokens
        true = model.surprisal(model.encode_prompt(prompt), completion.tokens).sum() if completion.tokens else 0
        assert completion.surprisal == pytest.approx(float(true), rel=0.05)


def test_a_named_strength_is_reached_and_then_the_search_eases_off(watermark):
    full, eased = (write(watermark, ["We are"] * 6, mode="strong", max_tokens=150, strength=p) for p in (None, 1e-4))
    full_p, eased_p = (np.array([watermark.detect(own.text).log10_p for own in texts]) for texts in (full, eased))
    assert eased_p.max() < -4
    assert eased_p.mean() > full_p.mean() / 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mode": "loud"}, "'exact' or 'strong'"),
        ({"strength": 1e-6}, "for strong marking"),
        ({"beams": 4}, "for strong marking"),
        ({"mode": "strong", "strength": 6}, "p-value"),
        ({"mode": "strong", "beams": 0}, "beams"),
        ({"mode": "strong", "top_k": 1}, "no choice"),
        ({"mode": "strong", "watermark": False}, "Unmarked text has no mode"),
        ({"recipient": " "}, "name is empty"),
        ({"recipient": "a", "watermark": False}, "recipient"),
        ({"temperature": 0}, "'strong'"),
    ],
)
def test_bad_options_are_refused(watermark, options, cause):
    with pytest.raises(PasaError, match=cause):
        watermark.generate("We are", **options)


def test_joined_answers_add_up(watermark):
    answers = [own.text for own in write(watermark, ["We", "It is", "The", "Four"], mode="strong", max_tokens=45)]
    joined = watermark.detect(" ".join(answers))
    assert joined.log10_p < 1.5 * min(watermark.detect(answer).log10_p for answer in answers) < 0


def test_every_passage_is_outlined(watermark):
    answers = [own.text for own in write(watermark, ["We", "It is"], mode="strong", max_tokens=300)]
    text = f"{ALL_HUMAN[:1500]} {answers[0]} {ALL_HUMAN[1500:3000]} {answers[1]} {ALL_HUMAN[3000:]}"
    found = watermark.detect(text)
    truth = [(text.index(answer), text.index(answer) + len(answer)) for answer in answers]
    assert np.array(found.parts) == pytest.approx(np.array(truth), abs=350)
    assert found.part in found.parts
    assert watermark.detect(ALL_HUMAN).parts == []


@pytest.mark.parametrize("mode", ["exact", "strong"])
def test_a_text_is_traced_to_its_recipient_alone(watermark, mode):
    (completion,) = write(watermark, mode=mode, max_tokens=300, recipient="client 17")
    names = [f"client {number}" for number in range(3000)]
    assert watermark.detect(completion.text, recipients=names).recipient == "client 17"
    others = watermark.detect(completion.text, recipients=names[18:])
    assert (others.watermarked, others.recipient) == (True, None)
    named = [
        watermark.detect(completion.text, 0.1, recipients=names[at : at + 5]).recipient for at in range(20, 1020, 5)
    ]
    assert 5 < sum(map(bool, named)) < 36  # of 200, at a rate of 0.1


def test_paper_has_no_strong_mode():
    with pytest.raises(PasaError, match="paper scheme has no mode"):
        Watermark(scheme="paper").generate("Hi", mode="strong")
