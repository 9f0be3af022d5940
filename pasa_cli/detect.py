"""`pasa detect`"""

import csv
import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pasa_core import Detection, PasaError, Watermark
from pasa_core.limits import DEFAULT_FPR, check_fpr
from pasa_core.progress import track
from pasa_core.text.records import is_table, read_texts

from .batch import Batch
from .options import printable, watermark_options

CSV_COLUMNS = ("watermarked", "score", "threshold", "p_value", "too_short", "verdict", "scheme", "key_fingerprint")
HIGHLIGHTS = ("cyan", "green", "yellow", "magenta", "blue", "red")
MOST_SHOWN = 20_000  # characters


@watermark_options()
def detect(
    chosen: dict[str, Any],
    files: Annotated[list[Path], Argument(help="Text, JSONL or CSV files, folders, or - for standard input.")],
    fpr: Annotated[float, Option(help="The false-alarm rate: 0.001 is 0.1%.")] = DEFAULT_FPR,
    as_json: Annotated[bool, Option("--json", help="One JSON result a line.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="One CSV row a text.")] = False,
    tokens: Annotated[bool | None, Option(help="List tokens in JSON.", show_default="for a single text")] = None,
    field: Annotated[str, Option(help="The field or column that holds the text.")] = "text",
) -> None:
    """Test texts for your key's watermark. The exit status is 0 whatever the verdict, and 1 after bad input."""
    check_fpr(fpr)
    if as_json and as_csv:
        raise PasaError("Choose either --json or --csv.")
    if tokens and not as_json:
        raise PasaError("--tokens lists the tokens in JSON. Add --json.")
    watermark = Watermark(**chosen)
    watermark.detect("")  # a missing map or tokenizer fails once, not on every row
    single = len(files) == 1 and not files[0].is_dir() and not is_table(files[0])
    tokens = single if tokens is None else tokens
    table = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if as_csv:
        table.writerow(["id", *CSV_COLUMNS])
    rows, batch = track(read_texts(files, field), "Texts", show=not single and not sys.stdout.isatty()), Batch()
    for row, found in batch.each(rows, lambda row: watermark.detect(row.fields[field], fpr)):
        if as_json:
            print(json.dumps({"id": row.id} | found.to_dict(tokens=tokens)))
        elif as_csv:
            table.writerow([_inert(row.id), *(getattr(found, column) for column in CSV_COLUMNS)])
        elif single:
            _show(row.fields[field], found, watermark.scheme.caveat)
        else:
            print(printable(f"{row.id}: {found.verdict} ({_figures(found)})"))
    batch.finish()


def _inert(cell: object) -> object:
    """A cell that no spreadsheet runs as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell


def _figures(found: Detection) -> str:
    return f"S = {found.score:.5g}, τ = {found.threshold:.5g}, p = {found.p_value:.2g}"


def _show(text: str, found: Detection, caveat: str) -> None:
    if sys.stdout.isatty() and len(text) <= MOST_SHOWN:
        from rich.console import Console
        from rich.text import Text

        shown = Text()
        for token in found.tokens:
            style = f"black on {HIGHLIGHTS[token.cluster % len(HIGHLIGHTS)]}" if token.match else ""
            shown.append(printable(text[token.start : token.end]), style)
        Console().print(shown, "", sep="\n")
    where = f" (characters {found.part[0]:,} to {found.part[1]:,})" if found.part and found.watermarked else ""
    settings = ", ".join(f"{name} {value}" for name, value in found.settings.items())
    print(f"{found.verdict}{where}. {found.explanation}")
    print(f"{_figures(found)}, at a false-alarm rate of {found.fpr:g}")
    print(printable(f"Key {found.key_fingerprint}, scheme {found.scheme}, {settings}"))
    if caveat:
        print(caveat)
