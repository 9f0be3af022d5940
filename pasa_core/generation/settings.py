"""How text is sampled, and the defaults."""

from dataclasses import dataclass

from ..limits import MAX_TOKENS, check_number


@dataclass(frozen=True)
class Sampling:
    max_tokens: int = 300
    temperature: float = 0.9
    top_p: float = 0.95
    top_k: int = 0  # 0: no cut
    may_stop: bool = True  # before `max_tokens`

    def __post_init__(self) -> None:
        check_number("max_tokens", self.max_tokens, 1, MAX_TOKENS, whole=True)
        check_number("temperature", self.temperature, 0, 5)
        check_number("top_p", self.top_p, 0.01, 1)
        check_number("top_k", self.top_k, 0, 10_000_000, whole=True)

    @property
    def is_greedy(self) -> bool:
        return self.temperature < 0.001 or self.top_k == 1
