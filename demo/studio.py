"""What the operator chose at launch, and which key and settings a request gets."""

import base64
import hashlib
import secrets
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from typing import Any

from pasa_core import PasaError, Profile, Watermark
from pasa_core.limits import check_text
from pasa_core.schemes import DEFAULT_SCHEME, SCHEMES, choose_scheme
from pasa_lab.attacks import Attacker

DEMO_KEY = "pasa-public-demo-key"  # published: it marks the examples and nothing else
MAX_TEXT, MAX_SURROGATE_TEXT = 500_000, 30_000  # characters
MAX_TOKENS = 2048
KEPT_PROFILES = 16
NO_KEY = "Send your own key as `key`, or the operator's token as `Authorization: Bearer`. `pasa key --token` prints it."


@dataclass(frozen=True)
class Context:
    """What the browser sends with each request. The server remembers nothing of a visitor."""

    key: str = field(default="", repr=False)  # the visitor's passphrase; empty for the operator's key
    token: str = field(default="", repr=False)
    demo: bool = False  # use the demo key instead
    example: bool = False  # use the default model's maps, whichever model is served
    scheme: str = DEFAULT_SCHEME.name
    profile: str = ""  # the name of an uploaded one, which overrides the scheme and its settings
    assisted: bool = False
    clusters: int | None = None
    settings: dict[str, float] = field(default_factory=dict)  # the scheme's

    @classmethod
    def parse(cls, sent: dict[str, Any]) -> "Context":
        """The browser sends the scheme's settings beside the rest."""
        settings = {name: sent[name] for scheme in SCHEMES.values() for name in scheme.settings() if name in sent}
        return cls(settings=settings, **{name: sent[name] for name in sent if name not in settings})


@dataclass
class Studio:
    model: str
    attacker: Attacker
    profile: Profile | None = None
    token: str = field(default="", repr=False)  # opens the operator's keys; if empty, nothing does
    uploads: OrderedDict[str, Profile] = field(default_factory=OrderedDict)

    def is_operator(self, request: Any, token: str = "") -> bool:
        """Per-word evidence gives a key away, so only who holds the token, in a header or as `token`, may use it."""
        kind, _, in_header = request.headers.get("authorization", "").partition(" ")
        shown = token or (in_header.strip() if kind.lower() == "bearer" else "")
        return bool(self.token) and secrets.compare_digest(str(shown).encode(errors="replace"), self.token.encode())

    def watermark(self, context: Context, request: Any) -> Watermark:
        key = DEMO_KEY if context.demo else context.key or None
        if key is None and not self.is_operator(request, context.token):
            raise PasaError(NO_KEY)
        return Watermark(key, assisted=bool(context.assisted), **self._settings(context))

    def _settings(self, context: Context) -> dict[str, Any]:
        if context.profile:
            if context.profile not in self.uploads:
                raise PasaError("The server no longer holds that profile. Load it again.")
            return {"model": self.model, "profile": self.uploads[context.profile]}
        if self.profile and self.profile.scheme.name == context.scheme and not context.example:
            return {"model": self.model, "profile": self.profile}
        scheme = choose_scheme(context.scheme, **context.settings)
        sizes = scheme.offered_sizes or (scheme.default_size,)
        if context.clusters not in (None, *sizes):
            raise PasaError(f"K must be one of {sizes}.")
        return {"scheme": scheme, "model": None if context.example else self.model, "clusters": context.clusters}

    def accept_profile(self, encoded: str) -> tuple[str, Profile]:
        """Keep a visitor's profile. It may bring a map and settings, but not make the server load another model."""
        profile = Profile.from_bytes(base64.b64decode(encoded))
        if profile.surrogate:
            allowed = self.watermark(Context(demo=True, scheme=profile.scheme.name), None).profile.surrogate
            if not allowed or profile.surrogate.portable != allowed.portable:
                raise PasaError(f"This profile needs {profile.surrogate.name}. Start `pasa app --profile` with it.")
            profile = replace(profile, surrogate=allowed)
        profile = Watermark(DEMO_KEY, model=self.model, profile=profile).profile
        name = hashlib.sha256(encoded.encode()).hexdigest()
        self.uploads[name] = profile
        if len(self.uploads) > KEPT_PROFILES:
            self.uploads.popitem(last=False)
        return name, profile


def check_page_text(text: str, *, surrogate: bool = False) -> None:
    name, limit = ("text for a model to read", MAX_SURROGATE_TEXT) if surrogate else ("text", MAX_TEXT)
    check_text(f"{name} on this server", text, limit)
