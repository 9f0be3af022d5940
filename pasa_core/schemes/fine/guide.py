"""Strong marking: the bonus that steers a beam search towards the words whose clocks carry evidence."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from ...backends.hub import token_texts
from ...maps.cluster_map import ClusterMap
from ...maps.lexicon import word_of
from .clocks import ALONE, SEGMENT, Clocks

ALONE_BONUS, PAIRED_BONUS = 2.0, 0.8  # nats for each nat of evidence; the first kind survives rewording
REPEAT_PRICE = 0.4  # nats for a clock that is used up. Any search for likely text tends to repeat itself
LOOP = 8  # repeated words in a row, past which that price rises
MOST_EVIDENCE = 6.0  # nats of one clock that earn a bonus, so that no word is worth any price
SUB_KEY_CHOICES = 16  # the search keeps the best of so many, drawn at random
HANDICAP = 8.0  # nats, for each nat by which a sub-key likes everyday words
RAMP = 4  # tokens over which the bonus rises: after an odd first word, a model loses the question
OPENING_BOOST, OPENING = 0.4, 30  # more bonus at first, fading over so many tokens, for short answers
_WORD_ENDING = regex.compile(r"\p{Ll}")


class TokenKinds(NamedTuple):
    """Each is [token]."""

    rewarded: np.ndarray  # names and word endings are not: they are cheap evidence, so the search would invent them
    ending: np.ndarray
    capitalised: np.ndarray


@lru_cache(8)
def token_kinds(cluster_map: ClusterMap) -> TokenKinds:
    texts = token_texts(cluster_map.load_tokenizer())
    everyday = {text[1:] for text in texts if text.startswith(" ")}
    capitalised = np.array([text.strip()[:1].isupper() for text in texts])
    name = np.array([upper and word_of(text) not in everyday for text, upper in zip(texts, capitalised, strict=True)])
    ending = np.array([bool(_WORD_ENDING.match(text)) for text in texts])
    return TokenKinds(~name & ~ending, ending, capitalised)


def worth(u: np.ndarray) -> np.ndarray:
    """For U [..., sub-key]. Against the mean over sub-keys, so that counting words in many answers shows no liking."""
    evidence = np.minimum(-np.log(u), MOST_EVIDENCE)
    return evidence - (evidence.mean(-1, keepdims=True) if u.shape[-1] >= SUB_KEY_CHOICES else 1)


def everyday_liking(clocks: Clocks) -> np.ndarray:
    """[sub-key]. One that likes everyday words would be chosen for many answers, from which a thief could learn it."""
    clusters = np.flatnonzero(~clocks.map.common[: clocks.map.size])
    liking = clocks.map.masses[clusters] @ np.exp(worth(clocks.uniform(np.full_like(clusters, ALONE), clusters)))
    return np.log(liking.clip(1e-20))  # a small map of format 1 may have no such cluster


class FineGuide:
    """A `Guide`. Each beam has its own clocks so far, and its own bonus under each sub-key that is still in play."""

    def __init__(self, clocks: Clocks, rng: np.random.Generator) -> None:
        self.clocks, self.rng = clocks, rng
        self.kinds = token_kinds(clocks.map)
        self.sub_keys = rng.permutation(clocks.sub_keys)[:SUB_KEY_CHOICES]
        self.names = np.empty((1, 0), np.int64)  # [beam, token]
        self.previous, self.words = np.full(1, clocks.map.size), np.zeros(1, int)  # [beam]
        self.repeated = np.zeros(1, int)  # [beam]: how many words in a row had a used clock
        self.bonus = -HANDICAP * everyday_liking(clocks)[None, self.sub_keys]  # [beam, sub-key]
        # The part of it that is lost if the last word goes on. The detector reads "Air" + "plane" as " airplane".
        self.provisional = np.zeros_like(self.bonus)

    def _name(self, segment: np.ndarray, contexts: np.ndarray | int, clusters: np.ndarray) -> np.ndarray:
        return (segment * (self.clocks.map.states + 1) + contexts) * self.clocks.map.states + clusters

    def _is_used(self, names: np.ndarray) -> np.ndarray:
        return (names[:, :, None] == self.names[:, None, :]).any(2)

    def total_bonus(self, candidates: np.ndarray) -> np.ndarray:
        cluster_map, segment = self.clocks.map, self.words[:, None] // SEGMENT
        clusters = cluster_map.clusters_of(candidates).astype(np.int64)
        alone = ~cluster_map.common[clusters] & ~self._is_used(self._name(segment, ALONE, clusters))
        contexts = np.where(alone, ALONE, 1 + self.previous[:, None])
        names = self._name(segment, contexts, clusters)
        is_word = clusters != cluster_map.size
        counts = is_word & ~self._is_used(names)

        u = self.clocks.uniform(contexts.ravel(), clusters.ravel()).reshape(*clusters.shape, -1)
        in_play = (self.sub_keys + segment[:, :, None]) % self.clocks.sub_keys
        step = self.names.shape[1]
        weight = min((step + 1) / RAMP, 1) * (1 + OPENING_BOOST * math.exp(-step / OPENING))
        rates = weight * np.where(alone, ALONE_BONUS, PAIRED_BONUS) * counts * self.kinds.rewarded[candidates]
        gain = rates[:, :, None] * np.take_along_axis(worth(u), in_play, 2)
        bonus = self.bonus[:, None] + gain - self.kinds.ending[candidates, None] * self.provisional[:, None]
        repeated = (self.repeated[:, None] + is_word) * ~counts
        bonus -= (REPEAT_PRICE * np.maximum(repeated / LOOP, 1) * (is_word & ~counts))[:, :, None]
        self._offered = clusters, names, repeated, bonus, gain * self.kinds.capitalised[candidates, None]
        return bonus.max(2)

    def advance(self, parents: np.ndarray, choices: np.ndarray) -> None:
        clusters, names, self.repeated, self.bonus, self.provisional = (own[parents, choices] for own in self._offered)
        is_word = clusters != self.clocks.map.size
        self.names = np.column_stack([self.names[parents], names])
        self.previous, self.words = np.where(is_word, clusters, self.previous[parents]), self.words[parents] + is_word
