"""The map `f` from tokens to clusters, and its file format."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from ..backends.hub import Source, load_tokenizer, parse_tokenizer
from ..errors import PasaError
from ..storage import check_format

NEWEST_FORMAT = 2
MAX_MAP_BYTES = 64_000_000  # unpacked
OUTPUT_PADDING = 1024  # ids past the vocabulary that a wider output layer may add
COMMON = 5e-4  # format 1: the share of running text above which a cluster counts as common
LONGEST_NAME = 500  # characters, of a word or a region
RARITY_STEPS = 8  # to a nat
_ARRAYS = {"clusters": "<i4", "rarity": "u1", "layout": "<f2", "regions": "u1"}


@dataclass(frozen=True, eq=False, repr=False)
class ClusterMap:
    """A map of tokens needs only `clusters`. A map of words has the rest too, and an extra cluster K for non-words."""

    scheme: str
    tokenizer: Source
    size: int  # K
    clusters: np.ndarray  # [token]
    words: list[str] = field(default_factory=list)  # [token]: its letters, folded
    rarity: np.ndarray = field(default_factory=lambda: np.empty(0))  # [token]: −log frequency, in RARITY_STEPS
    layout: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # [cluster, xy], by UMAP
    regions: np.ndarray = field(default_factory=lambda: np.empty(0))  # [cluster]: an index into `region_names`
    region_names: list[str] = field(default_factory=list)
    format: int = 1  # which also fixes the keyed numbers of a map of words
    function_words: int = 0  # format 2: the first clusters, of one very frequent word each
    tokenizer_json: str = ""  # the tokenizer itself, where it came from a folder that other machines lack

    def __post_init__(self) -> None:
        sound = isinstance(self.scheme, str) and isinstance(self.size, int) and self.clusters.ndim == 1
        sound = (
            sound
            and self.function_words in range(self.size)
            and 0 <= self.clusters.min() < self.clusters.max() < self.states
        )
        if self.words:
            sound = sound and self.clusters.shape == self.rarity.shape == (len(self.words),)
            sound = sound and np.array_equal(self.clusters < self.size, [bool(word) for word in self.words])
            sound = sound and self.layout.shape == (self.size, 2) and self.regions.shape == (self.size,)
            sound = sound and bool(np.isfinite(self.layout).all())
            sound = sound and self.regions.max() < len(self.region_names) <= 256
            sound = sound and max(map(len, [*self.words, *self.region_names])) <= LONGEST_NAME
        else:
            sound = sound and not (self.rarity.size or self.layout.size or self.regions.size or self.region_names)
        if not sound:
            raise PasaError("The map is damaged, or puts every token in one cluster. Build or export it again.")

    @property
    def states(self) -> int:
        """How many clusters there are, that of the non-words included."""
        return self.size + bool(self.words)

    def load_tokenizer(self) -> Tokenizer:
        if self.tokenizer_json:
            tokenizer, found = parse_tokenizer(self.tokenizer.name, self.tokenizer_json)
        else:
            tokenizer, found = load_tokenizer(self.tokenizer.name, self.tokenizer.revision)
        self.tokenizer.check_same_tokenizer(found, "model")
        return tokenizer

    @property
    def frequency(self) -> np.ndarray:
        """[token]: its share of running text."""
        return np.exp(self.rarity / -RARITY_STEPS)

    @cached_property
    def masses(self) -> np.ndarray:
        """[cluster]: its share of running text."""
        return np.bincount(self.clusters, self.frequency, self.states)

    @cached_property
    def common(self) -> np.ndarray:
        """[cluster]: whether it comes up so often that a single clock would be used up at once."""
        return self.masses > COMMON if self.format == 1 else np.arange(self.states) < self.function_words

    @cached_property
    def excess_surprisal(self) -> np.ndarray:
        """[cluster]: how many nats rarer it is than the average word of running text."""
        surprisal = -np.log(self.masses[: self.size].clip(1e-20))
        return surprisal - np.average(surprisal, weights=self.masses[: self.size])

    def foreignness(self, clusters: np.ndarray) -> float:
        """By how many nats, past the first, words in these clusters are on average rarer than running text."""
        return max(float(self.excess_surprisal.take(clusters).mean()) - 1, 0) if self.words else 0

    @cached_property
    def digest(self) -> str:
        """Names all that detection depends on."""
        parts = (self.clusters.astype("<i4"), self.rarity.astype("u1"), "\n".join(self.words).encode())
        since_format_2 = f"{self.format} {self.function_words}".encode() if self.format > 1 else b""
        return hashlib.sha256(b"".join([*parts, since_format_2])).hexdigest()[:12]

    def clusters_of(self, tokens: np.ndarray) -> np.ndarray:
        """Ids past the vocabulary, which a wider output layer has, join the last cluster."""
        return np.where(tokens < len(self.clusters), self.clusters.take(tokens, mode="clip"), self.states - 1)

    def clusters_for(self, width: int) -> np.ndarray:
        """[token of an output layer that is so wide]"""
        return self.clusters_of(np.arange(width)).astype(np.int64)

    def to_bytes(self) -> bytes:
        header = {
            "format": self.format,
            "scheme": self.scheme,
            "size": self.size,
            "tokenizer": asdict(self.tokenizer.portable),
        }
        header |= {"words": self.words, "region_names": self.region_names}
        if self.format > 1:
            header["function_words"] = self.function_words
        if self.words and self.tokenizer.is_folder:
            header["tokenizer_json"] = self.load_tokenizer().to_str()
        arrays: dict[str, Any] = {name: getattr(self, name).astype(dtype) for name, dtype in _ARRAYS.items()}
        file = io.BytesIO()
        np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "ClusterMap":
        try:
            if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_MAP_BYTES:
                raise PasaError(f"The map unpacks to more than {MAX_MAP_BYTES:,} bytes.")
            stored = np.load(io.BytesIO(data), allow_pickle=False)
            if {*stored} != {"header", *_ARRAYS}:
                raise ValueError("no map has those arrays")
            header = json.loads(stored["header"].tobytes())
            check_format("map", header["format"], NEWEST_FORMAT)
            arrays = {name: stored[name].astype(dtype, casting="equiv") for name, dtype in _ARRAYS.items()}
            return cls(tokenizer=Source(**header.pop("tokenizer")), **header, **arrays)
        except PasaError:
            raise
        except Exception as error:  # zip, zlib, NumPy and JSON each have their own
            raise PasaError("This is not a PASA map, or it is damaged. Build or export it again.") from error
