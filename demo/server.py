"""Builds the Gradio app and launches it."""

import inspect
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from pasa_core import PasaError, Watermark
from pasa_core.backends.hub import DEFAULT_MODEL
from pasa_core.keyring import access_token
from pasa_lab.attacks import Attacker

from .endpoints import add_endpoints, page_call
from .form import page_template
from .studio import DEMO_KEY, Studio

STATIC = Path(__file__).parent / "static"
MAX_QUEUE = 40
MAX_REQUEST = 12_000_000  # bytes
START = """
const root = window.gradio_config.root.replace(/\\/$/, "");
import(root + "/pasa/main.js").then((page) => page.start(element, server, root));
"""


class Page(gr.Blocks):
    def validate_inputs(self, block_fn: Any, inputs: list[Any]) -> None:
        """Fill in the arguments that a call leaves out. Gradio would refuse it, and print the rest, key included."""
        parameters = [*inspect.signature(block_fn.fn).parameters.values()][-len(block_fn.inputs) :]
        inputs += [None if own.default is own.empty else own.default for own in parameters[len(inputs) :]]


def build(studio: Studio) -> gr.Blocks:
    """The page is one static template, which its scripts fill in, so no user's text ever passes through a template."""
    with Page(title="PASA: a watermark you can watch", fill_width=True, analytics_enabled=False) as page:
        gr.HTML(
            html_template=page_template((STATIC / "page.html").read_text("utf-8")),
            js_on_load=START,
            server_functions=[page_call(studio)],
            apply_default_css=False,
        )
        add_endpoints(studio)
    return page.queue(max_size=MAX_QUEUE, api_open=False)


def launch(
    host: str | None, port: int | None, share: bool, model: str | None, profile: Path | None, paraphraser: str | None
) -> None:
    served = Watermark(DEMO_KEY, model=model, profile=profile)
    served_profile = served.profile  # builds a missing map now, with progress, rather than in a visitor's request
    studio = Studio(
        served.model,
        Attacker(paraphraser=paraphraser or DEFAULT_MODEL),
        profile=served_profile if profile else None,
        token="" if os.environ.get("SPACE_ID") else access_token(),  # a Space has no operator, and others read its log
    )
    plotly = find_spec("plotly")
    assert plotly and plotly.origin
    routes = [
        Mount("/pasa/plotly", StaticFiles(directory=Path(plotly.origin).parent / "package_data")),
        Mount("/pasa", StaticFiles(directory=STATIC)),
    ]
    try:
        page = build(studio)
        _, address, public = page.launch(
            server_name=host,
            server_port=port,
            share=share or None,
            theme=gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
            head="".join(f'<link rel="stylesheet" href="pasa/{name}.css">' for name in ("marks", "style")),
            favicon_path=STATIC / "icon.svg",
            footer_links=[],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            quiet=True,
            prevent_thread_lock=True,
            max_file_size=1,  # nothing is uploaded that way
            app_kwargs={"routes": routes, "middleware": [Middleware(RequestBodyLimitMiddleware, MAX_REQUEST)]},
        )
    except OSError as error:
        raise PasaError("Cannot listen on that address and port. Try another --port or --host.") from error
    print(_links(address, public, studio.token), flush=True)
    page.block_thread()


def _links(address: str, public: str | None, token: str) -> str:
    """The token goes in a fragment, which browsers never send. It is printed only to a terminal, not to a log."""
    lines = [f"Visitors, who each get a key of their own: {public or address}"]
    if token:
        shown = token if sys.stdout.isatty() else "TOKEN (`pasa key --token` prints it)"
        lines.insert(0, f"You, with your own key: {address}#token={shown}")
    return "\n".join(lines)
