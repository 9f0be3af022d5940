"""The keys and values of the tokens so far."""

from collections.abc import Sequence

import numpy as np

GROWTH = 64  # slots
SPARE = 2  # times the memory that is needed; the system lends it only once it is used


class KVCache:
    """One run of slots for each stream. `slots` is [each layer's keys and values, stream, group, slot, dim].

    Each row fills one slot a step, and `visible` [stream][row, slot] marks its ancestors. So beams share their common
    past, and reordering them copies no keys. Keys are rotated already, so a slot that no row sees can be used again.
    """

    def __init__(self, empty: np.ndarray) -> None:
        self.slots, self.memory = empty, empty.ravel()
        self.visible: list[np.ndarray] = []

    @property
    def used(self) -> np.ndarray:
        return self.slots[:, : len(self.visible)]

    def _resize(self, streams: int, width: int) -> None:
        """In place where possible: memory that is touched for the first time is slow."""
        old, (kinds, _, groups, _, dim) = self.used[..., :width, :], self.slots.shape
        size, order = kinds * streams * groups * width * dim, range(kinds)
        if size > len(self.memory):
            self.memory = np.empty(SPARE * size, np.float32)
        elif size > self.slots.size:
            order = order[::-1]  # so that no part is overwritten before it has moved
        self.slots = self.memory[:size].reshape(kinds, streams, groups, width, dim)
        count, kept = old.shape[1], old.shape[3]
        for kind in order:
            self.slots[kind, :count, :, :kept] = old[kind]
            self.slots[kind, :count, :, kept:] = self.slots[kind, count:] = 0
        self.visible = [np.pad(rows[:, :width], ((0, 0), (0, width - kept))) for rows in self.visible]

    def reserve(self, count: int, length: int) -> None:
        """Make room for so many more streams of that length, and let go of what longer ones left behind."""
        ends = [int(rows.nonzero()[1].max()) + 1 for rows in self.visible]
        width, streams = max([length, *ends]), len(self.visible) + count
        if streams > self.slots.shape[1] or not width <= self.slots.shape[3] <= width + 4 * GROWTH:
            self._resize(streams, width + GROWTH)

    def add(self, entries: np.ndarray) -> None:
        """A stream of one row, from the cache that its prompt alone gave."""
        self.slots[:, len(self.visible), :, : entries.shape[3]] = entries[:, 0]
        self.visible.append(np.arange(self.slots.shape[3])[None] < entries.shape[3])

    def drop(self, stream: int) -> None:
        """The last stream takes its place."""
        if stream < len(self.visible) - 1:
            self.slots[:, stream], self.visible[stream] = self.used[:, -1], self.visible[-1]
        self.visible.pop()

    def branch(self, parents: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """Make new rows from `parents` [stream][row]. Gives each one's slot, and all that it sees, [row, slot]."""
        self.visible = [rows[np.asarray(own)] for rows, own in zip(self.visible, parents, strict=True)]
        if (missing := max(len(rows) - int((~rows.any(0)).sum()) for rows in self.visible)) > 0:
            self._resize(len(self.visible), self.slots.shape[3] + max(GROWTH, missing))
        slots = [np.flatnonzero(~rows.any(0))[: len(rows)] for rows in self.visible]
        for rows, own in zip(self.visible, slots, strict=True):
            rows[range(len(own)), own] = True
        return np.concatenate(slots), np.concatenate(self.visible)
