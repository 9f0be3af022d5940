"""The keys and values of the tokens so far."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

GROWTH = 128  # slots
MOST_UNSEEN = 64  # slots that no beam attends to any more, before they are cleared away


class KVCache:
    """One run of slots for each stream, which is a prompt and its beams.

    Each beam adds one slot a step, and `visible` [stream, beam, slot] marks its ancestors. So beams share their
    common past, and reordering them copies no keys. `slots` is [layer, 2, stream, group, slot, dim].
    """

    def __init__(self, config: Any, lengths: Sequence[int]) -> None:
        """Room for prompts of these lengths, which all end at the same slot."""
        width = max(lengths)
        shape = (config.num_hidden_layers, 2, len(lengths), config.num_key_value_heads, width + GROWTH, config.head_dim)
        self.slots = torch.zeros(shape)
        self.visible = torch.arange(width) >= width - torch.tensor(lengths)[:, None, None]

    @property
    def used(self) -> Tensor:
        return self.slots[..., : self.visible.shape[2], :]

    def extend(self, parents: Tensor) -> None:
        """Give a slot to each new beam. `parents` [stream, beam] are rows of the last step, with streams in order."""
        streams, beams = parents.shape
        if streams < len(self.visible):
            self._keep((parents[:, 0] // self.visible.shape[1]).tolist())
        self.visible = self.visible.flatten(0, 1)[parents]
        if beams > 1:
            self._compact()
        if self.visible.shape[2] + beams > self.slots.shape[4]:
            self.slots = torch.nn.functional.pad(self.slots, (0, 0, 0, max(GROWTH, beams)))
        self.visible = torch.cat([self.visible, torch.eye(beams, dtype=torch.bool).expand(streams, -1, -1)], 2)

    def _keep(self, streams: list[int]) -> None:
        for new, old in enumerate(streams):
            if new != old:
                self.used[:, :, new] = self.used[:, :, old]
        self.slots = self.slots[:, :, : len(streams)]

    def _compact(self) -> None:
        """Fill the gaps that abandoned beams left with the last slots. Keys are rotated already, so order is free."""
        seen = self.visible.any(1)
        width = int(seen.sum(1).max())
        if seen.shape[1] - width < MOST_UNSEEN:
            return
        for stream, its_seen in enumerate(seen):
            late = width + its_seen[width:].nonzero()[:, 0]
            gaps = (~its_seen[:width]).nonzero()[: len(late), 0]
            self.slots[:, :, stream, :, gaps] = self.slots[:, :, stream, :, late]
            self.visible[stream, :, gaps] = self.visible[stream, :, late]
        self.visible = self.visible[..., :width]
