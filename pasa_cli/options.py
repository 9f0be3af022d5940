"""Options that several commands share, and how they speak to the user."""

import sys
from pathlib import Path
from typing import Annotated

import regex
from tqdm import tqdm
from typer import Context, Option

from pasa_core import Watermark
from pasa_core.paper import SPREAD

_PAPER = "The paper scheme"
_MAPS = "Maps and profiles"

Scheme = Annotated[str | None, Option(help=f"fine (the default) or paper. {SPREAD}", show_default=False)]
Model = Annotated[str | None, Option(help="A causal model on the hub, or a folder.", show_default="SmolLM2-360M")]
ProfileFile = Annotated[Path | None, Option(help="A file from `pasa profile export`.", rich_help_panel=_MAPS)]
Clusters = Annotated[int | None, Option("--clusters", "-K", help="How many clusters.", rich_help_panel=_MAPS)]
MapFile = Annotated[Path | None, Option("--map", help="A map: .npz, or the authors' .csv.", rich_help_panel=_MAPS)]
Alpha = Annotated[float, Option(help="α, the cap on a cluster's mass.", rich_help_panel=_PAPER)]
Window = Annotated[int, Option("--window", "-w", help="w, the tokens of context.", rich_help_panel=_PAPER)]
Surrogate = Annotated[str | None, Option(help="The model that paper and --assisted read the text with.")]
Assisted = Annotated[bool, Option("--assisted", help="For fine: slower and more sensitive, with a small model.")]


def chosen_watermark(context: Context) -> Watermark:
    """The user's key, with those of the options above that the command takes."""
    names = ("scheme", "model", "profile", "clusters", "cluster_map", "alpha", "window", "surrogate", "assisted")
    return Watermark(**{name: context.params[name] for name in names if name in context.params})


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return regex.sub(r"[^\P{Cc}\n\t\r]", "\ufffd", text).replace("\r", "")


def complain(message: str) -> None:
    tqdm.write(f"pasa: {printable(' '.join(message.splitlines()))}", sys.stderr)
