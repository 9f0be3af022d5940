"""Format 1, frozen. Marked text outlives the software, so these cases may be added to but never changed."""

import json

import pytest
from conftest import ROOT

from pasa_core import Watermark
from pasa_core.keys import own_passphrase
from pasa_core.storage import key_path, write_whole

GOLDEN = ROOT / "tests" / "golden"
CASES = json.loads((GOLDEN / "cases.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
@pytest.mark.parametrize("settings", ["the stored profile", "the defaults"])
def test_stored_text_gets_the_same_result(case, settings, monkeypatch, tmp_path):
    monkeypatch.delenv("PASA_KEY")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    write_whole(key_path(), (GOLDEN / "key.json").read_bytes())
    profile = GOLDEN / f"{case['scheme']}-profile.json" if settings == "the stored profile" else None
    found, expected = (
        Watermark(own_passphrase(), case["scheme"], profile=profile).detect(case["text"]),
        case["expected"],
    )
    assert (found.watermarked, found.scored, found.key_fingerprint) == tuple(
        expected[name] for name in ("watermarked", "scored", "key_fingerprint")
    )
    assert list(found.part or ()) == list(expected["part"] or ())
    # `fine` may differ in the last digits of a float; `paper`'s surrogate may flip a few picks.
    tolerance = {"rel": 1e-9} if case["scheme"] == "fine" else {"abs": 3}
    for name in ("score", "threshold", "log10_p"):
        assert getattr(found, name) == pytest.approx(expected[name], **tolerance)
