"""The chance distribution of `fine`'s score: a Gamma, taken as the best of several tries."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincc, gammainccinv, gammaln


def weighted(u: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """The Gamma(shape) value whose tail is `u`. Sums of these are Gamma too, whatever the weights."""
    return gammainccinv(shape, u)


def tail(evidence: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """The inverse of `weighted`."""
    return gammaincc(shape, evidence)


def double_weight(evidence: np.ndarray) -> np.ndarray:
    """`weighted` for shape 2 and u = exp(−evidence), but much faster: the root of x − log(1 + x) = evidence."""
    x = evidence + np.log1p(evidence + np.sqrt(2 * evidence))
    for _ in range(2):  # Newton's method; the start is within 4%
        x -= (x - np.log1p(x) - evidence) * (1 + x) / x
    return x


def log_p(score: ArrayLike, shape: ArrayLike, tries: ArrayLike) -> np.ndarray:
    """log(1 − (1 − P(Gamma(shape) ≥ score))^tries), also where that is too small for a float."""
    x, a = np.asarray(score), np.asarray(shape)
    with np.errstate(all="ignore"):
        one_try = tail(x, a)
        far = a * np.log(x) - x - gammaln(a) - np.log(x - a + 1) + np.log(tries)  # a tight upper bound
        return np.where(one_try < 1e-300, far, np.log(-np.expm1(np.log1p(-one_try) * tries)))


def threshold(fpr: float, shape: ArrayLike, tries: float) -> np.ndarray:
    """The score at which `log_p` is log `fpr`."""
    return gammainccinv(shape, -math.expm1(math.log1p(-fpr) / tries))
