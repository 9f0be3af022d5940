"""From a file's bytes to its text."""

import re

from bs4.dammit import UnicodeDammit

from ..errors import PasaError

_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a Word, Excel or other zipped file",
    b"\xd0\xcf\x11\xe0": "an old Word or Excel file",
    b"{\\rtf": "a rich-text (RTF) file",
    b"PAR1\x15": "a Parquet file",
}
MOST_CONTROL = 0.02  # of the characters; random bytes have 7%
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19]")


def decode(data: bytes, name: str) -> tuple[str, str]:
    """The text and its encoding: what a byte-order mark says, else UTF-8, else Windows-1252."""
    if not data:
        return "", "utf-8"
    kind = next((kind for signature, kind in _SIGNATURES.items() if data.startswith(signature)), None)
    read = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = read.unicode_markup or ""
    if kind or len(_CONTROL.findall(text)) > MOST_CONTROL * len(text):
        kind = kind or "binary (or UTF-16 without a byte-order mark)"
        raise PasaError(f"{name} is {kind}, not plain text. Save it as UTF-8 text, or paste its text.")
    return text, read.original_encoding or "utf-8"
