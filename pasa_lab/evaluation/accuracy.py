"""Questions whose answers can be checked, since perplexity does not show a wrong fact."""

import json
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import regex

from pasa_core.storage import ASSETS

SUMS = 60
THINGS = "cat city book car teacher planet song river film shop bird phone tree doctor game train cake hotel robot king"


class Question(NamedTuple):
    kind: str
    prompt: str
    is_right: Callable[[str], bool]


def mentions(answer: str, text: str) -> bool:
    return bool(regex.search(rf"(?i)\b(?:{answer})(?!\d)", text))


def holds_json(fields: set[str], text: str) -> bool:
    found = regex.search(r"(?s)\{.*\}", text)
    try:
        return bool(found and fields <= json.loads(found[0]).keys())
    except ValueError:
        return False


def lists_three(text: str) -> bool:
    return regex.findall(r"(?m)^\s*(\d+)[.)]", text) == ["1", "2", "3"]


@cache
def questions() -> list[Question]:
    facts = json.loads((ASSETS / "questions.json").read_bytes())["facts"]
    found = [Question("facts", fact["prompt"], partial(mentions, fact["answer"])) for fact in facts]
    for number, (a, b) in enumerate(np.random.default_rng(0).integers((13, 2), (60, 13), (SUMS, 2)).tolist()):
        sign, answer = (("+", a + b), ("-", a - b), ("*", a * b))[number % 3]
        found.append(Question("arithmetic", f"What is {a} {sign} {b}?", partial(mentions, str(answer))))
    for thing in THINGS.split():
        prompt = f'Describe a {thing} as one JSON object with the keys "name" and "age". Reply with the JSON only.'
        found.append(Question("format", prompt, partial(holds_json, {"name", "age"})))
        prompt = f"Give exactly three words that describe a {thing}, as a numbered list."
        found.append(Question("format", prompt, lists_three))
    return found
