"""The table of attacks, for the page and for the experiments. Importing it loads no torch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from pasa_core.errors import PasaError
from pasa_core.limits import check_number
from pasa_core.storage import ASSETS

from . import edits
from .base import Attack, Attacked, Edit
from .with_models import Paraphrase, ReplaceSpans, ReplaceWords, RoundTrip

__all__ = ["Attack", "Attacker"]


def shipped_human_texts() -> list[str]:
    return [path.read_text("utf-8").strip() for path in sorted((ASSETS / "human").glob("*.txt"))]


@dataclass(frozen=True)
class Attacker:
    """Every attack by name, with the models that they use."""

    masked_model: str = "FacebookAI/roberta-base"
    span_model: str = "google-t5/t5-base"  # Flan-T5's instruction tuning has lost the filling of spans
    paraphraser: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    instruction: str | None = None  # for the paraphraser; `{text}` in it stands for the passage
    translators: tuple[str, str] = ("google-t5/t5-base", "google/flan-t5-base")  # into French, and back
    cover: Sequence[str] = field(default_factory=shipped_human_texts, repr=False)  # human text to insert and bury in
    extra: Sequence[Attack] = ()

    @cached_property
    def attacks(self) -> dict[str, Attack]:
        table = [
            ReplaceWords(self.masked_model),
            ReplaceSpans(self.span_model),
            Paraphrase(self.paraphraser, self.instruction),
            RoundTrip(self.translators),
            Edit("synonyms", edits.swap_synonyms),
            Edit("delete", edits.delete),
            Edit("insert", partial(edits.insert, cover=self.cover)),
            Edit("shuffle", edits.shuffle),
            Edit("bury", partial(edits.bury, cover=self.cover)),
        ]
        return {attack.name: attack for attack in (*table, *self.extra)}

    def steps(self, name: str, texts: list[str], strength: float, seed: int | None = None) -> Iterator[list[Attacked]]:
        """Yield the attacked texts, last in their final form. Strength runs from 0, which changes nothing, to 1."""
        if name not in tuple(self.attacks):
            raise PasaError(f"The attack must be one of {', '.join(self.attacks)}; not {name!r:.40}.")
        check_number("The strength", strength, 0, 1)
        if strength == 0 or not texts:
            return iter([[*map(Attacked, texts)]])
        return self.attacks[name].steps(texts, strength, np.random.default_rng(seed))

    def run(self, name: str, texts: list[str], strength: float, seed: int | None = None) -> list[str]:
        *_, final = self.steps(name, texts, strength, seed)
        return [attacked.text for attacked in final]
