"""`pasa generate`"""

import json
import sys
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pasa_core import PasaError, Watermark
from pasa_core.backends.chat import conversation
from pasa_core.generation.answer import Answer
from pasa_core.generation.loop import AT_ONCE
from pasa_core.generation.settings import DEFAULT_BEAMS
from pasa_core.limits import check_seed
from pasa_core.progress import track
from pasa_core.text.records import Bad, Row, read_plain_text, read_texts

from .batch import Batch, attempt
from .options import by_scheme, complain, printable, watermark_options

MODE_HELP = "exact keeps the model's distribution; strong searches for wording whose mark survives rewriting."


@watermark_options(without=("surrogate", "assisted"))
def generate(
    chosen: dict[str, Any],
    prompt: Annotated[str | None, Argument(help="A question, or for a base model the opening of a text.")] = None,
    prompts: Annotated[Path | None, Option(help="A table of prompts; prints JSONL with `text` added.")] = None,
    field: Annotated[str, Option(help="The column that holds the prompt, or a JMESPath expression.")] = "prompt",
    messages: Annotated[Path | None, Option(help="A JSON list of messages, each with `role` and `content`.")] = None,
    system: Annotated[str | None, Option(help="A system prompt.")] = None,
    stop: Annotated[list[str] | None, Option(help="End the text before this string. Repeat for several.")] = None,
    max_tokens: Annotated[int | None, Option(show_default=by_scheme("max_tokens"))] = None,
    temperature: Annotated[float | None, Option(show_default=by_scheme("temperature"))] = None,
    top_p: Annotated[float | None, Option(show_default=by_scheme("top_p"))] = None,
    mode: Annotated[str | None, Option(help=MODE_HELP, show_default="exact")] = None,
    strength: Annotated[float | None, Option(help="For strong: a p-value that is enough, such as 1e-6.")] = None,
    beams: Annotated[int | None, Option(help="For strong: rival texts.", show_default=str(DEFAULT_BEAMS))] = None,
    recipient: Annotated[str | None, Option(help="Mark the text so that it can be traced to this name.")] = None,
    seed: Annotated[int | None, Option(help="Makes a run repeatable.")] = None,
    watermark: Annotated[bool, Option(help="Whether to mark the text.")] = True,
) -> None:
    """Write marked text. Only the text goes to standard output."""
    if [prompt, prompts, messages].count(None) != 2:
        raise PasaError("Give either a prompt, --messages FILE or --prompts FILE.")
    marker = Watermark(**chosen)
    options: dict[str, Any] = {"max_tokens": max_tokens, "temperature": temperature, "top_p": top_p}
    options |= {"mode": mode, "strength": strength, "beams": beams, "stop": stop}
    marker.sampling(watermark=watermark, **options)
    check_seed(seed)
    options |= {"recipient": recipient, "system": system}
    if prompts:
        _write_many(marker, read_texts([prompts], field), field, seed, options | {"watermark": watermark})
        return
    shown, asked = "", _read_messages(messages) if messages else prompt or ""
    for (completion,) in marker.completions([asked], seed=seed, watermark=watermark, **options):
        fresh, shown = completion.text[len(shown) :], max(completion.text, shown, key=len)
        print(printable(fresh) if sys.stdout.isatty() else fresh, end="", flush=True)
    print()
    if watermark and (warning := _faintness(marker, completion.answer, options)):
        complain(warning)


def _read_messages(path: Path) -> list[dict[str, str]]:
    """A list of them, or an object that holds one as `messages`."""
    try:
        stored = json.loads(read_plain_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise PasaError(f"{path} is not JSON: {error}") from error
    return conversation(stored.get("messages", [stored]) if isinstance(stored, dict) else stored)


def _faintness(marker: Watermark, answer: Answer, options: dict[str, Any]) -> str | None:
    """Why the text falls short, if a check that needs no model shows that it does."""
    if marker.needs_surrogate:
        return None
    strength, recipient = options["strength"], options["recipient"]
    found = marker.detect(answer.text, recipients=[recipient] if recipient else [])
    if not found.watermarked and not (strength and found.p_value <= strength):
        fault = "is marked too faintly to be detected"
    elif strength and found.p_value > strength:
        fault = f"reached p = {found.p_value:.2g}, not {strength:g}"
    else:
        return None
    return f"This text {fault}. {answer.why_faint(found, marker.profile.map)}"


def _write_many(
    marker: Watermark, rows: Iterator[Row | Bad], field: str, seed: int | None, options: dict[str, Any]
) -> None:
    model = marker.language_model()
    length = marker.sampling(watermark=False, max_tokens=options["max_tokens"]).max_tokens

    def check(row: Row) -> bool:
        if "text" in row.fields:
            raise PasaError("It has a field `text` already, which would be lost. Rename that field.")
        model.check_room(model.encode_prompt(row.fields[field], options["system"]), length)
        return True

    batch = Batch()
    waiting = (row for row, _ in batch.passed(attempt(check, row) for row in track(rows, "Prompts")))
    for some in batched(waiting, AT_ONCE):
        *_, completions = marker.completions([row.fields[field] for row in some], seed=seed, **options)
        for row, completion in zip(some, completions, strict=True):
            print(json.dumps(row.fields | {"text": completion.text}, ensure_ascii=False, default=str), flush=True)
            if options["watermark"] and (warning := _faintness(marker, completion.answer, options)):
                complain(f"{row.place}: {warning}")
        seed = None if seed is None else seed + 1
    batch.finish()
