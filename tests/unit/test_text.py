"""The normaliser and the word reader, on arbitrary text."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pasa_core import Watermark
from pasa_core.text.normalise import INVISIBLE, Tidied, fold

ANY_TEXT = st.text(
    st.characters(exclude_categories=()) | st.sampled_from(" \n\r>aé\u0301ﬃİß\u200bо😀中-"), max_size=150
)


@given(ANY_TEXT)
def test_tidied_offsets_run_forward_through_the_text_as_given(text):
    tidied = Tidied(text)
    assert len(tidied.origin) == len(tidied.text) + 1
    assert (np.diff([0, *tidied.origin, len(text)]) >= 0).all()
    assert not set(tidied.text) & {*INVISIBLE, "\r"}
    tidied.text.encode()


@given(st.text(st.sampled_from("abcéñßﬃÅKaeo"), min_size=1, max_size=12), st.sampled_from(INVISIBLE))
def test_folding_undoes_case_disguise_and_invisible_characters(word, invisible):
    disguised = invisible.join(word.translate(str.maketrans("aeo", "аео")))
    assert fold(disguised) == fold(word.upper()) == fold(fold(word)) == fold(word)


@pytest.mark.parametrize(
    "text", ["Он сказал, что все хорошо.", "Ένα φως είναι εδώ.", "今天天气很好。", "مرحبا بالعالم"]
)
def test_other_scripts_are_not_damaged(text):
    assert Tidied(text).text == text
    assert [fold(word) for word in text.split()] == text.casefold().split()


@given(text=ANY_TEXT)
def test_spans_tile_any_string(toy_profile, text):
    found = Watermark(profile=toy_profile).detect(text, trace=True)
    assert [0, *(token.end for token in found.tokens)] == [*(token.start for token in found.tokens), len(text)]
    assert all(token.start <= token.end for token in found.tokens)
    assert sum(token.evidence for token in found.tokens) == pytest.approx(found.score)
