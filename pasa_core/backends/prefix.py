"""What two token sequences have in common, whose cache need not be computed twice."""

from collections.abc import Sequence
from itertools import takewhile
from operator import eq


def shared_prefix(first: Sequence[int], second: Sequence[int]) -> int:
    """How many leading tokens are the same."""
    return sum(takewhile(bool, map(eq, first, second)))
