"""What an evaluation compares: a scheme, a baseline or no mark at all, each behind one interface."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, ClassVar

import regex

from pasa_core import PasaError, Watermark
from pasa_core.backends.hub import load_tokenizer
from pasa_core.backends.models import load_model
from pasa_core.generation.completion import Completion
from pasa_core.generation.loop import decode
from pasa_core.generation.sampler import PlainSampler, SampleWriter, row_generators
from pasa_core.generation.search import SearchWriter
from pasa_core.generation.settings import EXACT, STRONG, Sampling
from pasa_core.keys import Key
from pasa_core.schemes import SCHEMES, choose_scheme
from pasa_core.schemes.base import Scheme

from ..baselines import BASELINES, Baseline
from ..baselines.base import BaselineGuide, BaselineSampler, Secret

UNMARKED, UNMARKED_AT_DEFAULTS = "unmarked", "unmarked-defaults"
_NAME = regex.compile(r"\w[\w.-]{0,59}")
_VARIANT = regex.compile(r"(?P<letter>[A-Za-z])(?P<number>\d+(\.\d+)?)")


@dataclass
class Method(ABC):
    name: str
    model: str
    writer: str  # the method whose texts it tests; mostly itself
    variant_of: str | None = field(default=None, kw_only=True)  # the method from which only its settings differ
    marks: ClassVar[bool] = True

    @property
    def settings(self) -> dict[str, str]:
        """What its texts and scores depend on, beside its name."""
        return {}

    @abstractmethod
    def write(self, key: Key, prompts: list[str], sampling: Sampling, seed: int) -> list[Completion]:
        """One text for each prompt."""

    @abstractmethod
    def score(self, key: Key, text: str) -> dict[str, float]:
        """`log10_p`, from the decoded text alone, and any further figures."""

    def _decode(self, prompts: list[str], sampling: Sampling, seed: int, writer: Any, chooser: Any) -> list[Completion]:
        """With a class of `writer`, and a `chooser` that makes its sampler or guide from ordinary randomness."""
        model, choosers = load_model(self.model), map(chooser, row_generators(seed, len(prompts)))
        pairs = zip(map(model.encode_prompt, prompts), choosers, strict=True)
        *_, completions = decode([writer(model, prompt, sampling, own) for prompt, own in pairs])
        return completions


@dataclass
class Unmarked(Method):
    at_defaults: bool  # the default temperature and top-p, in place of the setting's
    marks = False

    def write(self, key: Key, prompts: list[str], sampling: Sampling, seed: int) -> list[Completion]:
        if self.at_defaults:
            sampling = Sampling(sampling.max_tokens, may_stop=sampling.may_stop)
        return self._decode(prompts, sampling, seed, SampleWriter, PlainSampler)

    def score(self, key: Key, text: str) -> dict[str, float]:
        return {"log10_p": 0.0}


@dataclass
class BaselineMethod(Method):
    baseline: Baseline

    @property
    def settings(self) -> dict[str, str]:
        return {
            self.name: str({name: own for name, own in vars(self.baseline).items() if isinstance(own, int | float)})
        }

    def _secret(self, key: Key) -> Secret:
        return Secret(key, load_tokenizer(self.model)[0].get_vocab_size())

    def write(self, key: Key, prompts: list[str], sampling: Sampling, seed: int) -> list[Completion]:
        searches = self.baseline.search_bonus
        writer, chooser = (SearchWriter, BaselineGuide) if searches else (SampleWriter, BaselineSampler)
        return self._decode(prompts, sampling, seed, writer, partial(chooser, self.baseline, self._secret(key)))

    def score(self, key: Key, text: str) -> dict[str, float]:
        tokens = load_tokenizer(self.model)[0].encode(text, add_special_tokens=False).ids
        return {"log10_p": max(self.baseline.log_p(self._secret(key), tokens) / math.log(10), -999)}


@dataclass
class SchemeMethod(Method):
    options: dict[str, Any]  # for `Watermark`
    mode: str

    def __post_init__(self) -> None:
        self.watermark = lru_cache(lambda key: Watermark(key, model=self.model, **self.options))
        checked = self.watermark(Key(self.name))
        checked.sampling(mode=self.mode)
        self.scheme = checked.scheme

    @property
    def settings(self) -> dict[str, str]:
        return {f"{self.name} on {self.model}": str(self.watermark(Key(self.name)).settings)}

    def write(self, key: Key, prompts: list[str], sampling: Sampling, seed: int) -> list[Completion]:
        *_, completions = self.watermark(key).completions(prompts, seed=seed, **vars(replace(sampling, mode=self.mode)))
        return completions

    def score(self, key: Key, text: str) -> dict[str, float]:
        found = self.watermark(key).detect(text)
        rate = {"rate": found.score / max(found.scored, 1)} if self.scheme.has_published_threshold else {}
        return {"log10_p": found.log10_p} | rate


def _variant(scheme: Scheme, parts: list[str]) -> dict[str, Any]:
    """`K8` sets K, and another letter the setting that begins with it, as in `paper-K8-w5` or `fine-s4`."""
    names, options = {"K": "clusters"} | {name[0]: name for name in scheme.settings()}, dict[str, Any]()
    for part in parts:
        if not (found := _VARIANT.fullmatch(part)) or found["letter"] not in names:
            known = ", ".join(f"{letter} ({name})" for letter, name in names.items())
            raise PasaError(f"The {scheme.name} scheme has no variant {part!r}. Give a number after one of: {known}.")
        options[names[found["letter"]]] = float(found["number"]) if "." in part else int(found["number"])
    return options


def check_name(name: object) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise PasaError(f"A method or attack needs a `name` of letters, digits, dots and hyphens, not {name!r:.70}.")


def make_method(given: str | Scheme | Baseline, model: str, surrogate: str | None, maps: dict[str, Any]) -> Method:
    """From a name or a user's object. `maps` holds a map file for some of the schemes' `map_name`s."""
    if isinstance(given, str) and given in (UNMARKED, UNMARKED_AT_DEFAULTS):
        return Unmarked(given, model, given, at_defaults=given == UNMARKED_AT_DEFAULTS)
    if isinstance(baseline := BASELINES.get(given) if isinstance(given, str) else given, Baseline):
        check_name(getattr(baseline, "name", None))
        return BaselineMethod(baseline.name, model, baseline.name, baseline)
    if isinstance(given, Scheme):
        check_name(given.name)
        scheme, name, parts = given, given.name, []
    elif isinstance(given, str) and given.split("-")[0] in SCHEMES:
        scheme, name, parts = choose_scheme(given.split("-")[0]), given, given.split("-")[1:]
    else:
        raise PasaError(f"Unknown method {given!r:.60}. Try one of: {', '.join([*SCHEMES, *BASELINES, UNMARKED])}.")
    assisted = "assisted" in parts
    changed = _variant(scheme, [part for part in parts if part not in ("assisted", STRONG)])
    options = {"scheme": scheme, "assisted": assisted, "cluster_map": maps.get(scheme.map_name)} | changed
    options["surrogate"] = surrogate if assisted or scheme.needs_surrogate else None
    return SchemeMethod(
        name,
        model,
        name.replace("-assisted", ""),
        options,
        STRONG if STRONG in parts else EXACT,
        variant_of=(f"{scheme.name}-{STRONG}" if STRONG in parts else scheme.name) if changed else None,
    )
