"""The instruments for accuracy and for key stealing."""

import numpy as np
import pytest

from pasa_lab.evaluation import accuracy, oracle, stealing


@pytest.mark.parametrize(
    ("opening", "right", "wrong"),
    [
        ("What is the capital of Peru", "It is Lima.", "The climate is mild."),
        ("In what year did the Titanic", "In 1912.", "In 19120."),
        ("Describe a cat", 'Here: {"name": "Tom", "age": 3}', '{"name": "Tom", "age": 3,'),
        ("Give exactly three words", "1. a\n2. b\n3. c", "1. a\n2. b\n3. c\n4. d"),
    ],
)
def test_answers_are_told_apart(opening, right, wrong):
    question = next(question for question in accuracy.questions() if question.prompt.startswith(opening))
    assert (question.is_right(right), question.is_right(wrong)) == (True, False)


@pytest.mark.parametrize("is_fixed", [True, False])
def test_the_thief_breaks_one_green_list_and_nothing_where_no_word_is_favoured(is_fixed):
    rng, letters = np.random.default_rng(0), "abcdefghijkl"
    words = [a + b + c for a in letters for b in letters for c in letters]
    green = set(words[::2])

    def texts(pool):
        return [" ".join(rng.choice(pool, 60)) for _ in range(150)]

    def log10_p(text):
        return -9 if np.mean([word in green for word in text.split()]) > 0.75 else 0

    (row,) = stealing.steal(texts(words[::2] if is_fixed else words), texts(words), log10_p)
    assert row["forged"][0] == is_fixed


def test_verdicts_alone_remove_and_forge_a_green_list():
    rng, letters = np.random.default_rng(0), "abcdefghijkl"
    words = [a + b + c for a in letters for b in letters for c in letters]
    green = set(words[::4])

    def is_found(text):
        return sum(1 if word in green else -0.5 for word in text.split()) >= 12

    marked, asked = " ".join(words[:160:4]), oracle.Oracle(is_found)
    assert (oracle.remove(asked, marked, rng), asked.queries) == (pytest.approx(29 / 40), 5)
    forged = oracle.forge(asked, marked, words, rng)
    assert is_found(forged)
    assert not set(forged.split()) & set(marked.split())
