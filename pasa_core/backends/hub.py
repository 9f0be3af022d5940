"""Tokenizers and weights, from the Hugging Face hub or a folder. Nothing here imports torch until it must."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from ..errors import PasaError, resources_explained

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_SURROGATE = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT_FINGERPRINT = "6dae5ca0dff9573b"  # of the tokenizer that they share
DEFAULT_REWRITER = "ibm-granite/granite-3.3-2b-instruct"
PINNED = {
    DEFAULT_MODEL: "a10cc1512eabd3dde888204e902eca88bddb4951",
    DEFAULT_SURROGATE: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
LOADING = threading.RLock()  # transformers changes process-wide state while it loads a model


@dataclass(frozen=True)
class Source:
    """A model's name, the hub revision in use (none for a folder), and a fingerprint of its vocabulary."""

    name: str
    revision: str | None
    fingerprint: str

    def __post_init__(self) -> None:
        parts = (self.name, self.revision or "", self.fingerprint)
        if not all(isinstance(part, str) and len(part) < 5000 for part in parts):
            raise TypeError("a source is made of short strings")

    @property
    def is_default(self) -> bool:
        return self.fingerprint == DEFAULT_FINGERPRINT

    @property
    def is_folder(self) -> bool:
        return self.revision is None

    @property
    def portable(self) -> "Source":
        """As it is stored and shown. A folder goes by `./` and its own name, which the hub never takes for a model."""
        return replace(self, name=f"./{Path(self.name).name}") if self.is_folder else self

    def check_same_tokenizer(self, other: "Source", role: str) -> None:
        if other.fingerprint != self.fingerprint:
            raise PasaError(
                f"The map is for the tokenizer of {self.name} ({self.fingerprint}), but the {role} {other.name} has "
                f"another ({other.fingerprint}). Use a map and a {role} that share one tokenizer."
            )


def _advice(name: str, error: BaseException) -> str:
    from huggingface_hub import errors

    cause: BaseException | None = error
    is_offline = False
    while cause:
        if isinstance(cause, errors.GatedRepoError):
            return f"{name} is gated. Accept its licence at huggingface.co/{name}, then run `hf auth login`."
        if isinstance(cause, errors.RepositoryNotFoundError | errors.HFValidationError):
            return (
                f"{name} is neither a folder nor a model on the hub. Check the name; if private, run `hf auth login`."
            )
        if isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code in (401, 403):
            return (
                f"The hub refuses access to {name} ({cause.response.status_code}). It may be gated or private: accept "
                "its licence, and run `hf auth login` with a token that may read it."
            )
        is_offline |= isinstance(cause, errors.LocalEntryNotFoundError | errors.OfflineModeIsEnabled)
        cause = cause.__cause__
    if is_offline:
        return (
            f"{name} is not downloaded, and the hub is out of reach. "
            "Check the name and the connection, or give a folder that holds the model."
        )
    reason = str(error).strip().partition("\n")[0][:200]
    return f"Cannot load {name}: {reason} (PASA needs safetensors weights and runs no code from the hub.)"


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever goes wrong while loading `name` into advice."""
    try:
        with resources_explained():
            yield
    except PasaError:
        raise
    except Exception as error:  # tokenizers and safetensors raise bare exceptions
        raise PasaError(_advice(name, error)) from error


def pretrained(loader: Any, name: str, revision: str | None = None, **options: Any) -> Any:
    """`from_pretrained` of a transformers class, with no pickle and no remote code."""
    with loading(name):
        revision = revision or PINNED.get(name)
        return loader.from_pretrained(name, revision=revision, trust_remote_code=False, use_safetensors=True, **options)


def _file(name: str, revision: str | None, filename: str) -> Path | None:
    if Path(name).is_dir():
        return Path(name, filename) if Path(name, filename).exists() else None
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, filename, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None


def commit(name: str) -> str | None:
    """The hub revision that the name stands for now; None for a folder."""
    if name in PINNED or Path(name).is_dir():
        return PINNED.get(name)
    with loading(name):
        if not (config := _file(name, None, "config.json")):
            raise PasaError(f"{name} has no config.json, so it is no transformers model.")
    return config.parent.name  # the cache names a snapshot by its commit


def _prepare(tokenizer: Tokenizer) -> str:
    """Set the tokenizer up for users' text, and return the fingerprint of its vocabulary."""
    tokenizer.encode_special_tokens = True
    tokenizer.no_truncation()
    tokenizer.no_padding()
    vocabulary = [tokenizer.id_to_token(token) for token in range(tokenizer.get_vocab_size(with_added_tokens=False))]
    return hashlib.sha256(json.dumps(vocabulary).encode()).hexdigest()[:16]


def token_texts(tokenizer: Tokenizer) -> list[str]:
    """[token]: what it spells inside a text, with its leading space, which a decoder may drop at a text's start."""
    anchor = tokenizer.encode("a", add_special_tokens=False).ids[-1]
    spelt = tokenizer.decode_batch([[anchor, token] for token in range(tokenizer.get_vocab_size())])
    skipped = len(tokenizer.decode([anchor]))
    return [text[skipped:] for text in spelt]


def parse_tokenizer(name: str, contents: str) -> tuple[Tokenizer, Source]:
    """`load_tokenizer` for the contents of a tokenizer.json."""
    with loading(name):
        tokenizer = Tokenizer.from_str(contents)
    return tokenizer, Source(name, None, _prepare(tokenizer))


def load_tokenizer(name: str, revision: str | None = None) -> tuple[Tokenizer, Source]:
    """A tokenizer that reads `<|im_end|>` and the like as plain text, and never truncates."""
    return _load_tokenizer(name, revision or PINNED.get(name))


@lru_cache(8)
def _load_tokenizer(name: str, revision: str | None) -> tuple[Tokenizer, Source]:
    with loading(name):
        if file := _file(name, revision, "tokenizer.json"):
            tokenizer = Tokenizer.from_file(str(file))
        else:  # only a SentencePiece model or a merges file, which transformers converts
            from transformers import AutoTokenizer

            tokenizer = pretrained(AutoTokenizer, name, revision).backend_tokenizer
            file = _file(name, revision, "config.json")
    fingerprint = _prepare(tokenizer)
    if Path(name).is_dir() or not file:
        return tokenizer, Source(str(Path(name).resolve()), None, fingerprint)
    return tokenizer, Source(name, file.parent.name, fingerprint)
