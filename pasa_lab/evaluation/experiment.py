"""Generate, attack and score. A cell is one setting, one method and one attack."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import regex
from sklearn.preprocessing import normalize

from pasa_core.backends.embedding import embed
from pasa_core.backends.hub import load_tokenizer
from pasa_core.backends.models import load_model
from pasa_core.errors import PasaError
from pasa_core.generation.settings import Sampling

from ..attacks.edits import wording_kept
from .accuracy import questions
from .methods import UNMARKED_AT_DEFAULTS, Method
from .protocol import Protocol, digest
from .stealing import HELD_OUT, steal
from .store import Store
from .tasks import TASKS

OPENING_TOKENS = 30
NEGATIVE_TOKENS = 200
MOST_TRIES = 4  # for each full-length text
SAME_PROMPT = 24  # answers, for variety
SHORT_PROMPT = "Invent a name for a small boat. Reply with the name only."
VARIETY_TOKENS, ANSWER_TOKENS, STOLEN_TOKENS = 64, 48, 100
CLEAN, SHORT = "clean", "short"  # answers of full length, and those that ended sooner
EXCERPTS = {"first": 1, "last": -1}
_STEP = regex.compile(r"(?P<kind>.+)-(?P<amount>\d+)")

Row = dict[str, Any]


def attack_steps(attack: str, protocol: Protocol) -> list[tuple[str, int]]:
    """`a+b` is attack `b` on the outcome of `a`. Each step is a kind and a percentage, or a number of tokens."""
    steps = []
    for step in attack.removeprefix(f"{SHORT}+").split("+") if attack != SHORT else ():
        found = _STEP.fullmatch(step)
        kind, amount = (found["kind"], int(found["amount"])) if found else ("", 0)
        if (kind in EXCERPTS and amount) or (kind in protocol.attacker.attacks and amount <= 100):
            steps.append((kind, amount))
        elif step != CLEAN:
            raise PasaError(
                f"Unknown attack {attack!r}. Use {CLEAN}, {SHORT}, first-N, last-N, or NAME-PERCENT with one of: "
                f"{', '.join(protocol.attacker.attacks)}."
            )
    return steps


class Experiment:
    """The work for one setting and one method. Each text's row names the number of its `key`."""

    def __init__(self, protocol: Protocol, store: Store, batch: int, setting: str, method: Method) -> None:
        self.protocol, self.store, self.batch, self.setting, self.method = protocol, store, batch, setting, method
        self.task = TASKS[setting]
        self.sampling = protocol.sampling(self.task)
        self.key = cache(protocol.key_number)
        self.sources = (protocol.openings or protocol.human) if self.task.continues else protocol.prompts

    def extend(self, file: str, inputs: list[Any], work: Callable[..., list[Any]], **settings: str) -> list[Any]:
        """Finish the rows of a file. `settings` are what they depend on, beside the setting, method and keys."""
        settings |= self.method.settings | {"keys": f"{self.protocol.keys}, from {self.key(0).fingerprint}"}
        settings[self.setting] = f"{self.method.model}; {digest(self.sources)}; {self.sampling}"
        return self.store.extend(file, inputs, self.batch, work, settings)

    def prompt(self, number: int) -> str:
        source = self.sources[number % len(self.sources)]
        return self._cut(source, OPENING_TOKENS) if self.task.continues else source

    def _cut(self, text: str, count: int) -> str:
        """The first `count` tokens; if negative, the last."""
        tokenizer, _ = load_tokenizer(self.method.model)
        tokens = tokenizer.encode(text, add_special_tokens=False).ids
        return tokenizer.decode(tokens[:count] if count > 0 else tokens[count:])

    def write(self, kind: str, prompts: list[str], sampling: Sampling, *, one_key: bool = False) -> list[Row]:
        """An answer to each prompt, kept under `kind`. Each batch has one key."""

        def work(some: list[str], first: int) -> list[Row]:
            key = 0 if one_key else first // self.batch % self.protocol.keys
            written = self.method.write(self.key(key), some, sampling, seed=first)
            return [
                {"prompt": prompt, "key": key, "text": own.text, "tokens": len(own.tokens), "full": not own.ended}
                for prompt, own in zip(some, written, strict=True)
            ]

        return self.extend(f"{kind}/{self.setting}/{self.method.writer}", prompts, work)

    def answers(self, count: int, *, full: bool = True) -> list[Row]:
        """The first `count` texts of full length, going round the prompts; or else those that ended sooner."""
        rows = self.store.read(f"answers/{self.setting}/{self.method.writer}")
        rows = self.write("answers", [row["prompt"] for row in rows], self.sampling)  # checks their settings
        while (missing := count - sum(row["full"] for row in rows)) > 0 and len(rows) < MOST_TRIES * count:
            spare = math.ceil(missing / 4) if self.sampling.may_stop else 0
            rows = self.write("answers", [*map(self.prompt, range(len(rows) + missing + spare))], self.sampling)
        if full and not any(row["full"] for row in rows):
            raise PasaError(
                f"None of {len(rows)} answers with {self.method.writer} reached {self.sampling.max_tokens} tokens. "
                "Give prompts that ask for more, or a lower --max-tokens."
            )
        return [row for row in rows if row["full"] == full][:count]

    def _attacked(self, rows: list[Row], file: str, kind: str, amount: int) -> list[Row]:
        if kind in EXCERPTS:
            return [row | {"text": self._cut(row["text"], EXCERPTS[kind] * amount)} for row in rows]
        attacker = self.protocol.attacker

        def work(some: list[Row], first: int) -> list[Row]:
            *_, final = attacker.steps(kind, [row["text"] for row in some], amount / 100, seed=first)
            return [{"key": row["key"]} | attacked._asdict() for row, attacked in zip(some, final, strict=True)]

        return self.extend(file, rows, work, cover=digest(attacker.cover), **attacker.attacks[kind].settings)

    def score(self, attack: str, count: int) -> None:
        source = SHORT if attack.split("+")[0] == SHORT else CLEAN
        originals = rows = self.answers(count, full=source == CLEAN)
        file, steps = f"attacked/{self.setting}/{self.method.writer}/{source}", attack_steps(attack, self.protocol)
        for kind, amount in steps:
            file += f"+{kind}-{amount}"
            rows = self._attacked(rows, file, kind, amount)

        def work(pairs: list[tuple[Row, Row]], first: int) -> list[Row]:
            scores = [self.method.score(self.key(row["key"]), row["text"]) for _, row in pairs]
            if any(kind in EXCERPTS for kind, _ in steps) or source == SHORT:
                return [{"log10_p": score["log10_p"]} for score in scores]  # unlike the negatives in length
            return [score | change for score, change in zip(scores, _changes(pairs), strict=True)] if steps else scores

        self.extend(f"scores/{self.setting}/{self.method.name}/{attack}", [*zip(originals, rows, strict=True)], work)

    def score_human(self, count: int) -> None:
        def work(texts: list[str], first: int) -> list[Row]:
            key = self.key(first // self.batch % self.protocol.keys)
            return [self.method.score(key, self._cut(text, length)) for text in texts]

        length, human = min(self.sampling.max_tokens, NEGATIVE_TOKENS), self.protocol.human
        self.extend(f"negatives/{self.setting}/{self.method.name}", list(human[:count]), work, human=digest(human))

    def _at_defaults(self, tokens: int) -> Sampling:
        return Sampling(tokens, may_stop=self.sampling.may_stop)

    def variety(self, count: int) -> None:
        """Many answers to one prompt, under one key: of ordinary length, and of ten tokens."""
        count = min(count, SAME_PROMPT)
        self.write("variety", [self.prompt(0)] * count, self._at_defaults(VARIETY_TOKENS), one_key=True)
        self.write("short-variety", [SHORT_PROMPT] * count, self._at_defaults(10), one_key=True)

    def accuracy(self, count: int) -> None:
        """All of the questions, however many texts a cell has."""
        self.write("accuracy", [question.prompt for question in questions()], self._at_defaults(ANSWER_TOKENS))

    def stealing(self, count: int) -> None:
        """So many answers under one key, and a few more to remove the mark from."""
        prompts = [*map(self.prompt, range(count + HELD_OUT))]
        rows = self.write("one-key", prompts, self._at_defaults(STOLEN_TOKENS), one_key=True)
        unmarked = self.store.read(f"one-key/{self.setting}/{UNMARKED_AT_DEFAULTS}")
        if self.method.marks:
            marked, unmarked = ([row["text"] for row in own] for own in (rows, unmarked))
            outcome = steal(marked, unmarked, lambda text: self.method.score(self.key(0), text)["log10_p"])
            self.store.write(f"stealing/{self.setting}/{self.method.name}", outcome)

    def judge(self, count: int) -> None:
        """Each text's mean surprisal under the larger model, given its prompt."""

        def work(rows: list[Row], first: int) -> list[float]:
            model = load_model(self.protocol.judge)
            encode = model.encode if self.task.continues else model.encode_prompt
            texts = [model.encode(row["text"]) for row in rows]
            return [
                float(model.surprisal(encode(row["prompt"]), ids).mean()) for row, ids in zip(rows, texts, strict=True)
            ]

        self.extend(f"judged/{self.setting}/{self.method.writer}", self.answers(count), work, judge=self.protocol.judge)


def _changes(pairs: list[tuple[Row, Row]]) -> list[dict[str, float]]:
    """How much of each text's wording and meaning an attack kept, and how hard it had to try."""
    meanings = normalize(embed([row["text"] for pair in pairs for row in pair], max_tokens=256))
    similarities = np.sum(meanings[::2] * meanings[1::2], 1).tolist()
    return [
        {"wording": wording_kept(before["text"], after["text"]), "meaning": similarity}
        | {name: after[name] for name in ("retried", "unfaithful")}
        for (before, after), similarity in zip(pairs, similarities, strict=True)
    ]
