"""Builds the Gradio app and launches it."""

import os
from importlib.util import find_spec
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from pasa_core import PasaError, Watermark
from pasa_core.backends.hub import DEFAULT_MODEL
from pasa_core.keys import Key, own_passphrase
from pasa_lab.attacks import Attacker

from .endpoints import add_endpoints, page_call
from .form import page_template
from .studio import DEMO_KEY, Studio, is_loopback

STATIC = Path(__file__).parent / "static"
MAX_QUEUE = 40
MAX_REQUEST = 12_000_000  # bytes
START = """
const root = window.gradio_config.root.replace(/\\/$/, "");
import(root + "/pasa/main.js").then((page) => page.start(element, server, root));
"""


def build(studio: Studio) -> gr.Blocks:
    """The page is one static template, which its scripts fill in, so no user's text ever passes through a template."""
    with gr.Blocks(title="PASA: a watermark you can watch", fill_width=True, analytics_enabled=False) as page:
        gr.HTML(
            html_template=page_template((STATIC / "page.html").read_text("utf-8")),
            js_on_load=START,
            server_functions=[page_call(studio)],
            apply_default_css=False,
        )
        add_endpoints(studio)
    return page.queue(max_size=MAX_QUEUE, api_open=False)


def is_shared(host: str | None, share: bool) -> bool:
    share = share or os.environ.get("GRADIO_SHARE", "").lower() == "true"
    behind_proxy = any(os.environ.get(name) for name in ("SPACE_ID", "GRADIO_ROOT_PATH"))
    return share or behind_proxy or not is_loopback(host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"))


def launch(
    host: str | None, port: int | None, share: bool, model: str | None, profile: Path | None, paraphraser: str | None
) -> None:
    served = Watermark(DEMO_KEY, model=model, profile=profile)
    served_profile = served.profile  # builds a missing map now, with progress, rather than in a visitor's request
    studio = Studio(
        served.model,
        Attacker(paraphraser=paraphraser or DEFAULT_MODEL),
        profile=served_profile if profile else None,
        own_key=None if is_shared(host, share) else Key(own_passphrase()),
    )
    plotly = find_spec("plotly")
    assert plotly and plotly.origin
    routes = [
        Mount("/pasa/plotly", StaticFiles(directory=Path(plotly.origin).parent / "package_data")),
        Mount("/pasa", StaticFiles(directory=STATIC)),
    ]
    try:
        build(studio).launch(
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
            max_file_size=1,  # nothing is uploaded that way
            app_kwargs={"routes": routes, "middleware": [Middleware(RequestBodyLimitMiddleware, MAX_REQUEST)]},
        )
    except OSError as error:
        raise PasaError("Cannot listen on that address and port. Try another --port or --host.") from error
