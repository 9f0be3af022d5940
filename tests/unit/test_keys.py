import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import HUMAN, leaks, pasa
from scipy import stats

from pasa_core import PasaError, Watermark
from pasa_core.keys import Key, own_passphrase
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
    assert own_passphrase() == own_passphrase()
    assert stat.S_IMODE(key_path().stat().st_mode) == 0o600
    assert json.loads(key_path().read_text())["format"] == 1


def test_first_runs_at_once_end_with_one_key(first_run):
    with ThreadPoolExecutor(4) as pool:
        outputs = {run.stdout for run in pool.map(lambda _: pasa("key"), range(4))}
    (output,) = outputs
    assert Key(own_passphrase()).fingerprint in output
    assert own_passphrase() not in output


@pytest.mark.parametrize("content", ['{"format": 1, "key": "hunter2', '["hunter2"]', '{"format": 2, "key": "hunter2"}'])
def test_a_bad_key_file_is_neither_overwritten_nor_quoted(first_run, content):
    write_whole(key_path(), content.encode())
    with pytest.raises(PasaError, match=r"damaged|format 2") as caught:
        Watermark()
    assert "hunter2" not in str(caught.value)
    assert key_path().read_text() == content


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
