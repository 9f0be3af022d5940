"""Over many keys, the p-values of a fixed text are no smaller than uniform."""

import numpy as np
import pytest
from conftest import ALL_HUMAN, HUMAN, MARKED
from scipy import special, stats

from pasa_core import Watermark
from pasa_core.schemes.fine import detector, gamma

CHANT = "We march all day and we sing all night, over the hills and far out of sight.\n" * 60
TEXTS = {"prose": HUMAN, "one line 60 times": CHANT, "searched for parts": ALL_HUMAN, "another key's": MARKED}


def p_values(scheme, text, keys, **options):
    results = [Watermark(f"key {number}", scheme, **options).detect(text, 0.05) for number in range(keys)]
    assert all(found.watermarked == (found.p_value <= 0.05) for found in results)
    return np.array([found.p_value for found in results])


def check(p):
    for rate in (0.001, 0.01, 0.05, 0.2, 0.5):
        assert stats.binom.sf((p <= rate).sum() - 1, len(p), rate) > 0.001, rate
    assert (p <= 0.5).mean() > 0.1  # nor is the test valid merely by never firing


@pytest.mark.parametrize("name", TEXTS)
def test_fine(name):
    check(p_values("fine", TEXTS[name], 2000))


@pytest.mark.parametrize("text", [HUMAN, CHANT], ids=["prose", "one line 60 times"])
def test_the_assisted_check(text):
    check(p_values("fine", text, 400, assisted=True))


def test_fine_past_the_last_sub_key(monkeypatch):
    monkeypatch.setattr(detector, "fpr_penalty", lambda *_: 1.0)  # its margin would hide a clock counted twice
    check(p_values("fine", ALL_HUMAN * 14, 300, clusters=2048, sub_keys=16))


@pytest.mark.parametrize("text", [HUMAN[:700], CHANT], ids=["prose", "one line 60 times"])
def test_paper(text):
    check(p_values("paper", text, 150))


def test_no_key_flags_a_whole_language_that_the_tokenizer_spells_letter_by_letter():
    greek = "Όλοι οι άνθρωποι γεννιούνται ελεύθεροι και ίσοι στην αξιοπρέπεια και τα δικαιώματα"
    assert not Watermark().detect(greek).too_short
    assert p_values("fine", greek, 1000).min() > 0.01


def test_double_weight_is_the_gamma_quantile():
    u = np.geomspace(1e-16, 1 - 1e-9, 500)
    assert gamma.double_weight(-np.log(u)) == pytest.approx(special.gammainccinv(2, u), rel=1e-6)


def test_the_far_tail_continues_where_floats_end():
    assert gamma.log_p(5000.0, 1, np.log(16)) == pytest.approx(-5000 + np.log(16))
    steps = np.diff(gamma.log_p(np.arange(900.0, 1200), 100, np.log(16)))
    assert np.ptp(steps) < 0.05
    for log_tries in (3, 600, 5000):
        assert gamma.log_p(gamma.threshold(0.001, 900, log_tries), 900, log_tries) == pytest.approx(
            np.log(0.001), abs=0.01
        )
