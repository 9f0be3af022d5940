"""How often keys raise a false alarm on texts that were written without them."""

import secrets
from typing import Any

import numpy as np

from pasa_core import PasaError, Watermark
from pasa_core.progress import track

from ..reports.pages import Section, figure, with_interval
from . import intervals

RATES = (0.01, 0.001, 0.0001)
CURVE = np.geomspace(1e-4, 0.1, 13)
ALL = "all"


def calibrate(watermark: Watermark, texts: list[tuple[str, str]], keys: int) -> dict[str, Any]:
    """`texts` are (genre, text). The first key is the user's; `keys` random ones follow."""
    watermark.detect("")  # a missing map is refused, not built
    others = [watermark.with_key(secrets.token_hex(16)) for _ in range(keys)]
    rows, genres = [], []
    for genre, text in track(texts, "Texts"):
        found = [detector.detect(text, RATES[0]) for detector in (watermark, *others)]
        if not found[0].too_short:  # those could never be flagged, and would flatter the rate
            rows.append([result.p_value for result in found])
            genres.append(genre)
    if not rows:
        raise PasaError("Every text is too short for a verdict, so there is no rate to measure.")
    p = np.array(rows)  # [text, key]
    groups = {genre: p[np.array(genres) == genre] for genre in sorted(set(genres))} | {ALL: p}
    return {
        "scheme": watermark.scheme.name,
        "key_fingerprint": watermark.key.fingerprint,
        "settings": watermark.settings,
        "random_keys": keys,
        "too_short": len(texts) - len(rows),
        "curve": [intervals.proportion(p[:, 0] <= rate) for rate in CURVE],
        "genres": {genre: _rates(groups[genre]) for genre in sorted(groups, key=lambda genre: genre != ALL)},
    }


def _rates(p: np.ndarray) -> dict[str, Any]:
    rates: dict[str, Any] = {"texts": len(p), "own": {str(r): intervals.proportion(p[:, 0] <= r) for r in RATES}}
    if p.shape[1] > 1:  # texts share words, so keys rather than texts are the independent trials
        by_key = {str(rate): (p[:, 1:] <= rate).mean(0) for rate in RATES}
        rates["mean"] = {rate: np.clip(intervals.mean(shares), 0, 1).tolist() for rate, shares in by_key.items()}
        rates["worst_at_0.01"] = by_key["0.01"].max()
    return rates


def sections(results: dict[str, Any]) -> list[Section]:
    whose = {"own": "your key"} | ({"mean": "mean of keys"} if results["random_keys"] else {})
    rows = [["genre", "texts", *(f"{name}, {100 * rate:g}%" for name in whose.values() for rate in RATES)]]
    rows[0] += ["worst key, 1%"] if results["random_keys"] else []
    for genre, rates in results["genres"].items():
        shares = [with_interval([100 * x for x in rates[kind][str(rate)]], ".3g") for kind in whose for rate in RATES]
        worst = [f"{100 * rates['worst_at_0.01']:.3g}"] if results["random_keys"] else []
        rows.append([genre, str(rates["texts"]), *shares, *worst])
    measured, low, high = np.array(results["curve"]).T
    errors = {"array": (high - measured).tolist(), "arrayminus": (measured - low).tolist()}
    traces = [
        {"type": "scatter", "name": "your key", "x": CURVE.tolist(), "y": measured.tolist(), "error_y": errors},
        {"type": "scatter", "name": "nominal", "x": CURVE.tolist(), "y": CURVE.tolist(), "mode": "lines"},
    ]
    axes = ({"title": title, "type": "log", "dtick": 1} for title in ("nominal rate", "texts flagged"))
    note = (
        f"Percent of texts flagged, with 95% intervals, for key {results['key_fingerprint']} and the "
        f"{results['scheme']} scheme. {results['too_short']} texts were too short for a verdict and are left out."
    )
    return [Section(title="False alarms", note=note, rows=rows, figures=[figure("Calibration", traces, *axes)])]
