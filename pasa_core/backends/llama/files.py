"""A model is converted once, and kept on disk."""

import hashlib
import json
import shutil
import tempfile
from contextlib import suppress
from dataclasses import asdict
from logging import getLogger
from pathlib import Path

from ...errors import PasaError
from ...storage import decoders_folder
from ..description import Description
from ..hub import load_tokenizer, loading, pretrained
from .decoder import Decoder

GRAPH, ABOUT = "graph.onnx", "about.json"
LAYOUT = 1  # of those files. Count it up when they change


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _folder(name: str) -> Path:
    """Named for the model, and inside that for the state of its files."""
    source = load_tokenizer(name)[1]
    files = sorted(Path(source.name).glob("*.*")) if source.is_folder else []
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return decoders_folder() / _digest(source.name) / _digest(LAYOUT, source.revision, stamps)


def _convert(name: str, folder: Path) -> bool:
    """Write the folder whole, in place of those for the model's earlier states. False if that cannot be done."""
    from transformers import AutoConfig

    from ..transformers_batch import load_network
    from .export import LlamaGraph, supports

    if not supports(pretrained(AutoConfig, name)):
        return False
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        getLogger("pasa").warning("Writing will be slower, as %s cannot be made: %s", folder.parent, error.strerror)
        return False
    network = load_network(name)
    for earlier in folder.parent.glob("[!.]*"):
        if earlier != folder:
            shutil.rmtree(earlier, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        LlamaGraph(network, draft / GRAPH)
        (draft / ABOUT).write_text(json.dumps(asdict(Description.of(name, network))))
        with suppress(OSError):  # another process was quicker
            draft.rename(folder)
    return True


def load_decoder(name: str) -> Decoder | None:
    """None for a model that is not Llama-shaped, or with no folder to keep it in."""
    folder = _folder(name)
    with loading(name):
        if not (folder.exists() or _convert(name, folder)):
            return None
    try:
        return Decoder(folder / GRAPH, Description(**json.loads((folder / ABOUT).read_bytes())))
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise PasaError(f"The converted copy of {name} cannot be loaded. Delete {folder}, and try again.") from error
