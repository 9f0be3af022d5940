"""The hypothesis that a text is made of pieces, some unmarked and the others each on a sub-key of its own.

That covers answers that were joined, and several passages among human text. A Markov chain gives every such division
a share of the false-alarm rate, the Viterbi algorithm proposes one from rough scores, and the test of it is exact.
"""

import math
from itertools import groupby

import numpy as np

from .clocks import SEGMENT
from .detector import BY_CLUSTER, BY_PAIR, Test, Words

STEP = 8  # words
UNMARKED = -1
# The chain's chances, for each step of a marked piece: that it ends, takes the next sub-key, or takes any other.
END, NEXT, SWITCH = 1 / 64, 1 / 32, 1 / 32
TILT = 0.45  # rough scores take marked evidence to be 1 / (1 − TILT) times the usual
FRESH_AFTER = 48  # words; they also take a rare cluster to be a first use again after so many
LONE_PIECE = 0.01  # and propose a piece among unmarked text only if it is this unlikely by chance
SHORT_ANSWER = 5  # steps


def rough_scores(words: Words) -> np.ndarray:
    """[step, sub-key]: the log-likelihood ratio of being marked."""
    at = np.arange(words.count)
    alone = words.rare & ((words.last_use[BY_CLUSTER] < 0) | (words.last_use[BY_CLUSTER] < at - FRESH_AFTER))
    kind = np.where(alone, BY_CLUSTER, BY_PAIR)
    clock, last_use = words.clock[kind, at], words.last_use[kind, at]
    fresh, firsts = (last_use < 0) | (last_use < at - SEGMENT), at[::STEP]
    evidence = np.add.reduceat(words.evidence.take(clock, 0) * fresh[:, None], firsts)
    return TILT * evidence + math.log1p(-TILT) * np.add.reduceat(words.shape[clock] * fresh, firsts)[:, None]


def has_a_suspicious_run(scores: np.ndarray) -> bool:
    """Whether any short answer's worth of words stands out. Most unmarked texts are spared the search."""
    totals = scores.cumsum(0)
    return bool((totals[SHORT_ANSWER:] - totals[:-SHORT_ANSWER]).max(initial=0) > math.log(scores.size))


def likeliest_path(scores: np.ndarray) -> np.ndarray:
    """[step]: its sub-key, or UNMARKED."""
    steps, sub_keys = scores.shape
    stay, end, following, switch = np.log([1 - END - NEXT - SWITCH, END, NEXT, SWITCH / sub_keys])
    begin, own = math.log(LONE_PIECE / steps / sub_keys), np.arange(sub_keys)
    before = np.roll(own, 1)
    marked, unmarked = scores[0] + math.log(LONE_PIECE / sub_keys), 0.0
    sources = np.empty((steps, sub_keys + 1), np.int8)  # the last column is for UNMARKED
    for step in range(1, steps):
        best = int(marked.argmax())
        jump, jump_from = max((marked[best] + switch, best), (unmarked + begin, UNMARKED))
        unmarked, sources[step, UNMARKED] = max((marked[best] + end, best), (unmarked, UNMARKED))
        staying, moving_on = marked + stay, marked[before] + following
        going_on = np.maximum(staying, moving_on)
        sources[step, :-1] = np.where(going_on > jump, np.where(staying > moving_on, own, before), jump_from)
        marked = np.maximum(going_on, jump) + scores[step]
    path = [int(marked.argmax()) if marked.max() > unmarked else UNMARKED]
    for step in range(steps - 1, 0, -1):
        path.append(int(sources[step, path[-1]]))
    return np.array(path[::-1])


def log_share(path: np.ndarray, sub_keys: int) -> float:
    """The chain's log-probability of this path. Over all paths of one length, the probabilities add up to at most 1."""
    before, after, begin = path[:-1], path[1:], 1 / len(path)
    from_marked = np.select(
        [after == UNMARKED, after == before, after == (before + 1) % sub_keys],
        [END, 1 - END - NEXT - SWITCH, NEXT],
        SWITCH / sub_keys,
    )
    chances = np.where(before == UNMARKED, np.where(after == UNMARKED, 1 - begin, begin / sub_keys), from_marked)
    return float(np.log(chances).sum()) + math.log(0.5 if path[0] == UNMARKED else 0.5 / sub_keys)


def test_path(words: Words, path: np.ndarray, share: float) -> Test | None:
    """The exact test of one path; None if it marks nothing."""
    sub_key = path.repeat(STEP)[: words.count]
    if not len(covered := np.flatnonzero(sub_key != UNMARKED)):
        return None
    lengths = [len(list(run)) * STEP for _, run in groupby(path.tolist())]
    piece_start = np.repeat(np.cumsum([0, *lengths[:-1]]), lengths)[covered]
    log_tries = -log_share(path, words.sub_keys) - math.log(share)
    return words.test_words(covered, piece_start, sub_key[covered], log_tries)
