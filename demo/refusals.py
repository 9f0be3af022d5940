"""How the server says no: with a status, and an error in OpenAI's shape that never repeats what was sent."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from pasa_core import PasaError

_TYPES = {401: "authentication_error", 429: "rate_limit_error"}


class Refusal(PasaError):
    def __init__(
        self, message: str, status: int = 400, code: str | None = None, param: str | None = None, wait: int = 0
    ) -> None:
        """`wait` is the seconds after which to try again."""
        super().__init__(message)
        self.status, self.code, self.param, self.wait = status, code, param, wait

    @classmethod
    def of(cls, error: Exception) -> "Refusal":
        return error if isinstance(error, Refusal) else cls(str(error))

    @classmethod
    def busy(cls, work: str) -> "Refusal":
        return cls(f"The server is busy with other {work}. Try again in a moment.", 429, "rate_limit_exceeded", wait=5)

    @classmethod
    def invalid(cls, faults: Sequence[Any]) -> "Refusal":
        """From pydantic's list. Of a union's faults, the deepest says most."""
        fault = max(faults, key=lambda fault: len(fault["loc"]))
        steps = [str(step) for step in fault["loc"] if step not in ("body", "str") and "[" not in str(step)]
        name = ".".join(steps)[:80].encode(errors="replace").decode()
        if fault["type"] == "extra_forbidden":
            return cls(f"The parameter `{name}` is not supported.", code="unsupported_parameter", param=name)
        if fault["type"] == "json_invalid" or not name:
            return cls("The request must be a JSON object, sent as application/json.")
        return cls(f"`{name}`: {fault['msg']}.", code="invalid_value", param=name)

    @property
    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "invalid_request_error")
        message = str(self).encode(errors="replace").decode()
        return {"error": {"message": message, "type": kind, "param": self.param, "code": self.code}}

    def response(self) -> JSONResponse:
        return JSONResponse(self.body, self.status, {"Retry-After": str(self.wait)} if self.wait else None)


def explain_refusals(app: FastAPI) -> None:
    @app.exception_handler(PasaError)
    async def refused(_: Request, error: PasaError) -> JSONResponse:
        return Refusal.of(error).response()

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return Refusal.invalid(error.errors()).response()

    @app.exception_handler(ClientDisconnect)
    async def gone(_: Request, __: ClientDisconnect) -> Response:
        return Response(status_code=499)

    @app.exception_handler(HTTPException)
    async def other(_: Request, error: HTTPException) -> JSONResponse:
        return Refusal(str(error.detail), error.status_code).response()
