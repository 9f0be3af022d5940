"""Wording that a batch shares does not decide its verdicts."""

import pytest
from conftest import ALL_HUMAN, HUMAN

from pasa_core import Watermark

WORDS = ALL_HUMAN[:1600].split()
OWN = [" ".join(WORDS[first : first + 20]) for first in range(0, 240, 20)]


def test_an_unlucky_key_does_not_flag_everyone_with_the_template(toy_profile):
    keys = (Watermark(f"key {number}", profile=toy_profile) for number in range(2000))
    unlucky = next(watermark for watermark in keys if 1e-4 < watermark.detect(HUMAN, 0.01).p_value < 0.004)
    texts = [f"{HUMAN}\n{own}" for own in OWN]
    together = [*map(unlucky.for_batch(texts, 0.01), texts)]
    spared = [found for found, text in zip(together, texts, strict=True) if unlucky.detect(text, 0.01).watermarked]
    assert len(spared) >= 4
    assert sum(found.watermarked for found in together) <= 1
    assert all(found.shared_words > 250 and "left out" in found.explanation for found in spared)
    assert [found.tokens[-1].end for found in together] == [*map(len, texts)]


@pytest.mark.parametrize("copies", [2, 12])
def test_a_marked_text_that_is_handed_in_again_is_found(toy_profile, copies):
    watermark = Watermark(profile=toy_profile)
    *_, (completion,) = watermark.completions(["We"], max_tokens=300, seed=0, may_stop=False)
    texts = [f"{completion.text} {own}" for own in OWN[:copies]]
    assert all(found.watermarked for found in map(watermark.for_batch(texts), texts))
