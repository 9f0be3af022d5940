"""SynthID-Text (Dathathri et al., 2024): transformers' tournament, run on the possible tokens only."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from scipy import stats
from torch import Tensor
from transformers import SynthIDTextWatermarkingConfig

from .base import Baseline, Context, Secret

LAYERS, NGRAM = 30, 5


@lru_cache(8)
def tournament(secret: Secret) -> Any:
    config = SynthIDTextWatermarkingConfig(ngram_len=NGRAM, keys=secret.integers(LAYERS))
    return config.construct_processor(secret.vocabulary, "cpu")


def g_values(secret: Secret, ngrams: Tensor) -> Tensor:
    """From [n-gram, token] to [1, n-gram, layer]."""
    return tournament(secret).sample_g_values(tournament(secret).compute_ngram_keys(ngrams[None]))


class SynthID(Baseline):
    name, width, skips_repeats = "synthid", NGRAM - 1, True

    def reweigh(
        self, secret: Secret, sub_key: int, context: Context, tokens: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        ngrams = torch.column_stack([torch.tensor(context).expand(len(tokens), -1), torch.from_numpy(tokens)])
        scores = tournament(secret).update_scores(torch.from_numpy(weights).log()[None], g_values(secret, ngrams))
        return scores[0].exp().numpy()

    def log_p(self, secret: Secret, tokens: list[int]) -> float:
        """The weighted-mean detector: early layers carry more evidence."""
        if not tokens:
            return 0.0
        g = g_values(secret, torch.tensor([(*context, token) for context, token in self.first_uses(tokens).items()]))[0]
        weights = np.linspace(10, 1, LAYERS)
        return float(stats.norm.logsf(((2 * g.numpy() - 1) @ weights).sum() / math.sqrt(len(g) * weights @ weights)))
