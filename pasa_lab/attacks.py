"""Every attack by name, for the page and for the experiments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from pasa_core.errors import PasaError
from pasa_core.limits import check_number
from pasa_core.storage import ASSETS

from . import edits

MODEL_FREE = ("delete", "insert", "shuffle", "bury")
ATTACKS = ("replace", "span", "paraphrase", *MODEL_FREE)
INSTRUCTION = (
    "Rewrite the passage below in your own words, sentence by sentence. Keep every detail and about the same length. "
    "Give only the rewritten passage."
)


def shipped_human_texts() -> list[str]:
    return [path.read_text("utf-8").strip() for path in sorted((ASSETS / "human").glob("*.txt"))]


@dataclass(frozen=True)
class Attacker:
    masked_model: str = "FacebookAI/roberta-base"
    span_model: str = "google-t5/t5-base"  # Flan-T5's instruction tuning has lost the filling of spans
    paraphraser: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    instruction: str = INSTRUCTION
    cover: Sequence[str] = field(default_factory=shipped_human_texts, repr=False)

    def steps(self, attack: str, texts: list[str], strength: float, seed: int | None = None) -> Iterator[list[str]]:
        """Yield the attacked texts, last in their final form. Strength runs from 0, which changes nothing, to 1."""
        if attack not in ATTACKS:
            raise PasaError(f"The attack must be one of {', '.join(ATTACKS)}; not {attack!r:.40}.")
        check_number("The strength", strength, 0, 1)
        rng = np.random.default_rng(seed)
        if strength == 0:
            yield texts
        elif attack == "paraphrase":
            from .paraphrase import paraphrase  # torch

            yield from paraphrase(texts, strength, rng, self.paraphraser, self.instruction)
        elif attack == "span":
            from .infill import replace_spans

            yield replace_spans(texts, strength, rng, self.span_model)
        elif attack == "replace":
            from .infill import replace_words

            yield [replace_words(text, strength, rng, self.masked_model) for text in texts]
        elif attack in ("insert", "bury"):
            yield [getattr(edits, attack)(text, strength, rng, self.cover) for text in texts]
        else:
            yield [getattr(edits, attack)(text, strength, rng) for text in texts]

    def run(self, attack: str, texts: list[str], strength: float, seed: int | None = None) -> list[str]:
        *_, final = self.steps(attack, texts, strength, seed)
        return final
