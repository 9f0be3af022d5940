import json

import numpy as np
import pytest
from conftest import ALL_HUMAN, HUMAN, MARKED, SMALL_MODEL, pasa

from pasa_core import PasaError
from pasa_lab.attacks import Attacker, edits
from pasa_lab.evaluation import stealing
from pasa_lab.evaluation.run import evaluate

ATTACKER = Attacker(paraphraser=SMALL_MODEL)


def words(text):
    return edits.WORDS.findall(text)


def test_the_masked_model_changes_that_share_of_words():
    (changed,) = ATTACKER.run("replace", [HUMAN], 0.3, seed=0)
    assert np.mean([old != new for old, new in zip(words(HUMAN), words(changed), strict=True)]) == pytest.approx(
        0.3, abs=0.02
    )


def test_t5_fills_the_spans_that_it_blanks():
    (changed,) = ATTACKER.run("span", [HUMAN[:600]], 0.3, seed=0)
    assert 0.4 < edits.wording_kept(HUMAN[:600], changed) < 0.85
    assert len(words(changed)) > 0.85 * len(words(HUMAN[:600]))


def test_a_round_trip_rewords_the_text_and_keeps_its_lines():
    text = "The old ferry left the harbour at dawn.\n\n1. Many people were waiting for it in the cold rain.\n"
    (changed,) = ATTACKER.run("translate", [text], 1, seed=0)
    assert 0.1 < edits.wording_kept(text, changed) < 1
    assert (changed.count("\n"), "rain" in changed) == (3, True)


def test_a_sequence_to_sequence_model_paraphrases():
    attacker = Attacker(paraphraser="google-t5/t5-small", instruction="translate English to German: {text}")
    assert (
        "Garten" in attacker.run("paraphrase", ["The house is very old, and the garden is very small."], 0.5, seed=0)[0]
    )


def test_eval_writes_figures_and_a_self_contained_report(tmp_path, tiny_model):
    cells = ["--method", "fine", "--method", "unmarked", "--attack", "clean", "--attack", "delete-30+first-50"]
    models = ["--chat-model", tiny_model, "--judge", tiny_model, "--setting", "chat", "--max-tokens", 80]
    run = pasa("eval", "quick", "quality", "--out", tmp_path, "--texts", 2, *cells, *models)
    assert run.returncode == 0, run.stderr
    results = json.loads((tmp_path / "results.json").read_text())
    clean, attacked = sorted(results["cells"], key=lambda cell: cell["attack"])
    assert (clean["detected"]["0.001"][0], clean["auc"][0]) == (1, 1)
    assert attacked["evidence"] < clean["evidence"]
    assert all(row["perplexity"][0] > 1 for row in results["quality"])
    assert results["settings"]["chat"]["tokens"] == 80
    assert "<script src=" not in (tmp_path / "report.html").read_text()


def test_stealing_refuses_too_few_texts_before_any_work(tmp_path, toy_model):
    with pytest.raises(PasaError, match="at least 100 texts, not 99"):
        evaluate("accuracy", "stealing", out=tmp_path, texts=99, chat_model=toy_model)
    assert not list(tmp_path.iterdir())


def test_eval_checks_accuracy_and_stealing(tmp_path, toy_model, toy_profile, monkeypatch):
    monkeypatch.setattr(stealing, "SIZES", (4,))
    (tmp_path / "map.npz").write_bytes(toy_profile.map.to_bytes())
    options = {"chat_model": toy_model, "cluster_map": tmp_path / "map.npz", "methods": ["unmarked-defaults", "fine"]}
    results = evaluate("accuracy", "stealing", out=tmp_path, batch=100, **options)
    assert [row["kind"] for row in results["accuracy"] if "difference" in row] == ["facts", "arithmetic", "format"]
    assert [row["answers"] for row in results["stealing"]] == [4]
    assert "Key stealing" in (tmp_path / "report.html").read_text()


def test_calibrate_counts_flagged_texts_by_genre(tmp_path):
    rows = [{"genre": "<b>old</b>", "text": ALL_HUMAN[at : at + 600]} for at in range(0, 3600, 600)]
    rows += [{"genre": "marked", "text": MARKED}, {"text": "Too short."}]
    (tmp_path / "texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pasa("calibrate", tmp_path / "texts.jsonl", "--keys", 20, "--out", tmp_path, PASA_KEY="pasa-public-demo-key")
    results = json.loads((tmp_path / "results.json").read_text())
    assert [results["genres"][genre]["own"]["0.001"][0] for genre in ("<b>old</b>", "marked")] == [0, 1]
    assert results["genres"]["all"]["mean"]["0.01"][0] < 0.05
    assert results["too_short"] == 1
    assert "<b>old" not in (tmp_path / "report.html").read_text()
