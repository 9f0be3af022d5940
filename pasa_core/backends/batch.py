"""The state of the texts that a model is decoding. A stream is one prompt, with a row for each of its beams."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np


class Move(NamedTuple):
    """A stream's next rows. Both are [row]: which of its last rows each one continues, and with what token."""

    parents: Sequence[int]
    tokens: Sequence[int]


class Batch(Protocol):
    def step(self, moves: Sequence[Move | None], prompts: Sequence[Sequence[int]] = ()) -> list[np.ndarray]:
        """Make each stream's move, drop those that have none, and add a stream of one row for each prompt.

        The result holds each stream's logits for the next token, [row, output layer], in that order.
        """
