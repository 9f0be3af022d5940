"""Maps and profiles: built for other models, stored, and refused when they do not fit."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import DEMO_KEY, MARKED, pasa
from hypothesis import given, settings
from hypothesis import strategies as st

from pasa_core import PasaError, Profile, Watermark
from pasa_core.backends.hub import DEFAULT_MODEL, load_tokenizer, token_texts
from pasa_core.maps import builder as map_builder
from pasa_core.maps.cluster_map import ClusterMap
from pasa_core.maps.files import map_name
from pasa_core.maps.lexicon import word_of
from pasa_core.schemes import Fine
from pasa_core.storage import ASSETS, maps_folder, write_whole

GPT2 = "openai-community/gpt2"


@pytest.fixture(scope="module")
def sentencepiece_model(tmp_path_factory, toy_model):
    """The toy tokenizer, under a model that takes transformers' own forward pass."""
    from transformers import AutoTokenizer, MistralConfig, MistralForCausalLM

    folder = tmp_path_factory.mktemp("sentencepiece")
    AutoTokenizer.from_pretrained(toy_model).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = MistralConfig(vocab_size=1024, num_hidden_layers=1, pad_token_id=0, **shape)
    MistralForCausalLM(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("model", ["gpt2", "sentencepiece"])
def test_any_model_gets_a_map_on_first_use(model, sentencepiece_model, monkeypatch, tmp_path):
    monkeypatch.setattr(map_builder, "SURVEY_STEPS", 12)
    model = GPT2 if model == "gpt2" else sentencepiece_model
    with pytest.raises(PasaError, match="profile export"):
        Watermark(model=model, clusters=200).detect(MARKED)
    watermark = Watermark(model=model, clusters=200)
    *_, completions = watermark.completions(
        ["The old man", "We are met on a great"], max_tokens=100, seed=0, may_stop=False
    )
    assert all(Watermark(model=model, clusters=200).detect(completion.text).watermarked for completion in completions)
    assert len(list(maps_folder().glob(f"{load_tokenizer(model)[1].fingerprint}-fine-200.npz"))) == 1

    (tmp_path / "profile.json").write_bytes(watermark.profile.to_bytes())
    elsewhere = pasa(
        "detect", "-", "--profile", tmp_path / "profile.json", stdin=completions[0].text, XDG_DATA_HOME=tmp_path
    )
    assert elsewhere.stdout.startswith("Watermark found")


def test_a_users_map_from_the_first_release_is_still_tried(toy_profile, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(Fine, "earlier_sizes", (200,))
    monkeypatch.setattr(Fine, "default_size", 100)
    old, model = replace(toy_profile.map, format=1), toy_profile.map.tokenizer.name
    write_whole(maps_folder() / map_name(model, "fine", 200), old.to_bytes())
    writer = Watermark(profile=Profile(Fine(sub_keys=16), old))
    *_, (older,) = writer.completions(["We"], max_tokens=300, seed=0, may_stop=False)
    watermark = Watermark(model=model)
    before = watermark.detect(older.text)
    assert watermark.profile.map.size == 100  # marking builds the new one
    after = watermark.detect(older.text)
    assert (before.watermarked, after.score, after.p_value) == (True, before.score, pytest.approx(2 * before.p_value))


def test_paper_takes_a_wider_output_layer(sentencepiece_model):
    watermark = Watermark(model=sentencepiece_model, scheme="paper")
    found = watermark.detect(watermark.generate("We are", 60, seed=0))
    assert found.scored > 40
    assert found.settings["surrogate"] == f"./{Path(sentencepiece_model).name}"


@pytest.mark.parametrize("scheme", ["fine", "paper"])
def test_a_profile_of_a_folder_names_no_path_and_works_without_it(sentencepiece_model, tmp_path, scheme):
    home, file = tmp_path / "alice" / "mine", tmp_path / "profile.json"
    shutil.copytree(sentencepiece_model, home)
    watermark = Watermark(model=home, scheme=scheme, clusters=200 if scheme == "fine" else None)
    text = watermark.generate("We are", 80, seed=0)
    file.write_bytes(watermark.profile.to_bytes())
    stored, found = Profile.from_bytes(file.read_bytes()), watermark.detect(text)
    assert "alice" not in f"{file.read_text()} {stored.map.tokenizer} {found.settings}"
    moved = home.rename(tmp_path / "elsewhere")
    if scheme == "paper":  # it needs the weights
        assert "Give its path as `surrogate`" in pasa("detect", "-", "--profile", file, stdin=text).stderr
    options = ["--surrogate", moved] if scheme == "paper" else []
    assert (
        json.loads(pasa("detect", "-", "--json", "--profile", file, *options, stdin=text).stdout)["score"]
        == found.score
    )


def test_a_folder_stands_in_for_the_hub(tiny_model, tmp_path):
    offline = {"HF_HUB_OFFLINE": 1, "HF_HOME": tmp_path, "PASA_KEY": DEMO_KEY}
    assert pasa("detect", "-", "--model", tiny_model, stdin=MARKED, **offline).stdout.startswith("Watermark found")


def test_the_authors_csv_round_trips(tmp_path):
    assert pasa("map", "export", tmp_path / "map.csv").returncode == 0
    assert (tmp_path / "map.csv").read_text().startswith("token_id,best_cluster_idx\n0,")
    assert Watermark(cluster_map=tmp_path / "map.csv").profile.settings == Watermark(scheme="paper").profile.settings
    with pytest.raises(PasaError, match="gpt2"):
        Watermark(model=GPT2, cluster_map=tmp_path / "map.csv")


def test_a_profile_carries_the_settings_and_is_never_overwritten(tmp_path):
    file = tmp_path / "profile.json"
    assert pasa("profile", "export", file, "--scheme", "paper", "-K", 8, "--alpha", 0.3, "-w", 2).returncode == 0
    assert "exists" in pasa("profile", "export", file).stderr
    assert (
        Watermark(profile=file).profile.settings
        == Watermark(None, "paper", clusters=8, alpha=0.3, window=2).profile.settings
    )
    assert len(json.loads(file.read_text())["surrogate"]["revision"]) == 40
    with pytest.raises(PasaError, match="paper scheme"):
        Watermark(scheme="fine", profile=file)


def test_another_tokenizer_is_refused_by_name(demo):
    with pytest.raises(PasaError, match=r"SmolLM2.*gpt2"):
        Watermark(model=GPT2, profile=demo.profile)
    with pytest.raises(PasaError, match=r"SmolLM2.*surrogate.*gpt2"):
        Watermark(scheme="paper", surrogate=GPT2).detect(MARKED)


@settings(max_examples=40)
@given(place=st.floats(0, 1, exclude_max=True), change=st.integers(1, 255), cut=st.booleans())
@pytest.mark.parametrize("kind", [ClusterMap, Profile])
def test_a_damaged_file_is_refused_or_unharmed(kind, place, change, cut):
    profile = Watermark(DEMO_KEY, "paper").profile
    data = bytearray((profile if kind is Profile else profile.map).to_bytes())
    at = int(place**3 * len(data))  # mostly near the header
    data[at] ^= change
    try:
        loaded = kind.from_bytes(bytes(data[:at] if cut else data))
    except PasaError:
        return
    assert np.array_equal(getattr(loaded, "map", loaded).clusters, profile.map.clusters)
    assert kind is ClusterMap or loaded.scheme == profile.scheme


def test_each_asset_is_under_a_megabyte():
    assert max(path.stat().st_size for path in ASSETS.rglob("*")) < 1_000_000


def test_a_tokenizer_with_other_scripts_gets_a_multilingual_map_in_which_each_language_counts():
    from pasa_core.maps import synonyms

    for name, expected in ((DEFAULT_MODEL, synonyms.ENGLISH), (synonyms.MULTILINGUAL.encoder, synonyms.MULTILINGUAL)):
        tokenizer = load_tokenizer(name)[0]
        words = [*map(word_of, token_texts(tokenizer))]
        assert synonyms.languages_of(words) is expected
    frequency = synonyms.broad_frequency(tokenizer, words, expected)
    commonest = {words[token] for token in np.argsort(-frequency)[:100]}
    assert {"the", "les", "und", "и", "的"} <= commonest
