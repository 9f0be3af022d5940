"""A folder of finished work, so that an interrupted run goes on where it stopped."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pasa_core.errors import PasaError
from pasa_core.progress import track
from pasa_core.storage import write_whole


class Store:
    def __init__(self, folder: Path, protocol: dict[str, Any]) -> None:
        self.folder = folder
        write_whole(folder / "protocol.json", json.dumps(protocol, indent=1).encode(), replace=False)
        earlier = self.read("protocol")
        if changed := [name for name in protocol if earlier.get(name) != protocol[name]]:
            raise PasaError(f"{folder} holds a run that differs in: {', '.join(changed)}. Choose another --out.")

    def read(self, name: str) -> Any:
        path = self.folder / f"{name}.json"
        try:
            return json.loads(path.read_bytes()) if path.exists() else []
        except ValueError as error:
            raise PasaError(f"{path} is damaged. Delete it, and that part will be run again.") from error

    def write(self, name: str, rows: list[Any]) -> None:
        write_whole(self.folder / f"{name}.json", json.dumps(rows).encode())

    def names(self, under: str) -> list[str]:
        paths = sorted((self.folder / under).rglob("*.json"))
        return [path.relative_to(self.folder / under).with_suffix("").as_posix() for path in paths]

    def extend(
        self, name: str, inputs: list[Any], batch: int, work: Callable[[list[Any], int], list[Any]]
    ) -> list[Any]:
        """One row for each input. `work` gets a batch of those not done yet, and its offset; each batch is saved."""
        rows = self.read(name)
        for first in track(range(len(rows), len(inputs), batch), name):
            rows += work(inputs[first : first + batch], first)
            self.write(name, rows)
        return rows[: len(inputs)]
