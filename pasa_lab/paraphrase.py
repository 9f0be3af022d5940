"""The attack that PASA exists for: a language model says it all again."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from pasa_core.errors import PasaError
from pasa_core.generation import decode
from pasa_core.models import LanguageModel, load_model
from pasa_core.sampler import PlainSampler
from pasa_core.settings import Sampling

from .edits import passages

MOST_COPY_PENALTY = 3.0  # nats, at full strength
PASSAGE = 1600  # characters


class CopyShySampler(PlainSampler):
    """Small models copy long stretches when asked to reword. This makes the next word of a copied run less likely."""

    def __init__(
        self, model: LanguageModel, sources: list[list[int]], penalty: float, rng: np.random.Generator
    ) -> None:
        super().__init__(rng.spawn(len(sources)))
        self.discount = math.exp(-penalty)
        self.recent = [(-1, -1)] * len(sources)
        self.copies: list[dict[tuple[int, int], list[int]]] = [defaultdict(list) for _ in sources]
        for copies, source in zip(self.copies, sources, strict=True):
            for first, second, third in zip(source, source[1:], source[2:], strict=False):
                if " " in model.text([second, third])[len(model.text([second])) :]:  # never break a word
                    copies[first, second].append(third)

    def __call__(self, q: Tensor, rows: Sequence[int]) -> list[int]:
        q = q.clone()
        for weights, row in zip(q, rows, strict=True):
            weights[self.copies[row].get(self.recent[row], [])] *= self.discount
        tokens = super().__call__(q, rows)
        for row, token in zip(rows, tokens, strict=True):
            self.recent[row] = (self.recent[row][1], token)
        return tokens


def paraphrase(
    texts: list[str], strength: float, rng: np.random.Generator, name: str, instruction: str
) -> Iterator[list[str]]:
    """Yield the rewrites as they grow. The strength is how hard copying is discouraged."""
    model = load_model(name)
    if not model.tokenizer.chat_template:
        raise PasaError(f"{name} is a base model and cannot follow an instruction. Paraphrase with a chat model.")
    pieces = [(number, piece) for number, text in enumerate(texts) for piece in passages(text, PASSAGE)]
    sources = [model.tokenizer.encode(piece, add_special_tokens=False) for _, piece in pieces]
    prompts = [model.encode_prompt(f"{instruction}\n\n{piece.strip()}") for _, piece in pieces]
    sampler = CopyShySampler(model, sources, MOST_COPY_PENALTY * strength, rng)
    sampling = Sampling(max_tokens=max(map(len, sources)) + 16, temperature=0.7, top_p=1.0, top_k=50)
    for drafts in decode(model, prompts, sampling, sampler):
        rewrites = [list[str]() for _ in texts]
        for (number, _), draft in zip(pieces, drafts, strict=True):
            rewrites[number].append(draft.text.strip())
        yield ["\n\n".join(parts) for parts in rewrites]
