"""The tables and charts of an experiment's results."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from . import quality
from .pages import Section, figure, with_interval

Cell = dict[str, Any]
PALETTE = ("#1fa37c", "#2f7ed8", "#e8892b", "#d9508a", "#8b63d6", "#c7a500", "#12a5c4", "#dd5644", "#6fa82c", "#b8763f")
DASHES = ("solid", "dash", "dot")
READING = (
    " Each cell is the share detected at 1% false positives, its 95% interval, and the number of texts. “Kept” is the"
    " share of word pairs that survive the attack, then the similarity of meaning."
)
PUBLISHED_THRESHOLD = (
    " The published threshold is a percentile of the human texts' scores. It holds for no other kind of text, and"
    " flags much unmarked chat."
)
ROC_POINTS = np.geomspace(0.005, 1, 16)
SHARE = {"title": "detected at 1%", "range": [0, 1.04]}


def sections(results: dict[str, Any]) -> list[Section]:
    found = []
    for setting, about in results["settings"].items():
        # A percentile of the human texts' scores has no figure at 1% until there are a hundred of them.
        cells = [cell for cell in results["cells"] if cell["setting"] == setting and "0.01" in cell["detected"]]
        if main := [cell for cell in cells if not cell.get("variant_of")]:
            note = f"{about['note']} Texts have {about['tokens']:,} tokens.{READING}"
            note += PUBLISHED_THRESHOLD if any("published_threshold" in cell for cell in main) else ""
            figures = _against_perplexity(main, results["quality"]) + _figures(main, about["tokens"])
            figures = figures if about["charted"] else []
            found.append(
                Section(title=setting.replace("-", " ").capitalize(), note=note, rows=_grid(main), figures=figures)
            )
        if variants := [cell for cell in cells if cell.get("variant_of")]:
            compared = {(cell["variant_of"], cell["attack"]) for cell in variants}
            defaults = [cell for cell in main if (cell["method"], cell["attack"]) in compared]
            found.append(_ablation(setting, sorted(defaults + variants, key=lambda cell: cell["method"])))
    return found + quality.sections(results)


def _styles(cells: list[Cell]) -> dict[str, dict[str, str]]:
    """A line style for each method, the same in all of a section's charts."""
    methods = dict.fromkeys(cell["method"] for cell in cells)
    return {
        method: {"color": PALETTE[at % len(PALETTE)], "dash": DASHES[at // len(PALETTE) % len(DASHES)]}
        for at, method in enumerate(methods)
    }


def _entry(cell: Cell | None) -> str:
    rate = cell and cell["detected"].get("0.01")
    return f"{with_interval(rate)}, {cell['texts']}" if cell and rate else "–"


def _grid(cells: list[Cell]) -> list[list[str]]:
    methods = list(_styles(cells))
    rows = [["attack", "kept", *methods]]
    for attack in sorted({cell["attack"] for cell in cells}, key=lambda name: (name.split("-")[0], len(name), name)):
        by_method = {cell["method"]: cell for cell in cells if cell["attack"] == attack}
        kept = [[cell["wording"], cell["meaning"]] for cell in by_method.values() if "wording" in cell]
        shown = "{:.2f}, {:.2f}".format(*np.mean(kept, 0)) if kept else ""
        rows.append([attack, shown, *(_entry(by_method.get(method)) for method in methods)])
    return sorted(rows, key=lambda row: row[0] not in ("attack", "clean"))


def _line(
    cells: list[Cell], method: str, points: list[tuple[float, float]], mode: str = "lines+markers"
) -> dict[str, Any]:
    x, y = zip(*sorted(points), strict=True)
    return {"type": "scatter", "mode": mode, "name": method, "x": x, "y": y, "line": _styles(cells)[method]}


def _along(cells: list[Cell], kind: str, clean_at: int, value: Callable[[Cell], float]) -> list[dict[str, Any]]:
    """A line for each method, through the cells `kind-N` and the clean one."""
    lines = []
    for method in _styles(cells):
        own = {cell["attack"]: cell for cell in cells if cell["method"] == method and "evidence" in cell}
        points = {int(at): cell for name, cell in own.items() if (at := name.removeprefix(f"{kind}-")).isdecimal()}
        if points:
            points |= {clean_at: own["clean"]} if "clean" in own else {}
            lines.append(_line(cells, method, [(at, value(cell)) for at, cell in points.items()]))
    return lines


def _against_perplexity(cells: list[Cell], qualities: list[Cell]) -> list[dict[str, Any]]:
    """What each method's robustness costs, under each attack that rewords."""
    judged = {row["method"]: row for row in qualities if row["setting"] == cells[0]["setting"] and "perplexity" in row}
    reworded = [cell for cell in cells if cell["method"] in judged and "wording" in cell]
    charts = []
    for attack in dict.fromkeys(cell["attack"] for cell in reworded):
        points = [
            _line(
                cells,
                cell["method"],
                [(judged[cell["method"]]["perplexity"][0], cell["detected"]["0.01"][0])],
                "markers",
            )
            | {"marker": {"size": 12, "color": _styles(cells)[cell["method"]]["color"]}}
            for cell in reworded
            if cell["attack"] == attack
        ]
        charts.append(figure(f"Detection against perplexity, {attack}", points, {"title": "perplexity"}, SHARE))
    return charts


def _figures(cells: list[Cell], tokens: int) -> list[dict[str, Any]]:
    figures = []
    for attack in dict.fromkeys(cell["attack"] for cell in cells if cell["attack"] == "clean" or "wording" in cell):
        drawn = [cell for cell in cells if cell["attack"] == attack and "roc" in cell]
        curves = [
            _line(cells, cell["method"], [*zip(ROC_POINTS.tolist(), cell["roc"], strict=True)], "lines")
            for cell in drawn
        ]
        for curve, cell in zip(curves, drawn, strict=True):
            curve["name"] += f" (AUC {cell['auc'][0]:.2f})"
        axes = {"title": "human texts flagged", "type": "log", "dtick": 1}, SHARE | {"title": "detected"}
        figures.append(figure(f"ROC, {attack}", curves, *axes))
    by_length = _along(cells, "first", tokens, lambda cell: cell["detected"]["0.01"][0])
    figures.append(figure("Detection against length", by_length, {"title": "tokens"}, SHARE))
    kinds = Counter(name.rpartition("-")[0] for name in {cell["attack"] for cell in cells if "wording" in cell})
    for kind in sorted(kind for kind, strengths in kinds.items() if strengths > 1):
        lines = _along(cells, kind, 0, lambda cell: cell["evidence"])
        figures.append(
            figure(f"Evidence against strength, {kind}", lines, {"title": "strength, %"}, {"title": "median −log₁₀ p"})
        )
    return [chart for chart in figures if chart["data"]]


def _ablation(setting: str, cells: list[Cell]) -> Section:
    attacks, methods = (list(dict.fromkeys(cell[name] for cell in cells)) for name in ("attack", "method"))
    table = {(cell["method"], cell["attack"]): cell for cell in cells}
    rows = [[method, *(_entry(table.get((method, attack))) for attack in attacks)] for method in methods]
    bars = []
    for attack in attacks:
        own = [cell for cell in cells if cell["attack"] == attack]
        x, y = [cell["method"] for cell in own], [cell["evidence"] for cell in own]
        bars.append({"type": "bar", "name": attack, "x": x, "y": y})
    return Section(
        title=f"Ablation, {setting}",
        note="K is the number of clusters, w the window, s the number of sub-keys.",
        rows=[["variant", *attacks], *rows],
        figures=[figure("Evidence by variant", bars, {}, {"title": "median −log₁₀ p"})],
    )
