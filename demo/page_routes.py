"""The page's quick calls. Those that need a model are in `endpoints`."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, partial
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response
from pydantic_core import to_json

from pasa_core import Detection, PasaError, Profile, Watermark
from pasa_core.backends.hub import load_tokenizer
from pasa_core.keyring import own_keys
from pasa_core.limits import check_fpr
from pasa_core.progress import Download
from pasa_core.schemes import SCHEMES
from pasa_core.schemes.base import Scheme
from pasa_core.storage import ASSETS
from pasa_core.text.records import text_of_file
from pasa_lab.attacks.edits import wording_kept

from .atlas import Atlas, atlas_of
from .limits import MAX_REQUEST, MAX_SURROGATE_TEXT, MAX_TOKENS, check_size
from .rewording import rewording
from .schemas import Attack, Check, Keyed, MapQuery, Rewording
from .studio import DEMO_KEY, Headers, Studio
from .view import view


@cache
def stored_examples() -> dict[str, Any]:
    return json.loads((ASSETS / "examples.json").read_bytes())


def _json(value: Any) -> Response:
    """Much quicker than having FastAPI walk a large result."""
    return Response(to_json(value), media_type="application/json")


def _describe_scheme(scheme: Scheme) -> dict[str, Any]:
    facts = ("summary", "modes", "offered_sizes", "default_size", "needs_surrogate", "can_be_assisted")
    fields = {name: rule._asdict() for name, rule in scheme.settings().items()}
    return {name: getattr(scheme, name) for name in facts} | {"fields": fields, "sampling": asdict(scheme.sampling)}


def _describe_profile(profile: Profile) -> dict[str, Any]:
    return {"scheme": profile.scheme.name, "clusters": profile.map.size, "values": asdict(profile.scheme)}


def _candidates(studio: Studio, asked: Check, headers: Headers) -> list[tuple[int, Watermark]]:
    """For the settings and then each alternative that this server can try: its place, and its watermark."""
    found = []
    for place, settings in enumerate([asked.settings, *asked.alternatives]):
        assisted = asked.assisted and settings.scheme in SCHEMES and SCHEMES[settings.scheme].can_be_assisted
        try:
            watermark = studio.watermark(asked.model_copy(update={"settings": settings}), headers, assisted=assisted)
        except PasaError as error:
            if not place or getattr(error, "code", None) == "unknown_profile":
                raise
            continue
        if not (place and watermark.needs_surrogate and len(asked.text) > MAX_SURROGATE_TEXT):
            found.append((place, watermark))
    return found


def _detect(studio: Studio, watermark: Watermark, asked: Check, text: str) -> Detection:
    with studio.checking(watermark, text):
        return watermark.detect(text, asked.fpr, trace=True, tries=max(asked.tries, 1 + len(asked.alternatives)))


def _view(studio: Studio, watermark: Watermark, asked: Check) -> dict[str, Any]:
    is_plain = watermark.needs_surrogate and asked.tries == 1 and not asked.alternatives
    for stored in stored_examples()["replays"] if is_plain else ():
        known = (stored["text"], *(stored["view"][name] for name in ("key_fingerprint", "settings", "fpr")))
        if known == (asked.text, watermark.key.fingerprint, watermark.settings, asked.fpr):
            return stored["view"]  # the example opens without the surrogate
    return view(watermark, asked.text, _detect(studio, watermark, asked, asked.text))


def routes(studio: Studio) -> APIRouter:
    router = APIRouter(prefix="/page", include_in_schema=False)

    @router.post("/opening")
    def opening(asked: Keyed, request: Request) -> Response:
        attacks = studio.attacker.attacks
        return _json({
            "is_operator": studio.is_operator(request.headers, asked.token),
            "demo_key": DEMO_KEY,
            "model": load_tokenizer(studio.model)[1].portable.name,
            "scheme": studio.scheme,
            "profile": studio.profile and _describe_profile(studio.profile),
            "schemes": {name: _describe_scheme(scheme) for name, scheme in SCHEMES.items()},
            "model_attacks": [name for name in attacks if attacks[name].needs_model],
            "limits": {"file": MAX_REQUEST, "tokens": MAX_TOKENS},
            **{name: stored_examples()[name] for name in ("examples", "steps")},
        })  # fmt: skip

    @router.post("/fingerprint")
    def fingerprint(asked: Keyed, request: Request) -> str | None:
        """None for an operator who has yet to mark anything."""
        watermark = studio.watermark(asked, request.headers)
        return watermark.key.fingerprint if asked.key or own_keys() else None

    @router.post("/check")
    def check(asked: Check, request: Request) -> Response:
        """The first candidate that finds the mark, the quick ones first; or else the settings' own result."""
        check_fpr(asked.fpr)
        views = {}
        for place, watermark in sorted(_candidates(studio, asked, request.headers), key=lambda c: c[1].needs_surrogate):
            views[place] = _view(studio, watermark, asked) | {"chosen": place}
            if views[place]["watermarked"]:
                return _json(views[place])
        return _json(views[0])

    @router.post("/result")
    def result(asked: Check, request: Request) -> Response:
        return _json(_detect(studio, _candidates(studio, asked, request.headers)[0][1], asked, asked.text).to_dict())

    @router.post("/rewording")
    def reworded(asked: Rewording, request: Request) -> Response:
        watermark = _candidates(studio, asked, request.headers)[0][1]
        was, now = (_detect(studio, watermark, asked, text) for text in (asked.before, asked.text))
        return _json(rewording(asked.before, was, asked.text, now) | {"kept": wording_kept(asked.before, asked.text)})

    def atlas_for(asked: MapQuery) -> Atlas:
        return atlas_of(studio.unguarded(DEMO_KEY, asked.settings).profile, asked.map)

    @router.post("/atlas")
    def atlas(asked: MapQuery) -> Response:
        return _json(atlas_for(asked).describe())

    @router.post("/word")
    def word(asked: MapQuery) -> Response:
        return _json(atlas_for(asked).word(asked.word))

    @router.post("/edit")
    def edit(asked: Attack) -> Response:
        quick = [name for name, offered in studio.attacker.attacks.items() if not offered.needs_model]
        if asked.attack not in quick:
            raise PasaError(f"The attack must be one of {', '.join(quick)}.")
        check_size(asked.text)
        (text,) = studio.attacker.run(asked.attack, [asked.text], asked.strength)
        check_size(text)
        return _json({"text": text})

    async def read_upload(request: Request, read: Callable[[bytes], Any]) -> Any:
        data = await request.body()  # first, so that a slow line holds up nobody else
        with studio.slow_checks.taken():
            return await asyncio.to_thread(read, data)

    @router.post("/file")
    async def file(name: str, request: Request) -> Response:
        text = await read_upload(request, partial(text_of_file, name=name[-200:]))
        check_size(text)
        return Response(json.dumps({"text": text}), media_type="application/json")

    @router.post("/profile")
    async def profile(request: Request) -> Response:
        name, accepted = await read_upload(request, studio.accept_profile)
        return _json(_describe_profile(accepted) | {"profile": name})

    @router.get("/download")
    def download() -> tuple[int, int] | None:
        return Download.largest()

    @router.get("/results")
    def results() -> Response:
        from pasa_lab.reports.charts import sections
        from pasa_lab.reports.finding import finding

        stored = json.loads((ASSETS / "results.json").read_bytes())
        return _json({"finding": finding(stored), "sections": sections(stored)})

    return router
