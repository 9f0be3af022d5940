"""The published tables: what they run, and on which data."""

from typing import Any

from ..attacks import Attacker
from . import public_data

NAME = "published"
PEERS = ["paper", "kgw", "synthid", "gumbel-s1", "gumbel-s16", "kgw-matched", "kgw-beams", "gumbel-beams"]
CHEAP = ["clean", "short", "first-25", "synonyms-100", "replace-50"]
# Each experiment, the number of texts in a cell, and what replaces its lists.
RUNS: tuple[tuple[str, int, dict[str, Any]], ...] = (
    ("rewording", 100, {"methods": ["fine-strong"]}),
    ("rewording", 32, {"methods": ["fine", *PEERS]}),
    ("rewording", 100, {"methods": ["fine"], "attacks": CHEAP}),
    ("gates", 100, {}),
    ("gates", 32, {"methods": PEERS}),
    ("accuracy", 100, {"methods": ["unmarked-defaults", "fine-strong"]}),
    ("stealing", 1000, {}),
)


def protocol() -> dict[str, Any]:
    """The half of the prompts that played no part in the design."""
    news = public_data.news()
    return {"prompts": public_data.prompts()[1::2], "human": news, "attacker": Attacker(cover=news)}
