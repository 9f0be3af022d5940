"""`/v1/chat/completions` and `/v1/models`: OpenAI's chat protocol, with a verdict beside each answer."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse, Response, StreamingResponse
from pydantic import Field, model_validator
from starlette.requests import ClientDisconnect

from pasa_core import PasaError, Watermark
from pasa_core.backends.hub import load_tokenizer
from pasa_core.generation.answer import Answer
from pasa_core.generation.settings import STRONG

from . import jobs
from .limits import MAX_TOKENS
from .refusals import Refusal
from .schemas import Keyed, Schema, Settings
from .studio import Studio

MOST_CHOICES = 8
LOW_TEMPERATURE, LOW_TOP_P = 0.7, 0.8  # below either, sampling leaves too little choice for an exact mark
# What clients send by default, and changes nothing. Any other value of these is refused.
NEUTRAL: dict[str, tuple[Any, ...]] = {
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "logit_bias": ({},),
    "store": (False,),
    "tools": ([],),
    "tool_calls": ([],),
    "annotations": ([],),
    "tool_choice": ("none", "auto"),
    "parallel_tool_calls": (False, True),
    "response_format": ({"type": "text"},),
    "modalities": (["text"],),
    "service_tier": ("auto", "default"),
    "include_obfuscation": (False,),
}
LABELS = ("user", "safety_identifier", "prompt_cache_key", "metadata")  # for the provider's records; none are kept


class Lenient(Schema):
    @model_validator(mode="before")
    @classmethod
    def _without_what_changes_nothing(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            return sent
        kept = {name: value for name, value in sent.items() if value not in (None, *NEUTRAL.get(name, ()))}
        return {name: value for name, value in kept.items() if name not in LABELS}


class TextPart(Lenient):
    type: Literal["text"] = "text"
    text: str = ""


class Message(Lenient):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[TextPart] = ""
    name: str = ""

    def plain(self) -> dict[str, str]:
        text = self.content if isinstance(self.content, str) else "\n".join(part.text for part in self.content)
        role = "system" if self.role == "developer" else self.role
        return {"role": role, "content": f"{self.name}: {text}" if self.name else text}


class StreamOptions(Lenient):
    include_usage: bool = False


class ChatRequest(Lenient):
    messages: list[Message] = Field(min_length=1)
    model: str = ""  # any name gets the one that is served
    n: int = Field(1, ge=1, le=MOST_CHOICES)
    seed: int | None = None
    stop: str | list[str] | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    # PASA's own
    key: str = Field("", repr=False)
    mode: str | None = None
    strength: float | None = None
    recipient: str | None = None

    def options(self, watermark: Watermark) -> dict[str, Any]:
        """For `Watermark.writers`. The length is a cap, so it is cut to what the server and the model allow."""
        model, messages = watermark.language_model(), [message.plain() for message in self.messages]
        room = max(model.context - len(model.encode_prompt(messages)), 1)
        limits = ((self.temperature, LOW_TEMPERATURE), (self.top_p, LOW_TOP_P))
        wants_strong = self.strength or any(value is not None and value < low for value, low in limits)
        return self.model_dump(include={"temperature", "stop", "strength", "recipient"}) | {
            "max_tokens": min(self.max_completion_tokens or self.max_tokens or MAX_TOKENS, MAX_TOKENS, room),
            "top_p": None if self.top_p is None else max(self.top_p, 0.01),
            "seed": None if self.seed is None else self.seed % 2**63,
            "mode": self.mode or (STRONG if wants_strong and STRONG in watermark.scheme.modes else None),
        }


def _usage(answers: list[Answer]) -> dict[str, int]:
    read, written = answers[0].prompt_tokens, sum(answer.tokens for answer in answers)
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


class Reply:
    """One request's answers, whole or as a stream."""

    def __init__(self, asked: ChatRequest, watermark: Watermark, model: str, options: dict[str, Any]) -> None:
        self.asked, self.watermark = asked, watermark
        self.heading = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}
        self.updates = jobs.write(watermark, [[message.plain() for message in asked.messages]] * asked.n, **options)

    async def _ending(self, index: int, answer: Answer) -> dict[str, Any]:
        recipients = [self.asked.recipient] if self.asked.recipient else []
        found = await asyncio.to_thread(self.watermark.detect, answer.text, recipients=recipients)
        verdict = {name: getattr(found, name) for name in ("watermarked", "verdict", "p_value", "key_fingerprint")}
        why_faint = None if found.watermarked else answer.why_faint(found, self.watermark.profile.map)
        verdict |= {"mode": answer.sampling.mode, "reason": why_faint}
        reason = "stop" if answer.ended else "length"
        return {"index": index, "finish_reason": reason, "logprobs": None, "watermark": verdict}

    async def whole(self, request: Request) -> Response:
        async with aclosing(self.updates):
            async for update in self.updates:
                answers = update
                if await request.is_disconnected():
                    raise ClientDisconnect
        choices = [
            await self._ending(index, answer) | {"message": {"role": "assistant", "content": answer.text}}
            for index, answer in enumerate(answers)
        ]
        return JSONResponse(self.heading | {"object": "chat.completion", "choices": choices, "usage": _usage(answers)})

    async def _chunks(self, answers: list[Answer] | None) -> AsyncGenerator[dict[str, Any], None]:
        sent, last = [0] * self.asked.n, list[Answer]()
        for index in range(self.asked.n):
            yield {"choices": [{"index": index, "delta": {"role": "assistant", "content": ""}, "finish_reason": None}]}
        while answers:
            for index, answer in enumerate(answers):
                if fresh := answer.text[sent[index] :]:
                    sent[index] += len(fresh)
                    yield {"choices": [{"index": index, "delta": {"content": fresh}, "finish_reason": None}]}
            last, answers = answers, await anext(self.updates, None)
        for index, answer in enumerate(last):
            yield {"choices": [await self._ending(index, answer) | {"delta": {}}]}
        if self.asked.stream_options.include_usage:
            yield {"choices": [], "usage": _usage(last)}

    async def _events(self, first: list[Answer]) -> AsyncIterator[str]:
        try:
            async for chunk in self._chunks(first):
                yield f"data: {json.dumps(self.heading | {'object': 'chat.completion.chunk'} | chunk)}\n\n"
        except PasaError as error:
            yield f"data: {json.dumps(Refusal.of(error).body)}\n\n"
        yield "data: [DONE]\n\n"

    async def streamed(self) -> Response:
        events = self._events(await anext(self.updates))  # so that a refusal gets its status
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(events, headers=headers, media_type="text/event-stream")


def routes(studio: Studio) -> APIRouter:
    router, name = APIRouter(prefix="/v1"), load_tokenizer(studio.model)[1].portable.name
    card = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "pasa"}

    async def reply_to(asked: ChatRequest, request: Request) -> AsyncIterator[Reply]:
        """Its work ends with the response, however that ends."""
        keyed = Keyed(key=asked.key, settings=Settings(scheme=studio.scheme))
        watermark = await asyncio.to_thread(studio.watermark, keyed, request.headers)
        reply = Reply(asked, watermark, name, await asyncio.to_thread(asked.options, watermark))
        async with aclosing(reply.updates):
            yield reply

    @router.post("/chat/completions")
    async def complete(reply: Annotated[Reply, Depends(reply_to)], request: Request) -> Response:
        return await (reply.streamed() if reply.asked.stream else reply.whole(request))

    @router.get("/models")
    def models() -> dict[str, Any]:
        return {"object": "list", "data": [card]}

    @router.get("/models/{wanted:path}")
    def model(wanted: str) -> dict[str, Any]:
        if wanted != name:
            raise Refusal(f"This server has one model, {name}.", 404, "model_not_found")
        return card

    return router
