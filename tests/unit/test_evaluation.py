"""Evaluations on the toy model: users' own objects, resuming, and wrong turns."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

from pasa_core import PasaError
from pasa_core.schemes import Fine
from pasa_core.storage import ASSETS
from pasa_lab.attacks import Attacker
from pasa_lab.attacks.base import Edit
from pasa_lab.baselines import GreenList
from pasa_lab.evaluation import experiment, intervals
from pasa_lab.evaluation.run import evaluate
from pasa_lab.evaluation.store import Store
from pasa_lab.reports.charts import sections


@pytest.fixture
def run(toy_model, toy_profile, tmp_path, monkeypatch):
    monkeypatch.setattr(experiment, "embed", lambda texts, max_tokens: np.ones((len(texts), 2)))  # needs a download
    (tmp_path / "map.npz").write_bytes(toy_profile.map.to_bytes())
    usual = {"chat_model": toy_model, "cluster_map": tmp_path / "map.npz", "methods": ["fine"], "attacks": ["clean"]}
    return lambda **options: evaluate(**{"out": tmp_path / "out", "texts": 2, "max_tokens": 60} | usual | options)


@dataclass(frozen=True)
class Mine(Fine):
    name = "my-scheme"


def test_own_objects_reach_the_results_and_the_charts(run):
    halve = Edit("my-cut", lambda text, strength, rng: text[: int(strength * len(text))])
    results = run(methods=[Mine(sub_keys=2), GreenList("my-list", 8)], attacks=["clean", halve])
    evidence = {(cell["method"], cell["attack"]): cell["evidence"] for cell in results["cells"]}
    assert all(evidence[name, "clean"] > evidence[name, "my-cut-50"] > 3 for name in ("my-scheme", "my-list"))
    (chart,) = [chart for chart in sections(results)[0]["figures"] if "my-cut" in chart["layout"]["title"]["text"]]
    assert {line["name"].split()[0] for line in chart["data"]} == {"my-scheme", "my-list"}


@pytest.mark.parametrize("peer", ["kgw-beams", "gumbel-beams"])
def test_a_peer_with_beams_finds_its_mark(run, peer):
    assert run(methods=[peer], cluster_map=None, max_tokens=40)["cells"][0]["evidence"] > 2


def test_clean_changes_nothing_anywhere_in_a_chain(run):
    cells = run(attacks=["delete-30", "delete-30+clean", "clean+delete-30"])["cells"]
    assert len(cells) == 3
    assert len({cell["evidence"] for cell in cells}) == 1


def test_the_key_and_the_sampling_are_used(run, tmp_path):
    changes = [{}, {}, {"key": "other"}, {"temperature": 0.3}, {"top_p": 0.3}, {"max_tokens": 40}]
    evidence = [run(out=tmp_path / str(at), **change)["cells"][0]["evidence"] for at, change in enumerate(changes)]
    assert evidence[0] == evidence[1]
    assert len(set(evidence)) == 5
    assert "other" not in (tmp_path / "2" / "results.json").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"texts": 0}, "no results"),
        ({"methods": ["unmarked"], "cluster_map": None}, "no mark to detect"),
        ({"methods": ["kgw"]}, "not among the methods"),
        ({"methods": ["fine-w3"]}, "no variant 'w3'"),
        ({"methods": ["fien"]}, "Unknown method"),
        ({"methods": [GreenList("../up")]}, "needs a `name`"),
        ({"attacks": ["delete"]}, "Unknown attack"),
        ({"chat_model": "./mistyped"}, "Check the name"),
        ({"attacks": ["paraphrase-50"], "attacker": Attacker(paraphraser="./mistyped")}, "Check the name"),
    ],
)
def test_a_wrong_turn_is_explained_and_spoils_nothing(run, options, cause):
    with pytest.raises(PasaError, match=cause):
        run(**options)
    results = run()
    assert results["cells"][0]["detected"]["0.01"][0] == 1
    assert "mistyped" not in str(results["protocol"])


def test_finished_work_is_never_mixed_with_other_settings(run):
    run()
    with pytest.raises(PasaError, match="differs in: chat"):
        run(temperature=0.5)


def test_an_interrupted_run_loses_no_finished_batch(tmp_path):
    def fails_late(batch, first):
        if first == 4:
            raise KeyboardInterrupt
        return batch

    with pytest.raises(KeyboardInterrupt):
        Store(tmp_path).extend("rows", [*range(6)], 2, fails_late, {})
    assert Store(tmp_path).extend("rows", [*range(6)], 2, lambda *_: ["x", "y"], {}) == [0, 1, 2, 3, "x", "y"]


def test_wilson_interval():
    assert intervals.proportion([1] * 90 + [0] * 10) == pytest.approx([0.9, 0.8256, 0.9448], abs=1e-4)


def test_the_shipped_results_have_no_empty_column_and_compare_a_variant_with_its_own_mode():
    main, ablation, *_ = sections(json.loads((ASSETS / "results.json").read_bytes()))
    assert all(set(column[1:]) != {"–"} for column in zip(*main["rows"], strict=True))
    assert [row[0] for row in ablation["rows"][1:]] == ["fine-strong", "fine-strong-s1"]
