"""Keyed Gumbel-max sampling on single tokens (Aaronson, 2022), with two tokens of context."""

import numpy as np

from pasa_core.schemes.fine import gamma
from pasa_core.schemes.fine.guide import MOST_EVIDENCE

from .base import Baseline, Context, Secret


class Gumbel(Baseline):
    width, skips_repeats = 2, True

    def __init__(self, name: str, sub_keys: int = 1, search_bonus: float = 0) -> None:
        self.name, self.sub_keys, self.search_bonus = name, sub_keys, search_bonus

    def _uniform(self, secret: Secret, sub_key: int, context: Context, tokens: np.ndarray) -> np.ndarray:
        return secret.key.uniform("gumbel", context[0] << 32 | context[1], sub_key, tokens)

    def worth(self, secret: Secret, sub_key: int, context: Context, tokens: np.ndarray) -> np.ndarray:
        return np.minimum(-np.log(self._uniform(secret, sub_key, context, tokens)), MOST_EVIDENCE) - 1

    def reweigh(
        self, secret: Secret, sub_key: int, context: Context, tokens: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        u = self._uniform(secret, sub_key, context, tokens)
        return np.arange(len(tokens)) == np.argmax(weights / -np.log1p(-u))

    def log_p(self, secret: Secret, tokens: list[int]) -> float:
        if not tokens:
            return 0.0
        uses = np.array([(first << 32 | second, token) for (first, second), token in self.first_uses(tokens).items()])
        u = secret.key.uniform("gumbel", uses[:, :1], np.arange(self.sub_keys), uses[:, 1:])
        return float(gamma.log_p((-np.log(u)).sum(0).max(), len(uses), np.log(self.sub_keys)))
