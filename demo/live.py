"""The page's quick calls. They skip Gradio's queue, so each enforces its own limits."""

import base64
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from functools import cache
from typing import Any

from pasa_core import Detection, PasaError, Token, Watermark
from pasa_core.keyring import own_keys
from pasa_core.limits import MAX_PROMPT, check_fpr, check_number, check_text
from pasa_core.progress import Download
from pasa_core.schemes import DEFAULT_SCHEME, SCHEMES
from pasa_core.storage import ASSETS
from pasa_core.text.documents import document_text
from pasa_lab.attacks.edits import wording_kept

from .atlas import atlas_of
from .studio import MAX_SURROGATE_TEXT, MAX_TEXT, MAX_TOKENS, Context, Studio, check_page_text

MOST_TRIES = 8
LONG_TEXT = 30_000  # characters
SLOW_CALLS = 8  # at once: with the surrogate, or on a long text


@cache
def stored_examples() -> dict[str, Any]:
    return json.loads((ASSETS / "examples.json").read_bytes())


def view(watermark: Watermark, found: Detection) -> dict[str, Any]:
    """The result, with its tokens as rows and their places on the map."""
    tokens = list(found.tokens)
    points = atlas_of(watermark.profile, found.settings["map"]).points([token.id for token in tokens])
    return found.to_dict(tokens=False) | {"tokens": tokens, "trace": found.trace, "points": points}


class Live:
    """Each public method is one call, given the browser's request and its named arguments."""

    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self.slow_calls = threading.Semaphore(SLOW_CALLS)

    @contextmanager
    def _slow_call(self) -> Iterator[None]:
        if not self.slow_calls.acquire(blocking=False):
            raise PasaError("The server is busy with other long checks. Try again in a moment.")
        try:
            yield
        finally:
            self.slow_calls.release()

    def _watermark(self, request: Any, context: dict[str, Any]) -> Watermark:
        return self.studio.watermark(Context.parse(context), request)

    def opening(self, request: Any, token: str = "") -> dict[str, Any]:
        stored, studio = stored_examples(), self.studio
        return {
            "shared": not studio.is_operator(request, token),
            "model": studio.model,
            "scheme": (studio.profile.scheme if studio.profile else DEFAULT_SCHEME).name,
            "sampling": {name: asdict(scheme.sampling) for name, scheme in SCHEMES.items()},
            "limits": {"text": MAX_TEXT, "surrogate": MAX_SURROGATE_TEXT, "prompt": MAX_PROMPT, "tokens": MAX_TOKENS},
            "modes": {name: scheme.modes for name, scheme in SCHEMES.items()},
            "token_fields": Token._fields,
            "examples": stored["examples"],
            "steps": stored["steps"],
        }

    def fingerprint(self, request: Any, context: dict[str, Any]) -> str | None:
        """None for an operator who has yet to mark anything."""
        watermark = self._watermark(request, context)
        return watermark.key.fingerprint if context.get("key") or own_keys() else None

    def analyse(self, request: Any, context: dict[str, Any], text: str, fpr: float, tries: int = 1) -> dict[str, Any]:
        """`tries` counts the settings that were tried on this text; they share the false-alarm rate."""
        check_fpr(fpr)
        check_number("tries", tries, 1, MOST_TRIES, whole=True)
        watermark = self._watermark(request, context)
        check_page_text(text, surrogate=watermark.needs_surrogate)
        for stored in stored_examples()["replays"] if watermark.scheme.needs_surrogate and tries == 1 else ():
            known = (stored["text"], *(stored["view"][name] for name in ("key_fingerprint", "settings", "fpr")))
            if known == (text, watermark.key.fingerprint, watermark.profile.settings, fpr):
                return stored["view"]  # the example opens without the surrogate
        is_slow = watermark.needs_surrogate or len(text) > LONG_TEXT
        with self._slow_call() if is_slow else nullcontext():
            found = watermark.detect(text, fpr, trace=True, tries=tries)
        return view(watermark, found)

    def atlas(self, request: Any, context: dict[str, Any], map: str | None = None) -> dict[str, Any]:
        return atlas_of(self._watermark(request, context).profile, map).describe()

    def word(self, request: Any, context: dict[str, Any], word: str, map: str | None = None) -> dict[str, Any] | None:
        check_text("word", word, 200)
        return atlas_of(self._watermark(request, context).profile, map).word(word)

    def edit(self, request: Any, attack: str, text: str, strength: float) -> str:
        quick = [name for name, offered in self.studio.attacker.attacks.items() if not offered.needs_model]
        if attack not in quick:
            raise PasaError(f"The attack must be one of {', '.join(quick)}.")
        check_page_text(text)
        return self.studio.attacker.run(attack, [text], strength)[0]

    def kept(self, request: Any, before: str, after: str) -> float:
        check_page_text(before)
        check_page_text(after)
        return wording_kept(before, after)

    def read_file(self, request: Any, name: str, content: str) -> str:
        with self._slow_call():
            text = document_text(base64.b64decode(content), name)
        check_page_text(text)
        return text

    def load_profile(self, request: Any, content: str) -> dict[str, str]:
        name, profile = self.studio.accept_profile(content)
        return {"profile": name, "scheme": profile.scheme.name}

    def download(self, request: Any) -> tuple[int, int] | None:
        return Download.largest()

    def results(self, request: Any) -> dict[str, Any]:
        from pasa_lab.reports.charts import sections

        return {"sections": sections(json.loads((ASSETS / "results.json").read_bytes()))}
