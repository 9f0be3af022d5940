"""The peers: each marks through a sampler for the shared loop, and has a p-value that counts no repeat twice."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import torch
from scipy import stats
from torch import Tensor
from transformers import SynthIDTextWatermarkingConfig, WatermarkingConfig

from pasa_core import gamma
from pasa_core.keys import Key
from pasa_core.sampler import draw

Context = tuple[int, ...]
Reweigh = Callable[[Context, Tensor, Tensor, int], Tensor]


class ContextSampler:
    """Reweighs the possible tokens by the last `width` generated ones, then draws."""

    def __init__(self, rngs: Sequence[np.random.Generator], width: int, reweigh: Reweigh, *, once: bool) -> None:
        self.rngs, self.reweigh, self.once = rngs, reweigh, once
        self.contexts: list[Context] = [(0,) * width for _ in rngs]
        self.seen: list[set[Context]] = [set() for _ in rngs]

    def __call__(self, q: Tensor, rows: Sequence[int]) -> list[int]:
        tokens = []
        for weights, row in zip(q.cpu(), rows, strict=True):
            possible, context = weights.nonzero()[:, 0], self.contexts[row]
            weights = weights[possible]
            if not (self.once and context in self.seen[row]):
                weights = self.reweigh(context, possible, weights, row)
            tokens.append(int(possible[draw(weights, self.rngs[row])]))
            self.seen[row].add(context)
            self.contexts[row] = (*context[1:], tokens[-1])
        return tokens


def _first_uses(tokens: list[int], width: int) -> dict[Context, int]:
    """The token that followed each context the first time."""
    padded = [0] * width + tokens
    return {tuple(padded[at : at + width]): padded[at + width] for at in reversed(range(len(tokens)))}


def _integers(key: Key, count: int) -> list[int]:
    return (key.uniform("paper", 0, 0, np.arange(count)) * 2**30).astype(int).tolist()


class GreenList:
    """KGW with transformers' processor and its defaults: γ = 0.25, δ = 2, one token of context."""

    def __init__(self, key: Key, vocabulary: int) -> None:
        self.config = WatermarkingConfig(hashing_key=_integers(key, 1)[0])
        processor = self.config.construct_processor(vocabulary, "cpu")
        self.green = lru_cache(8192)(lambda last: processor(torch.tensor([[last]]), torch.zeros(1, vocabulary))[0] > 0)

    def sampler(self, rngs: Sequence[np.random.Generator]) -> ContextSampler:
        def reweigh(context: Context, possible: Tensor, weights: Tensor, row: int) -> Tensor:
            return weights * (self.config.bias * self.green(context[0])[possible]).exp()

        return ContextSampler(rngs, 1, reweigh, once=False)

    def log_p(self, tokens: list[int]) -> float:
        pairs = set(itertools.pairwise(tokens))
        green = sum(bool(self.green(last)[token]) for last, token in pairs)
        return float(stats.binom.logsf(green - 1, len(pairs), self.config.greenlist_ratio))


class SynthID:
    """transformers' tournament, with 30 layers and four tokens of context, run on the possible tokens only."""

    def __init__(self, key: Key, vocabulary: int) -> None:
        config = SynthIDTextWatermarkingConfig(ngram_len=5, keys=_integers(key, 30))
        self.processor = config.construct_processor(vocabulary, "cpu")

    def _g_values(self, ngrams: Tensor) -> Tensor:
        return self.processor.sample_g_values(self.processor.compute_ngram_keys(ngrams[None]))

    def reweigh(self, context: Context, possible: Tensor, weights: Tensor, row: int) -> Tensor:
        ngrams = torch.column_stack([torch.tensor(context).expand(len(possible), -1), possible])
        return self.processor.update_scores(weights.log()[None], self._g_values(ngrams))[0].exp()

    def sampler(self, rngs: Sequence[np.random.Generator]) -> ContextSampler:
        return ContextSampler(rngs, 4, self.reweigh, once=True)

    def log_p(self, tokens: list[int]) -> float:
        """The weighted-mean detector: early layers carry more evidence."""
        if not tokens:
            return 0.0
        g = self._g_values(torch.tensor([(*context, token) for context, token in _first_uses(tokens, 4).items()]))[0]
        weights = np.linspace(10, 1, g.shape[1])
        return float(stats.norm.logsf(((2 * g.numpy() - 1) @ weights).sum() / math.sqrt(len(g) * weights @ weights)))


class Gumbel:
    """Keyed Gumbel-max on single tokens, with two tokens of context."""

    def __init__(self, key: Key, sub_keys: int) -> None:
        self.key, self.sub_keys = key, sub_keys

    def sampler(self, rngs: Sequence[np.random.Generator]) -> ContextSampler:
        chosen = [int(rng.integers(self.sub_keys)) for rng in rngs]

        def reweigh(context: Context, possible: Tensor, weights: Tensor, row: int) -> Tensor:
            u = self.key.uniform("paper", context[0] << 32 | context[1], chosen[row], possible.numpy())
            return torch.arange(len(possible)).eq(int(np.argmax(weights.numpy() / -np.log1p(-u)))).float()

        return ContextSampler(rngs, 2, reweigh, once=True)

    def log_p(self, tokens: list[int]) -> float:
        if not tokens:
            return 0.0
        uses = np.array([(first << 32 | second, token) for (first, second), token in _first_uses(tokens, 2).items()])
        u = self.key.uniform("paper", uses[:, :1], np.arange(self.sub_keys), uses[:, 1:])
        return float(gamma.log_p((-np.log(u)).sum(0).max(), len(uses), self.sub_keys))
