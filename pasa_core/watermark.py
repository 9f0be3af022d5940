"""The public face of the engine. Importing it, and detecting with `fine`, loads no torch."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import PasaError
from .generation.settings import Sampling
from .keys import Key, own_passphrase
from .limits import DEFAULT_FPR, MAX_SURROGATE_TEXT, MAX_TEXT, check_fpr, check_prompt, check_seed, check_text
from .profile import Profile
from .recipe import PathLike, Recipe
from .result import Detection
from .schemes.base import Query, Scheme

if TYPE_CHECKING:
    from .generation.loop import Completion
    from .generation.sampler import ClusterSampler


class Watermark:
    """A key, a scheme and a model. It pickles, key included, and threads can share it.

    `key` is a passphrase; by default, `PASA_KEY` or the user's key file. `scheme` is a name or a `Scheme`, and
    `settings` are that scheme's: `sub_keys` for "fine", the default; `alpha` and `window` for "paper". `model` is a
    hub name or a folder. `clusters` (K) or a `cluster_map` file chooses the map. A `profile` stands in for all but key
    and model. `assisted` makes `fine`'s detection slower and more sensitive. It reads the text with the `surrogate`
    model, as `paper` always does.
    """

    def __init__(
        self,
        key: str | Key | None = None,
        scheme: Scheme | str | None = None,
        *,
        model: PathLike | None = None,
        profile: Profile | PathLike | None = None,
        clusters: int | None = None,
        cluster_map: PathLike | None = None,
        surrogate: PathLike | None = None,
        assisted: bool = False,
        **settings: float | None,
    ) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        self._recipe = Recipe(scheme, model, profile, clusters, cluster_map, surrogate, assisted, given)
        self.scheme, self.model = self._recipe.scheme, self._recipe.model
        self.key = key if isinstance(key, Key) else Key(own_passphrase() if key is None else key)

    def __repr__(self) -> str:
        return f"<Watermark {self.scheme.name}, key {self.key.fingerprint}, {self.model}>"

    def __getstate__(self) -> dict[str, Any]:
        self._recipe.profile(build=False)  # so that the map travels along
        return self.__dict__

    @property
    def profile(self) -> Profile:
        """All that detection needs except the key. A missing map is built now."""
        return self._recipe.profile(build=True)

    @property
    def needs_surrogate(self) -> bool:
        """Whether detection runs a language model."""
        return self._recipe.needs_surrogate

    @property
    def settings(self) -> dict[str, Any]:
        """What a verdict depends on, for display."""
        shown, surrogate = self.profile.settings, self._recipe.surrogate
        return shown | {"assisted_by": surrogate.portable.name} if surrogate and self._recipe.assisted else shown

    def detect(self, text: str, fpr: float = DEFAULT_FPR, *, trace: bool = False) -> Detection:
        """Test `text` at the false-alarm rate `fpr`. With `trace`, also follow S and τ along the text."""
        check_text("text", text, MAX_SURROGATE_TEXT if self.needs_surrogate else MAX_TEXT)
        check_fpr(fpr)
        cluster_map = self._recipe.profile(build=False).map
        found = self.scheme.examine(cluster_map, self.key, Query(text, fpr, trace, self._recipe.surrogate))
        log_p = 0.0 if found.too_short else found.log_p
        return Detection(
            watermarked=not found.too_short and found.score >= found.threshold,
            p_value=max(math.exp(log_p), 1e-300),
            log10_p=log_p / math.log(10),
            fpr=fpr,
            scheme=self.scheme.name,
            key_fingerprint=self.key.fingerprint,
            settings=self.settings,
            **{name: value for name, value in vars(found).items() if name != "log_p"},
        )

    def sampler(self, rngs: Sequence[np.random.Generator]) -> "ClusterSampler":
        """Marks as many texts as there are generators of ordinary randomness."""
        from .generation.sampler import ClusterSampler

        return ClusterSampler(self.profile.map, [self.scheme.picker(self.profile.map, self.key, rng) for rng in rngs])

    def sampling(self, *, watermark: bool = True, **options: Any) -> Sampling:
        """The scheme's defaults, changed by the options that are not None."""
        chosen = {name: value for name, value in options.items() if value is not None}
        settings = replace(self.scheme.sampling, **chosen)
        if watermark and settings.is_greedy:
            raise PasaError("With temperature 0 or top-k 1 there is no choice to hide a mark in. Allow some choice.")
        return settings

    def completions(
        self, prompts: Sequence[str], *, seed: int | None = None, watermark: bool = True, **sampling: Any
    ) -> Iterator[list["Completion"]]:
        """Write on all prompts at once, yielding the growing completions after each token."""
        settings = self.sampling(watermark=watermark, **sampling)
        check_seed(seed)
        for prompt in prompts:
            check_prompt(prompt)
        from .backends.models import load_model
        from .generation.loop import decode
        from .generation.sampler import PlainSampler, row_generators

        rngs = row_generators(seed, len(prompts))
        sampler = self.sampler(rngs) if watermark else PlainSampler(rngs)
        model = load_model(self.model)
        return decode(model, [model.encode_prompt(prompt) for prompt in prompts], settings, sampler)

    def stream(self, prompt: str, **options: Any) -> Iterator[str]:
        """The continuation so far, after each token. It takes `generate`'s options; to stop, stop iterating."""
        return (completion.text for (completion,) in self.completions([prompt], **options))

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
        *_, (completion,) = self.completions([prompt], seed=seed, watermark=watermark, **sampling)
        return completion.text

    def for_transformers(self) -> Any:
        """A `watermarking_config` for transformers' `generate` and `pipeline`."""
        from .generation.hook import PasaConfig

        return PasaConfig(self.sampler, self.profile.map)
