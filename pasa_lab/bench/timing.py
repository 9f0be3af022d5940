"""What the benchmarks share."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pydoc_data.topics import topics

from pasa_core import PasaError
from pasa_core.backends.hub import DEFAULT_MODEL, DEFAULT_SURROGATE, load_tokenizer

from ..attacks import Attacker

KEY = "pasa-bench"
PROMPT = "Write a long story about a ferry captain and her first winter on the lake."


@dataclass(frozen=True)
class Workload:
    """The models to time, and a factor on every size. The tests run each benchmark on a small one."""

    model: str = DEFAULT_MODEL
    surrogate: str = DEFAULT_SURROGATE
    attacker: Attacker = field(default_factory=lambda: Attacker(paraphraser=DEFAULT_MODEL))  # as on the page
    scale: float = 1.0

    def count(self, full: int) -> int:
        return max(round(full * self.scale), 1)


FULL = Workload()


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def expect(condition: object, fault: str) -> None:
    """A time means nothing if the work failed."""
    if not condition:
        raise PasaError(f"The benchmark is void. {fault}")


def figure(work: str, value: float, unit: str) -> str:
    return f"{work:<50}{value:>9.4g} {unit:<5}"


def row(work: str, ours: float, peer: str, theirs: float, unit: str = "ms") -> str:
    scale = 1000 if unit == "ms" else 1
    return f"{figure(work, ours * scale, unit)}{ours / theirs:>8.3g} × {peer} ({theirs * scale:.4g} {unit})"


def prose(tokens: int, number: int = 0) -> str:
    """Python's own manual: human text that every machine has, and that nothing here was tuned on."""
    tokenizer, _ = load_tokenizer(DEFAULT_MODEL)
    text = " ".join(" ".join(topics.values()).split()) * 3
    return tokenizer.decode(tokenizer.encode(text[number * 1500 :][: 8 * tokens]).ids[:tokens])
