"""The public face of the engine. Importing it, and detecting with `fine`, loads no torch."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .clusters import DEFAULT_SIZE, ClusterMap, check_scheme, check_size
from .errors import PasaError
from .fine import Fine
from .hub import DEFAULT_MODEL, DEFAULT_SURROGATE, Source, load_tokenizer
from .keys import Key, own_passphrase
from .limits import MAX_TEXT, check_fpr, check_prompt, check_seed, check_text
from .map_files import find_map, for_model, read_map
from .paper import Paper
from .profile import DEFAULT_ALPHA, DEFAULT_SUB_KEYS, DEFAULT_WINDOW, Profile, check_settings
from .result import Detection
from .scheme import Scheme
from .settings import DEFAULT_FPR, DEFAULT_SAMPLING, Sampling
from .storage import read_file

if TYPE_CHECKING:
    from .generation import Draft
    from .sampler import ClusterSampler


class Watermark:
    """A key, a scheme and a model. It pickles, key included, and threads can share it.

    `key` is a passphrase; by default, `PASA_KEY` or the user's key file. `scheme` is "fine" (the default) or "paper".
    `model` is a hub name or a folder. `clusters` (K) or a `cluster_map` file chooses the map. `sub_keys` is for
    `fine`; `alpha` and `window` (w) are for `paper`. A `profile` stands in for all but key and model. `assisted` makes
    `fine`'s detection slower and more sensitive. It reads the text with the `surrogate` model, as `paper` always does.
    """

    def __init__(
        self,
        key: str | Key | None = None,
        scheme: str | None = None,
        *,
        model: str | os.PathLike[str] | None = None,
        profile: Profile | str | os.PathLike[str] | None = None,
        clusters: int | None = None,
        cluster_map: str | os.PathLike[str] | None = None,
        sub_keys: int = DEFAULT_SUB_KEYS,
        alpha: float = DEFAULT_ALPHA,
        window: int = DEFAULT_WINDOW,
        surrogate: str | None = None,
        assisted: bool = False,
    ) -> None:
        check_settings(sub_keys, alpha, window)
        self._settings = (sub_keys, alpha, window)
        self._surrogate, self._assisted = surrogate, assisted
        self._profile: Profile | None = None
        self.model = os.fspath(model) if model else DEFAULT_MODEL
        self._map = read_map(Path(cluster_map), self.model) if cluster_map else None
        if profile:
            self._profile = profile if isinstance(profile, Profile) else Profile.from_bytes(read_file(Path(profile)))
            changed = self._settings != (DEFAULT_SUB_KEYS, DEFAULT_ALPHA, DEFAULT_WINDOW)
            if cluster_map or changed or (surrogate and self._profile.surrogate):
                raise PasaError("A profile fixes the map and the settings. Give either, not both.")
            self._map = self._profile.map
        if self._map:
            if scheme not in (None, self._map.scheme) or clusters not in (None, self._map.size):
                raise PasaError(f"The map or profile is for the {self._map.scheme} scheme with K={self._map.size}.")
            scheme, clusters = self._map.scheme, self._map.size
            if model:
                self._map = for_model(self._map, self.model)
                self._profile = self._profile and replace(self._profile, map=self._map)
            else:
                self.model = self._map.tokenizer.name
        self.scheme = "fine" if scheme is None else scheme
        check_scheme(self.scheme)
        self._size = DEFAULT_SIZE[self.scheme] if clusters is None else clusters
        check_size(self.scheme, self._size)
        self.key = key if isinstance(key, Key) else Key(own_passphrase() if key is None else key)

    def __repr__(self) -> str:
        return f"<Watermark {self.scheme}, key {self.key.fingerprint}, {self.model}>"

    def __getstate__(self) -> dict[str, Any]:
        self._resolve(build=False)  # so that the map travels along
        return self.__dict__

    @property
    def profile(self) -> Profile:
        """All that detection needs except the key. A missing map is built now."""
        return self._resolve(build=True)

    def _resolve(self, *, build: bool) -> Profile:
        if not self._profile:
            cluster_map = self._map or find_map(self.model, self.scheme, self._size, build=build)
            surrogate = self._surrogate_for(cluster_map) if self.scheme == "paper" else None
            self._profile = Profile(cluster_map, *self._settings, surrogate)
        return self._profile

    def _surrogate_for(self, cluster_map: ClusterMap) -> Source:
        name = self._surrogate or (DEFAULT_SURROGATE if cluster_map.tokenizer.is_default else self.model)
        return load_tokenizer(name)[1]

    @property
    def _assistant(self) -> Source | None:
        return self._surrogate_for(self.profile.map) if self._assisted and self.scheme == "fine" else None

    @property
    def needs_surrogate(self) -> bool:
        """Whether detection runs a language model."""
        return self._assisted or self.scheme == "paper"

    @property
    def settings(self) -> dict[str, Any]:
        """What a verdict depends on, for display."""
        return self.profile.settings | ({"assisted_by": self._assistant.name} if self._assistant else {})

    def _scheme(self, *, build: bool) -> Scheme:
        profile = self._resolve(build=build)
        return Fine(profile, self._assistant) if self.scheme == "fine" else Paper(profile)

    def detect(self, text: str, fpr: float = DEFAULT_FPR, *, trace: bool = False) -> Detection:
        """Test `text` at the false-alarm rate `fpr`. With `trace`, also follow S and τ along the text."""
        check_text("text", text, MAX_TEXT)
        check_fpr(fpr)
        found = self._scheme(build=False).examine(self.key, text, fpr, trace=trace)
        log_p = 0.0 if found.too_short else found.log_p
        return Detection(
            watermarked=not found.too_short and found.score >= found.threshold,
            p_value=max(math.exp(log_p), 1e-300),
            log10_p=log_p / math.log(10),
            fpr=fpr,
            scheme=self.scheme,
            key_fingerprint=self.key.fingerprint,
            settings=self.settings,
            **{name: value for name, value in vars(found).items() if name != "log_p"},
        )

    def sampler(self, rngs: Sequence[np.random.Generator]) -> "ClusterSampler":
        """Marks as many texts as there are generators of ordinary randomness."""
        from .sampler import ClusterSampler

        scheme = self._scheme(build=True)
        return ClusterSampler(self.profile.map, [scheme.picker(self.key, rng) for rng in rngs])

    def sampling(self, *, watermark: bool = True, **options: Any) -> Sampling:
        """The scheme's defaults, changed by the options that are not None."""
        chosen = {name: value for name, value in options.items() if value is not None}
        settings = replace(DEFAULT_SAMPLING[self.scheme], **chosen)
        if watermark and settings.is_greedy:
            raise PasaError("With temperature 0 or top-k 1 there is no choice to hide a mark in. Allow some choice.")
        return settings

    def drafts(
        self, prompts: Sequence[str], *, seed: int | None = None, watermark: bool = True, **sampling: Any
    ) -> Iterator[list["Draft"]]:
        """Write on all prompts at once, yielding the growing drafts after each token."""
        settings = self.sampling(watermark=watermark, **sampling)
        check_seed(seed)
        for prompt in prompts:
            check_prompt(prompt)
        from .generation import decode
        from .models import load_model
        from .sampler import PlainSampler, row_generators

        rngs = row_generators(seed, len(prompts))
        sampler = self.sampler(rngs) if watermark else PlainSampler(rngs)
        model = load_model(self.model)
        return decode(model, [model.encode_prompt(prompt) for prompt in prompts], settings, sampler)

    def stream(self, prompt: str, **options: Any) -> Iterator[str]:
        """The continuation so far, after each token. It takes `generate`'s options; to stop, stop iterating."""
        return (draft.text for (draft,) in self.drafts([prompt], **options))

    def generate(
        self,
        prompt: str,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        *,
        top_k: int | None = None,
        watermark: bool = True,
    ) -> str:
        """The continuation alone. What is left out takes the scheme's default."""
        sampling = {"max_tokens": max_tokens, "temperature": temperature, "top_p": top_p, "top_k": top_k}
        *_, (draft,) = self.drafts([prompt], seed=seed, watermark=watermark, **sampling)
        return draft.text

    def for_transformers(self) -> Any:
        """A `watermarking_config` for transformers' `generate` and `pipeline`."""
        from .hook import PasaConfig

        return PasaConfig(self)
