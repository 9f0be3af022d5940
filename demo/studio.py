"""What the operator chose at launch, and which key and settings a request gets."""

import base64
import hashlib
import ipaddress
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from pasa_core import PasaError, Profile, Watermark
from pasa_core.keys import Key
from pasa_core.limits import check_text
from pasa_core.profile import DEFAULT_ALPHA, DEFAULT_WINDOW
from pasa_lab.attacks import Attacker

DEMO_KEY = "pasa-public-demo-key"  # published: it marks the examples and nothing else
PAPER_SIZES = (3, 4, 8, 16)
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
    scheme: str = "fine"
    clusters: int = 4  # this and the next two are for `paper`
    alpha: float = DEFAULT_ALPHA
    window: int = DEFAULT_WINDOW
    profile: str = ""  # the name of an uploaded one, which overrides the above
    assisted: bool = False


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
        if self.profile and self.profile.scheme == context.scheme and not context.example:
            return {"model": self.model, "profile": self.profile}
        shared = {"scheme": context.scheme, "model": None if context.example else self.model}
        if context.scheme != "paper":
            return shared
        if context.clusters not in PAPER_SIZES:
            raise PasaError(f"K must be one of {PAPER_SIZES}.")
        return shared | {"clusters": context.clusters, "alpha": context.alpha, "window": context.window}

    def accept_profile(self, encoded: str) -> tuple[str, Profile]:
        """Keep a visitor's profile. It may bring a map and settings, but not make the server load another model."""
        profile = Profile.from_bytes(base64.b64decode(encoded))
        profile = Watermark(DEMO_KEY, model=self.model, profile=profile).profile
        if profile.surrogate:
            allowed = self.watermark(Context(demo=True, scheme="paper"), None).profile.surrogate
            if profile.surrogate != allowed:
                raise PasaError(f"This profile needs {profile.surrogate.name}. Start `pasa app --profile` with it.")
        name = hashlib.sha256(encoded.encode()).hexdigest()
        self.uploads[name] = profile
        if len(self.uploads) > KEPT_PROFILES:
            self.uploads.popitem(last=False)
        return name, profile


def check_page_text(text: str, *, surrogate: bool = False) -> None:
    name, limit = ("text for a model to read", MAX_SURROGATE_TEXT) if surrogate else ("text", MAX_TEXT)
    check_text(f"{name} on this server", text, limit)
