"""Texts and prompts from users' files, streamed: documents, tables, or folders of them."""

import io
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import PasaError
from ..storage import read_file
from .documents import MAX_DOCUMENT, document_text, reader_for
from .encoding import decode
from .fields import MISSING, look_up, own_name, text_paths
from .tables import READERS, Bad, Rows, is_json_table, json_rows

__all__ = ["Bad", "Row", "is_table", "read_plain_text", "read_rows", "read_texts", "text_of_file"]
STANDARD_INPUT = "-"


@dataclass(frozen=True)
class Row:
    file: str
    line: int | None  # none for a whole file
    fields: dict[str, Any]  # the wanted ones under the names asked for, the others as they came

    @property
    def place(self) -> str:
        return _place(self.file, self.line)

    @property
    def id(self) -> Any:
        """The row's own id, or else where it stands."""
        return self.get("id", self.file if self.line is None else f"{self.file}:{self.line}")

    def get(self, name: str, default: Any = None) -> Any:
        return self.fields[own] if (own := own_name(self.fields, name)) is not None else default


def _place(file: object, line: int | None) -> str:
    return f"{file}, line {line}" if line else str(file)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in READERS


def _contents(path: Path) -> tuple[bytes, str]:
    """The bytes, and what to call them in a message."""
    if str(path) != STANDARD_INPUT:
        return read_file(path, MAX_DOCUMENT), str(path)
    if len(data := sys.stdin.buffer.read(MAX_DOCUMENT + 1)) > MAX_DOCUMENT:
        raise PasaError(f"The input is larger than the limit of {MAX_DOCUMENT:,} bytes. Give it as a file.")
    return data, "The input"


def read_plain_text(path: Path) -> str:
    """One text that can be written back as it was, which a document's cannot."""
    data, name = _contents(path)
    if found := reader_for(data, name):
        raise PasaError(f"{name} is {found[0]}, whose formatting would be lost. Give plain text or Markdown.")
    return decode(data, name)


def text_of_file(data: bytes, name: str) -> str:
    """Any file as one text: a document's own, or each row's field `text` or else its longest, one below the other."""
    if not is_table(Path(name)):
        return document_text(data, name)
    texts = []
    for line, fields in READERS[Path(name).suffix.lower()](io.BytesIO(data), name, ["text"]):
        if isinstance(fields, Bad):
            raise PasaError(f"{_place(name, line)}: {fields}")
        values = (look_up(fields, path) for path in ["text", *text_paths(fields)])
        texts.append(next((value for value in values if isinstance(value, str)), ""))
    return "\n\n".join(filter(None, texts))


def read_texts(paths: Sequence[Path], field: str) -> Iterator[Row | Bad]:
    """Every text, in order, as `fields[field]`. A document is one text; `-` is standard input."""
    rows = _read_each(paths, field, set())
    yield next(rows, Bad(f"There are no texts in {', '.join(map(str, paths))}."))
    yield from rows


def _read_each(paths: Iterable[Path], field: str, visited: set[Path]) -> Iterator[Row | Bad]:
    for path in paths:
        try:
            if path.is_dir():
                if path.resolve() not in visited:  # a link may lead back
                    visited.add(path.resolve())
                    inside = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith((".", "~$"))]
                    yield from _read_each(inside, field, visited)
            elif is_table(path):
                yield from read_rows(path, [field])
            else:
                data, name = _contents(path)
                if is_json_table(data, field):
                    yield from _with_wanted(json_rows(io.BytesIO(data), name, [field]), str(path), [field])
                else:
                    yield Row(str(path), None, {field: document_text(data, name)})
        except PasaError as error:
            yield Bad(error)
        except OSError as error:
            yield Bad(f"Cannot read {path}: {error.strerror}.")


def read_rows(path: Path, wanted: Sequence[str]) -> Iterator[Row | Bad]:
    """The rows of a table. Empty ones are passed over."""
    with path.open("rb") as file:
        yield from _with_wanted(READERS[path.suffix.lower()](file, str(path), wanted), str(path), wanted)


def _with_wanted(rows: Rows, file: str, wanted: Sequence[str]) -> Iterator[Row | Bad]:
    """Rows that lack a wanted field are reported together, at the end."""
    lacking, lines, paths = 0, list[str](), list[str]()
    for line, fields in rows:
        if isinstance(fields, Bad):
            yield Bad(f"{_place(file, line)}: {fields}")
            continue
        values = {name: look_up(fields, name) for name in wanted}
        if any(value is MISSING for value in values.values()):
            lacking, lines, paths = lacking + 1, [*lines, str(line)][:5], paths or text_paths(fields)
        elif wrong := [name for name in wanted if not isinstance(values[name], str)]:
            yield Bad(
                f"{_place(file, line)}: {wrong[0]!r} is {json.dumps(values[wrong[0]], default=str):.40}, not text."
            )
        else:
            renamed = {own_name(fields, name): name for name in wanted}
            yield Row(file, line, {renamed.get(name, name): value for name, value in fields.items()} | values)
    if lacking:
        where = f"line {', '.join(lines)}{f' and {lacking - len(lines):,} more' if lacking > len(lines) else ''}"
        advice = f" The first has text in: {', '.join(paths[:8])}. Try --field '{paths[0]}'." if paths else ""
        yield Bad(f"{file}, {where}: there is no field {' and '.join(map(repr, wanted))}.{advice}")
