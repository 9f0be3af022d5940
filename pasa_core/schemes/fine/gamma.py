"""The chance distribution of `fine`'s score: a Gamma, taken as the best of several tries."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincc, gammainccinv, gammaln

SMALLEST = 1e-300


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


def log_p(score: ArrayLike, shape: ArrayLike, log_tries: float) -> np.ndarray:
    """log(1 − (1 − P(Gamma(shape) ≥ score))^tries), also where that is too small for a float."""
    x, a = np.asarray(score), np.asarray(shape)
    with np.errstate(all="ignore"):
        one_try = tail(x, a)
        far = np.minimum(_far_tail(x, a) + log_tries, 0)
        return np.where(one_try < SMALLEST, far, np.log(-np.expm1(-np.exp(np.log(-np.log1p(-one_try)) + log_tries))))


def _far_tail(x: np.ndarray, a: np.ndarray) -> np.ndarray:
    """A tight upper bound on the log of a small tail."""
    return a * np.log(x) - x - gammaln(a) - np.log(x - a + 1)


def threshold(fpr: float, shape: ArrayLike, log_tries: float) -> np.ndarray:
    """The score at which `log_p` is log `fpr`."""
    log_tail = math.log(-math.log1p(-fpr)) - log_tries
    x, a = gammainccinv(shape, max(-math.expm1(-math.exp(log_tail)), SMALLEST)), np.asarray(shape)
    for _ in range(8 if log_tail < math.log(SMALLEST) else 0):  # Newton's method, past the floats' range
        x = x + (_far_tail(x, a) - log_tail) / (1 - (a - 1) / x)
    return x
