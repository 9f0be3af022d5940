"""Work that needs a language model. It goes through Gradio's queue, and streams."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pasa_core import PasaError, Watermark
from pasa_core.limits import check_number, check_text
from pasa_lab.attacks import Attacker

from .studio import MAX_TOKENS

MAX_REWRITE = {"paraphrase": 8000, "translate": 8000, "replace": 30_000}  # characters
MODEL_JOBS = 2  # at once
UPDATE_EVERY = 0.08  # seconds

Update = dict[str, Any]
# Each thread that runs a model gets buffers and an OpenMP team of its own, and a second team slows the first. So
# writers take turns on one thread, token by token. Attacks, whose steps are long, have another.
_WRITER, _ATTACKER = ThreadPoolExecutor(1), ThreadPoolExecutor(1)


def on_gpu(job: Callable[..., Iterator[Update]]) -> Callable[..., Iterator[Update]]:
    """ZeroGPU lends its GPU only inside such a function, in a forked process, so the models are loaded there."""
    if os.environ.get("SPACES_ZERO_GPU", "").lower() not in ("1", "t", "true"):
        return job
    import spaces

    return spaces.GPU(duration=60)(job)


def _paced(updates: Iterator[Update], worker: ThreadPoolExecutor) -> Iterator[Update]:
    """Some of the updates, and always the last. An error travels as data, which a forked process can send."""
    sent, update = 0.0, {}
    try:
        for update in iter(lambda: worker.submit(next, updates, None).result(), None):
            if time.monotonic() - sent > UPDATE_EVERY:
                sent = time.monotonic()
                yield update
        yield update
    except PasaError as error:
        yield {"error": str(error)}


@on_gpu
def write(watermark: Watermark, prompt: str, options: dict[str, Any]) -> Iterator[Update]:
    def updates() -> Iterator[Update]:
        length = watermark.sampling(**{name: options[name] for name in options if name != "seed"}).max_tokens
        check_number("The length", length, 1, MAX_TOKENS, whole=True)
        for (completion,) in watermark.completions([prompt], **options):
            yield {"text": completion.text, "weakness": completion.why_faint}

    yield from _paced(updates(), _WRITER)


@on_gpu
def rewrite(attacker: Attacker, attack: str, text: str, strength: float) -> Iterator[Update]:
    def updates() -> Iterator[Update]:
        if attack not in tuple(MAX_REWRITE):
            raise PasaError(f"The attack must be one of {', '.join(MAX_REWRITE)}.")
        check_text(f"text to {attack}", text, MAX_REWRITE[attack])
        for (changed,) in attacker.steps(attack, [text], strength):
            yield {"text": changed.text}

    yield from _paced(updates(), _ATTACKER)
