"""Cutting a text into sentences, and into passages of whole sentences."""

import regex

_SENTENCE_END = regex.compile(r"(?<=[^\d\s][.!?][\"”)]? |[。！？]|\n)(?=\S)")


def sentences(text: str) -> list[str]:
    """They join up to the text again."""
    return _SENTENCE_END.split(text)


def passages(text: str, size: int) -> list[str]:
    """Runs of whole sentences, of at most `size` characters, that join up to the text again."""
    runs = [""]
    for sentence in sentences(text):
        for piece in regex.findall(rf"(?s).{{1,{size}}}(?:(?<=\s)|\Z)|.{{1,{size}}}", sentence):
            if len(runs[-1]) + len(piece) > size:
                runs.append("")
            runs[-1] += piece
    return runs


def with_spacing_of(original: str, rewrite: str) -> str:
    """The rewrite, between the white space that stood before and after the original."""
    return original.replace(original.strip(), rewrite.strip(), 1)
