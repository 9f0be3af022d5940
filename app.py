"""`python app.py`, which is also how Hugging Face Spaces starts the page."""

import sys

import typer

from demo import serve
from pasa_core import PasaError

if __name__ == "__main__":
    try:
        typer.run(serve)
    except PasaError as error:
        sys.exit(f"pasa: {error}")
