"""From bytes to text: what a byte-order mark says, else UTF-8, with Windows-1252 for each byte that is not."""

import codecs
from collections.abc import Iterable, Iterator

import regex
import webencodings

from ..errors import PasaError

MOST_CONTROL = 0.02  # of the characters; random bytes have 7%
_CONTROL = regex.compile(r"[\x00-\x06\x0e-\x19]")
_STRAY_BYTES = "pasa-windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def decode_stream(chunks: Iterable[bytes], name: str) -> Iterator[str]:
    for text in webencodings.iter_decode(chunks, "utf-8", _STRAY_BYTES)[0]:
        if len(_CONTROL.findall(text)) > MOST_CONTROL * len(text):
            raise PasaError(f"{name} is binary, or UTF-16 without a byte-order mark. Save it as UTF-8 text.")
        yield text


def decode(data: bytes, name: str) -> str:
    return "".join(decode_stream([data], name))
