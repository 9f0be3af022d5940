import csv
import io
import json
import os
import pty
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from conftest import DEMO_KEY, HUMAN, MARKED, json_lines, pasa

from pasa_core import Watermark


def test_json_has_the_fields_of_the_python_result(demo):
    run = pasa("detect", "-", "--json", stdin=MARKED, PASA_KEY=DEMO_KEY)
    assert json.loads(run.stdout) == json.loads(json.dumps({"id": "-"} | demo.detect(MARKED).to_dict()))


def test_detection_imports_neither_torch_nor_gradio_and_works_offline():
    run = pasa("detect", "-", stdin=HUMAN, PYTHONPROFILEIMPORTTIME=1, HF_HUB_OFFLINE=1)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert (run.returncode, run.stdout.split(".")[0]) == (0, "No watermark found for this key")
    assert "numpy" in imported
    assert not imported & {"torch", "gradio", "transformers"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["detect", "missing.txt"], "No such file"),
        (["detect", "-", "--fpr", "1"], "false-alarm rate"),
        (["detect", "-", "--fpr", "x"], "--fpr"),
        (["detect", "-", "--scheme", "x"], "'fine' or 'paper'"),
        (["detect", "-", "--model", "./no/such/folder"], "Check the name"),
        (["detect", "-", "--profile", __file__], "not a PASA profile"),
        (["detect", "-", "--alpha", "0.4"], "no setting 'alpha'"),
        (["detect", "-", "--scheme", "paper", "--assisted"], "`assisted`"),
        (["detect", "-", "--map", "missing.csv"], "Cannot read missing.csv"),
        (["detect", "-", "--tokens"], "--json"),
        (["generate", "Hi", "-w", "2"], "no setting 'window'"),
        (["generate"], "prompt"),
        (["generate", "Hi", "--temperature", "0"], "no choice"),
        (["generate", "Hi", "--max-tokens", "-1"], "max_tokens"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    run = pasa(*arguments, stdin=HUMAN)
    assert run.returncode
    assert (run.stdout, len(run.stderr.splitlines())) == ("", 1)
    assert cause in run.stderr


def test_no_hub_access_says_what_to_do(tmp_path):
    assert "give a folder" in pasa("detect", "-", stdin=HUMAN, HF_HUB_OFFLINE=1, HF_HOME=tmp_path).stderr


def test_a_gated_model_says_what_to_do(monkeypatch):
    import huggingface_hub

    def gated(*_, **__):
        raise huggingface_hub.errors.GatedRepoError.__new__(huggingface_hub.errors.GatedRepoError)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", gated)
    with pytest.raises(ValueError, match="Accept its licence"):
        Watermark(model="some/gated-model").detect(HUMAN)


def test_a_batch_keeps_order_and_ids_and_goes_on_after_a_bad_row(tmp_path, demo):
    rows = [json.dumps({"id": 0, "Body": MARKED}), "", "not json", json.dumps({"id": "=cmd()", "body": HUMAN})]
    (tmp_path / "a.jsonl").write_text("\n".join(rows))
    (tmp_path / "b.txt").write_text(MARKED)
    run = pasa("detect", tmp_path, "--json", "--field", "body", PASA_KEY=DEMO_KEY)
    results = [(row["id"], row["score"]) for row in json_lines(run.stdout)]
    marked, human = demo.detect(MARKED).score, demo.detect(HUMAN).score
    assert results == [(0, marked), ("=cmd()", human), (str(tmp_path / "b.txt"), marked)]
    assert (run.returncode, "a.jsonl, line 3" in run.stderr) == (1, True)
    table = list(csv.DictReader(io.StringIO(pasa("detect", tmp_path, "--csv", "--field", "body").stdout)))
    assert table[1]["id"] == "'=cmd()"


def test_a_folders_report_keeps_text_as_text_and_overwrites_no_document(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "<i>.txt").write_text(f"{MARKED[:400]} <script>alert(1)</script> {MARKED[400:]}")
    (tmp_path / "in" / "b.txt").write_text(HUMAN)
    (tmp_path / "in" / "c.pdf").write_text("damaged")
    for _ in range(2):
        run = pasa("detect", tmp_path / "in", "--report", tmp_path / "report.html", PASA_KEY=DEMO_KEY)
        assert (run.returncode, "in 1 of 2 texts" in run.stderr) == (1, True)
    page = BeautifulSoup((tmp_path / "report.html").read_text(), "lxml")
    assert ("<script>alert(1)" in page.mark.text, len(page("script")), page.i) == (True, 1, None)
    assert "up to 0.002 false alarms" in page.p.text
    assert "c.pdf" in page.li.text
    assert "no earlier report" in pasa("detect", "-", "--report", tmp_path / "in" / "b.txt", stdin=HUMAN).stderr


def test_a_recipient_on_the_command_line(tmp_path, tiny_model):
    text = pasa("generate", "Hi", "--model", tiny_model, "--max-tokens", 120, "--seed", 0, "--recipient", "Zoë").stdout
    (tmp_path / "names.txt").write_bytes("Ann\r\nZoë \r\n\r\n".encode("utf-16"))
    assert ", marked for Zoë." in pasa("detect", "-", "--recipients", tmp_path / "names.txt", stdin=text).stdout


def test_a_file_with_no_prompts_is_refused(tmp_path, tiny_model):
    (tmp_path / "prompts.jsonl").write_text("\n")
    run = pasa("generate", "--prompts", tmp_path / "prompts.jsonl", "--model", tiny_model)
    assert (run.returncode, "There are no texts in" in run.stderr) == (1, True)


def test_batch_generation_adds_text(tmp_path, tiny_model):
    rows = [{"id": 1, "prompt": "One"}, {"prompt": ""}, {"prompt": HUMAN * 7}, {"id": 4, "prompt": "One", "extra": [1]}]
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run = pasa("generate", "--prompts", tmp_path / "p.jsonl", "--model", tiny_model, "--max-tokens", 60, "--seed", 0)
    written = json_lines(run.stdout)
    texts = {row.pop("text") for row in written}
    assert written == [rows[0], rows[3]]
    assert [Watermark().detect(text).watermarked for text in texts] == [True, True]
    assert run.returncode == 1
    assert "line 2" in run.stderr
    assert "line 3" in run.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_highlights_but_no_escape_of_the_text(tmp_path):
    (tmp_path / "a.txt").write_text(MARKED[:300] + "\x1b]0;title")
    ours, theirs = pty.openpty()
    subprocess.run(
        ["pasa", "detect", tmp_path / "a.txt"], stdout=theirs, env=os.environ | {"TERM": "xterm"}, check=True
    )
    shown = os.read(ours, 1 << 16)
    assert b"\x1b[30;4" in shown
    assert b"\x1b]0" not in shown


def test_a_long_batch_on_several_cores_gives_the_same_rows_in_order(tmp_path):
    rows = [json.dumps({"id": number, "text": (MARKED, HUMAN)[number % 2][number:]}) for number in range(620)]
    rows[550] = json.dumps({"text": "a" * 2_000_001})
    (tmp_path / "rows.jsonl").write_text("\n".join([*rows, "broken"]))
    one, two = (pasa("detect", tmp_path / "rows.jsonl", "--json", PASA_KEY=DEMO_KEY, OMP_NUM_THREADS=n) for n in (1, 2))
    assert (two.stdout, two.stderr, two.returncode) == (one.stdout, one.stderr, 1)
    assert [row["id"] for row in json_lines(two.stdout)] == [number for number in range(620) if number != 550]
