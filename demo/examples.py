"""Rebuilds `assets/examples.json` from real runs of the engine: `python -m demo.examples`."""

import json
from typing import Any

import numpy as np

from pasa_core import Watermark
from pasa_core.backends.models import load_model
from pasa_core.generation.loop import decode
from pasa_core.generation.sampler import SampleWriter, row_generators
from pasa_core.storage import ASSETS, write_whole
from pasa_lab.attacks import Attacker

from .studio import DEMO_KEY
from .view import view

PROMPT = "Write a story about a lighthouse keeper who finds a letter in a bottle."
RATES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)  # those that the page offers
LENGTH = 260
REWRITES, STRENGTH = 6, 0.5
SHOWN_STEPS = range(3, 27)
SHOWN_CLUSTERS = 6


def record(watermark: Watermark) -> tuple[str, list[dict[str, Any]]]:
    """A text, and what went into each of its early sampling steps."""
    model, sampler = load_model(watermark.model), watermark.sampler(*row_generators(0, 1))
    cluster_map, written, steps = watermark.profile.map, list[int](), []

    def watched(tokens: np.ndarray, chances: np.ndarray) -> int:
        rates, clocks = sampler.picker.race(np.bincount(cluster_map.clusters_of(tokens), chances, cluster_map.states))
        token = int(tokens[choice := sampler(tokens, chances)])
        if len(written) in SHOWN_STEPS:
            pick, weights = int(np.argmax(rates / clocks)), np.bincount(tokens, chances, len(cluster_map.clusters))
            shown = {pick, *np.argsort(-rates)[: min(SHOWN_CLUSTERS, np.count_nonzero(rates))].tolist()}
            clusters = []
            for cluster in sorted(shown, key=lambda cluster: -rates[cluster]):
                members = np.flatnonzero((cluster_map.clusters == cluster) & (weights > 0))
                top = sorted(members.tolist(), key=lambda member: (member != token, -weights[member]))[:3]
                clusters.append({
                    "name": watermark.scheme.last_state if cluster == cluster_map.size else cluster,
                    "no_word": cluster == cluster_map.size < cluster_map.states,
                    "tokens": [[model.text([member]), float(weights[member])] for member in top],
                    "mass": float(weights[members].sum()),
                    "rate": rates[cluster],
                    "clock": float(clocks[cluster]),
                    "picked": cluster == pick,
                })  # fmt: skip
            steps.append({"before": model.text(written), "token": model.text([token]), "clusters": clusters})
        written.append(token)
        return choice

    sampling = watermark.sampling(max_tokens=LENGTH, may_stop=False)
    *_, (completion,) = decode([SampleWriter(model, model.encode_prompt(PROMPT), sampling, watched)])
    return _whole_sentences(completion.text), steps


def _whole_sentences(text: str) -> str:
    return text[: text.rfind(".") + 1]


def main() -> None:
    fine, paper = Watermark(DEMO_KEY), Watermark(DEMO_KEY, "paper")
    (_, fine_steps), (paper_text, paper_steps) = record(fine), record(paper)
    *_, (strong,) = fine.completions([PROMPT], seed=0, max_tokens=LENGTH, may_stop=False, mode="strong")
    fine_text = _whole_sentences(strong.text)
    rewrites = map(_whole_sentences, Attacker().run("paraphrase", [fine_text] * REWRITES, STRENGTH, seed=0))
    survivors = [text for text in rewrites if fine.detect(text).watermarked]
    survival = f"Reworded by a model; {len(survivors)} of {REWRITES} such rewrites kept the mark."
    human = (ASSETS / "human" / "gettysburg-address.txt").read_text("utf-8").strip()
    examples = [
        {"name": "Marked", "scheme": "fine", "text": fine_text, "note": "A story by the model, strongly marked."},
        {"name": "Paraphrased", "scheme": "fine", "text": survivors[0], "note": survival},
        {"name": "Paper scheme", "scheme": "paper", "text": paper_text, "note": "Marked by the published algorithm."},
        {"name": "Human", "scheme": "fine", "text": human, "note": "Abraham Lincoln, the Gettysburg Address, 1863."},
    ]
    results = (paper.detect(paper_text, fpr, trace=True) for fpr in RATES)
    replays = [{"text": paper_text, "view": view(paper, paper_text, found)} for found in results]
    stored = {"examples": examples, "steps": {"fine": fine_steps, "paper": paper_steps}, "replays": replays}
    write_whole(ASSETS / "examples.json", json.dumps(stored, ensure_ascii=False).encode())


if __name__ == "__main__":
    main()
