"""The attacks that run a model. Each imports torch only when it is used."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from .base import Attack, Attacked


@dataclass
class ModelAttack(Attack):
    needs_model = True

    @property
    def settings(self) -> dict[str, str]:
        return {name: str(value) for name, value in asdict(self).items()}


@dataclass
class ReplaceWords(ModelAttack):
    name = "replace"
    masked_model: str

    def apply(self, text: str, strength: float, rng: np.random.Generator) -> str:
        from .infill import replace_words

        return replace_words(text, strength, rng, self.masked_model)


@dataclass
class ReplaceSpans(ModelAttack):
    name = "span"
    span_model: str

    def steps(self, texts: list[str], strength: float, rng: np.random.Generator) -> Iterator[list[Attacked]]:
        from .infill import replace_spans

        yield [*map(Attacked, replace_spans(texts, strength, rng, self.span_model))]


@dataclass
class Paraphrase(ModelAttack):
    name = "paraphrase"
    paraphraser: str
    instruction: str | None

    def steps(self, texts: list[str], strength: float, rng: np.random.Generator) -> Iterator[list[Attacked]]:
        from .paraphrase import paraphrase

        return paraphrase(texts, strength, rng, self.paraphraser, self.instruction)


@dataclass
class RoundTrip(ModelAttack):
    name = "translate"
    translators: tuple[str, str]

    def steps(self, texts: list[str], strength: float, rng: np.random.Generator) -> Iterator[list[Attacked]]:
        from .seq2seq import round_trip

        yield [*map(Attacked, round_trip(texts, strength, rng, self.translators))]
