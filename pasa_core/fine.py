"""The default scheme: from a text to its words' clocks, and from their best test to a finding."""

import numpy as np

from . import gamma
from .clocks import SEGMENT, FinePicker
from .evidence import Clocks, Reading, Test
from .hub import Source
from .keys import Key
from .lexicon import NO_WORD, lexicon_of
from .profile import Profile
from .rereading import Rereading
from .result import Checkpoint, Tokens
from .scheme import Finding, trace_stops

MIN_CLOCKS = 10
_STATES = np.array(["unscored", "repeat", "miss", "match"], object)


class Fine:
    """An `assistant` weighs words by how free their choice looks. It never sees the key, so p stays exact."""

    def __init__(self, profile: Profile, assistant: Source | None) -> None:
        self.profile, self.assistant = profile, assistant

    def picker(self, key: Key, rng: np.random.Generator) -> FinePicker:
        return FinePicker(self.profile, key, rng)

    def examine(self, key: Key, text: str, fpr: float, *, trace: bool) -> Finding:
        ends, ids = lexicon_of(self.profile.map).read(text)
        starts = np.concatenate([[0], ends])[:-1]
        clusters = np.where(ids == NO_WORD, -1, self.profile.map.clusters[ids])
        words = np.flatnonzero(ids != NO_WORD)
        test = Test(0.0, 1.0, Reading(0, 0, SEGMENT, 1.0), np.zeros(0), np.zeros(0, int), np.zeros(0, bool))
        reread = self.assistant and Rereading(text, self.profile.map, self.assistant)
        if len(words):
            surprisal = reread.surprisal(ends)[words] if reread and len(words) >= MIN_CLOCKS else None
            test = Clocks(self.profile, key, clusters[words], surprisal).best_test()
        read = words[test.reading.start : test.reading.end]
        tries, shape = test.tries, float(test.shape.sum())
        scored = int(np.count_nonzero(test.shape))

        evidence, state = np.zeros(len(ids)), np.zeros(len(ids), int)
        evidence[read], state[read] = test.evidence, 1 + (test.shape > 0) + test.match
        checkpoints = []
        if trace and scored:
            at = trace_stops(len(read)) - 1
            curves = (ends[read[at]], test.evidence.cumsum()[at], gamma.threshold(fpr, test.shape.cumsum()[at], tries))
            checkpoints = list(map(Checkpoint._make, zip(*(curve.tolist() for curve in curves), strict=True)))
        return Finding(
            score=float(test.evidence.sum()),
            threshold=float(gamma.threshold(fpr, shape or 1, tries)),
            chance=float(gamma.threshold(0.5, shape, self.profile.sub_keys)) if shape else 0.0,
            log_p=test.log_p,
            scored=scored,
            too_short=scored < MIN_CLOCKS,
            part=(int(starts[read[0]]), int(ends[read[-1]])) if len(read) < len(words) else None,
            tokens=Tokens(starts, ends, ids, clusters, state == 3, evidence, _STATES[state], np.full(len(ids), None)),
            trace=checkpoints,
        )
