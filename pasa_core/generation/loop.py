"""The decoding loop that Python, the command line, the server and the experiments share."""

from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

import numpy as np

from ..backends.batch import Move
from ..backends.models import LanguageModel
from ..errors import resources_explained
from .completion import Completion

AT_ONCE = 16  # texts in a step


class Writer(Protocol):
    """Chooses the tokens of one text."""

    completion: Completion

    def step(self, logits: np.ndarray) -> Move | None:
        """From its rows' usable logits [row, vocabulary] to its next rows; None once the text is done."""


class Loop:
    """Texts that share the model's steps. Each may join or leave between any two."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self.batch = model, model.batch()
        self.moves: dict[Writer, Move | None] = {}

    @property
    def going(self) -> list[Writer]:
        return [writer for writer, move in self.moves.items() if move]

    def step(self, joining: Sequence[Writer] = (), leaving: Collection[Writer] = ()) -> None:
        self.moves |= {writer: None for writer in leaving if writer in self.moves}
        with resources_explained():
            logits = self.batch.step([*self.moves.values()], [writer.completion.prompt for writer in joining])
        self.moves = {
            writer: writer.step(self.model.usable_logits(own, may_stop=writer.completion.sampling.may_stop))
            for writer, own in zip([*self.going, *joining], logits, strict=True)
        }


def decode(writers: Sequence[Writer]) -> Iterator[list[Completion]]:
    """Yield the writers' completions after every step. To stop, stop iterating."""
    loop, joining = Loop(writers[0].completion.model), writers
    while joining or loop.going:
        loop.step(joining)
        joining = ()
        yield [writer.completion for writer in writers]
