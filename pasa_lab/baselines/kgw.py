"""The green list of Kirchenbauer et al. (2023), from transformers' processor: γ = 0.25, one token of context."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from scipy import stats
from transformers import WatermarkingConfig

from .base import Baseline, Context, Secret

GREEN_SHARE = 0.25


@lru_cache(8192)
def is_green(seed: int, vocabulary: int, last: int) -> np.ndarray:
    """[vocabulary]"""
    processor = WatermarkingConfig(GREEN_SHARE, hashing_key=seed).construct_processor(vocabulary, "cpu")
    return (processor(torch.tensor([[last]]), torch.zeros(1, vocabulary))[0] > 0).numpy()


class GreenList(Baseline):
    def __init__(self, name: str = "kgw", bias: float = 2.0) -> None:
        self.name, self.bias = name, bias

    def reweigh(
        self, secret: Secret, sub_key: int, context: Context, tokens: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return weights * np.exp(self.bias * is_green(*secret.integers(1), secret.vocabulary, *context)[tokens])

    def log_p(self, secret: Secret, tokens: list[int]) -> float:
        pairs, (seed,) = set(pairwise(tokens)), secret.integers(1)
        green = sum(is_green(seed, secret.vocabulary, last)[token] for last, token in pairs)
        return float(stats.binom.logsf(green - 1, len(pairs), GREEN_SHARE))
