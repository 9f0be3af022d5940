"""The attacks that need no model, and what makes a paraphrase faithful."""

import numpy as np
import pytest
from conftest import HUMAN, MARKED
from hypothesis import given
from hypothesis import strategies as st

from pasa_core.text.sentences import passages
from pasa_lab.attacks import Attacker, edits, paraphrase

ATTACKER = Attacker()
EDITS = ("delete", "insert", "shuffle", "bury")


def words(text):
    return edits.WORDS.findall(text)


@pytest.mark.parametrize("attack", ATTACKER.attacks)
def test_strength_zero_changes_nothing(attack):
    assert ATTACKER.run(attack, [MARKED], 0) == [MARKED]


@given(text=st.text(max_size=300))
def test_edits_take_any_text(text):
    assert "".join(passages(text, 20)) == text
    assert all(len(passage) <= 20 for passage in passages(text, 20))
    assert all(len(ATTACKER.run(attack, [text], 1, seed=0)) == 1 for attack in (*EDITS, "synonyms"))


def test_edits_do_what_they_say():
    count = len(words(HUMAN))
    deleted, inserted, shuffled, buried = (ATTACKER.run(attack, [HUMAN], 0.5, seed=0)[0] for attack in EDITS)
    assert (len(words(deleted)), len(words(inserted))) == pytest.approx((count / 2, count * 1.5), abs=1)
    assert sorted(words(shuffled)) == sorted(words(HUMAN))
    assert shuffled != HUMAN
    assert HUMAN in buried
    assert len(buried.split()) == 5 * len(HUMAN.split())


def test_synonyms_keep_case_and_inflection_and_leave_function_words():
    assert ATTACKER.run("synonyms", ["BIG and Important, in it: quickly."], 1) == [
        "LARGE and Significant, in it: rapidly."
    ]
    assert "assists" in edits.thesaurus()["helps"]


def test_a_copy_and_a_summary_are_tried_again_and_a_preamble_is_dropped(monkeypatch):
    original = HUMAN[:300].strip()
    reworded = " ".join(reversed(original.split()))
    tries, penalties = iter([original, original[:60], f"Here is the rewritten passage:\n\n{reworded}"]), []

    def scripted(model, instruction, originals, given_penalties, rng):
        penalties.extend(given_penalties)
        yield [next(tries)]

    monkeypatch.setattr(paraphrase, "_rewrites", scripted)
    *_, final = paraphrase.paraphrase([original], 0.5, np.random.default_rng(0), "a model", None)
    assert final == [(reworded, 1, 0)]
    assert penalties == [1.5, 2.5, 2.5]
