"""The server and its page. Importing this package loads nothing heavy, so the command line can list it for free."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

CHECKER_HELP = "Let visitors test text against your key, for the verdict alone, a limited number of times."


def serve(
    host: Annotated[str | None, Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, Option(min=1, max=65535, show_default="7860")] = None,
    share: Annotated[bool, Option("--share", help="Also make a public link. Visitors get their own keys.")] = False,
    model: Annotated[str | None, Option(help="A causal model on the hub, or a folder.")] = None,
    profile: Annotated[Path | None, Option(help="A file from `pasa profile export`.")] = None,
    paraphraser: Annotated[str | None, Option(help="The chat model of the paraphrase attack.")] = None,
    rewriter: Annotated[str | None, Option(help="The chat model that proposes words, to mark existing text.")] = None,
    device: Annotated[str | None, Option(help="Where models run: cpu, cuda or mps.", show_default="auto")] = None,
    public_checker: Annotated[
        bool, Option("--public-checker", envvar="PASA_PUBLIC_CHECKER", help=CHECKER_HELP)
    ] = False,
) -> None:
    """Serve the page, and the HTTP and chat APIs."""
    os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
    if device:
        os.environ["PASA_DEVICE"] = device
    from .server import launch
    from .studio import Studio

    launch(Studio.open(model, profile, paraphraser, rewriter, public_checker), host, port, share)
