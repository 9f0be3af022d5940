"""Strong marking's decoding loop: a beam search for a text that is both likely and strongly marked."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.special import entr, log_softmax
from torch import Tensor

from ..backends.models import LanguageModel
from ..errors import resources_explained
from .loop import Completion, decode
from .picker import Guide
from .sampler import PlainSampler
from .settings import Sampling

CANDIDATES = 24  # tokens tried after each beam
TEMPERATURE = 0.8  # of the likelihood that the bonus is weighed against, whatever the user's temperature
DELAY = 24  # tokens after which a choice is final, so that the text can stream
SAME_ENDING = 3  # beams that end in the same tokens are merged
RANK_NOISE = 0.25  # Gumbel noise on which candidates are kept, for each unit of the user's temperature
# An uncertain model offers more evidence, so the search drifts to openings that dodge the question. This is the price
# of each nat of that uncertainty, which fades over so many tokens.
ENTROPY_PRICE, OPENING = 0.6, 20
SHORT_ANSWER = 32  # tokens
TOO_FEW_TOKENS = 12  # for any verdict
SAFETY = 30  # times stronger than asked, since each unmarked word that follows dilutes the evidence

PValue = Callable[[str], float]


def likeliest(logits: Tensor, sampling: Sampling) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest tokens and their log-probabilities, [row, candidate]. Those past top-p get −∞."""
    log_p, tokens = logits.log_softmax(1).topk(min(CANDIDATES, sampling.top_k or CANDIDATES, logits.shape[1]))
    chances = log_p.exp()
    log_p.masked_fill_(chances.cumsum(1) - chances >= sampling.top_p, -torch.inf)
    return tokens.cpu().numpy(), log_p.cpu().numpy().astype(float)


class Beams:
    """The rival texts for one prompt, best first. Arrays are [beam], and an unused beam has a score of −∞."""

    def __init__(self, model: LanguageModel, sampling: Sampling, guide: Guide, p_value: PValue | None) -> None:
        self.completion, self.sampling, self.guide = Completion(model), sampling, guide
        self.p_value = p_value
        self.end_tokens = list(model.end_tokens)
        self.pending = np.empty((1, 0), int)  # [beam, token]: what is not final yet
        self.score, self.surprisal = np.zeros((2, 1))

    def _finalise(self, beam: int, count: int) -> None:
        self.completion.tokens += self.pending[beam, :count].tolist()
        self.completion.surprisal = float(self.surprisal[beam])
        self.pending = self.pending[:, count:]

    def finish(self, beam: int = 0) -> None:
        self._finalise(beam, self.pending.shape[1])

    def _is_strong_enough(self) -> bool:
        if not (self.sampling.strength and self.p_value):
            return False
        best_text = self.completion.model.text([*self.completion.tokens, *self.pending[0].tolist()])
        return self.p_value(best_text) < self.sampling.strength / SAFETY

    def _ranks(self, tokens: np.ndarray, log_p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's score, less the bonus, and what it is ranked by. Both are [beam, candidate]."""
        log_q = log_softmax(log_p / TEMPERATURE, 1)
        fade = math.exp(-(len(self.completion.tokens) + self.pending.shape[1]) / OPENING)
        scores = self.score[:, None] + log_q - ENTROPY_PRICE * fade * entr(np.exp(log_q)).sum(1, keepdims=True)
        bonus = self.guide.total_bonus(tokens)
        noise = self.sampling.temperature * self.guide.rng.gumbel(size=tokens.shape)
        if self._is_strong_enough():  # ordinary sampling, after the best beam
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

    def step(self, tokens: np.ndarray, log_p: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """From candidates [beam, candidate] to each new beam's parent and token; None once the text has ended."""
        scores, ranks = self._ranks(tokens, log_p)
        best = np.unravel_index(ranks.argmax(), ranks.shape)
        if tokens[best] in self.end_tokens:
            self.finish(int(best[0]))
            self.completion.ended = True
            return None
        ranks[np.isin(tokens, self.end_tokens)] = -np.inf
        if self.pending.shape[1] == DELAY:
            ranks[self.pending[:, 0] != self.pending[best[0], 0]] = -np.inf
            self._finalise(int(best[0]), 1)
        kept = self._select(tokens, ranks)
        parents, choices = np.array(kept + kept[:1] * (self.sampling.beams - len(kept))).T
        self.guide.advance(parents, choices)
        self.pending = np.column_stack([self.pending[parents], tokens[parents, choices]])
        self.score, self.surprisal = scores[parents, choices], self.surprisal[parents] - log_p[parents, choices]
        self.score[len(kept) :] = -np.inf
        return parents, tokens[parents, choices]


def _short_answers(
    model: LanguageModel, prompts: Sequence[Sequence[int]], sampling: Sampling, guides: Sequence[Guide]
) -> list[Completion | None]:
    """For each prompt, an ordinary sample, if that ends within a few words.

    So short an answer cannot carry a mark. The search would pass it over for a longer one, and lose the fact in it.
    """
    length, temperature = min(sampling.max_tokens, SHORT_ANSWER), min(sampling.temperature, TEMPERATURE)
    if length > TOO_FEW_TOKENS and not sampling.may_stop:
        return [None] * len(prompts)
    trial = replace(sampling, max_tokens=length, temperature=temperature)
    *_, samples = decode(model, prompts, trial, PlainSampler([guide.rng for guide in guides]))
    return [sample if sample.ended or length <= TOO_FEW_TOKENS else None for sample in samples]


@torch.inference_mode()
def search(
    model: LanguageModel,
    prompts: Sequence[Sequence[int]],
    sampling: Sampling,
    guides: Sequence[Guide],
    p_value: PValue | None = None,
) -> Iterator[list[Completion]]:
    """Yield the same completions after every step, each with its final tokens only. To stop, stop iterating.

    While `p_value` finds a text as strong as `sampling` asks, the search gives way to ordinary sampling.
    """
    model.check_room(max(prompts, key=len), sampling.max_tokens)
    short = _short_answers(model, prompts, sampling, guides)
    searches = {row: Beams(model, sampling, guides[row], p_value) for row, answer in enumerate(short) if not answer}
    completions = [answer or searches[row].completion for row, answer in enumerate(short)]
    if going := list(searches.values()):
        with resources_explained():
            batch = model.start([prompts[row] for row in searches])
            for step in range(1, sampling.max_tokens + 1):
                logits = model.usable_logits(batch, may_stop=sampling.may_stop)
                tokens, log_p = (rows.reshape(len(going), -1, rows.shape[1]) for rows in likeliest(logits, sampling))
                moves = {at: move for at, beams in enumerate(going) if (move := beams.step(tokens[at], log_p[at]))}
                going = [going[at] for at in moves]
                if not going or step == sampling.max_tokens:
                    break
                yield completions
                parents = [at * tokens.shape[1] + own_parents for at, (own_parents, _) in moves.items()]
                batch.step(np.stack(parents), np.stack([chosen for _, chosen in moves.values()]))
    for beams in going:
        beams.finish()
    yield completions
