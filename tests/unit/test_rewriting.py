"""The rules of marking existing text that need no model."""

import textwrap

import pytest

from pasa_core.rewriting.phrases import is_risky, may_replace
from pasa_core.rewriting.stretches import ENOUGH_WORDS, LONGEST_SENTENCE, stretches

SENTENCE = "The old house stood near the quiet river, where children often played during warm summer evenings. "
FRENCH = "La vieille maison se trouvait près de la rivière, où les enfants jouaient souvent pendant les soirs chauds. "


@pytest.mark.parametrize(
    ("old", "new"), [("began", "started"), ("found", "came across"), ("set up", "founded"), ("about", "regarding")]
)
def test_one_thing_may_be_said_in_other_words(old, new):
    assert may_replace(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("played", "plays"),
        ("house", "large house"),
        ("old house", "building"),
        ("river", "of"),
        ("several", "three"),
        ("often", "not rarely"),
        ("in", "in"),
    ],
)
def test_no_form_detail_number_or_negation_may_change(old, new):
    assert not may_replace(old, new)


def test_a_linking_word_or_a_longer_phrase_is_risky():
    pairs = [("from", "by"), ("house", "family home"), ("began", "started"), ("found", "came across")]
    assert [is_risky(*pair) for pair in pairs] == [True, True, False, False]


def test_a_stretch_ends_with_the_sentence_that_makes_it_long_enough():
    first, second, *_ = stretches(SENTENCE * 30)
    counts = [len(sentence.editable) for sentence in first]
    assert sum(counts[:-1]) < ENOUGH_WORDS <= sum(counts)
    assert first[-1].span[1] == second[0].span[0]


def test_wrapped_lines_are_one_sentence():
    text = (SENTENCE * 4).strip()
    (wrapped,), (plain,) = stretches(textwrap.fill(text, 60)), stretches(text)
    assert wrapped == plain


def test_a_sentence_without_end_is_taken_in_parts():
    stretch = next(stretches("the old house near the river " * 500))
    assert max(end - start for (start, end), _ in stretch) <= LONGEST_SENTENCE


def test_other_languages_are_left_alone():
    assert [*stretches(FRENCH * 20)] == []
    (stretch,) = stretches(FRENCH * 20 + SENTENCE * 3)
    assert stretch[0].span[0] == len(FRENCH) * 20
