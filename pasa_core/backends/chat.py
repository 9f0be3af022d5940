"""Conversations, and how a chat model's template turns one into a prompt."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

import regex

from ..errors import PasaError
from ..limits import MAX_PROMPT, check_prompt, check_text
from ..text.normalise import well_formed

Messages = Sequence[Mapping[str, str]]
Prompt = str | Messages
ROLES = ("system", "user", "assistant")
_TRAINING_TAG = regex.compile(r"\{%(-?)\s*(?:end)?generation\s*(-?)%\}")  # marks what a model is trained on


def conversation(prompt: Prompt, system: str | None = None) -> list[dict[str, str]]:
    """The prompt as checked messages. A string is the user's one message."""
    if isinstance(prompt, str) or not isinstance(prompt, Sequence):
        check_prompt(prompt)
        prompt = [{"role": "user", "content": prompt}]
    messages = []
    for message in [{"role": "system", "content": system}, *prompt] if system else prompt:
        if not isinstance(message, Mapping) or message.get("role") not in ROLES:
            raise PasaError(f"A message is a dictionary with a `content`, and a `role` among {', '.join(ROLES)}.")
        check_text("`content` of a message", message.get("content"), MAX_PROMPT)
        messages.append({"role": str(message["role"]), "content": well_formed(str(message["content"]))})
    check_prompt("".join(message["content"] for message in messages))
    return messages


def _refuse(reason: str) -> NoReturn:
    raise PasaError(f"The model's chat template refuses these messages: {reason:.200}")


def _to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


@lru_cache(4)
def _compiled(template: str) -> Any:
    """In the sandbox, and with the helpers, that transformers gives a template. Importing that takes seconds."""
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
    jinja.filters["tojson"] = _to_json
    jinja.globals |= {"raise_exception": _refuse, "strftime_now": lambda form: datetime.now().strftime(form)}
    return jinja.from_string(_TRAINING_TAG.sub(r"{#\1 \2#}", template))


def render(template: str, messages: Messages, special_tokens: Mapping[str, str]) -> str:
    """The text after which the model answers. A thinking model is told not to reason first, or that it has done so."""
    from jinja2 import TemplateError

    options = {"add_generation_prompt": True, "enable_thinking": False, "thinking": False, "tools": None}
    try:
        text = _compiled(template).render(messages=messages, **options, **special_tokens)
    except TemplateError as error:
        _refuse(str(error))
    return f"{text}\n</think>\n\n" if text.rstrip().endswith("<think>") else text
