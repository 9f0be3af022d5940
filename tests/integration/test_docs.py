"""The manual's snippets run as they stand, each page in order and in a folder of its own."""

import re
import subprocess

import pytest
from conftest import ROOT

from pasa_lab.bench.harness import Server


def snippets(page, language):
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"))
    assert found
    return found


def shell(script, folder):
    run = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for snippet in snippets("python.md", "python"):
        exec(snippet, names)
    assert capsys.readouterr().out.count("Watermark found") == 2


def test_evaluation(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(*snippets("evaluation.md", "python"), {})
    assert "('unigram', 'reverse-50'" in capsys.readouterr().out
    assert "unigram (AUC" in (tmp_path / "my-eval" / "report.html").read_text()


def test_command_line(tmp_path):
    assert '"watermarked": true' in shell("\n".join(snippets("command-line.md", "sh")), tmp_path)


def test_http(tmp_path, tiny_model, capsys):
    with Server(tmp_path / "log", "--model", tiny_model) as server:
        python, curl = ("\n".join(snippets("serving.md", language)) for language in ("python", "sh"))
        exec(python.replace("http://127.0.0.1:7860", server.url), {})
        assert capsys.readouterr().out.count("Watermark found") == 2
        assert shell(curl.replace("http://127.0.0.1:7860", server.url), tmp_path).count("Too short to tell") == 2


def test_ray_on_a_local_cluster(tmp_path, tiny_model):
    parquet = pytest.importorskip("pyarrow.parquet", reason="needs the ray extra")
    import pyarrow
    from conftest import DEMO_KEY, HUMAN, MARKED

    watermark = f"Watermark(model={tiny_model!r})"
    (tmp_path / "corpus").mkdir()
    parquet.write_table(
        pyarrow.table({"id": [0, 1, 2], "text": [MARKED, HUMAN, None]}), tmp_path / "corpus" / "a.parquet"
    )
    (tmp_path / "scan.py").write_text("\n".join(snippets("corpus.md", "python")).replace("Watermark()", watermark))
    shell(f"PASA_KEY={DEMO_KEY} RAY_USAGE_STATS_ENABLED=0 python scan.py", tmp_path)
    verdicts = parquet.read_table(tmp_path / "verdicts").sort_by("id")
    assert verdicts["watermarked"].to_pylist() == [True, False, None]
    assert parquet.read_table(tmp_path / "answers")["watermarked"].to_pylist() == [True, True]
