"""`pasa detect`"""

import csv
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pasa_core import Detection, PasaError, Watermark
from pasa_core.limits import DEFAULT_FPR, check_fpr
from pasa_core.progress import track
from pasa_core.text.records import Bad, Row, read_plain_text, read_texts
from pasa_lab.reports.verdicts import TITLE, Report

from .batch import Batch
from .options import complain, printable, watermark_options
from .parallel import checked

CSV_COLUMNS = (
    "watermarked",
    "score",
    "threshold",
    "p_value",
    "too_short",
    "verdict",
    "scheme",
    "key_fingerprint",
    "shared_words",
    "key_name",
    "recipient",
)
HIGHLIGHTS = ("cyan", "green", "yellow", "magenta", "blue", "red")
SAMPLE_ROWS, SAMPLE_CHARACTERS = 500, 5_000_000
MOST_SHOWN = 20_000  # characters


@watermark_options(without=("device",))
def detect(
    chosen: dict[str, Any],
    files: Annotated[list[Path], Argument(help="Documents, tables, folders, or - for standard input.")],
    fpr: Annotated[float, Option(help="The false-alarm rate: 0.001 is 0.1%.")] = DEFAULT_FPR,
    as_json: Annotated[bool, Option("--json", help="One JSON result a line.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="One CSV row a text.")] = False,
    tokens: Annotated[bool | None, Option(help="List tokens in JSON.", show_default="for a single text")] = None,
    field: Annotated[str, Option(help="The column that holds the text, or a JMESPath expression.")] = "text",
    recipients: Annotated[Path | None, Option(help="Names, one a line: say who each text was marked for.")] = None,
    report: Annotated[Path | None, Option(help="Also write one offline HTML page with every verdict.")] = None,
) -> None:
    """Test texts for your key's watermark. The exit status is 0 whatever the verdict, and 1 after bad input."""
    check_fpr(fpr)
    if as_json and as_csv:
        raise PasaError("Choose either --json or --csv.")
    if tokens and not as_json:
        raise PasaError("--tokens lists the tokens in JSON. Add --json.")
    watermark = Watermark(**chosen)
    names = [name.strip() for name in read_plain_text(recipients).splitlines() if name.strip()] if recipients else []
    if recipients and not names:
        raise PasaError(f"There are no names in {recipients}.")
    if report:
        _check_report_path(report)
    page = Report(fpr)
    watermark.detect("", recipients=names[:1])  # a missing key, map or tokenizer fails once, not on every row
    rows = read_texts(files, field)
    sample = [*_sample(rows, field)]
    first = sample[0]
    check = watermark.for_batch((row.fields[field] for row in sample if isinstance(row, Row)), fpr, names)
    single = len(files) == 1 and not files[0].is_dir() and isinstance(first, Row) and first.line is None
    tokens = single if tokens is None else tokens
    table = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if as_csv:
        table.writerow(["id", *CSV_COLUMNS])
    rows = track(chain(sample, rows), "Texts", show=not single and (bool(report) or not sys.stdout.isatty()))
    batch, many = Batch(), len(sample) == SAMPLE_ROWS and not watermark.needs_surrogate
    check_row = partial(_check_row, check, field, tokens or single or bool(report))
    for row, found in batch.passed(checked(rows, check_row, many=many)):
        if report:
            page.add(str(row.id), row.fields[field], found)
        if as_json:
            print(json.dumps({"id": row.id} | found.to_dict(tokens=tokens), default=str))
        elif as_csv:
            table.writerow([_inert(row.id), *(_inert(getattr(found, column)) for column in CSV_COLUMNS)])
        elif report and not single:
            continue
        elif single:
            _show(row.fields[field], found)
        else:
            whose = f", key {_key(found)}" if found.watermarked and len(watermark.keys()) > 1 else ""
            whose += f", for {found.recipient}" if found.recipient else ""
            shared = f", without {found.shared_words} words that many texts share" if found.shared_words else ""
            print(printable(f"{row.id}: {found.verdict} ({_figures(found)}{whose}{shared})"))
    if report:
        page.faults = batch.faults
        page.save(report)
        complain(f"Found a watermark in {page.found:,} of {page.checked:,} texts. Wrote {report}.")
    batch.finish()


def _check_row(check: Callable[[str], Detection], field: str, needs_tokens: bool, row: Row) -> Detection:
    found = check(row.fields[field])
    return found if needs_tokens or found.too_short else replace(found, tokens=[])  # they are slow to send back


def _check_report_path(path: Path) -> None:
    """Before the work, and so that `--report essay.html` in place of a text loses nothing."""
    if path.exists():
        with path.open("rb") as file:
            if TITLE.encode() not in file.read(200):
                raise PasaError(f"{path} exists, and is no earlier report. Choose another name for --report.")


def _sample(rows: Iterator[Row | Bad], field: str) -> Iterator[Row | Bad]:
    """The first rows, which show what wording the batch shares. The rest are streamed."""
    characters = 0
    for row in islice(rows, SAMPLE_ROWS):
        yield row
        characters += len(row.fields[field]) if isinstance(row, Row) else 0
        if characters > SAMPLE_CHARACTERS:
            return


def _inert(cell: object) -> object:
    """A cell that no spreadsheet runs as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell


def _key(found: Detection) -> str:
    return f"{found.key_name} ({found.key_fingerprint})" if found.key_name else found.key_fingerprint


def _figures(found: Detection) -> str:
    return f"S = {found.score:.5g}, τ = {found.threshold:.5g}, p = {found.p_value:.2g}"


def _show(text: str, found: Detection) -> None:
    if sys.stdout.isatty() and len(text) <= MOST_SHOWN:
        from rich.console import Console
        from rich.text import Text

        shown = Text()
        for token in found.tokens:
            style = f"black on {HIGHLIGHTS[token.cluster % len(HIGHLIGHTS)]}" if token.match else ""
            shown.append(printable(text[token.start : token.end]), style)
        Console().print(shown, "", sep="\n")
    spans = ", ".join(f"{start:,} to {end:,}" for start, end in found.parts)
    where = f" (characters {spans})" if found.part and found.watermarked else ""
    where += printable(f", marked for {found.recipient}") if found.recipient else ""
    settings = ", ".join(f"{name} {value}" for name, value in found.settings.items())
    print(f"{found.verdict}{where}. {found.explanation}")
    print(f"{_figures(found)}, at a false-alarm rate of {found.fpr:g}")
    print(printable(f"Key {_key(found)}, scheme {found.scheme}, {settings}"))
