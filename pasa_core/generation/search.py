"""Strong marking: a beam search for a text that is both likely and strongly marked."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import entr, log_softmax

from ..backends.batch import Move
from ..backends.models import LanguageModel
from .completion import Completion
from .picker import Guide
from .sampler import PlainSampler, SampleWriter
from .settings import SHORT_ANSWER, Sampling

CANDIDATES = 24  # tokens tried after each beam
TEMPERATURE = 0.8  # of the likelihood that the bonus is weighed against, whatever the user's temperature
DELAY = 24  # tokens after which a choice is final, so that the text can stream
SAME_ENDING = 3  # beams that end in the same tokens are merged
RANK_NOISE = 0.25  # Gumbel noise on which candidates are kept, for each unit of the user's temperature
# An uncertain model offers more evidence, so the search drifts to openings that dodge the question. This is the price
# of each nat of that uncertainty, which fades over so many tokens.
ENTROPY_PRICE, OPENING = 0.6, 20
SAMPLED = 3  # first tokens. Left to choose them, the search favours a preamble such as "As an AI model"
TOO_FEW_TOKENS = 12  # for any verdict
SAFETY = 30  # times stronger than asked, since each unmarked word that follows dilutes the evidence

PValue = Callable[[str], float]


def likeliest(logits: np.ndarray, sampling: Sampling) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest tokens and their log-probabilities, [row, candidate]. Those past top-p get −∞."""
    count = min(CANDIDATES, sampling.top_k or CANDIDATES, logits.shape[1])
    # Among the highest of so many runs there are `count` tokens, so none below the lowest of those can be wanted.
    floors = np.maximum.reduceat(logits, np.arange(count) * (logits.shape[1] // count), 1).min(1)
    tokens = np.empty((len(logits), count), np.intp)
    for row, own, floor in zip(tokens, logits, floors, strict=True):
        high = np.flatnonzero(own >= floor)
        row[:] = high[np.argsort(-own[high])[:count]]
    log_p = np.take_along_axis(logits, tokens, 1).astype(float) - np.log(np.exp(logits).sum(1, keepdims=True))
    chances = np.exp(log_p)
    return tokens, np.where(chances.cumsum(1) - chances < sampling.top_p, log_p, -np.inf)


class Beams:
    """The rival texts for one prompt, best first. Arrays are [beam]."""

    def __init__(self, completion: Completion, guide: Guide, p_value: PValue | None) -> None:
        self.completion, self.sampling, self.guide, self.p_value = completion, completion.sampling, guide, p_value
        self.end_tokens = list(completion.model.end_tokens)
        self.pending = np.empty((1, 0), int)  # [beam, token]: what is not final yet
        self.score, self.surprisal = np.zeros((2, 1))

    def _finalise(self, beam: int, count: int | None = None) -> None:
        final = self.pending[beam, :count].tolist()
        self.completion.extend(final)
        self.completion.surprisal = float(self.surprisal[beam])
        self.pending = self.pending[:, len(final) :]

    def _is_strong_enough(self) -> bool:
        if not (self.sampling.strength and self.p_value):
            return False
        best_text = self.completion.model.text([*self.completion.tokens, *self.pending[0].tolist()])
        return self.p_value(best_text) < self.sampling.strength / SAFETY

    def _ranks(self, tokens: np.ndarray, log_p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's score, less the bonus, and what it is ranked by. Both are [beam, candidate]."""
        log_q = log_softmax(log_p / TEMPERATURE, 1)
        position = len(self.completion.tokens) + self.pending.shape[1]
        fade = math.exp(-position / OPENING)
        scores = self.score[:, None] + log_q - ENTROPY_PRICE * fade * entr(np.exp(log_q)).sum(1, keepdims=True)
        bonus = self.guide.total_bonus(tokens)
        noise = self.sampling.temperature * self.guide.rng.gumbel(size=tokens.shape)
        if position < SAMPLED or self._is_strong_enough():  # ordinary sampling, after the best beam
            ranks = np.full(tokens.shape, -np.inf)
            ranks[0, (log_p[0] + noise[0]).argmax()] = 0
            return scores, ranks
        return scores, scores + bonus + RANK_NOISE * noise

    def _select(self, tokens: np.ndarray, ranks: np.ndarray) -> list[tuple[int, int]]:
        """The best candidates that end differently, and agree on the token that becomes final."""
        kept: dict[tuple[int, ...], tuple[int, int]] = {}
        for index in np.argsort(-ranks, axis=None)[: np.isfinite(ranks).sum()].tolist():
            beam, choice = divmod(index, ranks.shape[1])
            kept.setdefault((*self.pending[beam, 1 - SAME_ENDING :].tolist(), tokens[beam, choice]), (beam, choice))
            if len(kept) == self.sampling.beams:
                break
        return list(kept.values())

    def step(self, logits: np.ndarray) -> Move | None:
        tokens, log_p = likeliest(logits, self.sampling)
        scores, ranks = self._ranks(tokens, log_p)
        best = np.unravel_index(ranks.argmax(), ranks.shape)
        if tokens[best] in self.end_tokens:
            self._finalise(int(best[0]))
            self.completion.ended = True
            return None
        ranks[np.isin(tokens, self.end_tokens)] = -np.inf
        if self.pending.shape[1] == DELAY:
            ranks[self.pending[:, 0] != self.pending[best[0], 0]] = -np.inf
            self._finalise(int(best[0]), 1)
        parents, choices = np.array(self._select(tokens, ranks)).T
        self.guide.advance(parents, choices)
        self.pending = np.column_stack([self.pending[parents], tokens[parents, choices]])
        self.score, self.surprisal = scores[parents, choices], self.surprisal[parents] - log_p[parents, choices]
        if len(self.completion.tokens) + self.pending.shape[1] == self.sampling.max_tokens:
            self._finalise(0)
        return None if self.completion.is_done else Move(parents.tolist(), tokens[parents, choices].tolist())


class SearchWriter:
    """A `Writer`. While `p_value` finds the text as strong as `sampling` asks, it gives way to ordinary sampling.

    At first an ordinary sample runs beside the beams, as row 0, and is the answer if it ends within a few words. So
    short an answer cannot carry a mark: the search would pass it over for a longer one, and lose the fact in it.
    """

    def __init__(
        self, model: LanguageModel, prompt: list[int], sampling: Sampling, guide: Guide, p_value: PValue | None = None
    ) -> None:
        self.completion = Completion(model, prompt, sampling)  # stays empty until it is known which is the answer
        self.beams = Beams(Completion(model, prompt, sampling), guide, p_value)
        length, temperature = min(sampling.max_tokens, SHORT_ANSWER), min(sampling.temperature, TEMPERATURE)
        trial = replace(sampling, max_tokens=length, temperature=temperature)
        self.sample = SampleWriter(model, prompt, trial, PlainSampler(guide.rng))

    def step(self, logits: np.ndarray) -> Move | None:
        if self.completion is self.beams.completion:
            return self.beams.step(logits)
        sample = self.sample.completion
        first_beam = 1 if sample.tokens else 0  # the prompt's one row is everybody's parent
        sampled = self.sample.step(logits[:1])
        if sample.ended or sample.sampling.max_tokens <= TOO_FEW_TOKENS:
            self.completion = sample
            return sampled
        searched = None if self.beams.completion.is_done else self.beams.step(logits[first_beam:])
        if not sampled:
            self.completion = self.beams.completion
        rows = [(0, sampled.tokens[0])] if sampled else []
        rows += [(first_beam + parent, token) for parent, token in zip(*searched or (), strict=True)]
        return Move(*zip(*rows, strict=True)) if rows else None
