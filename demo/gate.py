"""What stands before Gradio's own routes.

Given a malformed call, Gradio prints its arguments, key included. And it keeps each result until someone collects it.
"""

import asyncio
import inspect
import json
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx
import regex
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .refusals import Refusal

_CALL = regex.compile(r"/gradio_api/(?:call/(?P<by_name>v2/)?(?P<name>\w+)|queue/join)/?")
_COLLECT = regex.compile(r"/gradio_api/(?:call/(?:v2/)?\w+/(?P<event>\w+)|queue/data)")
_UNUSED = regex.compile(r"/gradio_api/(?!(info|startup-events|queue/status|heartbeat/[\w-]+|cancel|reset)/?$).*")
MOST_UNCOLLECTED, LEAST_SIZE = 1_000_000, 10_000  # bytes of their calls. A result takes about 100 times as many
GRACE = 10  # seconds in which a result is never thrown away


class Uncollected(NamedTuple):
    size: int
    since: float


class Gate:
    def __init__(self, app: ASGIApp, endpoints: dict[str, Callable[..., Any]]) -> None:
        self.app = app
        self.parameters = {name: [*inspect.signature(own).parameters.values()][1:] for name, own in endpoints.items()}
        self.uncollected: dict[str, Uncollected] = {}  # by session, the oldest first
        self.collecting = Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        try:
            if scope.get("method") == "POST" and (call := _CALL.fullmatch(path)):
                return await self._call(Request(scope, receive), send, call["name"], bool(call["by_name"]))
            if collect := _COLLECT.fullmatch(path):
                return await self._collect(Request(scope, receive), send, collect["event"])
            if _UNUSED.fullmatch(path):
                raise Refusal("Not Found", 404)
        except Refusal as refusal:
            return await refusal.response()(scope, receive, send)
        except ClientDisconnect:
            return None
        await self.app(scope, receive, send)

    def _complete(self, sent: Any, name: str | None, by_name: bool) -> dict[str, Any]:
        """The call with a value for each parameter, and nothing else."""
        if not isinstance(sent, dict):
            raise Refusal("The request must be a JSON object.")
        names, index = [*self.parameters], sent.get("fn_index")
        if (endpoint := name or (names[index] if type(index) is int and 0 <= index < len(names) else "")) not in names:
            raise Refusal(f"There is no such endpoint. Use {names[0]} or {names[1]}.", 404)
        parameters, data = self.parameters[endpoint], sent.get("data")
        known = [parameter.name for parameter in parameters]
        if not by_name and not (isinstance(data, list) and len(data) <= len(known)):
            raise Refusal(f"`data` is a list of up to {len(known)} values: {', '.join(known)}.")
        given = sent if by_name else dict(zip(known, data or (), strict=False))
        for unknown in given.keys() - known:
            raise Refusal(f"The parameter `{unknown:.80}` is not supported. There are: {', '.join(known)}.")
        if known[0] not in given:
            raise Refusal(f"The parameter `{known[0]}` is required.")
        values = {parameter.name: given.get(parameter.name, parameter.default) for parameter in parameters}
        session = {} if name else {"fn_index": index, "session_hash": str(sent.get("session_hash"))[:100]}
        return values if by_name else {"data": [*values.values()]} | session

    async def _call(self, request: Request, send: Send, name: str | None, by_name: bool) -> None:
        try:
            call = self._complete(await request.json(), name, by_name)
        except (json.JSONDecodeError, UnicodeError, RecursionError):
            raise Refusal("The request must be a JSON object.") from None
        body = json.dumps(call).encode()
        await self._make_room(request)
        MutableHeaders(scope=request.scope).update(
            {"content-type": "application/json", "content-length": str(len(body))}
        )
        messages: list[Message] = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return messages.pop() if messages else await request.receive()

        async def noting(message: Message) -> None:
            if event := regex.search(rb'"event_id": ?"(\w+)"', message.get("body", b"")):
                self._note(call.get("session_hash") or event[1].decode(), max(len(body), LEAST_SIZE))
            await send(message)

        await self.app(request.scope, receive, noting)

    def _note(self, session: str, size: int) -> None:
        if not self.collecting[session]:
            earlier = self.uncollected.pop(session, Uncollected(0, 0))
            self.uncollected[session] = Uncollected(earlier.size + size, time.monotonic())

    async def _make_room(self, request: Request) -> None:
        """Throw the oldest results away, by collecting them."""
        while sum(waiting.size for waiting in self.uncollected.values()) > MOST_UNCOLLECTED:
            session, oldest = next(iter(self.uncollected.items()))
            if time.monotonic() - oldest.since < GRACE:
                raise Refusal.busy("calls, whose results have not been collected")
            del self.uncollected[session]
            async with httpx.AsyncClient(transport=httpx.ASGITransport(request.app, False)) as client:
                with suppress(TimeoutError):  # giving up on a result cancels its call
                    address = f"http://localhost/gradio_api/queue/data?session_hash={quote(session)}"
                    await asyncio.wait_for(client.get(address), 1)

    async def _collect(self, request: Request, send: Send, event: str | None) -> None:
        async def unbuffered(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Accel-Buffering"] = "no"  # for nginx
            await send(message)

        session = event or request.query_params.get("session_hash", "")
        self.uncollected.pop(session, None)
        self.collecting[session] += 1
        try:
            await self.app(request.scope, request.receive, unbuffered)
        finally:
            self.collecting -= Counter([session])
