"""The small model whose distributions stand in for the generator's when `paper` replays its picks."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from ..backends.hub import LOADING
from ..backends.prefix import shared_prefix
from ..backends.weights import context_length, load_weights
from ..errors import resources_explained
from ..maps.cluster_map import ClusterMap
from .chunks import chunks

REMEMBERED_CHUNKS, REMEMBERED_BYTES = 64, 160_000_000
EDITABLE_CHUNKS = 3  # these also keep their attention cache, about 40 MB each


class Surrogate:
    """Always float32 on the CPU, at temperature 1, from the start token: the replay has to be repeatable."""

    def __init__(self, name: str, revision: str | None) -> None:
        self.network = load_weights(AutoModelForCausalLM, name, revision, dtype=torch.float32)
        config = self.network.config.get_text_config()
        self.start_token = next((t for t in (config.bos_token_id, config.eos_token_id) if isinstance(t, int)), 0)
        self.context = context_length(config)
        self.lock = threading.Lock()
        self.remembered: OrderedDict[tuple[str, tuple[int, ...]], np.ndarray] = OrderedDict()
        self.editable: list[tuple[str, tuple[int, ...], np.ndarray, Any]] = []

    def masses(self, tokens: list[int], cluster_map: ClusterMap) -> Iterator[np.ndarray]:
        """Qf [position, cluster] for each token, from the tokens before it, a chunk at a time."""
        for read, count in chunks(tokens, self.context):
            inputs = (self.start_token, *read[:-1])
            with self.lock, resources_explained():
                name = (cluster_map.digest, inputs)
                masses = self.remembered.pop(name) if name in self.remembered else self._read(inputs, cluster_map)
                self.remembered[name] = masses
                self._forget()
            yield masses[-count:]

    def _forget(self) -> None:
        kept = self.remembered
        while len(kept) > REMEMBERED_CHUNKS or sum(chunk.nbytes for chunk in kept.values()) > REMEMBERED_BYTES:
            kept.popitem(last=False)

    @torch.inference_mode()
    def _read(self, inputs: tuple[int, ...], cluster_map: ClusterMap) -> np.ndarray:
        """One pass, over only what follows the longest prefix shared with a recent chunk."""
        shared = [
            shared_prefix(inputs[:-1], earlier) if digest == cluster_map.digest else 0
            for digest, earlier, *_ in self.editable
        ]
        kept, known, cache = max(shared, default=0), np.empty((0, cluster_map.states), np.float32), None
        if kept > 1:
            _, earlier, known, cache = self.editable.pop(shared.index(kept))
            cache.crop(kept - len(earlier))
        else:
            kept = 0
        output = self.network(torch.tensor([inputs[kept:]]), cache=cache, use_cache=True)
        clusters = torch.from_numpy(cluster_map.clusters_for(output.logits.shape[2]))
        fresh = [
            rows.new_zeros(len(rows), cluster_map.states).scatter_add_(1, clusters.expand_as(rows), rows.softmax(1))
            for rows in output.logits[0].split(32)
        ]
        masses = np.concatenate([known[:kept], torch.cat(fresh).numpy()])
        if all(type(layer).__name__ == "DynamicLayer" for layer in output.cache.layers):  # others cannot be rewound
            self.editable = [*self.editable, (cluster_map.digest, inputs, masses, output.cache)][-EDITABLE_CHUNKS:]
        return masses


_recent_surrogates = lru_cache(2)(Surrogate)


def load_surrogate(name: str, revision: str | None) -> Surrogate:
    with LOADING:
        return _recent_surrogates(name, revision)
