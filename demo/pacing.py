"""How often a job's progress is sent."""

import time
from collections.abc import Iterable, Iterator

UPDATE_EVERY = 0.05  # seconds


def paced[Update](updates: Iterable[Update]) -> Iterator[Update]:
    """At most one in each short while, and always the last."""
    sent, held = -UPDATE_EVERY, list[Update]()
    for update in updates:
        held = [update]
        if time.monotonic() - sent >= UPDATE_EVERY:
            sent = time.monotonic()
            yield held.pop()
    yield from held
