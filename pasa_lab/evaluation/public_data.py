"""The public prompts and articles behind the published tables. They are downloaded once, from fixed commits."""

import io
import json
import zipfile
from hashlib import sha256

import httpx
import platformdirs

from pasa_core import PasaError
from pasa_core.storage import ASSETS, write_whole
from pasa_core.text.encoding import decode


def download(url: str) -> bytes:
    path = platformdirs.user_cache_path("pasa", appauthor=False) / sha256(url.encode()).hexdigest()[:16]
    if not path.exists():
        try:
            write_whole(path, httpx.get(url, follow_redirects=True, timeout=60).raise_for_status().content)
        except httpx.HTTPError as error:
            raise PasaError(f"Cannot download {url}. Check the connection.") from error
    return path.read_bytes()


def _sources() -> dict:
    return json.loads((ASSETS / "public-data.json").read_bytes())


def prompts() -> list[str]:
    """All 240. Those at even places served for design, and the others are for results."""
    found = []
    for source in _sources()["prompts"]:
        lines = download(source["url"]).split(b"\n")
        for row in (json.loads(lines[number]) for number in source["lines"]):
            parts = row["turns"][:1] if "turns" in row else [row["instruction"], row["instances"][0]["input"]]
            found.append("\n\n".join(part.strip() for part in parts).strip())
    return found


def news() -> list[str]:
    """Guardian articles, written by people."""
    source = _sources()["news"]
    archive = zipfile.ZipFile(io.BytesIO(download(source["url"])))
    names = sorted(name for name in archive.namelist() if source["folder"] in name and name.endswith(".txt"))
    return [decode(archive.read(name), name).strip() for name in names]
