"""A result as the page draws it: words as columns, with the offsets that JavaScript counts."""

from typing import Any

import numpy as np

from pasa_core import Detection, Token, Watermark

from .atlas import atlas_of


def utf16_offsets(text: str) -> np.ndarray:
    """[code point offset]: the same place in UTF-16 units."""
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    return np.concatenate([[0], np.cumsum(1 + (points > 0xFFFF))])


def view(watermark: Watermark, text: str, found: Detection) -> dict[str, Any]:
    words, offsets = [token for token in found.tokens if token.cluster >= 0], utf16_offsets(text)
    columns = dict(zip(Token._fields, zip(*words, strict=True) if words else [()] * len(Token._fields), strict=True))
    ends = columns["end"]
    starts = [end - len(text[start:end].lstrip()) for start, end in zip(columns["start"], ends, strict=True)]
    return found.to_dict(tokens=False) | {
        "trace": found.trace,
        "passages": offsets[np.array(found.parts if found.part else [], int)].tolist(),
        "words": {
            "from": offsets[starts].tolist(),
            "to": offsets[list(ends)].tolist(),
            "evidence": np.round(columns["evidence"], 2).tolist(),
            "point": atlas_of(watermark.profile, found.settings["map"]).points(list(columns["id"])),
            **{name: columns[name] for name in ("cluster", "state", "replayed")},
        },
    }
