"""The command line as whole processes, and the features that have no peer, on a small and a large input."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pasa_core import Watermark
from pasa_core.storage import ASSETS

from ..reports import charts, pages
from .harness import PASA
from .server import server_memory
from .timing import KEY, PROMPT, Workload, expect, figure, prose, row, seconds


@contextmanager
def _file(name: str, contents: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(contents, "utf-8")
        yield Path(folder, name)


def _start(*command: object) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [*map(str, command)], stdout=subprocess.PIPE, encoding="utf-8", env=os.environ | {"PASA_KEY": KEY}
    )


def _finish(process: subprocess.Popen[str], sign: str, times: int) -> None:
    printed, _ = process.communicate()
    expect(not process.returncode and printed.count(sign) == times, f"A command did not print {sign!r} {times} times.")


def process_seconds(*command: object, sign: str, times: int = 1, repeats: int = 1) -> float:
    """How long a command takes, which has to print `sign` so many times."""
    return seconds(lambda: _finish(_start(*command), sign, times), repeats)


def start_up(work: Workload) -> Iterator[str]:
    with _file("text.txt", prose(300)) as file:
        ours = process_seconds(*PASA, "detect", file, sign="S = ", repeats=work.count(5))
    bare = "import os, torch; print('done', flush=True); os._exit(0)"  # its tidying up takes long, and is no start
    theirs = process_seconds(sys.executable, "-c", bare, sign="done", repeats=work.count(5))
    yield row("pasa detect, whole process", ours, "import torch", theirs)

    def first_word() -> None:
        with _start(*PASA, "generate", PROMPT, "--model", work.model) as process:
            expect(process.stdout and process.stdout.read(1), "pasa generate wrote nothing.")
            process.kill()

    first_word()  # converts the model
    yield row("pasa generate, launch to first word", seconds(first_word, work.count(5)), "import torch", theirs)


def memory(work: Workload) -> Iterator[str]:
    import psutil

    for tokens in (300, work.count(100_000)):
        with _file("text.txt", prose(tokens)) as file:
            process, peak = _start(*PASA, "detect", file), 0
            usage = psutil.Process(process.pid).memory_info
            while process.poll() is None:
                peak = max(peak, usage().rss)
            _finish(process, "S = ", 1)
        yield figure(f"pasa detect, {tokens:,} tokens, peak memory", peak / 1e6, "MB")
    yield from server_memory(work)


def features(work: Workload) -> Iterator[str]:
    def attack(name: str, text: str) -> None:
        expect(work.attacker.run(name, [text], 0.3, 0)[0].strip(), f"The attack `{name}` left no text.")

    for name, offered in work.attacker.attacks.items():
        size = work.count(100 if offered.needs_model else 10_000)
        attack(name, prose(size))  # loads its model
        large, small = (seconds(partial(attack, name, prose(tokens)), 1) for tokens in (10 * size, size))
        yield row(f"the attack `{name}`, {10 * size:,} tokens", large, f"{size:,} tokens", small)
    assisted, size = Watermark(KEY, assisted=True, surrogate=work.surrogate), work.count(300)
    expect(assisted.detect(prose(40, 99)).scored, "The assisted check scored nothing.")
    large, small = (seconds(partial(assisted.detect, prose(tokens, tokens // 100)), 1) for tokens in (10 * size, size))
    yield row(f"the assisted check, {10 * size:,} tokens", large, f"{size:,} tokens", small)
    yield from _batches(work)
    with _file("results.json", (ASSETS / "results.json").read_text("utf-8")) as file:
        results = json.loads(file.read_bytes())
        report = seconds(lambda: pages.save(file.parent, "", results, charts.sections(results)), 1)
    yield figure("the report of the committed results", 1000 * report, "ms")


def _batches(work: Workload) -> Iterator[str]:
    watermark = Watermark(KEY, model=work.model)
    texts = [prose(300, number) for number in range(work.count(200))] * 25
    in_python = seconds(lambda: [watermark.detect(text).watermarked for text in texts], 1)
    with _file("rows.jsonl", "\n".join(json.dumps({"text": text}) for text in texts)) as file:
        command = process_seconds(*PASA, "detect", file, "--json", sign='"verdict"', times=len(texts))
    yield row(f"pasa detect, {len(texts):,} rows", command, "Python", in_python)

    prompts, length = [f"{number}. {PROMPT}" for number in range(16)], work.count(100)
    in_python = seconds(lambda: list(watermark.completions(prompts, max_tokens=length, seed=0)), 1)
    with _file("rows.jsonl", "\n".join(json.dumps({"prompt": prompt}) for prompt in prompts)) as file:
        options = ("--prompts", file, "--model", work.model, "--max-tokens", length, "--seed", 0)
        command = process_seconds(*PASA, "generate", *options, sign='"text": ', times=len(prompts))
    yield row(f"pasa generate, 16 prompts, {length} tokens each", command, "Python, with the model loaded", in_python)


def maps(work: Workload) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        options = ("--model", work.model, "-K", max(work.count(Watermark(KEY).scheme.default_size), 2), "--out", folder)
        yield figure("pasa map build", process_seconds(*PASA, "map", "build", *options, sign=".npz"), "s")
