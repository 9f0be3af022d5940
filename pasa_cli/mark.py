"""`pasa mark`"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pasa_core import PasaError, Watermark
from pasa_core.backends.hub import DEFAULT_REWRITER
from pasa_core.text.records import read_plain_text

from .options import printable, watermark_options


@watermark_options(without=("surrogate", "assisted"))
def mark(
    chosen: dict[str, Any],
    file: Annotated[Path, Argument(help="A text file, or - for standard input. It is not changed.")],
    strength: Annotated[float | None, Option(help="The p-value to reach.", show_default="about 0.0002")] = None,
    rewriter: Annotated[str, Option(help="The chat model that proposes other words.")] = DEFAULT_REWRITER,
    as_json: Annotated[bool, Option("--json", help="Print the text and its list of changes.")] = False,
) -> None:
    """Mark a text that already exists, by changing as few words as it takes, and print it."""
    if file.is_dir():
        raise PasaError(f"{file} is a folder. Give one text file.")
    marked = Watermark(**chosen).mark(read_plain_text(file), strength, rewriter=rewriter)
    if as_json:
        print(json.dumps({"text": marked, "changes": [change._asdict() for change in marked.changes]}))
    elif sys.stdout.isatty():
        print(printable(marked))
    else:
        sys.stdout.buffer.write(marked.encode(errors="replace"))  # with its own line ends
