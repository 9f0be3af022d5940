"""The assisted check: `fine`, with words weighed by a small model."""

import json

import numpy as np
import pytest
from conftest import ALL_HUMAN, DEMO_KEY, HUMAN, MARKED, SMALL_MODEL, pasa

from pasa_core import PasaError, Watermark
from pasa_core.backends.hub import load_tokenizer
from pasa_core.schemes.surrogate_text import SurrogateText


@pytest.fixture(scope="module")
def assisted():
    return Watermark(DEMO_KEY, assisted=True)


def test_it_finds_more_evidence_in_marked_text_and_none_in_human_text(assisted, demo):
    found = assisted.detect(MARKED, trace=True)
    assert found.log10_p < demo.detect(MARKED).log10_p
    assert sum(token.evidence for token in found.tokens) == pytest.approx(found.score)
    assert found.trace[-1][1:] == pytest.approx((found.score, found.threshold))
    assert found.settings["assisted_by"] == SMALL_MODEL
    assert not assisted.detect(HUMAN).watermarked


def test_surprisal_falls_on_the_right_words_of_the_text_as_given(demo):
    pieces = ["\ufeffThe", "  President", "\u00a0of", " the", " United", " States", " juggled", " radishes", ".\r\n"]
    read = SurrogateText("".join(pieces), demo.profile.map, load_tokenizer(SMALL_MODEL)[1])
    surprisal = dict(zip(pieces, read.surprisal(np.cumsum([*map(len, pieces)])), strict=True))
    assert surprisal[" States"] < 0.5
    assert min(surprisal[" juggled"], surprisal[" radishes"]) > 5


def test_a_passage_is_found_past_the_surrogates_context(tiny_model):
    found = Watermark(DEMO_KEY, assisted=True, surrogate=tiny_model).detect(f"{ALL_HUMAN * 2}\n{MARKED}")
    assert found.watermarked
    assert found.part[0] > 2 * len(ALL_HUMAN) - 400


@pytest.mark.parametrize("text", ["", "  ", "😀😀", "Hello there"])
def test_too_little_text(assisted, text):
    assert assisted.detect(text).too_short


def test_too_much_text_is_refused(assisted):
    with pytest.raises(PasaError, match="the limit is 500,000"):
        assisted.detect("a " * 250_001)


def test_the_command_line_with_a_profile(assisted, tmp_path):
    (tmp_path / "profile.json").write_bytes(assisted.profile.to_bytes())
    options = ["--assisted", "--json", "--profile", tmp_path / "profile.json", "--surrogate", SMALL_MODEL]
    printed = json.loads(pasa("detect", "-", *options, stdin=MARKED, PASA_KEY=DEMO_KEY).stdout)
    assert printed["score"] == pytest.approx(assisted.detect(MARKED).score, rel=1e-3)
