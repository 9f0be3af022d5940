"""The engine, called from Python."""

import statistics
import time
import tracemalloc
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import count

import torch
from transformers import AutoConfig, AutoModelForCausalLM, WatermarkDetector, WatermarkingConfig

from pasa_core import Watermark
from pasa_core.backends.hub import DEFAULT_MODEL, load_tokenizer, pretrained
from pasa_core.backends.models import load_model, load_weights
from pasa_core.generation.loop import decode
from pasa_core.generation.sampler import PlainSampler, distribution, row_generators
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

    expect(watermark.detect(text).scored > 100, "Detection scored too few words.")
    yield row(
        "fine, 300 tokens, full result",
        seconds(lambda: list(watermark.detect(text).tokens), 99),
        "WatermarkDetector",
        seconds(peer),
    )
    many = seconds(lambda: [watermark.detect(text) for text in texts], 1)
    yield row(f"fine, {len(texts)} new texts", many, "tokenizing", seconds(lambda: [*map(tokenizer.encode, texts)], 1))

    def cost(text: str) -> tuple[float, float]:
        elapsed = seconds(lambda: watermark.detect(text))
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
    for streams, top_p in ((1, 0.95), (1, 1.0), (32, 0.95), (32, 1.0)):
        marked, plain = _step_times(watermark, [prompt] * streams, Sampling(length, top_p=top_p, may_stop=False))
        yield row(f"a marked step, {streams} at once, top-p {top_p}", marked, "an unmarked one", plain)
    yield figure("mean KL from the checkpoint in float32", _divergence(work.model, prompt, length), "nats")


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

    steps = decode(load_model(watermark.model), prompts, sampling, both)  # type: ignore[arg-type]
    step = seconds(lambda: next(steps), sampling.max_tokens)
    marked, plain = map(statistics.median, spent)
    return step - plain, step - marked


def _divergence(name: str, prompt: list[int], length: int) -> float:
    model = load_model(name)
    exact = load_weights(AutoModelForCausalLM, name, dtype=torch.float32)
    batch, sampler, tokens, seen = model.start([prompt]), PlainSampler(row_generators(0, 1)), list(prompt), []
    for _ in range(length):
        seen.append(batch.logits[0].log_softmax(0).cpu())
        tokens += sampler(distribution(batch.logits, Sampling()), [0])
        batch.step([0], tokens[-1:])
    truth = exact(torch.tensor([tokens[:-1]])).logits[0, len(prompt) - 1 :].log_softmax(1)
    return float((truth.exp() * (truth - torch.stack(seen))).sum(1).mean())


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
