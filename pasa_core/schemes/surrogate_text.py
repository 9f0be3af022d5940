"""A text as the surrogate model reads it, without the prompt. `paper` and the assisted check both rest on this."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..backends.devices import CPU
from ..backends.hub import Source, load_tokenizer
from ..backends.models import load_model
from ..maps.cluster_map import ClusterMap
from ..text.normalise import Tidied
from .chunks import chunks


@lru_cache(64)
def _own_masses(name: str, cluster_map: ClusterMap, tokens: tuple[int, ...], count: int) -> np.ndarray:
    """Qf of each of the last `count` tokens' own cluster. These only weigh evidence, so eight bits will do."""
    model = load_model(name, CPU)
    start = model.tokenizer.token_to_id(model.about.special_tokens.get("bos_token", "")) or 0
    logits = model.logits([start, *tokens[:-1]], count)
    clusters, masses = cluster_map.clusters_for(logits.shape[1]), []
    for row, token in zip(logits, tokens[-count:], strict=True):
        weights = np.exp(row - row.max())
        masses.append(weights.sum(where=clusters == clusters[token]) / weights.sum())
    return np.array(masses, float)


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
        context = load_model(self.surrogate.name, CPU).context
        own = [_own_masses(self.surrogate.name, self.map, *chunk) for chunk in chunks(self.ids, context)]
        chances = np.concatenate([[], *own])
        so_far = np.concatenate([[0], -np.log(chances.clip(1e-9, 1)).cumsum()])
        return np.diff(so_far[np.searchsorted(self.bounds[1 : len(so_far)], ends, side="right")], prepend=0)
