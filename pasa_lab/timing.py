"""What the benchmarks share."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pydoc_data.topics import topics

from pasa_core.hub import DEFAULT_MODEL, load_tokenizer

KEY = "pasa-bench"
PROMPT = "Write a long story about a ferry captain and her first winter on the lake."


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process_seconds(*command: object, repeats: int = 1) -> float:
    words, environment = [*map(str, command)], os.environ | {"PASA_KEY": KEY}
    return seconds(lambda: subprocess.run(words, check=True, capture_output=True, env=environment), repeats)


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
