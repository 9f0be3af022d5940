"""Where files live, and how they are written: whole or not at all."""

import os
import tempfile
from pathlib import Path

import platformdirs

from .errors import PasaError, resources_explained

_ROOT = Path(__file__).parent.parent
ASSETS = _ROOT / "pasa_assets" if (_ROOT / "pasa_assets").is_dir() else _ROOT / "assets"  # installed, or a checkout


def key_path() -> Path:
    return platformdirs.user_config_path("pasa", appauthor=False) / "key.json"


def maps_folder() -> Path:
    """Among the user's data, not the cache: text marked with a map cannot be detected without it."""
    return platformdirs.user_data_path("pasa", appauthor=False) / "maps"


def decoders_folder() -> Path:
    """Models converted to eight bits, which can be made again."""
    return platformdirs.user_cache_path("pasa", appauthor=False) / "decoders"


def write_whole(path: Path, data: bytes, *, replace: bool = True, private: bool = False) -> None:
    """Write `path` in one atomic step. Without `replace`, the first writer wins and later ones change nothing."""
    with resources_explained():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".pasa-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600 if private else 0o666)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if replace:
                draft.replace(path)
                return
            from filelock import FileLock

            with FileLock(path.with_name(".pasa.lock")):  # not every file system has hard links
                if not path.exists():
                    draft.replace(path)


def check_format(kind: str, version: object, newest: int = 1) -> None:
    if version not in range(1, newest + 1):
        raise PasaError(f"This {kind} has format {version!r:.20}, and this version reads up to {newest}. Upgrade PASA.")


def read_file(path: Path, limit: int = 64_000_000) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise PasaError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > limit:
        raise PasaError(f"{path} is larger than the limit of {limit:,} bytes.")
    return data
