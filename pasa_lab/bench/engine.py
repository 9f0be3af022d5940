"""The engine, called from Python."""

import statistics
import time
import tracemalloc
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import count

import numpy as np
import torch
from scipy.special import log_softmax
from transformers import AutoConfig, AutoModelForCausalLM, WatermarkDetector, WatermarkingConfig

from pasa_core import Watermark
from pasa_core.backends.hub import DEFAULT_MODEL, load_tokenizer, pretrained
from pasa_core.backends.models import load_model
from pasa_core.backends.transformers_batch import all_logits
from pasa_core.backends.weights import load_weights
from pasa_core.generation.loop import decode
from pasa_core.generation.sampler import PlainSampler, SampleWriter, row_generators
from pasa_core.generation.settings import EXACT, STRONG, Sampling
from pasa_core.schemes.paper.detector import Replay
from pasa_core.schemes.surrogate import load_surrogate

from .timing import KEY, PROMPT, Workload, expect, figure, prose, row, seconds


def detection(work: Workload) -> Iterator[str]:
    watermark, (tokenizer, _) = Watermark(KEY), load_tokenizer(DEFAULT_MODEL)
    texts = [prose(300, number) for number in range(1, work.count(200) + 1)]
    text, config = prose(300), pretrained(AutoConfig, DEFAULT_MODEL)

    def peer() -> object:  # built anew, or its cache of n-grams would answer
        return WatermarkDetector(config, "cpu", WatermarkingConfig())(torch.tensor([tokenizer.encode(text).ids]))

    numbers = count()  # no text comes twice, as the last one's reading is kept
    expect(watermark.detect(text).scored > 100, "Detection scored too few words.")
    yield row(
        "fine, 300 tokens, full result",
        seconds(lambda: list(watermark.detect(f"{text} {next(numbers)}").tokens), 99),
        "WatermarkDetector",
        seconds(peer),
    )
    many = seconds(lambda: [watermark.detect(text) for text in texts], 1)
    yield row(f"fine, {len(texts)} new texts", many, "tokenizing", seconds(lambda: [*map(tokenizer.encode, texts)], 1))

    def cost(text: str) -> tuple[float, float]:
        elapsed = seconds(lambda: watermark.detect(f"{text} {next(numbers)}"))
        tracemalloc.start()
        watermark.detect(text)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return elapsed, peak / 1e6

    size = work.count(10_000)
    large, small = cost(prose(10 * size)), cost(prose(size))
    yield row(f"fine, {10 * size:,} tokens", large[0], f"{size:,} tokens", small[0])
    yield row("  its memory", large[1], f"{size:,} tokens", small[1], "MB")


@torch.inference_mode()
def generation(work: Workload) -> Iterator[str]:
    watermark, model = Watermark(KEY, model=work.model), load_model(work.model)
    prompt, length = model.encode_prompt(PROMPT), work.count(100)

    def stock(tokens: int) -> None:
        ids = torch.tensor([prompt], device=model.network.device)
        lengths = {"max_new_tokens": tokens, "min_new_tokens": tokens}
        mask = torch.ones_like(ids)
        ids = model.network.generate(ids, attention_mask=mask, do_sample=True, temperature=0.9, top_p=0.95, **lengths)
        expect(ids.shape[1] == len(prompt) + tokens, "model.generate wrote another number of tokens.")

    def ours(tokens: int, mode: str = EXACT) -> None:
        steps = watermark.completions([PROMPT], max_tokens=tokens, may_stop=False, mode=mode)
        *_, (written, _) = [(len(completion.tokens), completion.text) for (completion,) in steps]
        expect(written == tokens, "PASA wrote another number of tokens.")

    yield row("first token", seconds(lambda: ours(1), 3), "model.generate", seconds(lambda: stock(1), 3))
    writers = (ours, partial(ours, mode=STRONG), stock)
    turns = [[length / seconds(partial(write, length), 1) for write in writers] for _ in range(3)]
    exact, strong, unmarked = map(statistics.median, zip(*turns, strict=True))
    yield row("exact marking, one stream", exact, "model.generate", unmarked, "tok/s")
    yield row("strong marking, one stream", strong, "model.generate", unmarked, "tok/s")
    for top_p in (0.95, 1.0):
        marked, plain = _step_times(watermark, prompt, Sampling(length, top_p=top_p, may_stop=False))
        yield row(f"a marked step, top-p {top_p}", marked, "an unmarked one", plain)
    yield figure("mean KL from the checkpoint in float32", _divergence(watermark, prompt, length), "nats")


def _step_times(watermark: Watermark, prompt: list[int], sampling: Sampling) -> tuple[float, float]:
    """Both samplers run on each step's distribution: the model's own time varies more than they differ."""
    samplers = watermark.sampler(*row_generators(0, 1)), PlainSampler(*row_generators(0, 1))
    spent: list[list[float]] = [[], []]

    def both(tokens: np.ndarray, chances: np.ndarray) -> int:
        chosen = {}
        for which in (0, 1) if len(spent[0]) % 2 else (1, 0):
            start = time.perf_counter()
            chosen[which] = samplers[which](tokens, chances)
            spent[which].append(time.perf_counter() - start)
        return chosen[0]

    steps = decode([SampleWriter(watermark.language_model(), prompt, sampling, both)])
    step = seconds(lambda: next(steps), sampling.max_tokens)
    marked, plain = map(statistics.median, spent)
    return step - plain, step - marked


def _divergence(watermark: Watermark, prompt: list[int], length: int) -> float:
    *_, (written,) = watermark.completions([PROMPT], max_tokens=length, seed=0, watermark=False, may_stop=False)
    text, exact = prompt + written.tokens, load_weights(AutoModelForCausalLM, watermark.model, dtype=torch.float32)
    truth = log_softmax(all_logits(exact, text)[-length:], 1)
    return float((np.exp(truth) * (truth - log_softmax(written.model.logits(text, length), 1))).sum(1).mean())


def paper(work: Workload) -> Iterator[str]:
    watermark, numbers = Watermark(KEY, "paper", surrogate=work.surrogate), count()
    profile, (tokenizer, _) = watermark.profile, load_tokenizer(DEFAULT_MODEL)
    assert profile.surrogate
    surrogate = load_surrogate(profile.surrogate.name, profile.surrogate.revision)
    texts = [tokenizer.encode(prose(300, number)).ids for number in range(1, 5)]
    full = seconds(lambda: list(surrogate.masses(texts[next(numbers)], profile.map)), 3)
    text = prose(300)
    expect(watermark.detect(text).scored > 250, "paper scored too few tokens.")
    edited = seconds(lambda: watermark.detect(f"{text[:-70]} {next(numbers)} {text[-70:]}"))
    yield row("paper, after an edit in the last sentence", edited, "a full surrogate pass", full)
    masses, clusters = next(surrogate.masses(texts[0], profile.map)), profile.map.clusters[texts[0]]
    tested = seconds(
        lambda: Replay(**asdict(profile.scheme), key=watermark.key, clusters=clusters, masses=masses).test(
            0, len(clusters)
        )
    )
    yield row("paper's p-value and τ", tested, "a full surrogate pass", full)
