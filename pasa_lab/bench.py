"""PASA beside its peers, timed in one run. Only the ratios carry over between machines."""

import os
import platform
import statistics
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from subprocess import DEVNULL

import torch
from transformers import AutoConfig, AutoModelForCausalLM, WatermarkDetector, WatermarkingConfig

from pasa_core import PasaError, Watermark
from pasa_core.generation import decode
from pasa_core.hub import DEFAULT_MODEL, load_tokenizer, pretrained
from pasa_core.models import load_model, load_weights
from pasa_core.paper import Replay
from pasa_core.sampler import PlainSampler, distribution, row_generators
from pasa_core.settings import Sampling
from pasa_core.surrogate import load_surrogate

from .bench_features import features, maps
from .bench_page import load, page, server_memory
from .harness import PASA
from .timing import KEY, PROMPT, figure, process_seconds, prose, row, seconds


def detection() -> Iterator[str]:
    watermark, (tokenizer, _) = Watermark(KEY), load_tokenizer(DEFAULT_MODEL)
    texts = [prose(300, number) for number in range(1, 201)]
    text, config = prose(300), pretrained(AutoConfig, DEFAULT_MODEL)

    def peer() -> object:  # built anew, or its cache of n-grams would answer
        return WatermarkDetector(config, "cpu", WatermarkingConfig())(torch.tensor([tokenizer.encode(text).ids]))

    yield row(
        "fine, 300 tokens, full result",
        seconds(lambda: list(watermark.detect(text).tokens), 99),
        "WatermarkDetector",
        seconds(peer),
    )
    many = seconds(lambda: [watermark.detect(text) for text in texts], 1)
    yield row("fine, 200 new texts", many, "tokenizing", seconds(lambda: [*map(tokenizer.encode, texts)], 1))

    def cost(text: str) -> tuple[float, float]:
        elapsed = seconds(lambda: watermark.detect(text))
        tracemalloc.start()
        watermark.detect(text)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return elapsed, peak / 1e6

    large, small = cost(prose(100_000)), cost(prose(10_000))
    yield row("fine, 100,000 tokens", large[0], "10,000 tokens", small[0])
    yield row("  its memory", large[1], "10,000 tokens", small[1], "MB")


def start_up() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "text.txt")
        file.write_text(prose(300), "utf-8")
        ours = process_seconds(*PASA, "detect", file, repeats=5)
    theirs = process_seconds(sys.executable, "-c", "import torch", repeats=5)
    yield row("pasa detect, whole process", ours, "import torch", theirs)


def memory() -> Iterator[str]:
    import psutil

    for tokens in (300, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            file, peak = Path(folder, "text.txt"), 0
            file.write_text(prose(tokens), "utf-8")
            process = psutil.Popen([*PASA, "detect", file], stdout=DEVNULL, env=os.environ | {"PASA_KEY": KEY})
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
        if process.returncode:
            raise PasaError("`pasa detect` failed.")
        yield figure(f"pasa detect, {tokens:,} tokens, peak memory", peak / 1e6, "MB")
    yield from server_memory()


@torch.inference_mode()
def generation() -> Iterator[str]:
    watermark, model = Watermark(KEY), load_model(DEFAULT_MODEL)
    prompt = model.encode_prompt(PROMPT)

    def stock(tokens: int) -> object:
        ids = torch.tensor([prompt], device=model.network.device)
        lengths = {"max_new_tokens": tokens, "min_new_tokens": tokens}
        mask = torch.ones_like(ids)
        return model.network.generate(ids, attention_mask=mask, do_sample=True, temperature=0.9, top_p=0.95, **lengths)

    def ours(tokens: int) -> object:
        return [draft.text for (draft,) in watermark.drafts([PROMPT], max_tokens=tokens, may_stop=False)]

    yield row("first token", seconds(lambda: ours(1), 3), "model.generate", seconds(lambda: stock(1), 3))
    turns = [[100 / seconds(partial(write, 100), 1) for write in (ours, stock)] for _ in range(3)]
    speeds = [*map(statistics.median, zip(*turns, strict=True))]
    yield row("marked generation, one stream", speeds[0], "model.generate", speeds[1], "tok/s")
    for streams, top_p in ((1, 0.95), (1, 1.0), (32, 0.95), (32, 1.0)):
        marked, plain = _step_times(watermark, [prompt] * streams, Sampling(100, top_p=top_p, may_stop=False))
        yield row(f"a marked step, {streams} at once, top-p {top_p}", marked, "an unmarked one", plain)
    yield figure("mean KL from the checkpoint in float32", _divergence(prompt), "nats")


def _step_times(watermark: Watermark, prompts: list[list[int]], sampling: Sampling) -> tuple[float, float]:
    """Both samplers run on each step's distribution: the model's own time varies more than they differ."""
    samplers = watermark.sampler(row_generators(0, len(prompts))), PlainSampler(row_generators(0, len(prompts)))
    spent: list[list[float]] = [[], []]

    def both(q: torch.Tensor, rows: list[int]) -> list[int]:
        chosen = {}
        for which in (0, 1) if len(spent[0]) % 2 else (1, 0):
            start = time.perf_counter()
            chosen[which] = samplers[which](q, rows)
            spent[which].append(time.perf_counter() - start)
        return chosen[0]

    steps = decode(load_model(DEFAULT_MODEL), prompts, sampling, both)  # type: ignore[arg-type]
    step = seconds(lambda: next(steps), sampling.max_tokens)
    marked, plain = map(statistics.median, spent)
    return step - plain, step - marked


def _divergence(prompt: list[int]) -> float:
    model = load_model(DEFAULT_MODEL)
    exact = load_weights(AutoModelForCausalLM, DEFAULT_MODEL, dtype=torch.float32)
    batch, sampler, tokens, seen = model.start([prompt]), PlainSampler(row_generators(0, 1)), list(prompt), []
    for _ in range(100):
        seen.append(batch.logits[0].log_softmax(0).cpu())
        tokens += sampler(distribution(batch.logits, Sampling()), [0])
        batch.advance([0], tokens[-1:])
    truth = exact(torch.tensor([tokens[:-1]])).logits[0, len(prompt) - 1 :].log_softmax(1)
    return float((truth.exp() * (truth - torch.stack(seen))).sum(1).mean())


def paper() -> Iterator[str]:
    watermark, numbers = Watermark(KEY, "paper"), count()
    profile, (tokenizer, _) = watermark.profile, load_tokenizer(DEFAULT_MODEL)
    assert profile.surrogate
    surrogate = load_surrogate(profile.surrogate.name, profile.surrogate.revision)
    texts = [tokenizer.encode(prose(300, number)).ids for number in range(1, 5)]
    full = seconds(lambda: list(surrogate.masses(texts[next(numbers)], profile.map)), 3)
    text = prose(300)
    watermark.detect(text)
    edited = seconds(lambda: watermark.detect(f"{text[:-70]} {next(numbers)} {text[-70:]}"))
    yield row("paper, after an edit in the last sentence", edited, "a full surrogate pass", full)
    masses, clusters = next(surrogate.masses(texts[0], profile.map)), profile.map.clusters[texts[0]]
    tested = seconds(lambda: Replay(profile, watermark.key, clusters, masses).test(0, len(clusters)))
    yield row("paper's p-value and τ", tested, "a full surrogate pass", full)


GROUPS = {"detect": detection, "start": start_up, "generate": generation, "paper": paper}
# These are slow, or need the `dev` extra.
ON_REQUEST = {"features": features, "maps": maps, "memory": memory, "page": page, "load": load}


def run(names: list[str] | None) -> Iterator[str]:
    known = GROUPS | ON_REQUEST
    if unknown := set(names or ()) - set(known):
        raise PasaError(f"Unknown benchmark {unknown.pop()!r}. Choose from: {', '.join(known)}.")
    capability = torch.backends.cpu.get_cpu_capability()
    yield f"{platform.machine()}, {capability}, {torch.get_num_threads()} threads, torch {torch.__version__}"
    for name in names or GROUPS:
        yield from known[name]()
