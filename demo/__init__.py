"""The page. Importing this package loads nothing heavy, so the command line can list it for free."""

from pathlib import Path
from typing import Annotated

from typer import Option


def serve(
    host: Annotated[str | None, Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, Option(min=1, max=65535, show_default="7860")] = None,
    share: Annotated[bool, Option("--share", help="Also make a public link. Visitors get their own keys.")] = False,
    model: Annotated[str | None, Option(help="A causal model on the hub, or a folder.")] = None,
    profile: Annotated[Path | None, Option(help="A file from `pasa profile export`.")] = None,
    paraphraser: Annotated[str | None, Option(help="The chat model of the paraphrase attack.")] = None,
) -> None:
    """Serve the page."""
    from .server import launch

    launch(host, port, share, model, profile, paraphraser)
