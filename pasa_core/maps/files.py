"""Finding the map for a model, and the CSV form that the PASA authors' code reads."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..backends.hub import load_tokenizer
from ..errors import PasaError
from ..storage import ASSETS, maps_folder, read_file, write_whole
from ..text.records import Bad, read_rows
from .cluster_map import OUTPUT_PADDING, ClusterMap

CSV_COLUMNS = ("token_id", "best_cluster_idx")
CSV_SCHEME = "paper"  # the form names no scheme, and was made for this one


def is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def map_name(model: str, scheme: str, size: int) -> str:
    """Models that share a tokenizer share their maps."""
    return f"{load_tokenizer(model)[1].fingerprint}-{scheme}-{size}.npz"


@lru_cache(16)
def _load_once(path: Path) -> ClusterMap:
    return ClusterMap.from_bytes(read_file(path))


@lru_cache(16)
def for_model(cluster_map: ClusterMap, model: str) -> ClusterMap:
    """The map, reading text with `model`'s copy of its tokenizer: the one it was built with may be out of reach."""
    tokenizer, source = load_tokenizer(model)
    cluster_map.tokenizer.check_same_tokenizer(source, "model")
    if len(cluster_map.clusters) > tokenizer.get_vocab_size() + OUTPUT_PADDING:
        raise PasaError(f"The map lists far more tokens than {model} has. Build or export it again.")
    return cluster_map if source == cluster_map.tokenizer else replace(cluster_map, tokenizer=source, tokenizer_json="")


def find_map(model: str, scheme: str, size: int, build: Callable[[], ClusterMap] | None = None) -> ClusterMap | None:
    """The shipped map, else the user's, else one that is built and kept for the user, if `build` is given."""
    name = map_name(model, scheme, size)
    shipped, own = ASSETS / "maps" / name, maps_folder() / name
    if not shipped.exists() and not own.exists():
        if not build:
            return None
        logging.getLogger("pasa").warning("Building the cluster map for %s, once. This takes a few minutes.", model)
        write_whole(own, build().to_bytes(), replace=False)
    return for_model(_load_once(shipped if shipped.exists() else own), model)


def read_map(path: Path, model: str) -> ClusterMap:
    """A PASA map file, or a `paper` map in CSV, which has to cover `model`'s vocabulary."""
    if not is_csv(path):
        return ClusterMap.from_bytes(read_file(path))
    read_file(path)  # a missing or huge file is explained
    cluster_of: dict[int, int] = {}
    for row in read_rows(path, CSV_COLUMNS):
        if isinstance(row, Bad):
            raise PasaError(str(row))
        cells = [row.fields[column].strip() for column in CSV_COLUMNS]
        if not all(cell.isdecimal() and len(cell) < 9 for cell in cells) or int(cells[0]) in cluster_of:
            raise PasaError(f"{row.place}: expected a new token id and a cluster, both whole numbers.")
        cluster_of[int(cells[0])] = int(cells[1])
    tokenizer, source = load_tokenizer(model)
    least, count = tokenizer.get_vocab_size(with_added_tokens=False), len(cluster_of)
    if not least <= count <= tokenizer.get_vocab_size() + OUTPUT_PADDING or max(cluster_of) != count - 1:
        raise PasaError(
            f"{path} maps {count:,} tokens, but the tokenizer of {model} needs every id from 0 to {least - 1:,}. "
            "Name the model that the map was made for."
        )
    clusters = np.array([cluster_of[token] for token in range(count)])
    return ClusterMap(CSV_SCHEME, source, int(clusters.max()) + 1, clusters)


def write_map(path: Path, cluster_map: ClusterMap) -> None:
    if not is_csv(path):
        return write_whole(path, cluster_map.to_bytes())
    if cluster_map.words:
        raise PasaError("The CSV form holds only `paper` maps. Write a `fine` map to a .npz file.")
    rows = [CSV_COLUMNS, *enumerate(cluster_map.clusters.tolist())]
    return write_whole(path, "".join(f"{token},{cluster}\n" for token, cluster in rows).encode())
