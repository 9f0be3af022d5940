"""Every format, frozen. Marked text outlives the software, so these cases may be added to but never changed."""

import json
import math

import pytest
from conftest import GOLDEN

from pasa_core import Profile, Watermark
from pasa_core.storage import key_path, write_whole

CASES = [case for file in ("cases.json", "cases-2.json") for case in json.loads((GOLDEN / file).read_bytes())]
each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


@pytest.fixture(autouse=True)
def stored_key(monkeypatch, tmp_path):
    monkeypatch.delenv("PASA_KEY")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    write_whole(key_path(), (GOLDEN / "key.json").read_bytes())


@each_case
def test_with_its_stored_profile_a_text_gets_the_same_result(case):
    profile = GOLDEN / case.get("profile", f"{case['scheme']}-profile.json")
    found, expected = Watermark(profile=profile).detect(case["text"]), case["expected"]
    exact = ("watermarked", "scored", "key_fingerprint")
    assert [getattr(found, name) for name in exact] == [expected[name] for name in exact]
    assert list(found.part or ()) == list(expected["part"] or ())
    # `fine` may differ in the last digits of a float; `paper`'s surrogate may flip a few picks.
    tolerance = {"rel": 1e-9} if case["scheme"] == "fine" else {"abs": 3}
    is_stricter = case["scheme"] == "paper" and not found.watermarked  # by its second test
    for name in ("score",) if is_stricter else ("score", "threshold", "log10_p"):
        assert getattr(found, name) == pytest.approx(expected[name], **tolerance)


@each_case
@pytest.mark.parametrize("exported", [False, True], ids=["the defaults", "their profile"])
def test_with_todays_defaults_it_gets_the_same_verdict_and_at_most_five_times_the_p_value(case, exported):
    watermark, expected = Watermark(scheme=case["scheme"]), case["expected"]
    if exported:
        watermark = Watermark(profile=Profile.from_bytes(watermark.profile.to_bytes()))
    found, slack = watermark.detect(case["text"]), 0 if case["scheme"] == "fine" else 3
    assert found.watermarked == expected["watermarked"]
    if found.watermarked:
        assert found.score == pytest.approx(expected["score"], abs=slack + 1e-6)
        assert found.log10_p < expected["log10_p"] + math.log10(5) + slack


def test_format_1s_documented_settings_still_name_it():
    case = CASES[0]
    for options in ({"clusters": 4096}, {"sub_keys": 16}, {"clusters": 4096, "sub_keys": 16}):
        assert Watermark(**options).detect(case["text"]).score == pytest.approx(case["expected"]["score"])
