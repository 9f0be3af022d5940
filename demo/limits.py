"""What the server takes on: sizes, work at once, and checks in a day."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from pasa_core.limits import check_text

from .refusals import Refusal

MAX_REQUEST = 32_000_000  # bytes
MAX_TEXT, MAX_SURROGATE_TEXT = 500_000, 30_000  # characters
MAX_REWRITE = {"paraphrase": 8000, "translate": 8000, "replace": 30_000, "span": 8000}  # characters
MAX_TOKENS = 2048
DAY = 86_400  # seconds


def check_size(text: str, *, surrogate: bool = False) -> None:
    name, limit = ("text for a model to read", MAX_SURROGATE_TEXT) if surrogate else ("text", MAX_TEXT)
    check_text(f"{name} on this server", text, limit)


class Capacity:
    """Room for so much of one kind of work, running or waiting. More is refused."""

    def __init__(self, room: int, work: str) -> None:
        self.room, self.work, self.lock = room, work, threading.Lock()

    @contextmanager
    def taken(self, count: int = 1) -> Iterator[None]:
        with self.lock:
            if count > self.room:
                raise Refusal.busy(self.work)
            self.room -= count
        try:
            yield
        finally:
            with self.lock:
                self.room += count


class DailyLimit:
    """So many checks in any 24 hours: for each address, and for all together, since addresses are easy to change."""

    def __init__(self, each: int, together: int) -> None:
        self.each, self.together, self.lock = each, together, threading.Lock()
        self.spent: deque[tuple[float, str]] = deque()

    def spend(self, address: str, count: int) -> None:
        if count > self.each:
            raise Refusal(f"The public checker takes up to {self.each} texts a day from one visitor.")
        with self.lock:
            now = time.monotonic()
            while self.spent and self.spent[0][0] <= now - DAY:
                self.spent.popleft()
            own = [spent for spent in self.spent if spent[1] == address]
            for spent, limit, who in ((own, self.each, "one visitor"), (self.spent, self.together, "all visitors")):
                if (excess := len(spent) + count - limit) > 0:
                    wait = math.ceil(spent[excess - 1][0] + DAY - now)
                    message = f"The limit of {limit} checks a day for {who} is reached. Try in {wait / 3600:.1f} hours."
                    raise Refusal(message, 429, "rate_limit_exceeded", wait=wait)
            self.spent += [(now, address)] * count
