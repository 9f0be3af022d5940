"""A written text with the facts of its writing, and why its mark may be too faint to find."""

from typing import NamedTuple

import numpy as np

from ..maps.cluster_map import ClusterMap
from ..result import Detection
from .settings import EXACT, SHORT_ANSWER, Sampling

PREDICTABLE = 0.6  # nats a token
LEAST_READ = 0.5  # of the letters
LEAST_FRESH = 0.5  # of the words


class Answer(NamedTuple):
    text: str
    sampling: Sampling
    prompt_tokens: int
    tokens: int
    surprisal: float  # nats: how much choice the model had, which bounds the evidence
    ended: bool  # by the model itself or by a stop string, rather than by the length

    def why_faint(self, found: Detection, cluster_map: ClusterMap) -> str:
        """Why this text, which was marked with that map and whose check is `found`, is so faint."""
        read = [token for token in found.tokens if token.cluster >= 0]
        letters = sum(map(str.isalpha, self.text))
        share = sum(sum(map(str.isalpha, self.text[token.start : token.end])) for token in read) / max(letters, 1)
        advice = "It takes a model, and a map, that know this language."
        if letters > SHORT_ANSWER and share < LEAST_READ:
            return f"The map reads only {share:.0%} of this text's letters. {advice}"
        if self.tokens < SHORT_ANSWER:
            return f"Evidence builds up word by word, and {self.tokens} tokens are too few. Ask for a longer answer."
        if letters < LEAST_READ * len(self.text):
            return "Only words carry the mark, and this text is mostly digits, symbols and spacing."
        if found.scored < LEAST_FRESH * len(read) and not found.part:
            return "The text repeats itself, and a repeat adds no evidence. Raise the temperature, or ask otherwise."
        if self.surprisal < PREDICTABLE * self.tokens:
            return (
                "The mark hides in the model's free choices, and here it had few: nearly every word was predictable "
                f"({self.surprisal / self.tokens:.2f} nats a token). Ask an open question, or raise the temperature."
            )
        clusters = np.array([token.cluster for token in read])
        if found.settings["map"] == cluster_map.digest and cluster_map.foreignness(clusters):
            return f"To the map these words are foreign, so the check asks for far more evidence. {advice}"
        stronger = ", or use strong marking" if self.sampling.mode == EXACT else ""
        return f"Evidence builds up word by word, and {self.tokens} tokens gave too little. Ask for more{stronger}."
