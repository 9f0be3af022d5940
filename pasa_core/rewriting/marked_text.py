"""What `Watermark.mark` returns."""

from collections.abc import Iterable
from typing import NamedTuple


class Change(NamedTuple):
    """`original[start:end]`, which is `before`, became `after`."""

    start: int
    end: int
    before: str
    after: str


class MarkedText(str):
    """The marked text. `changes` lead to it from the original, in order."""

    changes: list[Change]


def with_changes(text: str, changes: Iterable[Change], start: int = 0, end: int | None = None) -> MarkedText:
    """`text[start:end]`, with those of the changes that fall inside."""
    end = len(text) if end is None else end
    inside, parts = sorted(change for change in changes if start <= change.start < end), []
    for change in inside:
        parts += [text[start : change.start], change.after]
        start = change.end
    marked = MarkedText("".join([*parts, text[start:end]]))
    marked.changes = inside
    return marked
