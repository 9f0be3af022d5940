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
def is_green(secret: Secret, last: int) -> np.ndarray:
    """[vocabulary]"""
    processor = WatermarkingConfig(GREEN_SHARE, hashing_key=secret.integers(1)[0]).construct_processor(
        secret.vocabulary, "cpu"
    )
    return (processor(torch.tensor([[last]]), torch.zeros(1, secret.vocabulary))[0] > 0).numpy()


class GreenList(Baseline):
    def __init__(self, name: str = "kgw", bias: float = 2.0, search_bonus: float = 0) -> None:
        self.name, self.bias, self.search_bonus = name, bias, search_bonus

    def worth(self, secret: Secret, sub_key: int, context: Context, tokens: np.ndarray) -> np.ndarray:
        return is_green(secret, *context)[tokens] - GREEN_SHARE

    def reweigh(
        self, secret: Secret, sub_key: int, context: Context, tokens: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return weights * np.exp(self.bias * self.worth(secret, sub_key, context, tokens))

    def log_p(self, secret: Secret, tokens: list[int]) -> float:
        pairs = set(pairwise(tokens))
        green = sum(is_green(secret, last)[token] for last, token in pairs)
        return float(stats.binom.logsf(green - 1, len(pairs), GREEN_SHARE))
