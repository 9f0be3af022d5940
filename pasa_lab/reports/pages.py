"""Sections of tables and charts, as data for the page or as one self-contained HTML file."""

import json
from html import escape
from pathlib import Path
from typing import Any, TypedDict

from pasa_core.storage import write_whole

STYLE = """body{font:15px/1.5 system-ui,sans-serif;max-width:76rem;margin:2rem auto;padding:0 1rem;color:#1c2230}
table{border-collapse:collapse;display:block;overflow-x:auto}
td,th{padding:5px 10px;border-bottom:1px solid #dde1ea;text-align:left;white-space:nowrap}"""
_AXIS = {"gridcolor": "rgba(128,138,160,.22)", "zeroline": False, "automargin": True}


class Section(TypedDict):
    title: str
    note: str
    rows: list[list[str]]  # the first is the header
    figures: list[dict[str, Any]]  # for plotly


def figure(title: str, traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any]) -> dict[str, Any]:
    """The axes take plotly's options, with a plain string as `title`."""
    x, y = (_AXIS | axis | {"title": {"text": axis.get("title", ""), "standoff": 8}} for axis in (x, y))
    layout = {"title": {"text": title, "font": {"size": 15}}, "xaxis": x, "yaxis": y, "plot_bgcolor": "#fff"}
    return {"data": traces, "layout": layout | {"margin": {"l": 60, "r": 10, "t": 44, "b": 66}}}


def with_interval(figures: list[float], form: str = ".2f") -> str:
    return "{} ({}–{})".format(*(format(value, form) for value in figures))


def save(folder: Path, title: str, results: dict[str, Any], sections: list[Section]) -> None:
    """Write `results.json` and `report.html`."""
    import plotly.io

    parts, has_library = [f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'], False
    parts.append(f"<style>{STYLE}</style><h1>{title}</h1>")
    for section in sections:
        parts.append(f"<h2>{escape(section['title'])}</h2><p>{escape(section['note'])}</p><table>")
        for number, row in enumerate(section["rows"]):
            tag = "td" if number else "th"
            parts.append("<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>")
        parts.append("</table>")
        for chart in section["figures"]:
            parts.append(
                plotly.io.to_html(chart, full_html=False, include_plotlyjs=not has_library, default_height=400)
            )
            has_library = True
    rounded = json.loads(json.dumps(results), parse_float=lambda number: float(f"{float(number):.4g}"))
    write_whole(folder / "results.json", json.dumps(rounded).encode())
    write_whole(folder / "report.html", "\n".join(parts).encode())


def summary(folder: Path, sections: list[Section]) -> str:
    """The first table as text, and where the rest is."""
    rows = sections[0]["rows"] if sections else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, f"Wrote {folder / 'results.json'} and {folder / 'report.html'}"])
