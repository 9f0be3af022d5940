"""The published tables: what they run, and on which data."""

from typing import Any

from ..attacks import Attacker
from . import public_data

NAME = "published"
# Each experiment, with the number of texts in a cell.
RUNS = (("rewording", 100), ("gates", 100), ("accuracy", 100), ("stealing", 1000), ("further", 48))


def protocol() -> dict[str, Any]:
    """The half of the prompts that played no part in the design."""
    news = public_data.news()
    return {"prompts": public_data.prompts()[1::2], "human": news, "attacker": Attacker(cover=news)}
