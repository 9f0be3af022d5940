"""Other watermarks, to compare with. To add one, subclass `Baseline` and list it here."""

from .base import Baseline
from .gumbel import Gumbel
from .kgw import GreenList
from .synthid import SynthID

__all__ = ["BASELINES", "Baseline"]

BASELINES = {peer.name: peer for peer in (GreenList(), SynthID(), Gumbel(sub_keys=1), Gumbel(sub_keys=16))}
