"""Trying several keys, maps or settings on one text, while they share one false-alarm rate."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .keys import Key
from .profile import Profile
from .schemes.base import PART_NEEDS_P, Finding, Query


class Candidate(NamedTuple):
    profile: Profile
    key: Key


def best_candidate(candidates: Sequence[Candidate], query: Query) -> tuple[Candidate, Finding]:
    """The one with the strongest evidence, and its finding with Bonferroni's correction for all of them.

    The first stands unless another is suspicious on its own, so that the result for unmarked text does not jump about.
    """
    shared = query._replace(fpr=query.fpr / len(candidates))
    findings = [profile.scheme.examine(profile.map, key, shared) for profile, key in candidates]
    log_p = [0.0 if found.too_short else min(found.log_p + math.log(len(candidates)), 0) for found in findings]
    best = log_p.index(min(log_p)) if min(log_p) <= math.log(max(PART_NEEDS_P, query.fpr)) else 0
    return candidates[best], replace(findings[best], log_p=log_p[best])
