"""The published tables: what they run, and on which data."""

from typing import Any

from ..attacks import Attacker
from . import plans, public_data

NAME = "published"
PARAPHRASER = "ibm-granite/granite-3.3-2b-instruct"  # of another family than the one that the design was tried against
PEERS = ["paper", *plans.PEERS, *plans.MATCHED_PEERS]
ONE_SUB_KEY = "fine-strong-s1"
# Each experiment, the number of texts in a cell, and what replaces its lists.
RUNS: tuple[tuple[str, int, dict[str, Any]], ...] = (
    ("rewording", 32, {"methods": [*PEERS, ONE_SUB_KEY, "fine"]}),
    ("rewording", 100, {"methods": ["fine"], "attacks": [name for name in plans.REWORDING if name != "paraphrase-50"]}),
    ("rewording", 100, {"methods": ["fine-strong"]}),
    ("rewording", 32, {"methods": ["fine-strong"], "attacks": ["translate-100"]}),
    ("gates", 100, {}),
    ("gates", 32, {"methods": [*PEERS, ONE_SUB_KEY]}),
    ("accuracy", 100, {"methods": ["unmarked-defaults", "fine-strong"]}),
    ("stealing", 1000, {}),
)


def protocol() -> dict[str, Any]:
    """The half of the prompts that played no part in the design."""
    news = public_data.news()
    return {
        "prompts": public_data.prompts()[1::2],
        "human": news,
        "attacker": Attacker(cover=news, paraphraser=PARAPHRASER),
    }
