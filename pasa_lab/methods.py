"""The watermarks that an experiment compares, by name."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import regex
from transformers import AutoConfig

from pasa_core import PasaError, Watermark
from pasa_core.hub import load_tokenizer, pretrained
from pasa_core.keys import Key
from pasa_core.sampler import PlainSampler, Sampler

from .baselines import GreenList, Gumbel, SynthID

KEY = "pasa-eval"  # public on purpose, so that runs can be repeated
ASSISTED = "-assisted"  # a detector for the texts of the method that it follows
_VARIANT = regex.compile(r"(?P<scheme>fine|paper)(-K(?P<clusters>\d+))?(-w(?P<window>\d+))?(-s(?P<sub_keys>\d+))?")


class Method(NamedTuple):
    sampler: Callable[[Sequence[np.random.Generator]], Sampler]
    score: Callable[[str], dict[str, float]]  # from the decoded text alone


def method(name: str, model: str, surrogate: str | None) -> Method:
    """`fine` and `paper` take -K, -w and -s (sub-keys), as in `paper-K8` or `fine-s4`; `gumbel` takes -s."""
    if name == "unmarked":
        return Method(PlainSampler, lambda text: {})
    if variant := _VARIANT.fullmatch(name.removesuffix(ASSISTED)):
        options: dict[str, Any] = {k: int(v) if v.isdigit() else v for k, v in variant.groupdict().items() if v}
        watermark = Watermark(KEY, model=model, surrogate=surrogate, assisted=name.endswith(ASSISTED), **options)

        def score(text: str) -> dict[str, float]:
            found = watermark.detect(text)
            return {"log10_p": found.log10_p, "rate": found.score / max(found.scored, 1)}

        return Method(watermark.sampler, score)
    peer: Gumbel | GreenList | SynthID
    if gumbel := regex.fullmatch(r"gumbel-s([1-9]\d?)", name):
        peer = Gumbel(Key(KEY), int(gumbel[1]))
    elif name in ("kgw", "synthid"):
        width = pretrained(AutoConfig, model).get_text_config().vocab_size
        peer = GreenList(Key(KEY), width) if name == "kgw" else SynthID(Key(KEY), width)
    else:
        raise PasaError(
            f"Unknown method {name!r}. Try fine, fine-assisted, paper, kgw, synthid, gumbel-s1, gumbel-s16 or unmarked."
        )
    tokenizer, _ = load_tokenizer(model)

    def peer_score(text: str) -> dict[str, float]:
        return {"log10_p": max(peer.log_p(tokenizer.encode(text, add_special_tokens=False).ids) / math.log(10), -999)}

    return Method(peer.sampler, peer_score)
