"""`/v1/detect`: one plain request for one text or many. The public checker answers it for a caller with no key."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response
from pydantic import Field
from pydantic_core import to_json

from pasa_core import Detection
from pasa_core.limits import DEFAULT_FPR, check_fpr

from .limits import DailyLimit, check_size
from .refusals import Refusal
from .schemas import Keyed, Schema, Settings
from .studio import Studio

MOST_TEXTS, MOST_CHARACTERS = 5000, 10_000_000
CHECKS_EACH, CHECKS_TOGETHER = 20, 200  # in a day. docs/serving.md says what a forger needs


class DetectRequest(Schema):
    text: str | list[str]
    key: str = Field("", repr=False)
    scheme: str | None = None
    fpr: float = DEFAULT_FPR
    assisted: bool = False
    tokens: bool = False
    recipients: list[str] = Field(default_factory=list)


def verdict_alone(found: Detection) -> dict[str, Any]:
    """Not even whether it is for a part, which would tell something of the evidence."""
    return {"watermarked": found.watermarked, "verdict": "Watermark found" if found.watermarked else found.verdict}


def routes(studio: Studio) -> APIRouter:
    router, limit = APIRouter(prefix="/v1"), DailyLimit(CHECKS_EACH, CHECKS_TOGETHER)

    def publicly(asked: DetectRequest, texts: list[str], address: str) -> list[dict[str, Any]]:
        for name in sorted(asked.model_fields_set - {"text", "key"}):  # to try rate after rate would give the p-value
            raise Refusal(f"The public checker takes only `text`, not `{name}`.", param=name)
        watermark = studio.unguarded(None, Settings(scheme=studio.scheme))
        with studio.checking(watermark, "".join(texts)):
            limit.spend(address, len(texts))
            return [*map(verdict_alone, map(watermark.for_batch(texts), texts))]

    def fully(asked: DetectRequest, texts: list[str], request: Request) -> list[dict[str, Any]]:
        keyed = Keyed(key=asked.key, settings=Settings(scheme=asked.scheme or studio.scheme))
        watermark = studio.watermark(keyed, request.headers, assisted=asked.assisted)
        check_fpr(asked.fpr)
        if len(texts) > MOST_TEXTS or sum(map(len, texts)) > MOST_CHARACTERS:
            raise Refusal(f"One request may hold {MOST_TEXTS:,} texts, of {MOST_CHARACTERS:,} characters in all.")
        in_all = asked.tokens or watermark.needs_surrogate  # then they count as one text
        for text in ["".join(texts)] if in_all else texts:
            check_size(text, surrogate=watermark.needs_surrogate)
        with studio.slow_checks.taken():
            detect = watermark.for_batch(texts, asked.fpr, asked.recipients)
            return [detect(text).to_dict(tokens=asked.tokens) for text in texts]

    @router.post("/detect")
    def detect(asked: DetectRequest, request: Request) -> Response:
        texts = [asked.text] if isinstance(asked.text, str) else asked.text
        if studio.public_checker and not asked.key and not studio.is_operator(request.headers):
            results = publicly(asked, texts, request.client.host if request.client else "")
        else:
            results = fully(asked, texts, request)
        body = results[0] if isinstance(asked.text, str) else {"results": results}
        return Response(to_json(body), media_type="application/json")

    return router
