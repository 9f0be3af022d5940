"""The data, models, keys and sampling of an evaluation."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pasa_core import PasaError
from pasa_core.backends.hub import DEFAULT_MODEL
from pasa_core.generation.settings import Sampling
from pasa_core.keys import Key
from pasa_core.limits import check_number, check_prompt

from ..attacks import Attacker, shipped_human_texts
from .tasks import Task

PROMPTS = (
    "Explain in detail how a city could cut its traffic.",
    "Write a story about a cartographer who loses her way.",
    "What should I think about before learning a musical instrument as an adult?",
    "Describe the causes and effects of the industrial revolution.",
    "Write a long letter to a friend about a week spent in the mountains.",
    "Give a thorough account of the pros and cons of remote work.",
    "How do forests influence the climate? Go into detail.",
    "Write a review of an imaginary restaurant by the sea.",
)


@dataclass(frozen=True)
class Protocol:
    prompts: Sequence[str] = field(default=PROMPTS, repr=False)
    human: Sequence[str] = field(default_factory=shipped_human_texts, repr=False)  # the negatives
    openings: Sequence[str] = field(default=(), repr=False)  # for a base model to continue; by default, `human`
    chat_model: str = DEFAULT_MODEL
    base_model: str = "HuggingFaceTB/SmolLM2-360M"
    surrogate: str | None = None
    judge: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    attacker: Attacker = field(default_factory=Attacker)
    max_tokens: int | None = None  # this and the next two replace each setting's own
    temperature: float | None = None
    top_p: float | None = None
    key: str = field(default="pasa-eval", repr=False)  # public on purpose, so that runs can be repeated
    keys: int = 4  # batches take turns among the key and others made from it
    cluster_map: Path | None = None  # for the methods of its scheme

    def __post_init__(self) -> None:
        check_number("keys", self.keys, 1, 1000, whole=True)
        if not self.prompts or not self.human:
            raise PasaError("An evaluation needs at least one prompt and one human text.")
        for prompt in self.prompts:
            check_prompt(prompt)

    def model(self, task: Task) -> str:
        return self.base_model if task.continues else self.chat_model

    def sampling(self, task: Task) -> Sampling:
        changes = {name: getattr(self, name) for name in ("max_tokens", "temperature", "top_p")}
        return replace(task.sampling, **{name: value for name, value in changes.items() if value is not None})

    def key_number(self, number: int) -> Key:
        return Key(f"{self.key} {number}" if number else self.key)


def digest(texts: Sequence[str]) -> str:
    """Names a list of texts."""
    return f"{len(texts)} texts, {hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()[:8]}"
