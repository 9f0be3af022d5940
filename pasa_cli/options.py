"""Options that several commands share, and how they speak to the user."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import regex
from tqdm import tqdm
from typer import Option

from pasa_core.schemes import DEFAULT_SCHEME, SCHEMES

Command = Callable[..., None]
_MAPS = "Maps and profiles"
_SCHEMES = " ".join(f"{name}: {scheme.summary}." for name, scheme in SCHEMES.items())

Scheme = Annotated[str | None, Option(help=_SCHEMES, show_default=DEFAULT_SCHEME.name)]
Model = Annotated[str | None, Option(help="A causal model on the hub, or a folder.", show_default="SmolLM2-360M")]
MapFile = Annotated[Path | None, Option("--map", help="A map: .npz, or the authors' .csv.", rich_help_panel=_MAPS)]
Surrogate = Annotated[str | None, Option(help="The model that paper and --assisted read the text with.")]


def _scheme_options() -> dict[str, Any]:
    options = {}
    for scheme in SCHEMES.values():
        for name, rule in scheme.settings().items():
            flags = filter(None, [f"--{name.replace('_', '-')}", rule.flag])
            panel = f"The {scheme.name} scheme"
            option = Option(*flags, help=rule.help, show_default=str(rule.default), rich_help_panel=panel)
            options[name] = Annotated[type(rule.default) | None, option]
    return options


# Each is named for the argument of `Watermark` that it fills.
WATERMARK_OPTIONS = {
    "scheme": Scheme,
    "model": Model,
    "profile": Annotated[Path | None, Option(help="A file from `pasa profile export`.", rich_help_panel=_MAPS)],
    "clusters": Annotated[int | None, Option("--clusters", "-K", help="How many clusters.", rich_help_panel=_MAPS)],
    "cluster_map": MapFile,
    "surrogate": Surrogate,
    "assisted": Annotated[bool | None, Option("--assisted", help="Slower and more sensitive, with a small model.")],
    "device": Annotated[str | None, Option(help="Where models run: cpu, cuda or mps.", show_default="auto")],
    **_scheme_options(),
}


def watermark_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Add those options to a command. Its first parameter gets their values, as a dictionary."""
    added = {name: kind for name, kind in WATERMARK_OPTIONS.items() if name not in without}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            command({name: given.pop(name) for name in added}, **given)

        _, *parameters = inspect.signature(command).parameters.values()
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters += [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in added.items()]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def by_scheme(setting: str) -> str:
    """Each scheme's default for a sampling setting, for --help."""
    return ", ".join(f"{getattr(scheme.sampling, setting)} for {name}" for name, scheme in SCHEMES.items())


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return regex.sub(r"[^\P{Cc}\n\t\r]", "\ufffd", text).replace("\r", "")


def complain(message: str) -> None:
    tqdm.write(f"pasa: {printable(' '.join(message.splitlines()))}", sys.stderr)
