"""Puts the commands together, and turns every failure into one line."""

import io
import os
import sys

import typer
from pasa_demo import serve

from pasa_core import PasaError
from pasa_core.errors import resources_explained

from . import detect, generate, key, lab, manage, mark
from .options import complain

app = typer.Typer(help="Watermark language-model text in semantic clusters, and detect it.", add_completion=False)
app.command()(generate.generate)
app.command()(detect.detect)
app.command()(mark.mark)
app.command("app")(serve)
app.add_typer(key.keys, name="key")
app.add_typer(manage.profiles, name="profile")
app.add_typer(manage.maps, name="map")
app.command("eval")(lab.evaluate)
app.command()(lab.calibrate)
app.command()(lab.bench)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        with resources_explained():
            sys.exit(typer.main.get_command(app).main(sys.argv[1:] or ["--help"], "pasa", standalone_mode=False))
    except (PasaError, OSError) as error:
        complain(str(error))
        sys.exit(1)
    except typer.TyperException as error:
        complain(f"{error.format_message()} (See --help.)")
        sys.exit(2)
