"""Generate, attack and score. A cell is one setting, one method and one attack."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import regex
import torch
from sklearn.preprocessing import normalize

from pasa_core.embedding import embed
from pasa_core.errors import PasaError
from pasa_core.generation import Draft, decode
from pasa_core.hub import DEFAULT_MODEL, load_tokenizer
from pasa_core.models import load_model
from pasa_core.sampler import row_generators
from pasa_core.settings import Sampling

from .attacks import ATTACKS, Attacker
from .edits import wording_kept
from .methods import ASSISTED, method
from .store import Store

SETTINGS = {
    "chat": Sampling(200, 0.8, 0.95),
    "continuation": Sampling(200, 1.0, 1.0),
    "long-chat": Sampling(1500, 0.8, 0.95, may_stop=False),
    "long-continuation": Sampling(1500, 1.0, 1.0, may_stop=False),
}
OPENING_TOKENS = 30
MOST_TRIES = 4  # for each full-length text
VARIETY_TOKENS = 64
_ATTACK = regex.compile(rf"clean|(first|last)-[1-9]\d*|({'|'.join(ATTACKS)})-(100|\d\d?)")


@dataclass(frozen=True)
class Protocol:
    prompts: list[str]
    openings: list[str]  # human texts, whose first tokens a base model continues
    human: list[str]
    chat_model: str = DEFAULT_MODEL
    base_model: str = "HuggingFaceTB/SmolLM2-360M"
    surrogate: str | None = None
    judge: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    attacker: Attacker = field(default_factory=Attacker)

    def summary(self) -> dict[str, Any]:
        described = asdict(self)
        described |= described.pop("attacker")
        for name in ("prompts", "openings", "human", "cover"):
            digest = hashlib.sha256(json.dumps(described[name]).encode()).hexdigest()[:8]
            described[name] = f"{len(described[name])} texts, {digest}"
        return described


def check_attack(attack: str) -> None:
    if not all(_ATTACK.fullmatch(step) for step in attack.split("+")):
        raise PasaError(
            f"Unknown attack {attack!r}. Use clean, first-N, last-N, or NAME-PERCENT with one of: {', '.join(ATTACKS)}."
        )


class Experiment:
    def __init__(self, protocol: Protocol, folder: Path, batch: int) -> None:
        self.protocol, self.batch = protocol, batch
        self.store = Store(folder, protocol.summary())
        self.method = cache(lambda setting, name: method(name, self.model(setting), protocol.surrogate))

    def model(self, setting: str) -> str:
        return self.protocol.base_model if "continuation" in setting else self.protocol.chat_model

    def prompt(self, setting: str, number: int) -> str:
        if "continuation" in setting:
            return self._cut(setting, self.protocol.openings[number % len(self.protocol.openings)], OPENING_TOKENS)
        return self.protocol.prompts[number % len(self.protocol.prompts)]

    def _cut(self, setting: str, text: str, count: int) -> str:
        """The first `count` tokens; if negative, the last."""
        tokenizer, _ = load_tokenizer(self.model(setting))
        tokens = tokenizer.encode(text, add_special_tokens=False).ids
        return tokenizer.decode(tokens[:count] if count > 0 else tokens[count:])

    def _write(self, setting: str, name: str, prompts: list[str], sampling: Sampling, seed: int) -> list[Draft]:
        model = load_model(self.model(setting))
        sampler = self.method(setting, name).sampler(row_generators(seed, len(prompts)))
        *_, drafts = decode(model, [model.encode_prompt(prompt) for prompt in prompts], sampling, sampler)
        return drafts

    def answers(self, setting: str, name: str, count: int) -> list[dict[str, Any]]:
        """The first `count` texts that reach the full length, going round the prompts. The others stay on file."""
        file = f"answers/{setting}/{name.removesuffix(ASSISTED)}"

        def write(prompts: list[str], first: int) -> list[dict[str, Any]]:
            drafts = self._write(setting, name, prompts, SETTINGS[setting], seed=first)
            return [{"prompt": p, "text": d.text, "full": not d.ended} for p, d in zip(prompts, drafts, strict=True)]

        rows = self.store.read(file)
        while (missing := count - sum(row["full"] for row in rows)) > 0 and len(rows) < MOST_TRIES * count:
            spare = math.ceil(missing / 3) if SETTINGS[setting].may_stop else 0
            prompts = [self.prompt(setting, number) for number in range(len(rows) + missing + spare)]
            rows = self.store.extend(file, prompts, 2 * self.batch, write)
        return [row for row in rows if row["full"]][:count]

    def texts(self, setting: str, name: str, attack: str, count: int) -> list[str]:
        """`a+b` is attack `b` on the outcome of `a`."""
        if attack == "clean":
            return [row["text"] for row in self.answers(setting, name, count)]
        earlier, _, last = attack.rpartition("+")
        inputs = self.texts(setting, name, earlier or "clean", count)
        kind, _, amount = last.partition("-")
        if kind in ("first", "last"):
            return [self._cut(setting, text, int(amount) if kind == "first" else -int(amount)) for text in inputs]

        def run(texts: list[str], first: int) -> list[str]:
            return self.protocol.attacker.run(kind, texts, int(amount) / 100, seed=first)

        return self.store.extend(f"attacked/{setting}/{name.removesuffix(ASSISTED)}/{attack}", inputs, self.batch, run)

    def score(self, setting: str, name: str, attack: str, count: int) -> None:
        scorer = self.method(setting, name).score

        def work(pairs: list[Any], first: int) -> list[dict[str, float]]:
            rows = [scorer(after) for _, after in pairs]
            if attack.partition("-")[0] in ATTACKS:
                meanings = normalize(embed([text for pair in pairs for text in pair], max_tokens=256))
                for row, pair, (before, after) in zip(rows, pairs, meanings.reshape(len(pairs), 2, -1), strict=True):
                    row |= {"wording": wording_kept(*pair), "meaning": float(before @ after)}
            return rows

        pairs = zip(self.texts(setting, name, "clean", count), self.texts(setting, name, attack, count), strict=True)
        self.store.extend(f"scores/{setting}/{name}/{attack}", list(pairs), self.batch, work)

    def score_human(self, setting: str, name: str, count: int) -> None:
        """The negatives, cut to the same length. Settings with one tokenizer share them."""
        scorer, fingerprint = self.method(setting, name).score, load_tokenizer(self.model(setting))[1].fingerprint
        texts = [self._cut(setting, text, SETTINGS["chat"].max_tokens) for text in self.protocol.human[:count]]
        rows = self.store.extend(f"human/{fingerprint}/{name}", texts, self.batch, lambda some, _: [*map(scorer, some)])
        self.store.write(f"negatives/{setting}/{name}", self.store.read(f"human/{fingerprint}/{name}") or rows)

    def variety(self, setting: str, name: str, count: int) -> None:
        """Many answers to one prompt, under the one key."""
        sampling = replace(SETTINGS[setting], max_tokens=VARIETY_TOKENS)

        def write(prompts: list[str], first: int) -> list[str]:
            return [draft.text for draft in self._write(setting, name, prompts, sampling, seed=first)]

        self.store.extend(f"variety/{setting}/{name}", [self.prompt(setting, 0)] * count, 2 * self.batch, write)

    def judge(self, setting: str, name: str, count: int) -> None:
        """Each text's mean surprisal under the larger model, given its prompt."""

        @torch.inference_mode()
        def work(rows: list[dict[str, Any]], first: int) -> list[float]:
            model = load_model(self.protocol.judge)
            encode = model.tokenizer.encode if "continuation" in setting else model.encode_prompt
            texts = [model.tokenizer.encode(row["text"], add_special_tokens=False) for row in rows]
            batch, surprisals = model.start([encode(row["prompt"]) for row in rows]), []
            for tokens in zip(*texts, strict=False):
                surprisals.append(-batch.logits.log_softmax(1)[range(len(rows)), tokens].cpu().numpy())
                batch.advance(range(len(rows)), tokens)
            return np.mean(surprisals, 0).tolist()

        self.store.extend(f"judged/{setting}/{name}", self.answers(setting, name, count), self.batch, work)
