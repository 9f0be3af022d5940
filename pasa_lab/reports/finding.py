"""The published results in a few sentences and one chart, for a newcomer."""

from typing import Any

import numpy as np

from .charts import PALETTE
from .pages import figure

ATTACKS = {
    "clean": "Unedited",
    "synonyms-100": "Synonyms",
    "replace-50": "Half replaced",
    "paraphrase-50": "Paraphrased",
}
METHODS = {
    "fine-strong": "PASA, strong",
    "fine": "PASA, exact",
    "synthid": "SynthID",
    "kgw": "KGW",
    "kgw-beams": "KGW with beams",
}


def finding(results: dict[str, Any]) -> dict[str, Any]:
    cells = [cell for cell in results["cells"] if cell["setting"] == "chat"]
    found = {(cell["method"], cell["attack"]): cell["detected"].get("0.01") for cell in cells}
    perplexity = {row["method"]: row["perplexity"][0] for row in results["quality"] if "perplexity" in row}
    paraphraser = results["protocol"]["paraphraser"].rpartition("/")[2]

    def share(method: str, attack: str = "paraphrase-50") -> str:
        return f"{found[method, attack][0]:.0%}"

    bars = []
    for (method, name), colour in zip(METHODS.items(), PALETTE, strict=False):
        middle, low, high = zip(*(found[method, attack] for attack in ATTACKS), strict=True)
        errors = {"array": np.subtract(high, middle).tolist(), "arrayminus": np.subtract(middle, low).tolist()}
        bar = {"type": "bar", "name": name, "x": [*ATTACKS.values()], "y": middle, "marker": {"color": colour}}
        bars.append(bar | {"error_y": errors | {"color": "#8890a0", "thickness": 1, "width": 2}})
    chart = figure("Marked answers still found", bars, {}, {"tickformat": ".0%", "range": [0, 1.04]})
    chart["layout"]["legend"] = {"orientation": "h", "y": -0.2}
    return {
        "title": f"The strong mark is still found in {share('fine-strong', 'synonyms-100')} of answers after a swap of "
        f"synonyms, and in {share('fine-strong')} after a thorough paraphrase",
        "paragraphs": [
            f"Unedited, it is found in {share('fine-strong', 'clean')}. The exact mark, which leaves the model's "
            f"choices as they were, survives the paraphrase in {share('fine')}. Of the other watermarks, SynthID "
            f"survives in {share('synthid')} and KGW in {share('kgw')}; given PASA's search, KGW reaches "
            f"{share('kgw-beams')}.",
            f"A larger model rates the strongly marked text at a perplexity of {perplexity['fine-strong']:.1f}, "
            f"unmarked text at {perplexity['unmarked-defaults']:.1f}, and KGW with that search at "
            f"{perplexity['kgw-beams']:.1f}; lower reads better. These are answers of 200 tokens from a small model, "
            f"checked so that 1 in 100 human texts would be flagged. The paraphraser is {paraphraser}. The thin lines "
            "are 95% intervals.",
        ],
        "figure": chart,
    }
