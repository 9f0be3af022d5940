"""Going through a file's rows, where a bad one is reported and the rest go on."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from typer import Exit

from pasa_core import PasaError
from pasa_core.text.records import Bad, Row

from .options import complain

Outcome = TypeVar("Outcome")


class Batch:
    def __init__(self) -> None:
        self.faults: list[str] = []  # the first thousand

    def each(self, rows: Iterable[Row | Bad], work: Callable[[Row], Outcome]) -> Iterator[tuple[Row, Outcome]]:
        for row in rows:
            if isinstance(row, Bad):
                self._report(row)
                continue
            try:
                yield row, work(row)
            except PasaError as error:
                self._report(f"{row.place}: {error}")

    def _report(self, message: str) -> None:
        self.faults += [message] if len(self.faults) < 1000 else []
        complain(message)

    def finish(self) -> None:
        if self.faults:
            raise Exit(1)
