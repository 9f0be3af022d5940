"""The published tables: what they run, and on which data."""

from typing import Any

from ..attacks import Attacker
from . import public_data

NAME = "published"
PEERS, CHEAP = ["kgw", "synthid"], ["clean", "first-25", "synonyms-100", "replace-50"]
MATCHED = ["kgw-beams", "kgw-matched"]
# Each experiment, the number of texts in a cell, and what replaces its lists.
RUNS: tuple[tuple[str, int, dict[str, Any]], ...] = (
    ("rewording", 100, {"methods": ["fine-strong"]}),
    ("rewording", 32, {"methods": PEERS}),
    ("rewording", 32, {"methods": MATCHED, "attacks": CHEAP}),
    ("rewording", 32, {"methods": ["gumbel-s1"], "attacks": [*CHEAP, "short"]}),
    ("rewording", 32, {"methods": ["kgw-beams", "fine"], "attacks": ["paraphrase-50"]}),
    ("rewording", 100, {"methods": ["fine"], "attacks": [*CHEAP, "short"]}),
    ("gates", 100, {}),
    ("gates", 32, {"methods": PEERS + MATCHED}),
    ("accuracy", 100, {"methods": ["unmarked-defaults", "fine-strong"]}),
    ("stealing", 1000, {"methods": ["unmarked-defaults", "fine"]}),
    ("stealing", 500, {"methods": ["fine-strong"]}),
)


def protocol() -> dict[str, Any]:
    """The half of the prompts that played no part in the design."""
    news = public_data.news()
    return {"prompts": public_data.prompts()[1::2], "human": news, "attacker": Attacker(cover=news)}
