"""From a run's texts and scores to its figures."""

from itertools import combinations, pairwise
from typing import Any

import numpy as np
from scipy.stats import hypergeom
from sklearn.metrics import roc_auc_score, roc_curve

from ..attacks.edits import word_pairs, wording_kept
from ..reports.charts import ROC_POINTS
from . import intervals
from .accuracy import questions
from .methods import UNMARKED_AT_DEFAULTS
from .stealing import texts_with
from .store import Store
from .tasks import TASKS

RATES = (0.1, 0.01, 0.001)
CHANGES = ("wording", "meaning", "retried", "unfaithful")  # what an attack did

Rows = list[dict[str, Any]]


def summarise(store: Store) -> dict[str, Any]:
    cells, false_alarms = [], []
    for name in store.names("scores"):
        setting, method, attack = name.split("/")
        rows, negatives = store.read(f"scores/{name}"), store.read(f"negatives/{setting}/{method}")
        cell = {"setting": setting, "method": method, "attack": attack, "texts": len(rows)}
        cell |= dict(store.read(f"methods/{method}"))
        cell |= {measure: np.mean(_column(rows, measure)) for measure in CHANGES if measure in rows[0]}
        log10_p = _column(rows, "log10_p")
        detected = {str(rate): intervals.proportion(log10_p <= np.log10(rate)) for rate in RATES}
        curve = _roc(-log10_p, -_column(negatives, "log10_p"))
        cells.append(cell | {"detected": detected, "evidence": -np.median(log10_p)} | curve)
        if negatives and "rate" in rows[0]:
            marked, human = _column(rows, "rate"), _column(negatives, "rate")
            bars = {str(rate): np.quantile(human, 1 - rate) for rate in RATES if rate * len(human) >= 1}
            detected = {rate: intervals.proportion(marked > bar) for rate, bar in bars.items()}
            published = {"method": f"{method}, published threshold", "published_threshold": True, "detected": detected}
            cells.append(cell | published | _roc(marked, human))
    for name in store.names("negatives"):
        log10_p = _column(store.read(f"negatives/{name}"), "log10_p")
        flagged = intervals.proportion(log10_p <= -2)
        false_alarms.append(_named(name) | {"texts": len(log10_p), "flagged_at_0.01": flagged})
    quality = [_named(name) | _quality(store, name) for name in store.names("answers")]
    protocol = store.settings
    settings = {name: _described(store, name) for name in TASKS if name in protocol}
    return {
        "protocol": protocol,
        "settings": settings,
        "cells": cells,
        "false_alarms": false_alarms,
        "quality": quality,
        "accuracy": [row for name in store.names("accuracy") for row in _accuracy(store, name)],
        "stealing": [_named(name) | row for name in store.names("stealing") for row in store.read(f"stealing/{name}")],
    }


def _described(store: Store, setting: str) -> dict[str, Any]:
    answers = [row for name in store.names(f"answers/{setting}") for row in store.read(f"answers/{setting}/{name}")]
    tokens = max((row["tokens"] for row in answers), default=0)
    return {"note": TASKS[setting].note, "charted": TASKS[setting].charted, "tokens": tokens}


def _named(name: str) -> dict[str, Any]:
    return dict(zip(("setting", "method"), name.split("/"), strict=True))


def _column(rows: Rows, name: str) -> np.ndarray:
    return np.array([row[name] for row in rows])


def _roc(marked: np.ndarray, human: np.ndarray) -> dict[str, Any]:
    if not len(human):
        return {}
    truth, scores = np.arange(len(marked) + len(human)) < len(marked), np.concatenate([marked, human])
    false, true, _ = roc_curve(truth, scores, drop_intermediate=False)
    area = intervals.area_under_roc(roc_auc_score(truth, scores), len(marked), len(human))
    return {"auc": area, "roc": true[np.searchsorted(false, ROC_POINTS, side="right") - 1].tolist()}


def repetition(text: str) -> float:
    """The share of word triples that came before."""
    pairs = word_pairs(text)
    triples = list(pairwise(pairs))
    return 1 - len(set(triples)) / len(triples) if triples else 0.0


def _quality(store: Store, name: str) -> dict[str, Any]:
    answers = store.read(f"answers/{name}")
    figures: dict[str, Any] = {"texts": len(answers), "stopped_early": float(1 - _column(answers, "full").mean())}
    figures["tokens"] = intervals.mean(_column(answers, "tokens"))
    if full := [row["text"] for row in answers if row["full"]]:
        figures["repetition"] = intervals.mean([*map(repetition, full)])
    if surprisals := store.read(f"judged/{name}"):
        figures |= {"perplexity": np.exp(intervals.mean(surprisals)).tolist(), "judged": len(surprisals)}
    if len(same_prompt := [row["text"] for row in store.read(f"variety/{name}")]) > 1:
        overlap = np.mean([wording_kept(*pair) for pair in combinations(same_prompt, 2)])
        figures |= {"distinct": [len(set(same_prompt)), len(same_prompt)], "overlap": overlap}
    if short := [row["text"] for row in store.read(f"short-variety/{name}")]:
        figures["distinct_short"] = [len(set(short)), len(short)]
    marked, unmarked = (store.read(f"one-key/{own}") for own in (name, _unmarked(name)))
    if name != _unmarked(name) and (count := min(len(marked), len(unmarked))):
        figures["standout"] = _standout_word(marked[:count], unmarked[:count])
    return figures


def _unmarked(name: str) -> str:
    return f"{_named(name)['setting']}/{UNMARKED_AT_DEFAULTS}"


def _standout_word(marked: Rows, unmarked: Rows) -> list[Any]:
    """The most over-used word under one key, how many texts of each kind hold it, of how many, and a p-value.

    That is Fisher's exact test, corrected for the number of words that are frequent enough to stand out.
    """
    ours, theirs = (texts_with([row["text"] for row in rows]) for rows in (marked, unmarked))
    words = sorted(ours) or [""]
    held, both = np.array([[ours[word], ours[word] + theirs[word]] for word in words]).T
    p_values = hypergeom.sf(held - 1, 2 * len(marked), both, len(marked))
    word = words[p_values.argmin()]
    return [word, ours[word], theirs[word], len(marked), min(p_values.min() * max((both >= 10).sum(), 1), 1)]


def _accuracy(store: Store, name: str) -> Rows:
    """For each kind of question, the share right, and its difference from unmarked answers to the same questions."""
    kinds = np.array([question.kind for question in questions()])
    right, unmarked = (
        np.array(
            [
                asked.is_right(row["text"])
                for asked, row in zip(questions(), store.read(f"accuracy/{own}"), strict=False)
            ],
            int,
        )
        for own in (name, _unmarked(name))
    )
    rows = []
    for kind in dict.fromkeys(kinds.tolist()) if len(right) == len(kinds) else ():
        own = kinds == kind
        rows.append(
            _named(name) | {"kind": kind, "questions": int(own.sum()), "right": intervals.proportion(right[own])}
        )
        if name != _unmarked(name) and len(unmarked) == len(kinds):
            rows[-1]["difference"] = intervals.mean((right - unmarked)[own])
    return rows
