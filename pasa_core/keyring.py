"""The user's keys. The first is `key.json`, and later ones lie beside it in `keys/`. None is ever overwritten."""

import json
import os
import secrets
import time
from pathlib import Path
from typing import NamedTuple

import regex

from .errors import PasaError
from .keys import Key
from .storage import check_format, key_path, write_whole

FIRST = "default"
MOST_KEYS = 100
_NAME = regex.compile(r"[a-z0-9][a-z0-9_-]{0,39}")  # also a file name on any system
NO_KEY = (
    "There is no key on this machine, so nothing can be checked. Where the text was marked, run "
    "`pasa key export FILE`; then run `pasa key import FILE` here, or set PASA_KEY. To start afresh, generate a text."
)


class Entry(NamedTuple):
    key: Key
    path: Path
    since: float  # when it became the key that marks; 0 for the first, and less for one that never did


def read_key_file(path: Path, name: str | None = None) -> Entry:
    try:
        stored = json.loads(path.read_bytes())
        version, passphrase, since = stored["format"], stored["key"], float(stored.get("since", 0))
    except OSError as error:
        raise PasaError(f"Cannot use the key file {path}: {error.strerror}. Mend that, or set PASA_KEY.") from None
    except (ValueError, LookupError, TypeError):  # no chaining: the cause may quote the key
        raise PasaError(f"The key file {path} is damaged. Restore it, or move it away.") from None
    check_format("key file", version)
    return Entry(Key(passphrase, name), path, since)


def _path(name: str) -> Path:
    return key_path() if name == FIRST else key_path().with_name("keys") / f"{name}.json"


def entries() -> list[Entry]:
    """The ring, with the key that marks first."""
    names = [path.stem for path in sorted(_path("any").parent.glob("*.json"))]
    found = [read_key_file(_path(name), name) for name in dict.fromkeys([FIRST, *names]) if _path(name).exists()]
    return sorted(found, key=lambda entry: -entry.since)


def own_keys(*, create: bool = False) -> list[Key]:
    """`PASA_KEY` if that is set, and else the ring. Only marking may `create` a first key."""
    if "PASA_KEY" in os.environ:
        return [Key(os.environ["PASA_KEY"])]
    if create and not entries():
        _save(FIRST, secrets.token_hex(24), 0)
    return [entry.key for entry in entries()]


def _save(name: str, passphrase: str, since: float) -> None:
    stored = {"format": 1, "key": passphrase} | ({"since": since} if since else {})
    try:
        write_whole(_path(name), json.dumps(stored).encode(), replace=False, private=True)
    except OSError as error:
        raise PasaError(
            f"Cannot save the key in {_path(name)}: {error.strerror}. Mend that, or set PASA_KEY."
        ) from None


def _passphrase(entry: Entry) -> str:
    return json.loads(entry.path.read_bytes())["key"]


def add_key(name: str | None, source: Path | None = None) -> Entry:
    """A new key, which marks from now on; or the one in the key file `source`, which marks only if it is the first."""
    ring, given = entries(), source and read_key_file(source)
    for entry in ring:
        if given and entry.key.fingerprint == given.key.fingerprint:
            return entry
    name = (name or (f"key-{len(ring) + 1}" if ring else FIRST)).lower()
    if not _NAME.fullmatch(name):
        raise PasaError(f"A key's name takes up to 40 letters, digits, hyphens and underscores, not {name!r:.50}.")
    if _path(name).exists():
        raise PasaError(f"There is a key named {name} already, and none is ever overwritten. Choose another name.")
    if len(ring) >= MOST_KEYS:
        raise PasaError(f"The ring holds {MOST_KEYS} keys, which is the limit. Export an old one, and remove its file.")
    since = max([time.time(), *(entry.since + 1 for entry in ring)]) if not given or not ring else -1
    _save(name, _passphrase(given) if given else secrets.token_hex(24), since)
    return read_key_file(_path(name), name)


def export_key(name: str | None, target: Path) -> Entry:
    """Write the key of that name, or the one that marks, to a new file that only its owner can read."""
    ring = entries()
    chosen = next((entry for entry in ring if not name or entry.key.name == name.lower()), None)
    if not chosen:
        raise PasaError(f"There is no such key. The ring holds: {', '.join(str(e.key.name) for e in ring) or 'none'}.")
    if target.exists():
        raise PasaError(f"{target} exists, and may hold another key. Choose another name.")
    write_whole(target, json.dumps({"format": 1, "key": _passphrase(chosen)}).encode(), replace=False, private=True)
    return chosen


def access_token() -> str:
    """What a caller of the server shows to use these keys. It is random, so it tells nothing of them."""
    path = key_path().with_name("token")
    if not path.exists():
        write_whole(path, secrets.token_urlsafe(24).encode(), replace=False, private=True)
    if not (token := path.read_text("ascii", errors="replace").strip()):
        raise PasaError(f"The token file {path} is empty. Delete it to get a new token.")
    return token
