"""Progress on a terminal's standard error; silence anywhere else."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from tqdm import tqdm


def track[Item](
    items: Iterable[Item], description: str, total: int | None = None, *, show: bool = True
) -> Iterator[Item]:
    yield from tqdm(items, description, total, leave=False, delay=0.5, disable=not (show and sys.stderr.isatty()))


class Download(tqdm):
    """The hub's download bar, which the page can also read."""

    running: ClassVar[dict[int, tuple[int, int]]] = {}

    def __init__(self, *args: Any, **options: Any) -> None:
        self.in_bytes, self.received = options.get("unit") == "B", options.get("initial", 0)
        super().__init__(*args, **options | {"disable": None})

    def update(self, n: Any = 1) -> None:
        self.received += n
        if self.in_bytes:
            self.running[id(self)] = (self.received, self.total or 0)
        super().update(n)

    def close(self) -> None:
        self.running.pop(id(self), None)
        super().close()

    @classmethod
    def largest(cls) -> tuple[int, int] | None:
        """Bytes received and expected, for the largest file now on its way."""
        unfinished = [(received, total) for received, total in list(cls.running.values()) if received < total]
        return max(unfinished, key=lambda sizes: sizes[1], default=None)
