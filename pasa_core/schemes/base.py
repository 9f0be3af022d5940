"""What a scheme offers: its settings and wording, a picker that marks text, and a test that finds the mark again."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from ..backends.hub import Source
from ..generation.picker import Guide, Picker
from ..generation.settings import EXACT, Sampling
from ..keys import Key
from ..limits import check_number
from ..maps.cluster_map import ClusterMap
from ..result import Checkpoint, Token

if TYPE_CHECKING:
    from ..maps.builder import MapBuilder

# A part of a text is reported only if it would be suspicious on its own. Otherwise the gauge of an unmarked text
# would jump from part to part with each keystroke. Setting a smaller p aside can only lower the false-alarm rate.
PART_NEEDS_P = 0.05
TRACE_POINTS = 24


class Setting(NamedTuple):
    """A number that users may change. The command line's option and the page's field are made from it."""

    default: float  # an int for a whole number
    low: float
    high: float
    label: str
    help: str
    flag: str | None  # a short option


def setting(default: float, low: float, high: float, label: str, help: str, flag: str | None = None) -> Any:
    """Declares a field of a scheme."""
    return field(default=default, metadata={"setting": Setting(default, low, high, label, help, flag)})


class Query(NamedTuple):
    text: str
    fpr: float
    trace: bool  # whether to follow S and τ along the text
    surrogate: Source | None  # the model to read the text with, if any


@dataclass(frozen=True)
class Finding:
    """A scheme's part of a `Detection`, which documents the fields."""

    score: float
    threshold: float
    chance: float
    log_p: float
    scored: int
    too_short: bool
    parts: list[tuple[int, int]]  # the offsets that S is for, the strongest first; none if that is the whole text
    tokens: Sequence[Token]
    trace: list[Checkpoint]


@dataclass(frozen=True)
class Scheme(ABC):
    """A subclass is a frozen dataclass, whose fields are declared with `setting`."""

    name: ClassVar[str]
    summary: ClassVar[str]  # one line
    sampling: ClassVar[Sampling] = Sampling()  # the defaults for generation
    map_name: ClassVar[str]  # what its maps are filed under; a subclass shares its parent's
    default_size: ClassVar[int]  # K
    largest_size: ClassVar[int]
    offered_sizes: ClassVar[tuple[int, ...]] = ()  # the choices of K on the page
    earlier_sizes: ClassVar[tuple[int, ...]] = ()  # the default K of earlier releases, whose maps detection tries too
    modes: ClassVar[tuple[str, ...]] = (EXACT,)  # for strong marking, override `guide` and `evidence` too
    needs_surrogate: ClassVar[bool] = False
    can_be_assisted: ClassVar[bool] = False
    can_trace: ClassVar[bool] = False  # if so, it heeds a key's recipient and overrides `trace`
    has_published_threshold: ClassVar[bool] = False  # a percentile of human texts' S a token; evaluations add it
    last_state: ClassVar[str] = ""  # what the state K stands for

    def __post_init__(self) -> None:
        for name, rule in self.settings().items():
            whole = isinstance(rule.default, int)
            check_number(name, getattr(self, name), rule.low, rule.high, whole=whole, why=rule.help)

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        return {own.name: own.metadata["setting"] for own in fields(cls)}

    @classmethod
    def check_size(cls, size: int) -> None:
        check_number("K", size, 2, cls.largest_size, whole=True, why="The mark is a choice between clusters.")

    def defaults_for(self, cluster_map: ClusterMap) -> dict[str, float]:
        """The settings whose default was another when this map's format was current."""
        return {}

    def check_map(self, cluster_map: ClusterMap) -> None:
        """Refuse a map that this scheme cannot use."""
        self.check_size(cluster_map.size)

    @abstractmethod
    def build_map(self, builder: "MapBuilder", size: int) -> ClusterMap:
        """A map with `size` clusters."""

    @abstractmethod
    def picker(self, cluster_map: ClusterMap, key: Key, rng: np.random.Generator) -> Picker:
        """Marks one text. `rng` is its ordinary randomness."""

    def guide(self, cluster_map: ClusterMap, key: Key, rng: np.random.Generator) -> Guide:
        """Marks one text strongly."""
        raise NotImplementedError

    def evidence(self, cluster_map: ClusterMap, key: Key, text: str) -> np.ndarray:
        """[sub-key]: how far a text's S is above chance. Marking existing text raises one of them."""
        raise NotImplementedError

    def trace(self, cluster_map: ClusterMap, key: Key, text: str, recipients: Sequence[int]) -> np.ndarray:
        """[recipient]: the log p-value of the evidence that is each one's own. Recipients go by their numbers."""
        raise NotImplementedError

    @abstractmethod
    def examine(self, cluster_map: ClusterMap, key: Key, query: Query) -> Finding:
        """Test one text."""


def trace_stops(count: int) -> np.ndarray:
    """[checkpoint]: how many of `count` tokens each covers."""
    return np.unique(np.linspace(0, count, TRACE_POINTS + 1).round().astype(int))[1:]
