"""Wording that many texts of a batch share, such as a template or a footer.

An unlucky key would flag all texts with one template together, so such wording must not decide their verdicts.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from zlib import crc32

from ..result import Detection
from .normalise import WORD

RUN = 6  # words
FEWEST_TEXTS, LEAST_SHARE = 4, 0.02  # of the distinct texts, which have to hold a run
BEYOND_DOUBT = 1e-3  # times the false-alarm rate: so strong a mark counts even in shared wording
LEARNT_FROM = 2000  # words at each end of a text, which keeps memory bounded


def _runs(words: list[str]) -> list[int]:
    numbers = [crc32(word.encode()) for word in words]  # a string's own hash differs from process to process
    return [*map(hash, zip(*(numbers[first:] for first in range(RUN)), strict=False))]


class Boilerplate:
    def __init__(self, texts: Iterable[str]) -> None:
        texts = list(texts)
        distinct = {tuple(WORD.findall(text.lower())) for text in texts} if len(texts) >= FEWEST_TEXTS else set()
        counts = Counter(
            run for words in distinct for run in {*_runs([*words[:LEARNT_FROM]]), *_runs([*words[-LEARNT_FROM:]])}
        )
        least = max(FEWEST_TEXTS, LEAST_SHARE * len(distinct))
        self.runs = {run for run, count in counts.items() if count >= least}

    def blank_out(self, text: str) -> tuple[str, int]:
        """The text with spaces for its shared words, so that offsets hold, and how many those were."""
        runs = _runs([*map(str.lower, WORD.findall(text))])
        if self.runs.isdisjoint(runs):
            return text, 0
        shared = {first + step for first, run in enumerate(runs) if run in self.runs for step in range(RUN)}
        words, letters = [*WORD.finditer(text)], list(text)
        for index in shared:
            start, end = words[index].span()
            letters[start:end] = " " * (end - start)
        return "".join(letters), len(shared)

    def detect(self, detect: Callable[[str], Detection], text: str) -> Detection:
        """The verdict on the text's own wording. Where there is no mark either way, that on the whole text."""
        whole = detect(text)
        if not self.runs or whole.p_value <= whole.fpr * BEYOND_DOUBT:
            return whole
        own_wording, shared_words = self.blank_out(text)
        if not shared_words:
            return whole
        own = detect(own_wording)
        return replace(own, shared_words=shared_words) if whole.watermarked or own.watermarked else whole
