"""A folder of finished work, so that an interrupted run goes on where it stopped."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pasa_core.errors import PasaError
from pasa_core.progress import track
from pasa_core.storage import write_whole

Work = Callable[[list[Any], int], list[Any]]


class Store:
    """A setting is tied to the folder only once finished work depends on it, so a mistyped one spoils nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str) -> Any:
        path = self.folder / f"{name}.json"
        try:
            return json.loads(path.read_bytes()) if path.exists() else []
        except ValueError as error:
            raise PasaError(f"{path} is damaged. Delete it, and that part will be run again.") from error

    def write(self, name: str, contents: Any) -> None:
        write_whole(self.folder / f"{name}.json", json.dumps(contents).encode())

    def names(self, under: str) -> list[str]:
        paths = sorted((self.folder / under).rglob("*.json"))
        return [path.relative_to(self.folder / under).with_suffix("").as_posix() for path in paths]

    @property
    def settings(self) -> dict[str, str]:
        return dict(self.read("protocol"))

    def extend(self, name: str, inputs: list[Any], batch: int, work: Work, settings: dict[str, str]) -> list[Any]:
        """One row for each input. `work` gets a batch of those not done yet, and its offset; each batch is saved.

        `settings` are what the rows depend on.
        """
        earlier, rows = self.settings, self.read(name)
        if changed := [setting for setting, value in settings.items() if earlier.get(setting, value) != value]:
            raise PasaError(f"{self.folder} holds a run that differs in: {', '.join(changed)}. Choose another --out.")
        for first in track(range(len(rows), len(inputs), batch), name):
            rows += work(inputs[first : first + batch], first)
            self.write("protocol", self.settings | settings)
            self.write(name, rows)
        return rows[: len(inputs)]
