"""Checking a long batch on every core, in order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice

from pasa_core import Detection, PasaError
from pasa_core.cores import usable_cores
from pasa_core.text.records import Bad, Row

from .batch import attempt

CHUNK = 50  # rows

Check = Callable[[Row], Detection]
Checked = tuple[Row | Bad, Detection | PasaError | None]
_check: Check  # in a worker


def _set_up(check: Check) -> None:
    global _check
    _check = check


def _check_all(rows: list[Row | Bad]) -> list[Detection | PasaError | None]:
    return [attempt(_check, row)[1] for row in rows]


def checked(rows: Iterator[Row | Bad], check: Check, *, many: bool) -> Iterator[Checked]:
    """Each row with its result, or its error. Only `many` rows are worth starting processes for."""
    if not many or (workers := usable_cores()) == 1:
        yield from (attempt(check, row) for row in rows)
        return
    waiting: deque[tuple[list[Row | Bad], Future[list[Detection | PasaError | None]]]] = deque()
    with ProcessPoolExecutor(workers, initializer=_set_up, initargs=(check,)) as pool:
        while (some := [*islice(rows, CHUNK)]) or waiting:
            if some:
                waiting.append((some, pool.submit(_check_all, some)))
            if not some or len(waiting) > 2 * workers:
                done, outcomes = waiting.popleft()
                yield from zip(done, outcomes.result(), strict=True)
