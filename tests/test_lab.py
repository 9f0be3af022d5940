import json

import numpy as np
import pytest
import torch
from conftest import ALL_HUMAN, HUMAN, MARKED, SMALL_MODEL, pasa
from hypothesis import given
from hypothesis import strategies as st

from pasa_core import PasaError
from pasa_core.hub import DEFAULT_MODEL, load_tokenizer
from pasa_core.keys import Key
from pasa_core.sampler import row_generators
from pasa_lab import baselines, edits, intervals
from pasa_lab.attacks import ATTACKS, MODEL_FREE, Attacker
from pasa_lab.store import Store

ATTACKER = Attacker(paraphraser=SMALL_MODEL)


def words(text):
    return edits.WORDS.findall(text)


@pytest.mark.parametrize("attack", ATTACKS)
def test_strength_zero_changes_nothing(attack):
    assert ATTACKER.run(attack, [MARKED], 0) == [MARKED]


@given(text=st.text(max_size=300))
def test_edits_take_any_text(text):
    assert "".join(edits.passages(text, 20)) == text
    assert all(len(passage) <= 20 for passage in edits.passages(text, 20))
    assert all(len(ATTACKER.run(attack, [text], 1, seed=0)) == 1 for attack in MODEL_FREE)


def test_edits_do_what_they_say():
    count = len(words(HUMAN))
    deleted, inserted, shuffled, buried = (ATTACKER.run(attack, [HUMAN], 0.5, seed=0)[0] for attack in MODEL_FREE)
    assert (len(words(deleted)), len(words(inserted))) == pytest.approx((count / 2, count * 1.5), abs=1)
    assert sorted(words(shuffled)) == sorted(words(HUMAN))
    assert shuffled != HUMAN
    assert HUMAN in buried
    assert len(buried.split()) == 5 * len(HUMAN.split())


def test_the_masked_model_changes_that_share_of_words():
    (changed,) = ATTACKER.run("replace", [HUMAN], 0.3, seed=0)
    assert np.mean([old != new for old, new in zip(words(HUMAN), words(changed), strict=True)]) == pytest.approx(
        0.3, abs=0.02
    )


def test_t5_fills_the_spans_that_it_blanks():
    (changed,) = ATTACKER.run("span", [HUMAN[:600]], 0.3, seed=0)
    assert 0.4 < edits.wording_kept(HUMAN[:600], changed) < 0.85
    assert len(words(changed)) > 0.85 * len(words(HUMAN[:600]))


@pytest.mark.parametrize("make", [baselines.GreenList, baselines.SynthID, lambda key, _: baselines.Gumbel(key, 16)])
def test_a_baseline_finds_its_own_mark_and_no_other(make):
    peer, rng, tokens = make(Key("a"), 49152), np.random.default_rng(0), []
    sampler = peer.sampler(row_generators(0, 1))
    for _ in range(120):
        tokens += sampler(torch.zeros(1, 49152).scatter_(1, torch.tensor(rng.choice(49152, (1, 8))), 1 / 8), [0])
    assert peer.log_p(tokens) < np.log(1e-6)
    assert make(Key("b"), 49152).log_p(tokens) > np.log(1e-3)
    assert peer.log_p(load_tokenizer(DEFAULT_MODEL)[0].encode(HUMAN[:200] * 30).ids) > np.log(1e-3)


def test_synthid_on_the_possible_tokens_equals_transformers_processor():
    peer, logits = baselines.SynthID(Key("a"), 500), torch.randn(1, 500, generator=torch.Generator().manual_seed(0))
    ours = peer.reweigh((0, 0, 0, 0), torch.arange(500), logits.softmax(1)[0], 0)
    assert torch.allclose(ours, peer.processor(torch.tensor([[7]]), logits).exp()[0], atol=1e-5)


def test_wilson_interval():
    assert intervals.proportion([1] * 90 + [0] * 10) == pytest.approx([0.9, 0.8256, 0.9448], abs=1e-4)


def test_an_interrupted_run_loses_no_finished_batch(tmp_path):
    def fails_late(batch, first):
        if first == 4:
            raise KeyboardInterrupt
        return batch

    with pytest.raises(KeyboardInterrupt):
        Store(tmp_path, {"model": "a"}).extend("rows", [*range(6)], 2, fails_late)
    assert Store(tmp_path, {"model": "a"}).extend("rows", [*range(6)], 2, lambda *_: ["x", "y"]) == [
        0,
        1,
        2,
        3,
        "x",
        "y",
    ]
    with pytest.raises(PasaError, match="model"):
        Store(tmp_path, {"model": "b"})


def test_eval_writes_figures_and_a_self_contained_report(tmp_path, tiny_model):
    cells = ["--method", "fine", "--method", "unmarked", "--attack", "clean", "--attack", "delete-30+first-50"]
    models = ["--chat-model", tiny_model, "--judge", tiny_model, "--setting", "chat"]
    run = pasa("eval", "quick", "quality", "--out", tmp_path, "--texts", 2, *cells, *models)
    assert run.returncode == 0, run.stderr
    results = json.loads((tmp_path / "results.json").read_text())
    clean, attacked = sorted(results["cells"], key=lambda cell: cell["attack"])
    assert (clean["detected"]["0.001"][0], clean["auc"][0]) == (1, 1)
    assert attacked["evidence"] < clean["evidence"]
    assert all(row["perplexity"][0] > 1 for row in results["quality"])
    assert "<script src=" not in (tmp_path / "report.html").read_text()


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
