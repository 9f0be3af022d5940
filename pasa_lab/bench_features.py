"""The features that have no peer: each on a small and a large input, or through two interfaces."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pasa_core import Watermark
from pasa_core.hub import DEFAULT_MODEL
from pasa_core.storage import ASSETS

from . import charts, pages
from .attacks import ATTACKS, MODEL_FREE, Attacker
from .harness import PASA
from .timing import KEY, PROMPT, figure, process_seconds, prose, row, seconds


def features() -> Iterator[str]:
    attacker = Attacker(paraphraser=DEFAULT_MODEL)  # as on the page
    for attack in ATTACKS:
        sizes = (100_000, 10_000) if attack in MODEL_FREE else (1000, 100)
        attacker.run(attack, [prose(10)], 0.3)  # loads its model
        large, small = (seconds(partial(attacker.run, attack, [prose(size)], 0.3, 0), 1) for size in sizes)
        yield row(f"the attack `{attack}`, {sizes[0]:,} tokens", large, f"{sizes[1]:,} tokens", small)
    assisted = Watermark(KEY, assisted=True)
    assisted.detect(prose(30))
    large, small = (seconds(partial(assisted.detect, prose(size, size // 100)), 1) for size in (3000, 300))
    yield row("the assisted check, 3,000 tokens", large, "300 tokens", small)
    with tempfile.TemporaryDirectory() as folder:
        yield from _files(Path(folder))


def _files(folder: Path) -> Iterator[str]:
    watermark, file = Watermark(KEY), folder / "rows.jsonl"
    texts = [prose(300, number) for number in range(200)] * 25
    file.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    in_python = seconds(lambda: [watermark.detect(text).watermarked for text in texts], 1)
    yield row("pasa detect, 5,000 rows", process_seconds(*PASA, "detect", file, "--json"), "Python", in_python)

    prompts = [f"{number}. {PROMPT}" for number in range(16)]
    file.write_text("\n".join(json.dumps({"prompt": prompt}) for prompt in prompts))
    in_python = seconds(lambda: list(watermark.drafts(prompts, max_tokens=100, seed=0)), 1)
    command = process_seconds(*PASA, "generate", "--prompts", file, "--max-tokens", 100, "--seed", 0)
    yield row("pasa generate, 16 prompts, 100 tokens each", command, "Python, with the model loaded", in_python)

    results = json.loads((ASSETS / "results.json").read_bytes())
    report = seconds(lambda: pages.save(folder, "", results, charts.sections(results)), 1)
    yield figure("the report of the committed results", 1000 * report, "ms")


def maps() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        yield figure("pasa map build", process_seconds(*PASA, "map", "build", "--out", folder), "s")
