"""`pasa key`"""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from pasa_core import keyring

from .options import complain

keys = Typer()


def _show(entry: keyring.Entry) -> None:
    print(f"Key: {entry.path}\nName: {entry.key.name}\nFingerprint: {entry.key.fingerprint}")


def _note_override() -> None:
    if "PASA_KEY" in os.environ:
        complain("PASA_KEY is set, and is used in place of the ring until you unset it.")


@keys.callback(invoke_without_command=True)
def key(
    context: Context, token: Annotated[bool, Option("--token", help="Print the server's access token.")] = False
) -> None:
    """Show the key that marks, and its fingerprint. A key is made if there is none; none is ever overwritten."""
    if context.invoked_subcommand:
        _note_override()
    elif token:
        print(keyring.access_token())
    elif (current := keyring.own_keys(create=True)[0]).name:
        _show(keyring.entries()[0])
    else:
        print(f"Key: the PASA_KEY variable\nFingerprint: {current.fingerprint}")


@keys.command()
def new(name: Annotated[str | None, Argument()] = None) -> None:
    """Make a key that marks from now on. Text marked with the others is still found."""
    _show(keyring.add_key(name))


@keys.command("list")
def list_keys() -> None:
    """Show every key's name and fingerprint."""
    ring = keyring.entries()
    for place, entry in enumerate(ring):
        print(f"{entry.key.fingerprint}  {entry.key.name}{'' if place else '  (marks)'}")
    if not ring:
        complain("There are no keys yet.")


@keys.command("import")
def import_key(file: Annotated[Path, Argument()], name: Annotated[str | None, Option()] = None) -> None:
    """Add a key from `pasa key export`, for detection. It marks only if it is your first."""
    _show(keyring.add_key(name, file))


@keys.command("export")
def export_key(
    file: Annotated[Path, Argument()], name: Annotated[str | None, Option(show_default="the one that marks")] = None
) -> None:
    """Write a key to a file. Whoever has that file can detect, forge and remove its mark."""
    print(f"Wrote the key {keyring.export_key(name, file).key.fingerprint} to {file}")
