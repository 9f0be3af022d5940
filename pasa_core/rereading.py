"""A text as the surrogate model reads it, without the prompt. `paper` and the assisted check both rest on this."""

from collections.abc import Iterator

import numpy as np

from .clusters import ClusterMap
from .hub import Source, load_tokenizer
from .limits import MAX_SURROGATE_TEXT, check_text
from .normalise import Tidied


class Rereading:
    def __init__(self, text: str, cluster_map: ClusterMap, surrogate: Source) -> None:
        check_text("text", text, MAX_SURROGATE_TEXT)
        self.map, self.surrogate = cluster_map, surrogate
        tokenizer, found = load_tokenizer(surrogate.name, surrogate.revision)
        cluster_map.tokenizer.check_same_tokenizer(found, "surrogate")
        tidied = Tidied(text)
        encoding = tokenizer.encode(tidied.text, add_special_tokens=False)
        self.ids: list[int] = encoding.ids
        self.clusters = cluster_map.clusters_for(tokenizer.get_vocab_size())[self.ids]
        inner = np.maximum.accumulate(tidied.origin[[end for _, end in encoding.offsets[:-1]]])
        self.bounds: list[int] = [0, *inner.tolist(), len(text)]  # of the tokens, in the text as given

    def masses(self) -> Iterator[np.ndarray]:
        """Qf [token, cluster], a chunk at a time."""
        from .surrogate import load_surrogate  # torch

        return load_surrogate(self.surrogate.name, self.surrogate.revision).masses(self.ids, self.map)

    def surprisal(self, ends: np.ndarray) -> np.ndarray:
        """How unexpected, in nats, the clusters were in each of the stretches that end at these offsets."""
        own = iter(self.clusters)
        chances = np.array([row[next(own)] for chunk in self.masses() for row in chunk], float)
        so_far = np.concatenate([[0], -np.log(chances.clip(1e-9, 1)).cumsum()])
        return np.diff(so_far[np.searchsorted(self.bounds[1 : len(so_far)], ends, side="right")], prepend=0)
