"""From logits to a token: the key picks a cluster, and ordinary randomness picks inside it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from ..maps.cluster_map import ClusterMap
from .picker import Picker
from .settings import Sampling


class Sampler(Protocol):
    def __call__(self, q: Tensor, rows: Sequence[int]) -> list[int]:
        """A token for each distribution in `q` [row, vocabulary]. `rows` names the texts that are still going."""


def row_generators(seed: int | None, rows: int) -> list[np.random.Generator]:
    """Independent ordinary randomness for each text of a batch."""
    return np.random.default_rng(seed).spawn(rows)


def distribution(logits: Tensor, sampling: Sampling) -> Tensor:
    """Q [row, vocabulary], after temperature, top-k and top-p."""
    width = logits.shape[1]
    if sampling.is_greedy:
        return torch.zeros_like(logits).scatter_(1, logits.argmax(1, keepdim=True), 1.0)
    if 0 < sampling.top_k < width:
        logits = logits.masked_fill(logits < logits.topk(sampling.top_k).values[:, -1:], -torch.inf)
    q = (logits / sampling.temperature).softmax(1)
    if sampling.top_p == 1:
        return q
    for count in (128, 2048, width):  # a full sort is seldom needed
        top, tokens = q.topk(min(count, width))
        reached = top.cumsum(1)
        if (reached[:, -1] >= sampling.top_p).all():
            break
    top.masked_fill_(reached - top >= sampling.top_p, 0)
    return q.zero_().scatter_(1, tokens, top / top.sum(1, keepdim=True))


def draw(weights: Tensor, rng: np.random.Generator, among: Tensor | None = None) -> Tensor:
    """An index in proportion to `weights`, left on their device. A weight of zero is never drawn."""
    possible = (weights.nonzero() if among is None else among.take(weights.take(among).nonzero())).view(-1)
    if possible.numel() == 1:
        return possible[0]
    reached = weights.take(possible).cumsum(0)
    return possible.take(torch.searchsorted(reached, reached[-1] * rng.random()))


class PlainSampler:
    def __init__(self, rngs: Sequence[np.random.Generator]) -> None:
        self.rngs = rngs

    def __call__(self, q: Tensor, rows: Sequence[int]) -> list[int]:
        return torch.stack([draw(weights, self.rngs[row]) for weights, row in zip(q, rows, strict=True)]).tolist()


class ClusterSampler:
    """Only the cluster masses and the chosen tokens leave the model's device."""

    def __init__(self, cluster_map: ClusterMap, pickers: Sequence[Picker]) -> None:
        self.map = cluster_map
        self.pickers = pickers
        self.clusters = torch.empty(0)

    def masses(self, q: Tensor) -> np.ndarray:
        """Qf [row, cluster], from Q [row, vocabulary]."""
        if len(self.clusters) != q.shape[1]:  # the first step tells the device and the output layer's width
            self.clusters = torch.from_numpy(self.map.clusters_for(q.shape[1])).to(q.device)
            sizes = self.clusters.bincount(minlength=self.map.states)
            self.members = self.clusters.argsort(stable=True).split(sizes.tolist())
        return cluster_masses(q, self.clusters, self.map.states)

    def __call__(self, q: Tensor, rows: Sequence[int]) -> list[int]:
        tokens = []
        for weights, masses, row in zip(q, self.masses(q), rows, strict=True):
            picker = self.pickers[row]
            tokens.append(draw(weights, picker.rng, self.members[picker.pick(masses)]))
        return torch.stack(tokens).tolist()


def cluster_masses(q: Tensor, clusters: Tensor, count: int) -> np.ndarray:
    """[row, count]: the sums of `q` [row, vocabulary] over `clusters` [vocabulary]."""
    return q.new_zeros(len(q), count).scatter_add_(1, clusters.expand_as(q), q).cpu().numpy()
