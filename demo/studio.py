"""What the operator chose at launch, and which key and settings a request gets."""

import base64
import hashlib
import ipaddress
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from pasa_core import PasaError, Profile, Watermark
from pasa_core.keys import Key
from pasa_core.limits import check_text
from pasa_core.schemes import DEFAULT_SCHEME, SCHEMES, choose_scheme
from pasa_lab.attacks import Attacker

DEMO_KEY = "pasa-public-demo-key"  # published: it marks the examples and nothing else
MAX_TEXT, MAX_SURROGATE_TEXT = 500_000, 30_000  # characters
MAX_TOKENS = 2048
KEPT_PROFILES = 16
FORWARDING_HEADERS = ("x-forwarded-for", "x-forwarded-host", "forwarded", "x-real-ip")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Context:
    """What the browser sends with each request. The server remembers nothing of a visitor."""

    key: str = field(default="", repr=False)  # the visitor's passphrase; empty for the operator's key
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
    own_key: Key | None = None  # never set when the page is shared
    uploads: OrderedDict[str, Profile] = field(default_factory=OrderedDict)

    def key_for_operator(self, request: Any) -> Key | None:
        """Per-token evidence gives a key away, so it serves only requests made on, and addressed to, this machine."""
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
        forwarded = any(name in request.headers for name in FORWARDING_HEADERS)
        return self.own_key if is_loopback(host) and not forwarded else None

    def watermark(self, context: Context, request: Any) -> Watermark:
        key = DEMO_KEY if context.demo else context.key or self.key_for_operator(request)
        if key is None:
            raise PasaError("This server is shared, so it has no key for you. Send your own as `key`.")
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
