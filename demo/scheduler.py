"""One thread that decodes for every caller, so that their texts share each step."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from pasa_core.generation.loop import AT_ONCE, Loop, Writer

MOST_TOKENS = 24_000  # in the cache, where every text takes as much room as the longest

Ticket = Future[None]


def _fits(writers: Sequence[Writer]) -> bool:
    longest = max(len(writer.completion.prompt) + writer.completion.sampling.max_tokens for writer in writers)
    return len(writers) <= AT_ONCE and len(writers) * longest <= MOST_TOKENS


def _settle(tickets: Iterable[Ticket], error: Exception | None = None) -> None:
    for ticket in tickets:
        with suppress(InvalidStateError):  # cancelled meanwhile
            if error:
                ticket.set_exception(error)
            else:
                ticket.set_result(None)


class Scheduler:
    """For one model. The thread runs while there is work."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.tickets: dict[Writer, Ticket] = {}  # running or waiting, in order of arrival
        self.is_running = False

    def submit(self, writer: Writer) -> Ticket:
        """The ticket is done when the text is. Cancel it to stop the work."""
        with self.lock:
            self.tickets[writer] = ticket = Ticket()
            if not self.is_running:
                self.is_running = True
                threading.Thread(target=self._run, daemon=True).start()
        return ticket

    def _turn(self) -> dict[Writer, Ticket]:
        """The texts for the next step: the earliest that fit together."""
        with self.lock:
            self.tickets = {writer: ticket for writer, ticket in self.tickets.items() if not ticket.done()}
            chosen = [*self.tickets][:AT_ONCE]
            while len(chosen) > 1 and not _fits(chosen):
                chosen.pop()
            self.is_running = bool(chosen)
            return {writer: self.tickets[writer] for writer in chosen}

    def _run(self) -> None:
        loop = None
        while turn := self._turn():
            try:
                loop = loop or Loop(next(iter(turn)).completion.model)
                going = loop.going
                loop.step([own for own in turn if own not in going], [own for own in going if own not in turn])
            except Exception as error:  # it belongs to the callers, and the thread has to live on
                loop = None
                _settle(turn.values(), error)
            else:
                _settle(turn[writer] for writer in turn.keys() - loop.going)
