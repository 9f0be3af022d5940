"""Marking text that already exists."""

import json
import random
import re
import sys
import time
from itertools import islice

import pytest
from conftest import ALL_HUMAN, HUMAN, KEY, REWRITER, pasa

from pasa_core import PasaError, Watermark
from pasa_core.backends.models import load_model
from pasa_core.rewriting import entailment, marker
from pasa_core.rewriting.stretches import stretches
from pasa_core.rewriting.substitutes import NARROW, substitutes

KEPT = 'Ada Lovelace paid $1,250 for "a very small engine" at https://example.org/old-shop.'
TEXT = f"{KEPT}\r\n\r\n```\r\nsome code\r\n```\r\n{ALL_HUMAN[-1300:]}"


def mark(text, **options):
    return Watermark(KEY).mark(text, rewriter=REWRITER, **options)


@pytest.fixture(scope="module")
def marked():
    return mark(TEXT)


def test_the_text_is_found_and_only_its_listed_words_changed(marked):
    assert Watermark(KEY).detect(marked).watermarked
    assert not Watermark(KEY).detect(TEXT).watermarked
    assert 0 < len(marked.changes) < 0.2 * len(TEXT.split())
    rebuilt = TEXT
    for start, end, before, after in reversed(marked.changes):
        assert TEXT[start:end] == before != after
        rebuilt = rebuilt[:start] + after + rebuilt[end:]
    assert rebuilt == marked
    assert re.findall(r"[A-Z]\w*|[^a-z ]", marked) == re.findall(r"[A-Z]\w*|[^a-z ]", TEXT)
    assert all(part in marked for part in ("a very small engine", "example.org/old-shop", "some code"))


def test_a_marked_text_is_left_alone(marked):
    assert mark(marked, strength=0.001).changes == []


def test_the_check_goes_both_ways():
    assert entailment.means_the_same("The big dog ran home.", "The large dog ran home.")
    assert entailment.entailment([("The big dog ran home.", "The big animal ran home.")]) > entailment.SURE
    assert not entailment.means_the_same("The big dog ran home.", "The big animal ran home.")
    assert not entailment.means_the_same("The big dog ran home.", "The small dog ran home.")


def test_a_long_text_is_marked_in_its_opening():
    filler = " ".join(random.Random(0).choices(re.findall("[a-z]+", ALL_HUMAN), k=2000))
    marked = mark(f"{TEXT}\n\n{filler}")
    assert Watermark(KEY).detect(marked).watermarked
    assert marked.changes
    assert marked.endswith(filler[2000:])


def test_wrapped_lines_get_the_same_substitutes_and_keep_their_breaks():
    def offered(text):
        *_, found = substitutes(load_model(REWRITER), text, next(stretches(text)), NARROW)
        return {own.change for own in found}

    text = ALL_HUMAN[-500:]
    wrapped = re.sub(r"(?<=[a-z]{5}) (?=[a-z])", "\n", text)
    on_one_line = {change for change in offered(text) if "\n" not in wrapped[change.start : change.end]}
    on_several = offered(wrapped)
    assert len(on_one_line & on_several) > 0.9 * len(on_one_line) > 20
    assert not any("\n" in change.before for change in on_several)


def test_marking_can_be_stopped_before_any_change_is_chosen(monkeypatch):
    monkeypatch.setattr(marker, "Marker", None)
    assert [*islice(Watermark(KEY).marking(TEXT, rewriter=REWRITER), 5)] == [None] * 5


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_shows_progress(is_terminal, marked, monkeypatch, capsys):
    def slow_steps(*_):
        time.sleep(0.6)  # a job that ends sooner shows none
        yield from (None, marked)

    monkeypatch.setattr(marker, "marking", slow_steps)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert mark(TEXT) is marked
    assert ("Marking" in capsys.readouterr().err) == is_terminal


def test_no_change_is_kept_that_fails_the_check(monkeypatch):
    monkeypatch.setattr(marker, "means_the_same", lambda *_, **__: True)
    assert mark(HUMAN[:500], strength=0.05).changes
    monkeypatch.setattr(marker, "means_the_same", lambda *_, **__: False)
    with pytest.raises(PasaError, match=r"no safe changes reach p = 0\.05"):
        mark(HUMAN[:500], strength=0.05)


def test_a_base_model_cannot_rewrite(toy_model):
    with pytest.raises(PasaError, match="Rewrite with a chat model"):
        Watermark(KEY).mark(TEXT, rewriter=toy_model)


@pytest.mark.parametrize("text", ["", "Thanks, see you soon.", f'"{HUMAN[:400]}"', "今天天气很好。" * 30])
def test_a_text_that_cannot_carry_a_mark_is_refused_without_a_model(text):
    with pytest.raises(PasaError, match="cannot carry"):
        Watermark(KEY).mark(text, rewriter="./missing")


def test_the_command_prints_the_same(marked, tmp_path):
    (tmp_path / "a.txt").write_bytes(TEXT.encode("utf-16"))
    printed = json.loads(pasa("mark", tmp_path / "a.txt", "--json", "--rewriter", REWRITER).stdout)
    assert (printed["text"], len(printed["changes"])) == (marked, len(marked.changes))
    refused = pasa("mark", "-", stdin="```\ncode\n```")
    assert (refused.returncode, refused.stdout) == (1, "")
