"""Texts being decoded: a prefill of each prompt, then steps that they all share."""

from collections.abc import Sequence

import numpy as np

from ..batch import Move
from .cache import KVCache
from .decoder import Decoder


class LlamaBatch:
    """A `Batch`. Prompts are read one by one, so padding costs nothing."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder, self.cache = decoder, KVCache(decoder.empty_cache(0, 0))
        self.places: list[int] = []  # [stream]: where it is in the cache

    def step(self, moves: Sequence[Move | None], prompts: Sequence[Sequence[int]] = ()) -> list[np.ndarray]:
        for stream in reversed([stream for stream, move in enumerate(moves) if not move]):
            self.cache.drop(place := self.places.pop(stream))
            self.places = [place if other == len(self.places) else other for other in self.places]
        by_place = [move for _, move in sorted(zip(self.places, filter(None, moves), strict=True))]
        logits = self._extend(by_place) if by_place else []
        logits = [logits[place] for place in self.places]
        if prompts or not all(moves):
            self.cache.reserve(len(prompts), max(map(len, prompts), default=0))
        for prompt in prompts:
            own_logits, entries = self.decoder.read(prompt)
            self.cache.add(entries)
            self.places.append(len(self.places))
            logits.append(own_logits)
        return logits

    def _extend(self, moves: list[Move]) -> list[np.ndarray]:
        slots, visible = self.cache.branch([move.parents for move in moves])
        logits = self.decoder.run([move.tokens for move in moves], slots, visible, self.cache.used, len(slots))
        return np.split(logits, np.cumsum([len(move.tokens) for move in moves[:-1]], dtype=int))
