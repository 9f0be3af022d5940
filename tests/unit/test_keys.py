import json
import os
import pickle
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import HUMAN, leaks, pasa
from scipy import stats

from pasa_core import PasaError, Watermark
from pasa_core.keyring import add_key, entries, export_key, own_keys
from pasa_core.keys import Key
from pasa_core.storage import key_path, write_whole


@pytest.fixture
def first_run(monkeypatch, tmp_path):
    monkeypatch.delenv("PASA_KEY")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


def test_prf_agrees_with_openssl():
    # `openssl kdf` (HKDF, info pasa/1/fine), then `openssl enc -aes-256-ecb` on the block 5, 7, 3.
    block = bytes.fromhex("b25e3bdec856d3b54920155f82849a8c")
    expected = ((int.from_bytes(block[:8], "little") >> 12) + 0.5) / 2**52
    assert Key("correct horse").uniform("fine", 5, 3, [7]) == expected


def test_prf_is_uniform():
    assert stats.kstest(Key("k").uniform("fine", 1, 2, np.arange(50_000)), "uniform").pvalue > 0.001


def test_key_is_made_once_for_its_owner_only(first_run):
    assert own_keys(create=True)[0].fingerprint == own_keys(create=True)[0].fingerprint
    assert stat.S_IMODE(key_path().stat().st_mode) == 0o600
    assert json.loads(key_path().read_text())["format"] == 1


def test_first_runs_at_once_end_with_one_key(first_run):
    with ThreadPoolExecutor(4) as pool:
        outputs = {run.stdout for run in pool.map(lambda _: pasa("key"), range(4))}
    (output,) = outputs
    assert own_keys()[0].fingerprint in output
    assert json.loads(key_path().read_text())["key"] not in output


@pytest.mark.parametrize("content", ['{"format": 1, "key": "hunter2', '["hunter2"]', '{"format": 2, "key": "hunter2"}'])
def test_a_bad_key_file_is_neither_overwritten_nor_quoted(first_run, content):
    write_whole(key_path(), content.encode())
    with pytest.raises(PasaError, match=r"damaged|format 2") as caught:
        Watermark()
    assert "hunter2" not in str(caught.value)
    assert key_path().read_text() == content


def test_checking_never_makes_a_key_and_marking_does(first_run, toy_profile, tmp_path):
    watermark = Watermark(profile=toy_profile)
    for checker in (watermark, pickle.loads(pickle.dumps(watermark))):
        with pytest.raises(PasaError, match="pasa key import"):
            checker.detect(HUMAN)
    for command in ("detect", "calibrate"):
        run = pasa(command, "-", "--model", watermark.model, stdin=HUMAN)
        assert (run.returncode, run.stdout, "pasa key import" in run.stderr) == (1, "", True)
    assert not list(tmp_path.iterdir())
    assert watermark.detect(watermark.generate("We", 100, seed=0)).key_name == "default"


def test_after_a_rotation_older_text_is_found_and_its_key_named(first_run, toy_profile):
    def write():
        *_, (completion,) = Watermark(profile=toy_profile).completions(["We"], max_tokens=250, may_stop=False)
        return completion.text

    older = write()
    alone = Watermark(profile=toy_profile).detect(older)
    add_key("Spring")
    found = [Watermark(profile=toy_profile).detect(text) for text in (older, write())]
    assert [(own.watermarked, own.key_name) for own in found] == [(True, "default"), (True, "spring")]
    assert found[0].p_value == pytest.approx(2 * alone.p_value)


def test_a_key_moves_to_another_machine_and_displaces_none(first_run, monkeypatch, tmp_path):
    travelling = add_key(None).key.fingerprint
    export_key(None, tmp_path / "k.json")
    assert stat.S_IMODE((tmp_path / "k.json").stat().st_mode) == 0o600
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "there"))
    resident = own_keys(create=True)[0].fingerprint
    for _ in range(2):
        assert pasa("key", "import", tmp_path / "k.json", "--name", "laptop").returncode == 0
    assert pasa("key", "list").stdout == f"{resident}  default  (marks)\n{travelling}  laptop\n"
    for attempt in (lambda: add_key("laptop"), lambda: add_key("../up"), lambda: export_key(None, tmp_path / "k.json")):
        with pytest.raises(PasaError):
            attempt()
    assert len(entries()) == 2


def test_a_key_is_saved_without_hard_links(first_run, monkeypatch):
    monkeypatch.delattr(os, "link")
    assert len(own_keys(create=True)) == 1


def test_an_empty_key_is_refused(monkeypatch):
    monkeypatch.setenv("PASA_KEY", " ")
    with pytest.raises(PasaError, match="empty"):
        Watermark()


def test_a_write_that_fails_midway_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write_whole(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(PasaError, match="disk is full"):
        write_whole(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_the_key_is_in_nothing_that_gets_shown_or_saved(toy_profile):
    watermark = Watermark("hunter2", profile=toy_profile)
    found = watermark.detect(HUMAN)
    shown = [repr(watermark), repr(vars(watermark)), repr(found), json.dumps(found.to_dict())]
    assert not leaks(watermark.key, "hunter2", " ".join([*shown, watermark.profile.to_bytes().decode()]))
    assert leaks(watermark.key, "hunter2", repr(vars(watermark.key)))  # so the check can fail
