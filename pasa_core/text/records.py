"""Texts and prompts from users' files, streamed: plain text, JSONL, CSV, or folders of them."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import PasaError
from ..limits import MAX_TEXT
from ..storage import read_file
from .encoding import decode

CSV_SUFFIXES = (".csv", ".tsv")
TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", *CSV_SUFFIXES)
MAX_BYTES = 4 * MAX_TEXT
HEADER_SEARCH = 20  # lines
ENCODING_SAMPLE = 1 << 22  # bytes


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
        return next((value for given, value in self.fields.items() if _plain(given) == name), default)


class Bad(str):
    """Why a row or a file could not be read, with its place."""


def _place(file: object, line: int | None) -> str:
    return f"{file}, line {line}" if line else str(file)


def _plain(name: str) -> str:
    return name.strip().casefold()


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def read_texts(paths: Sequence[Path], field: str) -> Iterator[Row | Bad]:
    """Every text, in order, as `fields[field]`. A plain file is one text; `-` is standard input."""
    rows = _read_each(paths, field)
    yield next(rows, Bad(f"There are no texts in {', '.join(map(str, paths))}."))
    yield from rows


def read_text(path: Path) -> str:
    """One whole text; `-` is standard input."""
    data = sys.stdin.buffer.read(MAX_BYTES + 1) if str(path) == "-" else read_file(path, MAX_BYTES)
    if len(data) > MAX_BYTES:
        raise PasaError(f"The input is larger than the limit of {MAX_BYTES:,} bytes.")
    return decode(data, "The input" if str(path) == "-" else str(path))[0]


def _read_each(paths: Iterable[Path], field: str) -> Iterator[Row | Bad]:
    for path in paths:
        try:
            if path.is_dir():
                inside = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith(".")]
                yield from _read_each([entry for entry in inside if not (entry.is_symlink() and entry.is_dir())], field)
            elif is_table(path):
                yield from read_rows(path, [field])
            else:
                yield Row(str(path), None, {field: read_text(path)})
        except PasaError as error:
            yield Bad(error)
        except OSError as error:
            yield Bad(f"Cannot read {path}: {error.strerror}.")


def read_rows(path: Path, wanted: Sequence[str]) -> Iterator[Row | Bad]:
    """The rows of a JSONL or CSV file. Names match whatever their case; empty rows are passed over."""
    with path.open("rb") as raw:
        sample = raw.read(ENCODING_SAMPLE)
    if len(sample) == ENCODING_SAMPLE:  # end on a whole character, in UTF-16 too
        newline = sample.rfind(b"\n")
        sample = sample[: newline + newline % 2]
    text, encoding = decode(sample, str(path))
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
        lines = chain([file.readline().removeprefix("\ufeff")], file)
        if path.suffix.lower() in CSV_SUFFIXES:
            parsed = _parse_csv(lines, wanted, path)
        elif text.lstrip().startswith("[") and path.suffix.lower() == ".json":
            raise PasaError(f"{path} is one JSON list. Write it as JSONL: one object a line.")
        else:
            parsed = _parse_jsonl(lines)
        for line, fields in parsed:
            found = fields if isinstance(fields, Bad) else _with_wanted(fields, wanted)
            yield Bad(f"{_place(path, line)}: {found}") if isinstance(found, Bad) else Row(str(path), line, found)


def _with_wanted(fields: dict[str, Any], wanted: Sequence[str]) -> dict[str, Any] | Bad:
    for name in wanted:
        matches = [name] if name in fields else [given for given in fields if _plain(given) == _plain(name)]
        if len(matches) != 1:
            return Bad(f"expected one field named {name!r}, among {list(fields)!r:.200}.")
        fields = {name if given == matches[0] else given: value for given, value in fields.items()}
        if not isinstance(fields[name], str):
            return Bad(f"{name!r} is {json.dumps(fields[name]):.40}, not text.")
        try:
            fields[name].encode()
        except UnicodeEncodeError:
            return Bad("its encoding is broken, or differs from the start of the file. Save the file as UTF-8.")
    return fields


def _parse_jsonl(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any] | Bad]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                fields = json.loads(line.strip(), strict=False)
            except (ValueError, RecursionError):
                fields = None
            yield number, fields if isinstance(fields, dict) else Bad(f"{line.strip()!r:.40} is not one JSON object.")


def _parse_csv(lines: Iterator[str], wanted: Sequence[str], path: Path) -> Iterator[tuple[int, dict[str, Any] | Bad]]:
    csv.field_size_limit(MAX_BYTES)
    top = list(islice(lines, HEADER_SEARCH))
    at, delimiter, header = _find_header(top, wanted, path)
    reader = csv.reader(chain(top[at + 1 :], lines), delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        line = at + 2 + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, Bad(f"its quotation marks do not pair up ({error}), as far as line {at + 1 + reader.line_num}.")
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            yield line, Bad(f"it has more cells than the header. Put text that holds {delimiter!r} in quotation marks.")
        elif any(cell.strip() for cell in cells) and cells != header:
            yield line, dict(zip(header, cells, strict=False))


def _find_header(top: list[str], wanted: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that names every wanted column, and the delimiter with which it does."""
    for at, line in enumerate(top):
        splits = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in ",;\t|"}
        for delimiter, header in splits.items():
            counts = [[_plain(cell) for cell in header].count(_plain(name)) for name in wanted]
            if min(counts) and max(counts) > 1:
                raise PasaError(f"{_place(path, at + 1)}: the header names the column {wanted[0]!r} twice.")
            if min(counts):
                return at, delimiter, header
    names = " and ".join(map(repr, wanted))
    raise PasaError(f"{path} has no header with a column {names} in its first {HEADER_SEARCH} lines.")
