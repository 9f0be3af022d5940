"""Work that needs a model. Each job streams its updates, and stops when its caller stops reading them."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from contextvars import copy_context
from functools import partial
from typing import Any

from pasa_core import Watermark
from pasa_core.backends.chat import Prompt
from pasa_core.backends.devices import on_zero_gpu
from pasa_core.generation.answer import Answer
from pasa_core.limits import check_number, check_text
from pasa_lab.attacks import Attacker

from .limits import MAX_REWRITE, MAX_TEXT, MAX_TOKENS, Capacity, check_size
from .pacing import UPDATE_EVERY, paced
from .scheduler import Scheduler
from .schemas import Attack
from .zero_gpu import Work, on_gpu

TEXTS, REWRITES = Capacity(48, "texts"), Capacity(8, "rewrites")
MARKING_TOKENS = 500  # about as long on a GPU
_SCHEDULER = Scheduler()
_REWRITER = ThreadPoolExecutor(1)  # each thread that runs torch gets a team of its own, and a second slows the first


async def _updates(work: Work, tokens: int, worker: ThreadPoolExecutor | None) -> AsyncGenerator[Any, None]:
    steps = on_gpu(work, tokens) if on_zero_gpu() else paced(work())
    advance = partial(copy_context().run, next, steps, None)  # the context tells ZeroGPU whom to bill
    while (update := await asyncio.get_running_loop().run_in_executor(worker, advance)) is not None:
        yield update


def _written(watermark: Watermark, prompts: Sequence[Prompt], options: dict[str, Any]) -> Iterator[list[Answer]]:
    for completions in watermark.completions(prompts, **options):
        yield [completion.answer for completion in completions]


async def write(
    watermark: Watermark, prompts: Sequence[Prompt], /, **options: Any
) -> AsyncGenerator[list[Answer], None]:
    """The answers so far, every short while. Whatever is refused is refused before the first."""
    length = watermark.sampling(**options).max_tokens
    check_number("The length", length, 1, MAX_TOKENS, whole=True)
    watermark.keys(create=True)  # also for unmarked text, which is checked next
    with TEXTS.taken(len(prompts)):
        if on_zero_gpu():
            async for answers in _updates(partial(_written, watermark, prompts, options), length, None):
                yield answers
            return
        writers = await asyncio.to_thread(watermark.writers, prompts, **options)
        finished = asyncio.gather(*(asyncio.wrap_future(_SCHEDULER.submit(writer)) for writer in writers))
        try:
            while not (await asyncio.wait([finished], timeout=UPDATE_EVERY))[0]:
                yield [writer.completion.answer for writer in writers]
            finished.result()
            yield [writer.completion.answer for writer in writers]
        finally:
            finished.add_done_callback(asyncio.Future.exception)  # or asyncio would log the cancelling
            finished.cancel()


def _attacked(attacker: Attacker, order: Attack) -> Iterator[dict[str, Any]]:
    for (changed,) in attacker.steps(order.attack, [order.text], order.strength):
        yield {"text": changed.text}


def _marked(watermark: Watermark, text: str, rewriter: str) -> Iterator[dict[str, Any]]:
    for marked in watermark.marking(text, rewriter=rewriter):
        yield {"text": str(marked), "changes": [change._asdict() for change in marked.changes]} if marked else {}


async def _rewrite(work: Work, tokens: int) -> AsyncGenerator[dict[str, Any], None]:
    with REWRITES.taken():
        async with aclosing(_updates(work, tokens, None if on_zero_gpu() else _REWRITER)) as updates:
            async for update in updates:
                yield update


def attack(attacker: Attacker, order: Attack) -> AsyncGenerator[dict[str, Any], None]:
    check_text(f"text to {order.attack:.20}", order.text, MAX_REWRITE.get(order.attack, MAX_TEXT))
    return _rewrite(partial(_attacked, attacker, order), min(len(order.text), 1600))


def mark(watermark: Watermark, text: str, rewriter: str) -> AsyncGenerator[dict[str, Any], None]:
    check_size(text)
    watermark.keys(create=True)
    return _rewrite(partial(_marked, watermark, text, rewriter), MARKING_TOKENS)
