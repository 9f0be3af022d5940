"""From logits to a token: the key picks a cluster, and ordinary randomness picks inside it."""

import math
from collections.abc import Callable

import numpy as np

from ..backends.batch import Move
from ..backends.models import LanguageModel
from ..maps.cluster_map import ClusterMap
from .completion import Completion
from .picker import Picker
from .settings import Sampling

Sampler = Callable[[np.ndarray, np.ndarray], int]  # from the possible tokens and their chances to the place of one


def row_generators(seed: int | None, rows: int) -> list[np.random.Generator]:
    """Independent ordinary randomness for each text of a batch."""
    return np.random.default_rng(seed).spawn(rows)


def distribution(logits: np.ndarray, sampling: Sampling) -> tuple[np.ndarray, np.ndarray]:
    """The possible tokens and their chances Q, after temperature, top-k and top-p. The highest logit is 0."""
    if sampling.is_greedy:
        return logits.argmax(0, keepdims=True), np.ones(1)
    weights = np.exp(logits.clip(-1e30) / sampling.temperature)
    if 0 < sampling.top_k < len(logits):
        weights[logits < np.partition(logits, -sampling.top_k)[-sampling.top_k]] = 0
    total = weights.sum()
    tokens = np.flatnonzero(
        weights > total * (1 - sampling.top_p) / len(weights)
    )  # the rest add up to less than is cut
    if sampling.top_p < 1:
        tokens = tokens[np.argsort(-weights[tokens])]
        tokens = tokens[: np.searchsorted(weights[tokens].cumsum(dtype=float), sampling.top_p * total) + 1]
    chances = weights[tokens].astype(float)
    return tokens, chances / chances.sum()


def draw(weights: np.ndarray, rng: np.random.Generator) -> int:
    """A place, in proportion to `weights`. A weight of zero is never drawn."""
    reached = np.cumsum(weights, dtype=float)
    return int(np.searchsorted(reached, reached[-1] * (1 - rng.random())))


class PlainSampler:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def __call__(self, tokens: np.ndarray, chances: np.ndarray) -> int:
        return draw(chances, self.rng)


class ClusterSampler:
    def __init__(self, cluster_map: ClusterMap, picker: Picker) -> None:
        self.map, self.picker = cluster_map, picker

    def __call__(self, tokens: np.ndarray, chances: np.ndarray) -> int:
        clusters = self.map.clusters_of(tokens)
        picked = self.picker.pick(np.bincount(clusters, chances, self.map.states))
        return draw(chances * (clusters == picked), self.picker.rng)


class SampleWriter:
    """A `Writer` that draws one token after another."""

    def __init__(self, model: LanguageModel, prompt: list[int], sampling: Sampling, sampler: Sampler) -> None:
        self.completion, self.sampler = Completion(model, prompt, sampling), sampler

    def step(self, logits: np.ndarray) -> Move | None:
        tokens, chances = distribution(logits[0], self.completion.sampling)
        choice = self.sampler(tokens, chances)
        self.completion.extend([token := int(tokens[choice])])
        self.completion.surprisal -= math.log(chances[choice])
        return None if self.completion.is_done else Move([0], [token])
