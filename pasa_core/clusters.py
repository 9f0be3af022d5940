"""The map `f` from tokens to clusters, and its files."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .errors import PasaError
from .hub import Source
from .limits import check_number
from .storage import check_format

DEFAULT_SIZE = {"fine": 4096, "paper": 4}
MAX_SIZE = {"fine": 32_768, "paper": 1024}
MAX_MAP_BYTES = 64_000_000  # unpacked
COMMON = 5e-4  # the share of running text above which a cluster counts as common
RARITY_STEPS = 8  # to a nat
_ARRAYS = {"clusters": "<i4", "rarity": "u1", "layout": "<f2", "regions": "u1"}


def check_scheme(scheme: str) -> None:
    if scheme not in tuple(DEFAULT_SIZE):
        raise PasaError(f"The scheme must be 'fine' or 'paper', not {scheme!r:.40}.")


def check_size(scheme: str, size: int) -> None:
    check_scheme(scheme)
    check_number("K", size, 2, MAX_SIZE[scheme], whole=True, why="The mark is a choice between clusters.")


@dataclass(frozen=True, eq=False, repr=False)
class ClusterMap:
    """A `paper` map needs only `clusters`. In a `fine` map, the unmarked cluster K holds all that is no word."""

    scheme: str
    tokenizer: Source
    size: int  # K
    clusters: np.ndarray  # [token]
    words: list[str] = field(default_factory=list)  # [token]: its letters, folded
    rarity: np.ndarray = field(default_factory=lambda: np.empty(0))  # [token]: −log frequency, in RARITY_STEPS
    layout: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # [cluster, xy], by UMAP
    regions: np.ndarray = field(default_factory=lambda: np.empty(0))  # [cluster]: an index into `region_names`
    region_names: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_size(self.scheme, self.size)
        sound = self.clusters.ndim == 1 and 0 <= self.clusters.min() < self.clusters.max() < self.states
        if self.scheme == "fine":
            sound = sound and self.clusters.shape == self.rarity.shape == (len(self.words),)
            sound = sound and np.array_equal(self.clusters < self.size, [bool(word) for word in self.words])
            sound = sound and self.layout.shape == (self.size, 2) and self.regions.shape == (self.size,)
            sound = sound and np.isfinite(self.layout).all() and self.regions.max() < len(self.region_names)
        if not sound:
            raise PasaError("The map is damaged, or puts every token in one cluster. Build or export it again.")

    @property
    def states(self) -> int:
        return self.size + (self.scheme == "fine")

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
        return self.masses > COMMON

    @cached_property
    def strangeness(self) -> np.ndarray:
        """[cluster]: how many nats rarer it is than the average word of running text."""
        surprisal = -np.log(self.masses[: self.size].clip(1e-20))
        return surprisal - np.average(surprisal, weights=self.masses[: self.size])

    @cached_property
    def digest(self) -> str:
        """Names all that detection depends on."""
        parts = (self.clusters.astype("<i4"), self.rarity.astype("u1"), "\n".join(self.words).encode())
        return hashlib.sha256(b"".join(parts)).hexdigest()[:12]  # type: ignore[arg-type]

    def clusters_for(self, width: int) -> np.ndarray:
        """`clusters` for an output layer of any width. Ids past the vocabulary join the last cluster."""
        clusters = np.full(width, self.states - 1, np.int64)
        clusters[: len(self.clusters)] = self.clusters[:width]
        return clusters

    def to_bytes(self) -> bytes:
        header = {"format": 1, "scheme": self.scheme, "size": self.size, "tokenizer": asdict(self.tokenizer)}
        header |= {"words": self.words, "region_names": self.region_names}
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
            header = json.loads(stored["header"].tobytes())
            check_format("map", header.pop("format"))
            arrays = {name: stored[name].astype(dtype, casting="equiv") for name, dtype in _ARRAYS.items()}
            return cls(tokenizer=Source(**header.pop("tokenizer")), **header, **arrays)
        except PasaError:
            raise
        except Exception as error:  # zip, zlib, NumPy and JSON each have their own
            raise PasaError("This is not a PASA map, or it is damaged. Build or export it again.") from error
