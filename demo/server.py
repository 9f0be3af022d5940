"""Builds the Gradio server and launches it. The page uses relative addresses only, so it works behind any proxy."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from pasa_core import PasaError
from pasa_core.backends.devices import on_zero_gpu

from . import chat, checker, page_routes, zero_gpu
from .endpoints import add_endpoints
from .gate import Gate
from .limits import MAX_REQUEST
from .refusals import Refusal, explain_refusals
from .studio import Studio

STATIC = Path(__file__).parent / "static"
FRESH = {"Cache-Control": "no-cache"}  # or after an upgrade a browser would mix old scripts with new


class Scripts(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(FRESH)
        if response.headers.get("content-type", "").startswith("text/plain"):  # what Windows may call a script
            response.headers["content-type"] = "text/javascript"
        return response


def build(studio: Studio) -> gr.Server:
    app = gr.Server(title="PASA", docs_url=None, redoc_url=None, openapi_url=None)
    explain_refusals(app)
    for part in (page_routes, chat, checker):
        app.include_router(part.routes(studio))
    app.add_middleware(Gate, add_endpoints(app, studio))
    app.add_middleware(RequestBodyLimitMiddleware, MAX_REQUEST)
    plotly = find_spec("plotly")
    assert plotly and plotly.origin
    app.mount("/page/plotly", StaticFiles(directory=Path(plotly.origin).parent / "package_data"))
    app.mount("/page/static", Scripts(directory=STATIC))

    @app.get("/")
    def page() -> Response:
        return FileResponse(STATIC / "index.html", headers=FRESH)

    @app.get("/check")
    def public_checker() -> Response:
        if not studio.public_checker:
            raise Refusal("This server has no public checker. Its operator can add --public-checker.", 404)
        return FileResponse(STATIC / "check.html", headers=FRESH)

    return app


def launch(studio: Studio, host: str | None, port: int | None, share: bool) -> None:
    if on_zero_gpu():
        zero_gpu.preload(studio.model, studio.rewriter, studio.attacker)
    try:
        app, address, public = build(studio).launch(
            server_name=host,
            server_port=port,
            share=share or None,
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            quiet=True,
            prevent_thread_lock=True,
            state_session_capacity=1,  # each session keeps its last result, and nothing here reads it again
            _frontend=False,  # or Gradio ends a server that waiting callers keep busy for its first three seconds
        )
    except OSError as error:
        raise PasaError("Cannot listen on that address and port. Try another --port or --host.") from error
    print(_links(studio, address, (public or address).rstrip("/")), flush=True)
    app.get_blocks().block_thread()


def _links(studio: Studio, address: str, public: str) -> str:
    """The token goes in a fragment, which browsers never send. It is printed only to a terminal, not to a log."""
    shown = studio.token if sys.stdout.isatty() else "TOKEN (`pasa key --token` prints it)"
    lines = [f"You, with your own key: {address}#token={shown}"] if studio.token else []
    lines.append(f"Visitors, who each get a key of their own: {public}/")
    lines += [f"Anyone, for a verdict under your key: {public}/check"] if studio.public_checker else []
    return "\n".join(lines)
