"""How a surrogate model reads a long text: a chunk at a time, each after the end of the one before."""

from collections.abc import Iterator, Sequence

CHUNK = 768  # tokens scored in one pass
OVERLAP = 128  # earlier tokens that a later chunk reads first


def chunks(tokens: Sequence[int], context: int) -> Iterator[tuple[tuple[int, ...], int]]:
    """The tokens of each pass of a model that holds `context` tokens, and how many of the last are to be scored."""
    overlap = min(OVERLAP, context // 4)
    size = min(CHUNK, context - overlap - 1)
    for start in range(0, len(tokens), size):
        yield tuple(tokens[max(start - overlap, 0) : start + size]), min(size, len(tokens) - start)
