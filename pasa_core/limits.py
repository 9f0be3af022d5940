"""What the engine accepts. Every interface goes through these checks."""

from numbers import Integral, Real

from .errors import PasaError

DEFAULT_FPR = 0.001
MAX_TEXT = 2_000_000  # characters
MAX_SURROGATE_TEXT = 500_000  # characters; the surrogate has to read them all
MAX_PROMPT = 30_000  # characters
MAX_RECIPIENTS = 1_000_000
MAX_TOKENS = 8192


def check_number(name: str, value: object, low: float, high: float, *, whole: bool = False, why: str = "") -> None:
    """Refuse anything outside `low` to `high`, NaN included."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        raise PasaError(f"{name} must be {kind} from {low:,} to {high:,}, not {value!r:.40}. {why}".strip())


def check_text(name: str, text: object, limit: int) -> None:
    if not isinstance(text, str):
        raise PasaError(f"The {name} must be a string, not {type(text).__name__}.")
    if len(text) > limit:
        raise PasaError(f"The {name} has {len(text):,} characters; the limit is {limit:,}. Split or shorten it.")


def check_prompt(prompt: str) -> None:
    check_text("prompt", prompt, MAX_PROMPT)
    if not prompt.strip():
        raise PasaError("The prompt is empty. Write a question or the opening of a text.")


def check_seed(seed: int | None) -> None:
    if seed is not None:
        check_number("The seed", seed, 0, 10**19, whole=True)


def check_fpr(fpr: float) -> None:
    check_number("The false-alarm rate", fpr, 1e-15, 0.5, why="It is a fraction: 0.001 means 0.1%.")
