"""Going through a file's rows, where a bad one is reported and the rest go on."""

from collections.abc import Callable, Iterable, Iterator

from typer import Exit

from pasa_core import PasaError
from pasa_core.text.records import Bad, Row

from .options import complain


def attempt[Outcome](work: Callable[[Row], Outcome], row: Row | Bad) -> tuple[Row | Bad, Outcome | PasaError | None]:
    try:
        return row, work(row) if isinstance(row, Row) else None
    except PasaError as error:
        return row, error


class Batch:
    def __init__(self) -> None:
        self.faults: list[str] = []  # the first thousand

    def passed[Outcome](
        self, outcomes: Iterable[tuple[Row | Bad, Outcome | PasaError | None]]
    ) -> Iterator[tuple[Row, Outcome]]:
        """The rows that have an outcome."""
        for row, outcome in outcomes:
            if isinstance(row, Bad):
                self._report(row)
            elif isinstance(outcome, PasaError):
                self._report(f"{row.place}: {outcome}")
            elif outcome is not None:
                yield row, outcome

    def _report(self, message: str) -> None:
        self.faults += [message] if len(self.faults) < 1000 else []
        complain(message)

    def finish(self) -> None:
        if self.faults:
            raise Exit(1)
