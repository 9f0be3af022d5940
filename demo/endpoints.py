"""Gradio's endpoints: `detect` and `generate` for programs, and the page's jobs, which ZeroGPU bills to a visitor."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

import gradio as gr

from pasa_core import PasaError, Watermark
from pasa_core.limits import DEFAULT_FPR
from pasa_core.schemes import DEFAULT_SCHEME

from . import jobs
from .refusals import Refusal
from .schemas import Check, Job, Write
from .studio import Headers, Studio


@contextmanager
def _as_gradio_error() -> Iterator[None]:
    try:
        yield
    except PasaError as error:
        raise gr.Error(str(error), print_exception=False) from None


async def _write(watermark: Watermark, order: Write) -> AsyncGenerator[dict[str, Any], None]:
    async with aclosing(jobs.write(watermark, [order.prompt], **order.options.model_dump())) as updates:
        async for (answer,) in updates:
            yield {"text": answer.text}
    if order.options.watermark and not watermark.needs_surrogate:
        found = await asyncio.to_thread(watermark.detect, answer.text)
        yield {"text": answer.text, "faintness": answer.why_faint(found, watermark.profile.map)}


def _start(studio: Studio, order: Job, headers: Headers) -> AsyncGenerator[dict[str, Any], None]:
    if order.write:
        return _write(studio.watermark(order.write, headers), order.write)
    if order.mark:
        return jobs.mark(studio.watermark(order.mark, headers), order.mark.text, studio.rewriter)
    if order.attack:
        return jobs.attack(studio.attacker, order.attack)
    raise PasaError("A job is to `write`, to `mark` or to `attack`.")


def add_endpoints(app: gr.Server, studio: Studio) -> dict[str, Callable[..., Any]]:
    """Gives them by name, in order."""

    def detect(
        request: gr.Request,
        text: str,
        scheme: str = DEFAULT_SCHEME.name,
        fpr: float = DEFAULT_FPR,
        assisted: bool = False,
        key: str = "",
    ) -> dict:
        """Test a text for the watermark of `key`. The operator sends the token in place of a key."""
        with _as_gradio_error():
            sent = {"text": text, "fpr": fpr, "assisted": assisted or False, "key": key or ""}
            asked = Check.parse(sent | {"settings": {"scheme": scheme}})
            watermark = studio.watermark(asked, request.headers, assisted=asked.assisted)
            with studio.checking(watermark, asked.text):
                return watermark.detect(asked.text, asked.fpr).to_dict()

    async def generate(
        request: gr.Request,
        prompt: str,
        scheme: str = DEFAULT_SCHEME.name,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        key: str = "",
        mode: str | None = None,
        strength: float | None = None,
    ) -> str:
        """Write text marked with `key`. The operator sends the token in place of a key."""
        with _as_gradio_error():
            options: dict[str, Any] = {"max_tokens": max_tokens, "temperature": temperature, "top_p": top_p}
            options |= {"seed": seed, "mode": mode, "strength": strength}
            order = Write.parse(
                {"prompt": prompt, "key": key or "", "settings": {"scheme": scheme}, "options": options}
            )
            watermark = await asyncio.to_thread(studio.watermark, order, request.headers)
            async for answers in jobs.write(watermark, [order.prompt], **order.options.model_dump()):
                text = answers[0].text
            return text

    async def job(request: gr.Request, order: dict) -> AsyncIterator[dict]:
        try:
            async with aclosing(await asyncio.to_thread(_start, studio, Job.parse(order), request.headers)) as updates:
                async for update in updates:
                    yield update
        except PasaError as error:
            yield Refusal.of(error).body

    app.api(detect, name="detect", concurrency_limit=4)
    app.api(generate, name="generate", concurrency_limit=None)  # `jobs` has the limits
    app.api(job, name="job", concurrency_limit=None, api_visibility="undocumented")
    return {"detect": detect, "generate": generate, "job": job}
