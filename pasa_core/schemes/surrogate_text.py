"""A text as the surrogate model reads it, without the prompt. `paper` and the assisted check both rest on this."""

from collections.abc import Iterator

import numpy as np

from ..backends.hub import Source, load_tokenizer
from ..maps.cluster_map import ClusterMap
from ..text.normalise import Tidied


class SurrogateText:
    """`ids` and `clusters` are [token]; `bounds` [token + 1] are the tokens' offsets in the text as given."""

    def __init__(self, text: str, cluster_map: ClusterMap, surrogate: Source) -> None:
        self.map, self.surrogate = cluster_map, surrogate
        tokenizer, _ = load_tokenizer(surrogate.name, surrogate.revision)
        tidied = Tidied(text)
        encoding = tokenizer.encode(tidied.text, add_special_tokens=False)
        self.ids: list[int] = encoding.ids
        self.clusters = cluster_map.clusters_for(tokenizer.get_vocab_size())[self.ids]
        inner = np.maximum.accumulate(tidied.origin[[end for _, end in encoding.offsets[:-1]]])
        self.bounds: list[int] = [0, *inner.tolist(), len(text)]

    def masses(self) -> Iterator[np.ndarray]:
        """Qf [token, cluster], a chunk at a time."""
        from .surrogate import load_surrogate  # torch

        return load_surrogate(self.surrogate.name, self.surrogate.revision).masses(self.ids, self.map)

    def surprisal(self, ends: np.ndarray) -> np.ndarray:
        """[span]: the summed −log Qf of the tokens in each of the consecutive spans that end at `ends` [span]."""
        own = iter(self.clusters)
        chances = np.array([row[next(own)] for chunk in self.masses() for row in chunk], float)
        so_far = np.concatenate([[0], -np.log(chances.clip(1e-9, 1)).cumsum()])
        return np.diff(so_far[np.searchsorted(self.bounds[1 : len(so_far)], ends, side="right")], prepend=0)
