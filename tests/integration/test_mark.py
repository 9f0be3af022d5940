"""Marking text that already exists."""

import json
import re

import pytest
from conftest import ALL_HUMAN, HUMAN, KEY, pasa

from pasa_core import PasaError, Watermark
from pasa_core.rewriting import entailment, marker
from pasa_core.rewriting.inflection import is_inflected_alike

KEPT = 'Ada Lovelace paid $1,250 for "a very small engine" at https://example.org/old-shop.'
TEXT = f"{KEPT}\r\n\r\n```\r\nsome code\r\n```\r\n{ALL_HUMAN[-1300:]}"


@pytest.fixture(scope="module")
def marked():
    return Watermark(KEY).mark(TEXT)


def test_the_text_is_found_and_only_its_listed_words_changed(marked):
    assert Watermark(KEY).detect(marked).watermarked
    assert not Watermark(KEY).detect(TEXT).watermarked
    assert 0 < len(marked.changes) < 0.2 * len(TEXT.split())
    rebuilt = TEXT
    for start, end, before, after in reversed(marked.changes):
        assert TEXT[start:end] == before != after
        rebuilt = rebuilt[:start] + after + rebuilt[end:]
    assert rebuilt == marked
    assert re.findall(r"[A-Z]\w*|[^a-z]", marked) == re.findall(r"[A-Z]\w*|[^a-z]", TEXT)
    assert all(part in marked for part in ("a very small engine", "example.org/old-shop", "some code"))


def test_a_marked_text_is_left_alone(marked):
    assert Watermark(KEY).mark(marked, strength=0.001).changes == []


def test_the_check_goes_both_ways():
    assert entailment.means_the_same("The big dog ran home.", "The large dog ran home.")
    assert entailment.entailment([("The big dog ran home.", "The big animal ran home.")]) > entailment.SURE
    assert not entailment.means_the_same("The big dog ran home.", "The big animal ran home.")
    assert not entailment.means_the_same("The big dog ran home.", "The small dog ran home.")


def test_a_word_is_swapped_only_for_a_synonym():
    pairs = [("began", "started"), ("shops", "stores"), ("years", "days"), ("hotel", "museum"), ("from", "to")]
    assert entailment.are_synonyms(pairs).tolist() == [True, True, False, False, False]


def test_a_swap_keeps_tense_number_and_degree():
    kept = [("said", "stated"), ("shops", "stores"), ("big", "large"), ("began", "started"), ("quickly", "rapidly")]
    changed = [("said", "say"), ("believe", "thought"), ("grown", "grew"), ("big", "larger"), ("shop", "stores")]
    assert [is_inflected_alike(*pair) for pair in kept + changed] == [True] * 5 + [False] * 5


def test_no_change_is_kept_that_fails_the_check(monkeypatch):
    monkeypatch.setattr(marker, "means_the_same", lambda *_, **__: False)
    with pytest.raises(PasaError, match="0 safe changes"):
        Watermark(KEY).mark(HUMAN[:300])


@pytest.mark.parametrize("text", ["", "Thanks, see you soon.", f'"{HUMAN[:400]}"', "今天天气很好。" * 30])
def test_a_text_that_cannot_carry_a_mark_is_refused(text):
    with pytest.raises(PasaError, match="cannot carry"):
        Watermark(KEY).mark(text)


def test_the_command_prints_the_same(marked, tmp_path):
    (tmp_path / "a.txt").write_bytes(TEXT.encode("utf-16"))
    printed = json.loads(pasa("mark", tmp_path / "a.txt", "--json").stdout)
    assert (printed["text"], len(printed["changes"])) == (marked, len(marked.changes))
    refused = pasa("mark", "-", stdin="```\ncode\n```")
    assert (refused.returncode, refused.stdout) == (1, "")
