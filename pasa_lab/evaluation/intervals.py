"""95% confidence intervals. Each function returns the estimate, then the low and the high end."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest

Z = 1.96


def proportion(hits: ArrayLike) -> list[float]:
    """Wilson's interval."""
    hits = np.asarray(hits)
    low, high = binomtest(int(hits.sum()), hits.size).proportion_ci(method="wilson")
    return [float(hits.mean()), float(low), float(high)]


def mean(values: ArrayLike) -> list[float]:
    values = np.asarray(values, float)
    margin = Z * values.std(ddof=1) / np.sqrt(values.size) if values.size > 1 else 0
    return [float(values.mean() + side * margin) for side in (0, -1, 1)]


def area_under_roc(area: float, positives: int, negatives: int) -> list[float]:
    """Hanley and McNeil's interval."""
    variance = area * (1 - area)
    variance += (positives - 1) * (area / (2 - area) - area**2) + (negatives - 1) * (2 * area**2 / (1 + area) - area**2)
    margin = Z * np.sqrt(max(variance, 0) / (positives * negatives))
    return [float(np.clip(area + side * margin, 0, 1)) for side in (0, -1, 1)]
