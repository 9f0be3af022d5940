"""Trying several keys, maps, settings or recipients on one text, while they share one false-alarm rate."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .keyring import FIRST
from .keys import Key
from .profile import Profile
from .schemes.base import PART_NEEDS_P, Finding, Query

OLDEST_SHARE = 0.5


class Candidate(NamedTuple):
    profile: Profile
    key: Key
    share: float  # of the false-alarm rate


def own_candidates(profile: Profile, keys: Sequence[Key], share: float = 1) -> list[Candidate]:
    """Each key with each map. The first key with the oldest map keeps half, so that old text outlasts new keys."""
    pairs = [(own, key) for key in keys for own in profile.candidates]
    if len(pairs) == 1:
        return [Candidate(*pairs[0], share)]
    oldest = (profile.candidates[-1], next((key for key in keys if key.name == FIRST), keys[0]))
    others = (1 - OLDEST_SHARE) / (len(pairs) - 1)
    return [Candidate(*pair, share * (OLDEST_SHARE if pair == oldest else others)) for pair in pairs]


@lru_cache(1)
def _numbers(names: tuple[str, ...]) -> list[int]:
    """Kept, as every text of a batch has the same list."""
    return [*map(Key.recipient_number, names)]


def likeliest_recipient(profile: Profile, keys: Sequence[Key], text: str, names: Sequence[str]) -> tuple[Key, float]:
    """The key for the recipient whose own evidence is strongest, and its log p-value, corrected for all the others."""
    numbers = _numbers(tuple(names))
    log_p = np.array([profile.scheme.trace(profile.map, key, text, numbers) for key in keys])
    key, name = divmod(int(log_p.argmin()), len(names))
    return keys[key].for_recipient(names[name]), min(log_p.min() + math.log(log_p.size), 0)


def best_candidate(candidates: Sequence[Candidate], query: Query) -> tuple[Candidate, Finding]:
    """The one with the strongest evidence, and its finding with the weighted Bonferroni correction.

    The first stands unless another is suspicious on its own, so that the result for unmarked text does not jump about.
    """
    findings = [
        profile.scheme.examine(profile.map, key, query._replace(fpr=query.fpr * share))
        for profile, key, share in candidates
    ]
    log_p = [
        0.0 if found.too_short else min(found.log_p - math.log(candidate.share), 0)
        for candidate, found in zip(candidates, findings, strict=True)
    ]
    best = log_p.index(min(log_p)) if min(log_p) <= math.log(max(PART_NEEDS_P, query.fpr)) else 0
    return candidates[best], replace(findings[best], log_p=log_p[best])
