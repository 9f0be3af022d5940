"""The published tables: what they run, and on which data."""

from typing import Any

from ..attacks import Attacker
from . import public_data

NAME = "published"
OURS, CHEAP = ["fine-strong", "fine"], ["clean", "first-25", "synonyms-100"]
# Each experiment, the number of texts in a cell, and what replaces its lists.
RUNS: tuple[tuple[str, int, dict[str, Any]], ...] = (
    ("rewording", 100, {"methods": OURS}),
    ("gates", 100, {}),
    ("accuracy", 100, {"methods": ["unmarked-defaults", "fine-strong"]}),
    ("stealing", 500, {}),
)


def protocol() -> dict[str, Any]:
    """The half of the prompts that played no part in the design."""
    news = public_data.news()
    return {"prompts": public_data.prompts()[1::2], "human": news, "attacker": Attacker(cover=news)}
