"""What the operator chose at launch, and which key and settings a request gets."""

import hashlib
import os
import secrets
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pasa_core import PasaError, Profile, Watermark
from pasa_core.backends.devices import choose_device
from pasa_core.backends.hub import DEFAULT_MODEL, DEFAULT_REWRITER
from pasa_core.keyring import access_token
from pasa_core.schemes import DEFAULT_SCHEME, choose_scheme
from pasa_lab.attacks import Attacker

from .limits import Capacity, check_size
from .refusals import Refusal
from .schemas import Keyed, Settings

DEMO_KEY = "pasa-public-demo-key"  # published: it marks the examples and nothing else
KEPT_PROFILES = 8
LONG_TEXT = 30_000  # characters
SLOW_CHECKS = 8  # at once: with the surrogate, or on a long text
NO_KEY = "Send your own key as `key`, or the operator's token as `Authorization: Bearer`. `pasa key --token` prints it."

Headers = Mapping[str, str]


@dataclass
class Studio:
    model: str
    attacker: Attacker
    rewriter: str
    profile: Profile | None = None
    token: str = field(default="", repr=False)  # opens the operator's keys; if empty, nothing does
    public_checker: bool = False
    uploads: dict[str, Profile] = field(default_factory=dict)
    slow_checks: Capacity = field(default_factory=lambda: Capacity(SLOW_CHECKS, "long checks"))

    @classmethod
    def open(
        cls,
        model: str | None,
        profile: Path | None,
        paraphraser: str | None,
        rewriter: str | None,
        public_checker: bool,
    ) -> "Studio":
        """Whatever is wrong or takes minutes does so now, and not in a visitor's request."""
        if "PASA_DEVICE" in os.environ:
            choose_device()
        served = Watermark(model=model, profile=profile)
        if public_checker:
            served.keys()
        if not served.profile.map.words:
            _ = Watermark(model=served.model).profile  # the page draws every scheme on a map of words
        token = "" if os.environ.get("SPACE_ID") else access_token()  # a Space has no operator, and others read its log
        attacker = Attacker(paraphraser=paraphraser or DEFAULT_MODEL)
        rewriter = rewriter or DEFAULT_REWRITER
        return cls(served.model, attacker, rewriter, served.profile if profile else None, token, public_checker)

    @property
    def scheme(self) -> str:
        """The one that is used where none is named."""
        return (self.profile.scheme if self.profile else DEFAULT_SCHEME).name

    def is_operator(self, headers: Headers, token: str = "") -> bool:
        """Per-word evidence gives a key away, so only who holds the token, in a header or as `token`, may use it."""
        kind, _, in_header = headers.get("authorization", "").partition(" ")
        shown = token or (in_header.strip() if kind.lower() == "bearer" else "")
        return bool(self.token) and secrets.compare_digest(shown.encode(errors="replace"), self.token.encode())

    def watermark(self, asked: Keyed, headers: Headers, *, assisted: bool = False) -> Watermark:
        if not asked.key and not self.is_operator(headers, asked.token):
            raise Refusal(NO_KEY, 401, "invalid_api_key")
        return self.unguarded(asked.key or None, asked.settings, assisted=assisted)

    def unguarded(self, key: str | None, settings: Settings, *, assisted: bool = False) -> Watermark:
        """With no `key`, this uses the operator's for whoever asks."""
        watermark = Watermark(key, assisted=assisted, **self._options(settings))
        if not watermark.has_map:
            raise PasaError("This server has no map for those settings. Its operator can run `pasa map build`.")
        return watermark

    def _options(self, settings: Settings) -> dict[str, Any]:
        if settings.profile:
            if not (uploaded := self.uploads.get(settings.profile)):
                raise Refusal("The server does not hold that profile. Load it again.", 409, "unknown_profile")
            return {"model": self.model, "profile": uploaded}
        if self.profile and self.scheme == settings.scheme and not settings.example:
            return {"model": self.model, "profile": self.profile}
        scheme = choose_scheme(settings.scheme, **settings.values)
        sizes = scheme.offered_sizes or (scheme.default_size,)
        if settings.clusters not in (None, *sizes):
            raise PasaError(f"K must be one of {sizes}.")
        return {"scheme": scheme, "model": None if settings.example else self.model, "clusters": settings.clusters}

    def checking(self, watermark: Watermark, text: str) -> AbstractContextManager[None]:
        """Around a check of this text, which may be refused for its size or for the load."""
        check_size(text, surrogate=watermark.needs_surrogate)
        return self.slow_checks.taken() if watermark.needs_surrogate or len(text) > LONG_TEXT else nullcontext()

    def accept_profile(self, data: bytes) -> tuple[str, Profile]:
        """Keep a visitor's profile. It may bring a map and settings, but not make the server load another model."""
        profile = Profile.from_bytes(data)
        if profile.surrogate:
            allowed = self.unguarded(DEMO_KEY, Settings(scheme=profile.scheme.name)).profile.surrogate
            if not allowed or profile.surrogate.portable != allowed.portable:
                raise PasaError(f"This profile needs {profile.surrogate.name}. Start `pasa app --profile` with it.")
            profile = replace(profile, surrogate=allowed)
        current, *earlier = (replace(own, map=replace(own.map, tokenizer_json="")) for own in profile.candidates)
        profile = Watermark(DEMO_KEY, model=self.model, profile=replace(current, earlier=tuple(earlier))).profile
        name = hashlib.sha256(data).hexdigest()
        self.uploads = dict([*self.uploads.items()][1 - KEPT_PROFILES :]) | {name: profile}
        return name, profile
