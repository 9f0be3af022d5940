"""ZeroGPU lends its card only inside a decorated function, which runs in a fork and is billed by the second."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from pasa_core import PasaError
from pasa_core.backends.devices import on_zero_gpu
from pasa_core.backends.hub import LOADING
from pasa_core.backends.models import load_model
from pasa_lab.attacks import Attacker

from .pacing import paced

SETTING_UP, TOKENS_A_SECOND, MOST_SECONDS = 6, 25, 75

Work = Callable[[], Iterator[Any]]


def _seconds(work: Work, tokens: int) -> int:
    """What to ask for. It is held against the visitor's daily quota, so a short job must ask for little."""
    return min(SETTING_UP + tokens // TOKENS_A_SECOND, MOST_SECONDS)


def _in_fork(work: Work, tokens: int) -> Iterator[Any]:
    """A refusal travels as an update, since its message would be lost."""
    try:
        yield from paced(work())
    except PasaError as error:
        yield PasaError(str(error))


if on_zero_gpu():
    import spaces

    _in_fork = spaces.GPU(duration=_seconds)(_in_fork)
    # A lock that another thread holds at the fork would never be released in the child.
    os.register_at_fork(before=LOADING.acquire, after_in_parent=LOADING.release, after_in_child=LOADING.release)


def on_gpu(work: Work, tokens: int) -> Iterator[Any]:
    """The updates of `work`, which is pickled, and writes about so many tokens one after another."""
    from gradio import Error

    try:
        for update in _in_fork(work, tokens):
            if isinstance(update, PasaError):
                raise update
            yield update
    except Error as error:  # such as a quota that is used up
        raise PasaError(error.message) from None


def preload(model: str, rewriter: str, attacker: Attacker) -> None:
    """Before the launch, where loading is not billed and every fork inherits it."""
    from transformers import AutoModelForMaskedLM, AutoModelForSeq2SeqLM, AutoModelForSequenceClassification

    from pasa_core.backends.weights import load_pair
    from pasa_core.rewriting.entailment import ENTAILMENT_MODEL

    for name in {model, rewriter, attacker.paraphraser}:
        load_model(name)
    load_pair(AutoModelForMaskedLM, attacker.masked_model)
    for name in attacker.translators:
        load_pair(AutoModelForSeq2SeqLM, name)
    load_pair(AutoModelForSequenceClassification, ENTAILMENT_MODEL)
