"""Choosing the changes: the cheapest that reach the p-value under any one sub-key, each checked in its sentence."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, product

import numpy as np

from ..backends.models import load_model
from ..errors import PasaError
from ..limits import DEFAULT_FPR
from ..text.normalise import well_formed
from .entailment import means_the_same
from .marked_text import Change, MarkedText, with_changes
from .phrases import is_risky
from .stretches import stretches
from .substitutes import NARROW, WIDE, Sentence, Substitute, substitutes

MOST_STRETCHES = 2
BASE_COST, RISK_COST = 1.5, 2.5  # nats, for any change and for a risky one
PRICE = 0.4  # of evidence, for each nat of cost, when sub-keys are shortlisted
SUB_KEY_TRIES = 12
LEAST_GAIN = 0.7
USUAL_AIM = DEFAULT_FPR / 5  # so that a small edit, or a second key, does not undo the mark


@dataclass(frozen=True)
class Detector:
    """What the marker needs to know of a text."""

    evidence: Callable[[str], np.ndarray]  # its S above chance, [sub-key]
    p_value: Callable[[str], float]


class Marker:
    """Marks one stretch of a text. A plan is a list of changes, with the best value for their cost first."""

    def __init__(
        self, text: str, stretch: list[Sentence], offered: list[Substitute], detector: Detector, device: str | None
    ) -> None:
        self.text, self.stretch, self.detector = text, stretch, detector
        self.costs = {own: cost + BASE_COST + RISK_COST * is_risky(own.before, own.after) for own, cost in offered}
        self.offers, self.refused = list(self.costs), set[Change]()
        self.unchanged = self._evidence([])
        self.gains = np.array([self._evidence([change]) for change in self.offers]) - self.unchanged  # [offer, sub-key]
        self.means_the_same = cache(partial(means_the_same, device=device))

    def _evidence(self, changes: Sequence[Change]) -> np.ndarray:
        start, end = self.stretch[0].span[0], self.stretch[-1].span[1]
        return self.detector.evidence(with_changes(self.text, changes, start, end))

    def _shortlist(self) -> list[int]:
        """The sub-keys that have most to gain, if each word took its best offer."""
        worth = self.gains - PRICE * np.array([*self.costs.values()])[:, None]
        _, firsts = np.unique([change.start for change in self.offers], return_index=True)
        promise = self.unchanged + np.maximum.reduceat(worth, firsts).clip(0).sum(0)
        return np.argsort(-promise)[:SUB_KEY_TRIES].tolist()

    def _longest_plan(self, sub_key: int) -> list[Change]:
        """Each offer in turn that still gains. None touches another, since it was judged beside unchanged words."""
        gains = dict(zip(self.offers, self.gains[:, sub_key], strict=True))
        changes, now = list[Change](), self.unchanged[sub_key]
        for change in sorted(gains, key=lambda change: -gains[change] / self.costs[change]):
            touches = any(change.start <= made.end + 2 and made.start <= change.end + 2 for made in changes)
            if touches or gains[change] <= LEAST_GAIN or change in self.refused:
                continue
            if (changed := self._evidence([*changes, change])[sub_key]) - now > LEAST_GAIN:
                changes, now = [*changes, change], changed
        return changes

    def _plan(self, sub_key: int, aim: float) -> list[Change]:
        """As few changes as reach the p-value `aim`; none if all fall short."""
        changes = self._longest_plan(sub_key)

        def is_enough(count: int) -> bool:
            return self.detector.p_value(with_changes(self.text, changes[:count])) <= aim

        return changes[: bisect_left(range(len(changes)), True, key=is_enough)] if is_enough(len(changes)) else []

    def _keeps_meaning(self, changes: list[Change]) -> bool:
        """Of the sentence that has the last of them."""
        span = next(own.span for own in self.stretch if changes[-1].start < own.span[1])
        pair = (with_changes(self.text, own, *span) for own in ([], changes))
        return self.means_the_same(*(" ".join(well_formed(own).split()) for own in pair))

    def _cheapest(self, aim: float) -> MarkedText | None:
        """A plan with a change that fails its check is made again without that change."""
        plans = {sub_key: self._plan(sub_key, aim) for sub_key in self._shortlist()}
        while plans := {sub_key: plan for sub_key, plan in plans.items() if plan}:
            sub_key, plan = min(plans.items(), key=lambda own: sum(self.costs[change] for change in own[1]))
            failed = (change for count, change in enumerate(plan, 1) if not self._keeps_meaning(plan[:count]))
            if not (change := next(failed, None)):
                return with_changes(self.text, plan)
            self.refused.add(change)
            plans[sub_key] = self._plan(sub_key, aim)
        return None

    def marked(self, aims: Sequence[float]) -> MarkedText | None:
        """With the first of these p-values that can be reached."""
        return next(filter(None, map(self._cheapest, aims)), None)


def marking(
    text: str, detector: Detector, strength: float | None, rewriter: str, device: str | None
) -> Iterator[MarkedText | None]:
    """None after each step, and at last `text` with a p-value of `strength` or less."""
    aims = [strength] if strength else [USUAL_AIM, DEFAULT_FPR]
    if detector.p_value(text) <= aims[-1]:
        yield with_changes(text, [])
        return
    for breadth, stretch in product((NARROW, WIDE), islice(stretches(text), MOST_STRETCHES)):
        if not (model := load_model(rewriter, device)).is_chat:
            raise PasaError(f"{rewriter} is a base model and cannot follow an instruction. Rewrite with a chat model.")
        for offered in substitutes(model, well_formed(text), stretch, breadth):
            marked = Marker(text, stretch, offered, detector, device).marked(aims) if offered else None
            yield marked
            if marked:
                return
    raise PasaError(
        f"This text cannot carry the mark: no safe changes reach p = {aims[-1]:g}. "
        "It takes 150 words or more of English prose, outside quotations and code."
    )
