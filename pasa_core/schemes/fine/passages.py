"""Which hypotheses `fine` tests: the whole text, an excerpt, one passage, or pieces. Rough sums choose."""

import math

import numpy as np

from ..base import PART_NEEDS_P
from . import gamma, pieces
from .clocks import SEGMENT
from .detector import BY_CLUSTER, BY_PAIR, Hypothesis, Test, Words

STEP = 32  # words between the places where a hypothesis may begin or change sub-key
STEPS = SEGMENT // STEP
SHORTEST_PART = 2  # steps
EXCERPT_SHARE, PART_SHARE, PIECES_SHARE = 0.15, 0.1, 0.05  # the whole text, from its opening, gets the rest


def best_test(words: Words) -> Test:
    if words.count <= SHORTEST_PART * STEP:
        return words.test(Hypothesis(0, words.count, SEGMENT, 1.0))
    pieces_share = PIECES_SHARE if words.format > 1 else 0
    tests = [words.test(Hypothesis(0, words.count, SEGMENT, 1 - EXCERPT_SHARE - PART_SHARE - pieces_share))]
    runs, bar = run_scores(words), math.log(PART_NEEDS_P)
    for rough_log_p, hypothesis in (_best_excerpt(words, runs), _best_part(words, runs)):
        if rough_log_p < bar and (test := words.test(hypothesis)).log_p < bar:
            tests.append(test)
    if pieces_share:
        scores = pieces.rough_scores(words)
        if min(test.log_p for test in tests) < bar or pieces.has_a_suspicious_run(scores):
            in_pieces = pieces.test_path(words, pieces.likeliest_path(scores), pieces_share)
            tests += [in_pieces] if in_pieces and in_pieces.log_p < bar else []
    return min(tests, key=lambda test: test.log_p)


def run_scores(words: Words) -> np.ndarray:
    """[first step, steps − 1, sub-key]: the score of every run of up to a segment. The last column is its shape."""
    steps, count = -(-words.count // STEP), words.count
    table = np.column_stack([words.evidence, words.shape.astype(words.evidence.dtype)])
    starts = (np.arange(count) // STEP - np.arange(STEPS)[:, None]) * STEP  # [steps back, word]
    alone = words.rare & (words.last_use[BY_CLUSTER] < starts)
    paired = ~alone & (words.last_use[BY_PAIR] < starts)
    by_step = np.zeros((steps + STEPS, STEPS, words.sub_keys + 1), table.dtype)  # [step, steps back, sub-key]
    for used, clock in zip((alone, paired), words.clock, strict=True):
        weights, padded = np.zeros((STEPS, steps * STEP), table.dtype), np.zeros((steps, STEP), np.intp)
        weights[:, :count], padded.ravel()[:count] = used, clock
        by_step[:steps] += weights.reshape(STEPS, steps, STEP).swapaxes(0, 1) @ table.take(padded, 0)
    back = np.arange(STEPS)
    return by_step[np.arange(steps)[:, None] + back, back].cumsum(1)


def _most_suspicious(totals: np.ndarray, share: float) -> tuple[float, int]:
    """The least corrected log p among `totals` [hypothesis, sub-key and then shape], and whose it is."""
    scores, shapes = totals[:, :-1].max(1).astype(float), totals[:, -1].astype(float)
    tries, tails = (totals.shape[1] - 1) * len(totals) / share, gamma.tail(scores, shapes)
    if not (tails * tries < 2 * PART_NEEDS_P).any():  # as in most unmarked texts
        return 0.0, 0
    log_p = gamma.log_p(scores, shapes, math.log(tries))
    return float(np.nanmin(log_p)), int(np.nanargmin(log_p))


def _best_excerpt(words: Words, runs: np.ndarray) -> tuple[float, Hypothesis]:
    """All of the text is marked, but it begins inside a segment. The segments' evidence adds up."""
    leads = np.arange(1, min(STEPS, len(runs)))
    totals = runs[0, leads - 1]
    for segment in range(1, min(words.sub_keys, len(runs) // STEPS + 2)):
        later = runs[1 + (segment - 1) * STEPS :, -1][: len(leads)]
        totals[: len(later)] += later[:, [*range(segment, words.sub_keys), *range(segment), -1]]
    log_p, best = _most_suspicious(totals, EXCERPT_SHARE)
    return log_p, Hypothesis(0, words.count, int(leads[best]) * STEP, EXCERPT_SHARE / len(leads))


def _best_part(words: Words, runs: np.ndarray) -> tuple[float, Hypothesis]:
    """Only one passage is marked."""
    lengths = np.arange(1, STEPS + 1)
    fits = (np.arange(len(runs))[:, None] + lengths <= len(runs)) & (lengths >= SHORTEST_PART)
    firsts, lasts = np.nonzero(fits & (lengths < len(runs)))
    log_p, best = _most_suspicious(runs[firsts, lasts], PART_SHARE)
    start, end = int(firsts[best]) * STEP, int(firsts[best] + lasts[best] + 1) * STEP
    return log_p, Hypothesis(start, min(end, words.count), SEGMENT, PART_SHARE / len(firsts))
