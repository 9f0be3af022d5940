"""The public face of the engine. Importing it, and detecting with `fine`, loads no torch."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .backends.chat import Prompt, conversation
from .backends.devices import check_device
from .backends.hub import DEFAULT_REWRITER
from .backends.models import LanguageModel, load_model
from .candidates import Candidate, best_candidate, likeliest_recipient, own_candidates
from .errors import PasaError
from .generation.completion import Completion
from .generation.loop import Writer, decode
from .generation.sampler import ClusterSampler, PlainSampler, SampleWriter, row_generators
from .generation.search import SearchWriter
from .generation.settings import STRONG, Sampling
from .keyring import NO_KEY, own_keys
from .keys import Key
from .limits import (
    DEFAULT_FPR,
    MAX_RECIPIENTS,
    MAX_SURROGATE_TEXT,
    MAX_TEXT,
    check_fpr,
    check_number,
    check_seed,
    check_text,
)
from .profile import Profile
from .progress import track
from .recipe import PathLike, Recipe
from .result import Detection
from .rewriting.marked_text import MarkedText
from .schemes.base import Query, Scheme
from .text.boilerplate import Boilerplate


class Watermark:
    """A key, a scheme and a model. It pickles, key included, and threads can share it.

    `key` is a passphrase; by default, `PASA_KEY` or the user's key ring. `scheme` is a name or a `Scheme`, and
    `settings` are that scheme's: `sub_keys` for "fine", the default; `alpha` and `window` for "paper". `model` is a
    hub name or a folder. `clusters` (K) or a `cluster_map` file chooses the map. A `profile` stands in for all but key
    and model. `assisted` makes `fine`'s detection slower and more sensitive. It reads the text with the `surrogate`
    model, as `paper` always does. The `device`, such as "cpu", "cuda" or "mps", is for writing and marking.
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
        device: str | None = None,
        **settings: float | None,
    ) -> None:
        check_device(device)
        self.device = device
        given = {name: value for name, value in settings.items() if value is not None}
        self._recipe = Recipe(scheme, model, profile, clusters, cluster_map, surrogate, assisted, given)
        self.scheme, self.model = self._recipe.scheme, self._recipe.model
        self._keys = own_keys() if key is None else [key if isinstance(key, Key) else Key(key)]

    def __repr__(self) -> str:
        return f"<Watermark {self.scheme.name}, keys {self._keys}, {self.model}>"

    def keys(self, *, create: bool = False) -> list[Key]:
        """Those that detection tries, with the one that marks first. Only marking may `create` the user's key."""
        self._keys = self._keys or own_keys(create=create)
        if not self._keys:
            raise PasaError(NO_KEY)
        return self._keys

    @property
    def key(self) -> Key:
        return self.keys()[0]

    def with_key(self, key: str | Key) -> "Watermark":
        """The same settings under this one key."""
        other = copy(self)
        other._keys = [key if isinstance(key, Key) else Key(key)]
        return other

    def __getstate__(self) -> dict[str, Any]:
        self._recipe.profile(build=False)  # so that the map travels along
        return self.__dict__

    @property
    def profile(self) -> Profile:
        """All that detection needs except the key. A missing map is built now."""
        return self._recipe.profile(build=True)

    @property
    def has_map(self) -> bool:
        """Whether marking can begin without building one first."""
        return self._recipe.has_map

    @property
    def needs_surrogate(self) -> bool:
        """Whether detection runs a language model."""
        return self._recipe.needs_surrogate

    @property
    def settings(self) -> dict[str, Any]:
        """What a verdict depends on, for display."""
        return self._settings(self._recipe.profile(build=False))

    def _settings(self, profile: Profile) -> dict[str, Any]:
        assistant = self._recipe.assisted and self._recipe.surrogate(profile.map)
        return profile.settings | ({"assisted_by": assistant.portable.name} if assistant else {})

    def detect(
        self,
        text: str,
        fpr: float = DEFAULT_FPR,
        *,
        trace: bool = False,
        recipients: Iterable[str] = (),
        tries: int = 1,
    ) -> Detection:
        """Test `text` at the false-alarm rate `fpr`. With `trace`, also follow S and τ along the text.

        The result names which of the `recipients` it was marked for, if any. `tries` is how many checks of this text,
        with other settings, share the rate.
        """
        check_text("text", text, MAX_SURROGATE_TEXT if self.needs_surrogate else MAX_TEXT)
        check_fpr(fpr)
        check_number("tries", tries, 1, 1e6, whole=True)
        keys, names = self.keys(), self._recipients(recipients)
        profile = self._recipe.profile(build=False)
        candidates, recipient = own_candidates(profile, keys, 1 / tries / (2 if names else 1)), None
        if names:
            key, log_p = likeliest_recipient(profile, keys, text, names)
            candidates.append(Candidate(profile, key, 1 / tries / (2 * len(keys) * len(names))))
            recipient = key.recipient if log_p <= math.log(fpr / tries) else None
        best, found = best_candidate(candidates, Query(text, fpr, trace, self._recipe.surrogate(profile.map)))
        watermarked = not found.too_short and found.score >= found.threshold
        return Detection(
            watermarked=watermarked,
            p_value=max(math.exp(found.log_p), 1e-300),
            log10_p=found.log_p / math.log(10),
            fpr=fpr,
            part=found.parts[0] if found.parts else None,
            parts=(sorted(found.parts) or [(0, len(text))]) if watermarked else [],
            recipient=recipient if watermarked else None,
            scheme=self.scheme.name,
            key_fingerprint=best.key.fingerprint,
            key_name=best.key.name,
            settings=self._settings(best.profile),
            **{name: value for name, value in vars(found).items() if name not in ("log_p", "parts")},
        )

    def _recipients(self, given: Iterable[str]) -> list[str]:
        if isinstance(given, str):
            raise PasaError("`recipients` is a list of names, not one string.")
        names = list(dict.fromkeys(given))
        check_number("The number of recipients", len(names), 0, MAX_RECIPIENTS)
        if names and not self.scheme.can_trace:
            raise PasaError(f"The {self.scheme.name} scheme cannot mark for a `recipient`.")
        return names

    def for_batch(
        self, texts: Iterable[str], fpr: float = DEFAULT_FPR, recipients: Sequence[str] = ()
    ) -> Callable[[str], Detection]:
        """`detect` for texts like these, which leaves out the wording that many of them share."""
        return partial(Boilerplate(texts).detect, partial(self.detect, fpr=fpr, recipients=recipients))

    def _plain_p_value(self, text: str) -> float:
        """Without the assisted check, which would run a model at every step of a search."""
        candidates = own_candidates(self.profile, self.keys())
        return math.exp(best_candidate(candidates, Query(text, DEFAULT_FPR, False, None))[1].log_p)

    def sampler(self, rng: np.random.Generator) -> ClusterSampler:
        """Marks one text exactly. `rng` is its ordinary randomness."""
        profile, (key, *_) = self.profile, self.keys(create=True)
        return ClusterSampler(profile.map, profile.scheme.picker(profile.map, key, rng))

    def sampling(self, *, watermark: bool = True, **options: Any) -> Sampling:
        """The scheme's defaults, changed by those of `writers`' options that concern sampling and are not None."""
        others = ("system", "seed", "recipient")
        chosen = {name: value for name, value in options.items() if value is not None and name not in others}
        settings = replace(self.scheme.sampling, **chosen)
        if settings.mode not in self.scheme.modes or (settings.mode == STRONG and not watermark):
            subject = f"The {self.scheme.name} scheme" if watermark else "Unmarked text"
            raise PasaError(f"{subject} has no mode {settings.mode!r}. Leave out `mode`.")
        if watermark and settings.top_k == 1:
            raise PasaError("With top-k 1 there is no choice to hide a mark in. Allow some choice.")
        if watermark and settings.is_greedy and settings.mode != STRONG:
            advice = ", or set the mode to 'strong'" if STRONG in self.scheme.modes else ""
            raise PasaError(f"At temperature 0 there is no choice to hide an exact mark in. Raise it{advice}.")
        return settings

    def language_model(self) -> LanguageModel:
        return load_model(self.model, self.device)

    def writers(
        self,
        prompts: Sequence[Prompt],
        *,
        system: str | None = None,
        seed: int | None = None,
        watermark: bool = True,
        recipient: str | None = None,
        **sampling: Any,
    ) -> list[Writer]:
        """For each prompt, what chooses its tokens in the decoding loop. Bad options are refused here."""
        settings = self.sampling(watermark=watermark, **sampling)
        check_seed(seed)
        for prompt in prompts:
            conversation(prompt, system)
        marker = self
        if recipient is not None:
            if not watermark:
                raise PasaError("Unmarked text cannot be marked for a `recipient`.")
            marker = self.with_key(self.keys(create=True)[0].for_recipient(*self._recipients([recipient])))
        profile = self.profile if watermark else None  # a missing map is built before the model takes up memory
        model = self.language_model()

        def writer(prompt: Prompt, rng: np.random.Generator) -> Writer:
            tokens = model.encode_prompt(prompt, system)
            if profile and settings.mode == STRONG:
                guide = profile.scheme.guide(profile.map, marker.keys(create=True)[0], rng)
                return SearchWriter(model, tokens, settings, guide, self._plain_p_value)
            return SampleWriter(model, tokens, settings, marker.sampler(rng) if profile else PlainSampler(rng))

        return [*map(writer, prompts, row_generators(seed, len(prompts)))]

    def completions(self, prompts: Sequence[Prompt], **options: Any) -> Iterator[list[Completion]]:
        """Write on all prompts at once, yielding the growing completions after each step."""
        return decode(self.writers(prompts, **options))

    def stream(self, prompt: Prompt, **options: Any) -> Iterator[str]:
        """The continuation so far, after each token. It takes `generate`'s options; to stop, stop iterating."""
        return (completion.text for (completion,) in self.completions([prompt], **options))

    def generate(
        self,
        prompt: Prompt,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        *,
        system: str | None = None,
        stop: str | Sequence[str] | None = None,
        top_k: int | None = None,
        watermark: bool = True,
        mode: str | None = None,
        strength: float | None = None,
        beams: int | None = None,
        recipient: str | None = None,
    ) -> str:
        """The continuation alone. What is left out takes the scheme's default.

        The prompt is a string, or a list of messages that each have a `role` and a `content`. The text ends before the
        first of the `stop` strings. The `mode` "exact" keeps the model's distribution. "strong" searches, with `beams`
        rival texts, for wording that survives rewriting; given a p-value as `strength`, only for as long as that
        needs. A text for a `recipient` can be traced to them.
        """
        sampling: dict[str, Any] = {"mode": mode, "strength": strength, "beams": beams, "recipient": recipient}
        sampling |= {"max_tokens": max_tokens, "temperature": temperature, "top_p": top_p, "top_k": top_k}
        sampling |= {"system": system, "stop": stop}
        *_, (completion,) = self.completions([prompt], seed=seed, watermark=watermark, **sampling)
        return completion.text

    def marking(
        self, text: str, strength: float | None = None, *, rewriter: str | None = None
    ) -> Iterator[MarkedText | None]:
        """`mark` in steps: None after each, and at last the result. To stop, stop iterating."""
        check_text("text", text, MAX_TEXT)
        if STRONG not in self.scheme.modes:
            raise PasaError(f"The {self.scheme.name} scheme cannot mark a text that already exists.")
        self.sampling(mode=STRONG, strength=strength)
        from .rewriting.marker import Detector, marking

        key, profiles = self.keys(create=True)[0], self.profile.candidates

        def evidence(changed: str) -> np.ndarray:
            """Each map that detection tries has sub-keys of its own to choose from."""
            return np.concatenate([own.scheme.evidence(own.map, key, changed) for own in profiles])

        detector = Detector(evidence, self._plain_p_value)
        return marking(text, detector, strength, rewriter or DEFAULT_REWRITER, self.device)

    def mark(self, text: str, strength: float | None = None, *, rewriter: str | None = None) -> MarkedText:
        """English `text` with as few words changed as it takes to reach the p-value `strength`.

        The chat model `rewriter` proposes the words. The result is a string with a list of `changes`. If the text
        cannot carry such a mark, this raises.
        """
        return next(filter(None, track(self.marking(text, strength, rewriter=rewriter), "Marking")))

    def for_transformers(self) -> Any:
        """A `watermarking_config` for transformers' `generate` and `pipeline`."""
        from .generation.hook import PasaConfig

        return PasaConfig(self.sampler, self.profile.map)
