"""The HTTP surface: `detect` and `generate` for programs, and what the page calls."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from pasa_core import PasaError
from pasa_core.limits import DEFAULT_FPR
from pasa_core.schemes import DEFAULT_SCHEME

from . import jobs
from .live import Live
from .studio import Context, Studio, check_page_text

MALFORMED = "The request is malformed. Reload the page."


@contextmanager
def _as_gradio_error() -> Iterator[None]:
    try:
        yield
    except PasaError as error:
        raise gr.Error(str(error), print_exception=False) from None


def page_call(studio: Studio) -> Callable[..., str]:
    """The one server function. It returns JSON text, which is much quicker than having Gradio walk a large result."""
    live = Live(studio)
    calls = {name: getattr(live, name) for name in vars(Live) if not name.startswith("_")}

    def call(message: dict[str, Any], request: gr.Request) -> str:
        try:
            return json.dumps({"value": calls[message["name"]](request, **message["arguments"])})
        except PasaError as error:
            return json.dumps({"error": str(error)})
        except (LookupError, TypeError, ValueError):
            return json.dumps({"error": MALFORMED})

    return call


def add_endpoints(studio: Studio) -> None:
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
            watermark = studio.watermark(Context(key, scheme=scheme, assisted=assisted), request)
            check_page_text(text, surrogate=watermark.needs_surrogate)
            return watermark.detect(text, fpr).to_dict()

    def generate(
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
            options: dict[str, Any] = {
                "max_tokens": max_tokens,
                "temperature": temperature,
                "top_p": top_p,
                "seed": seed,
            }
            options |= {"mode": mode, "strength": strength}
            *_, last = jobs.write(studio.watermark(Context(key, scheme=scheme), request), prompt, options)
            if "error" in last:
                raise PasaError(last["error"])
            return last["text"]

    def job(request: gr.Request, order: dict) -> Iterator[dict]:
        try:
            if "attack" in order:
                yield from jobs.rewrite(studio.attacker, **order)
            else:
                watermark = studio.watermark(Context.parse(order["context"]), request)
                watermark.keys(create=True)  # also for unmarked text, which the page checks next
                yield from jobs.write(watermark, order["prompt"], order["options"])
        except PasaError as error:
            yield {"error": str(error)}
        except (LookupError, TypeError):
            yield {"error": MALFORMED}

    lane: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": jobs.MODEL_JOBS}
    gr.api(detect, api_name="detect", concurrency_limit=4)
    gr.api(generate, api_name="generate", **lane)
    gr.api(job, api_name="job", api_visibility="undocumented", **lane)
