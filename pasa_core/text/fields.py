"""Finding the text in a row, by a column's name or a JMESPath expression."""

import json
from collections.abc import Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

MISSING = object()
MOST_DEPTH = 8


def plain(name: str) -> str:
    """Names match whatever their case and spacing."""
    return " ".join(name.split()).casefold()


def own_name(fields: dict[str, Any], wanted: str) -> str | None:
    """The row's spelling of that name, if just one of its fields has it."""
    matches = [wanted] if wanted in fields else [name for name in fields if plain(name) == plain(wanted)]
    return matches[0] if len(matches) == 1 else None


def look_up(fields: dict[str, Any], wanted: str) -> Any:
    """The value, or MISSING. An expression that gives a list of texts gives them joined."""
    if (name := own_name(fields, wanted)) is not None:
        return fields[name]
    try:
        found = jmespath.search(wanted, fields)
    except JMESPathError:
        return MISSING
    if isinstance(found, list) and found and all(isinstance(item, str) for item in found):
        return "\n\n".join(found)
    return MISSING if found in (None, []) else found


def _texts(value: Any, path: str, depth: int) -> Iterator[tuple[int, str]]:
    if isinstance(value, str):
        yield len(value), path
    elif isinstance(value, dict) and depth:
        for name, inner in value.items():
            step = name if name.isascii() and name.isidentifier() else json.dumps(name)
            yield from _texts(inner, f"{path}.{step}".removeprefix("."), depth - 1)
    elif isinstance(value, list) and value and depth:
        yield from _texts(value[-1], f"{path}[-1]", depth - 1)


def text_paths(fields: dict[str, Any]) -> list[str]:
    """An expression for each text in the row, the longest first."""
    return [path for _, path in sorted(_texts(fields, "", MOST_DEPTH), reverse=True)]
