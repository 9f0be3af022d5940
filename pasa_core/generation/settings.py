"""How text is sampled, and the defaults."""

from dataclasses import dataclass

from ..errors import PasaError
from ..limits import MAX_TOKENS, check_number

EXACT, STRONG = MODES = ("exact", "strong")
DEFAULT_BEAMS = 8
SHORT_ANSWER = 32  # tokens; so few cannot carry a mark
MOST_STOPS, LONGEST_STOP = 16, 200


@dataclass(frozen=True)
class Sampling:
    max_tokens: int = 300
    temperature: float = 0.9
    top_p: float = 0.95
    top_k: int = 0  # 0: no cut
    may_stop: bool = True  # before `max_tokens`
    stop: tuple[str, ...] = ()  # the text ends before the first of these
    mode: str = EXACT  # exact marking keeps the model's distribution; strong marking searches for more evidence
    beams: int = DEFAULT_BEAMS  # this and the next are for strong marking
    strength: float | None = None  # a p-value at which to ease off

    def __post_init__(self) -> None:
        check_number("max_tokens", self.max_tokens, 1, MAX_TOKENS, whole=True)
        check_number("temperature", self.temperature, 0, 5)
        check_number("top_p", self.top_p, 0.01, 1)
        check_number("top_k", self.top_k, 0, 10_000_000, whole=True)
        check_number("beams", self.beams, 1, 32, whole=True)
        if self.strength is not None:
            check_number("strength", self.strength, 1e-100, 0.5, why="It is a p-value, such as 1e-6.")
        stop = (self.stop,) if isinstance(self.stop, str) else self.stop
        if not isinstance(stop, list | tuple) or not all(isinstance(own, str) and own for own in stop):
            raise PasaError("`stop` is a string, or a list of strings, that are not empty.")
        if len(stop) > MOST_STOPS or any(len(own) > LONGEST_STOP for own in stop):
            raise PasaError(f"There may be {MOST_STOPS} stop strings, of up to {LONGEST_STOP} characters.")
        object.__setattr__(self, "stop", tuple(stop))
        if self.mode not in MODES:
            raise PasaError(f"The mode must be {' or '.join(map(repr, MODES))}, not {self.mode!r:.40}.")
        if self.mode != STRONG and (self.strength or self.beams != DEFAULT_BEAMS):
            raise PasaError("`strength` and `beams` are for strong marking. Set the mode to 'strong'.")

    @property
    def is_greedy(self) -> bool:
        return self.temperature < 0.001 or self.top_k == 1
