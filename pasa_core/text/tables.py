"""The rows of JSON, JSONL, CSV, spreadsheet and Parquet files, each with its line or row number."""

import csv
import io
import json
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from ..errors import PasaError
from ..limits import MAX_TEXT
from .documents import MAX_DOCUMENT, ZIP, check_not_locked, check_unpacked_size, reading
from .encoding import decode_stream
from .fields import MISSING, look_up, plain

HEADER_SEARCH = 20  # rows
CHUNK = 1 << 20  # bytes
DELIMITERS = ",;\t|"


class Bad(str):
    """Why a row or a file could not be read."""


Rows = Iterator[tuple[int, dict[str, Any] | Bad]]
Reader = Callable[[IO[bytes], str, Sequence[str]], Rows]  # takes the file, its name, and the wanted columns


def _lines(file: IO[bytes], name: str) -> Iterator[str]:
    """From the start, with their line ends."""
    file.seek(0)
    rest = ""
    for text in decode_stream(iter(partial(file.read, CHUNK), b""), name):
        *whole, rest = io.StringIO(rest + text, newline="").readlines() or [""]
        yield from whole
        if len(rest) > MAX_DOCUMENT:
            raise PasaError(f"{name} has a line of more than {MAX_DOCUMENT:,} characters, which is the limit.")
    yield rest


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def is_json_table(data: bytes, field: str) -> bool:
    """Whether a file with no telling name is JSONL, or JSON with that field. Other JSON may be a model's answer."""
    text = data.removeprefix(b"\xef\xbb\xbf").strip().decode(errors="replace")
    if not text.startswith(("{", "[")):
        return False
    lines = [_parsed(line) for line in text.split("\n", 2)[:2]]
    if len(lines) == 2 and all(isinstance(line, dict) for line in lines):
        return True
    whole = lines[0] or _parsed(text)
    first = whole[0] if isinstance(whole, list) and whole else whole
    return isinstance(first, dict) and look_up(first, field) is not MISSING


def json_rows(file: IO[bytes], name: str, wanted: Sequence[str]) -> Rows:
    """One object a line, or else one list or object over any number of lines."""
    first = next((line for line in _lines(file, name) if line.strip()), "")
    if not isinstance(_parsed(first), dict) and first.lstrip().startswith(("[", "{")):
        if file.seek(0, io.SEEK_END) > MAX_DOCUMENT and first.lstrip().startswith("["):
            raise PasaError(f"{name} is one list of more than {MAX_DOCUMENT:,} bytes. Write it as JSONL.")
        if file.tell() <= MAX_DOCUMENT and (whole := _parsed("".join(_lines(file, name)))) is not None:
            for number, item in enumerate(whole if isinstance(whole, list) else [whole], 1):
                yield number, item if isinstance(item, dict) else {wanted[0]: item}
            return
    for number, line in enumerate(_lines(file, name), 1):
        if line.strip():
            fields = _parsed(line)
            yield number, fields if isinstance(fields, dict) else Bad(f"{line.strip()!r:.40} is not one JSON object.")


def _names(header: Sequence[str]) -> list[str]:
    """A name of its own for each column, also for a blank or a repeated one."""
    seen, names = Counter[str](), []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {number}"
        seen[plain(name)] += 1
        names.append(name if seen[plain(name)] == 1 else f"{name} {seen[plain(name)]}")
    return names


def _header_at(rows: Sequence[Sequence[str]], wanted: Sequence[str], name: str) -> int | None:
    for at, row in enumerate(rows):
        counts = [[plain(cell) for cell in row].count(plain(column)) for column in wanted]
        if min(counts) and max(counts) > 1:
            raise PasaError(f"{name}: the header names the column {wanted[0]!r} twice. Rename one of them.")
        if min(counts) or {*map(plain, wanted)} <= {*map(plain, _names(row))}:
            return at
    return None


def _no_header(name: str, rows: Iterable[Sequence[str]], wanted: Sequence[str]) -> PasaError:
    likeliest = max(rows, key=lambda row: sum(0 < len(cell.strip()) < 40 for cell in row), default=[])
    return PasaError(
        f"{name} has no header with a column {' and '.join(map(repr, wanted))} in its first {HEADER_SEARCH} rows. "
        f"It has {_names(likeliest)!r:.200}." + (" Name the column with --field." if wanted == ["text"] else "")
    )


def _under(header: Sequence[str], rows: Iterable[tuple[int, Sequence[str] | Bad]]) -> Rows:
    names = _names(header)
    for line, cells in rows:
        if isinstance(cells, Bad):
            yield line, cells
        elif any(cell.strip() for cell in cells[len(names) :]):
            yield line, Bad("it has more cells than the header. Put text that holds the delimiter in quotation marks.")
        elif any(cell.strip() for cell in cells) and list(cells) != list(header):
            yield line, dict(zip(names, cells, strict=False))


def _records(lines: Iterable[str], **dialect: Any) -> Iterator[tuple[int, list[str] | Bad]]:
    csv.field_size_limit(4 * MAX_TEXT)
    reader = csv.reader(lines, strict=True, skipinitialspace=True, **dialect)
    while True:
        line = reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, Bad(f"its quotation marks do not pair up ({error}), as far as line {reader.line_num}.")


def csv_rows(file: IO[bytes], name: str, wanted: Sequence[str]) -> Rows:
    tops = []
    for delimiter in sorted(DELIMITERS, key=lambda mark: name.lower().endswith(".tsv") != (mark == "\t")):
        dialect: dict[str, Any] = {"delimiter": delimiter}
        top = [
            [] if isinstance(row, Bad) else row
            for _, row in islice(_records(_lines(file, name), **dialect), HEADER_SEARCH)
        ]
        if (at := _header_at(top, wanted, name)) is not None:
            # Many programs write tab-separated text as it is, where a quotation mark quotes nothing.
            if delimiter == "\t" and any(isinstance(row, Bad) for _, row in _records(_lines(file, name), **dialect)):
                dialect["quoting"] = csv.QUOTE_NONE
            yield from _under(top[at], islice(_records(_lines(file, name), **dialect), at + 1, None))
            return
        tops += top
    raise _no_header(name, tops, wanted)


def _cell(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def spreadsheet_rows(file: IO[bytes], name: str, wanted: Sequence[str]) -> Rows:
    """From every sheet that has the columns. Row numbers run on from sheet to sheet."""
    from python_calamine import CalamineWorkbook

    data = file.read(MAX_DOCUMENT + 1)
    if len(data) > MAX_DOCUMENT:
        raise PasaError(f"{name} is larger than the limit of {MAX_DOCUMENT:,} bytes.")
    check_not_locked(data, name)
    with reading(name, "a spreadsheet"):
        if data.startswith(ZIP):
            check_unpacked_size(zipfile.ZipFile(io.BytesIO(data)), name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [book.get_sheet_by_name(title).to_python(skip_empty_area=False) for title in book.sheet_names]
    tables, before = [[[*map(_cell, row)] for row in sheet] for sheet in sheets], 0
    headers = [_header_at(rows[:HEADER_SEARCH], wanted, name) for rows in tables]
    if all(at is None for at in headers):
        raise _no_header(name, chain.from_iterable(rows[:HEADER_SEARCH] for rows in tables), wanted)
    for rows, at in zip(tables, headers, strict=True):
        if at is not None:
            yield from _under(rows[at], enumerate(rows[at + 1 :], before + at + 2))
            before += len(rows)


def parquet_rows(file: IO[bytes], name: str, wanted: Sequence[str]) -> Rows:
    import pyarrow.parquet

    with reading(name, "a Parquet file"):
        batches = pyarrow.parquet.ParquetFile(file).iter_batches(256)
    number = 0
    while True:
        with reading(name, "a Parquet file"):
            rows = next((batch.to_pylist() for batch in batches), None)
        if rows is None:
            return
        yield from enumerate(rows, number + 1)
        number += len(rows)


READERS: dict[str, Reader] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), json_rows),
    **dict.fromkeys((".csv", ".tsv"), csv_rows),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), spreadsheet_rows),
    ".parquet": parquet_rows,
}
