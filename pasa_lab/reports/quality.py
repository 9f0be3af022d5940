"""The tables of what a mark costs: in text quality, in accuracy, and in what it gives away of the key."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .pages import Section, with_interval

Row = dict[str, Any]
Columns = dict[str, tuple[str, Callable[[Any], str]]]  # by heading: a row's field, and how to show it

QUALITY: Columns = {
    "perplexity": ("perplexity", with_interval),
    "repetition": ("repetition", with_interval),
    "tokens": ("tokens", partial(with_interval, form=".0f")),
    "distinct": ("distinct", lambda counts: "{} of {}".format(*counts)),
    "distinct, ten tokens": ("distinct_short", lambda counts: "{} of {}".format(*counts)),
    "overlap": ("overlap", "{:.2f}".format),
    "standout word": ("standout", lambda found: "“{}”: {} against {} of {}, p = {:.2g}".format(*found)),
    "human flagged": ("flagged_at_0.01", lambda share: f"{share[0]:.1%}"),
}
QUALITY_NOTE = (
    "Perplexity is under a larger model. Repetition is the share of word triples seen before. Distinct and overlap "
    "compare answers to one prompt under one key. The standout word is the one most over-used against unmarked "
    "answers. Human text is flagged at a nominal 1%."
)
ACCURACY: Columns = {
    "kind": ("kind", str),
    "questions": ("questions", str),
    "right": ("right", with_interval),
    "against unmarked": ("difference", partial(with_interval, form="+.2f")),
}
ACCURACY_NOTE = "The share of questions answered rightly, at the default sampling settings."
STEALING: Columns = {
    "answers seen": ("answers", str),
    "forgeries that pass": ("forged", with_interval),
    "found after removal": ("after_removal", with_interval),
    "after random removal": ("after_random_removal", with_interval),
}
STEALING_NOTE = (
    "A thief counts words in marked answers. A forgery lists 200 favoured words; a removal deletes the most favoured "
    "fifth of a text's words. Detection is at 1%."
)


def _table(title: str, note: str, columns: Columns, rows: list[Row]) -> Section:
    filled = {heading: column for heading, column in columns.items() if any(column[0] in row for row in rows)}
    body = [
        [row["setting"], row["method"], *(show(row[name]) if name in row else "–" for name, show in filled.values())]
        for row in rows
    ]
    return Section(title=title, note=note, rows=[["setting", "method", *filled], *body], figures=[])


def sections(results: dict[str, Any]) -> list[Section]:
    alarms = {(row["setting"], row["method"]): row for row in results["false_alarms"]}
    quality = [alarms.get((row["setting"], row["method"]), {}) | row for row in results["quality"]]
    tables = (
        ("Quality and false alarms", QUALITY_NOTE, QUALITY, quality),
        ("Accuracy", ACCURACY_NOTE, ACCURACY, results["accuracy"]),
        ("Key stealing", STEALING_NOTE, STEALING, results["stealing"]),
    )
    return [_table(*table) for table in tables if table[-1]]
