"""What an attack offers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Attacked(NamedTuple):
    text: str
    retried: float = 0.0  # the share of its passages that had to be tried again
    unfaithful: float = 0.0  # the share that no try got right


class Attack:
    """A subclass has a `name`, and overrides `apply`, or else `steps` to work on batches or to stream."""

    name: str
    strength: float = 0.5  # from 0 to 1, where an evaluation is given the object and no strength
    needs_model: bool = False

    @property
    def settings(self) -> dict[str, str]:
        """What its outcome depends on. An evaluation refuses to mix outcomes for which these differ."""
        return {}

    def apply(self, text: str, strength: float, rng: np.random.Generator) -> str:
        raise NotImplementedError(f"{type(self).__name__} has to define `apply` or `steps`.")

    def steps(self, texts: list[str], strength: float, rng: np.random.Generator) -> Iterator[list[Attacked]]:
        """Yield all texts as they change, last in their final form."""
        yield [Attacked(self.apply(text, strength, rng)) for text in texts]


@dataclass
class Edit(Attack):
    """An attack that is a plain function, with `apply`'s arguments."""

    name: str
    edit: Callable[[str, float, np.random.Generator], str]

    def apply(self, text: str, strength: float, rng: np.random.Generator) -> str:
        return self.edit(text, strength, rng)
