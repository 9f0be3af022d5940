"""Other watermarks, to compare with. To add one, subclass `Baseline` and list it here."""

from .base import Baseline
from .gumbel import Gumbel
from .kgw import GreenList
from .synthid import SynthID

__all__ = ["BASELINES", "Baseline"]

_PEERS = (
    GreenList(),
    SynthID(),
    Gumbel("gumbel-s1"),
    Gumbel("gumbel-s16", sub_keys=16),
    # These three were set on the design prompts, to spend about as much likelihood as default sampling.
    GreenList("kgw-matched", bias=4.0),
    GreenList("kgw-beams", search_bonus=3.3),
    Gumbel("gumbel-beams", search_bonus=1.08),
)
BASELINES = {peer.name: peer for peer in _PEERS}
