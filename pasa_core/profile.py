"""All that detection needs, except the key."""

import base64
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from .backends.hub import Source
from .errors import PasaError
from .maps.cluster_map import NEWEST_FORMAT, ClusterMap
from .schemes import choose_scheme
from .schemes.base import Scheme
from .storage import check_format

_FIELDS = {"format", "scheme", "settings", "tokenizer", "surrogate", "map", "earlier"}


@dataclass(frozen=True)
class Profile:
    scheme: Scheme
    map: ClusterMap
    surrogate: Source | None = None  # for a scheme that needs one
    earlier: tuple["Profile", ...] = ()  # the defaults of earlier releases, which detection tries too

    def __post_init__(self) -> None:
        if self.map.scheme != self.scheme.map_name:
            raise PasaError(f"The map is for the {self.map.scheme} scheme, not for {self.scheme.name}.")
        self.scheme.check_map(self.map)
        if self.scheme.needs_surrogate != bool(self.surrogate):
            raise PasaError(f"A {self.scheme.name} profile {'has no' if self.surrogate else 'needs a'} surrogate.")
        if self.surrogate:
            self.map.tokenizer.check_same_tokenizer(self.surrogate, "surrogate")

    @property
    def candidates(self) -> tuple["Profile", ...]:
        return (self, *self.earlier)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What a verdict depends on, for display."""
        shown = {"K": self.map.size, "map": self.map.digest, "tokenizer": self.map.tokenizer.portable.name}
        return shown | asdict(self.scheme) | ({"surrogate": self.surrogate.portable.name} if self.surrogate else {})

    def _stored(self) -> dict[str, Any]:
        stored = {"format": self.map.format, "scheme": self.scheme.name, "settings": asdict(self.scheme)}
        sources = {"tokenizer": self.map.tokenizer, "surrogate": self.surrogate}
        stored |= {role: asdict(source.portable) for role, source in sources.items() if source}
        stored["map"] = base64.b64encode(self.map.to_bytes()).decode()
        return stored | ({"earlier": [profile._stored() for profile in self.earlier]} if self.earlier else {})

    def to_bytes(self) -> bytes:
        return json.dumps(self._stored(), indent=1).encode()

    @classmethod
    def _from_stored(cls, stored: dict[str, Any]) -> "Profile":
        check_format("profile", stored["format"], NEWEST_FORMAT)
        if stored.keys() - _FIELDS:
            raise ValueError("no profile has that field")
        cluster_map = ClusterMap.from_bytes(base64.b64decode(stored["map"], validate=True))
        cluster_map.tokenizer.check_same_tokenizer(Source(**stored["tokenizer"]), "model")
        scheme = choose_scheme(stored["scheme"], **stored["settings"])
        if asdict(scheme) != stored["settings"]:
            raise ValueError("a setting is missing")
        return cls(scheme, cluster_map, Source(**stored["surrogate"]) if "surrogate" in stored else None)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Profile":
        try:
            stored = json.loads(data)
            profile = cls._from_stored(stored)
            if len(earlier := stored.get("earlier", ())) > len(profile.scheme.earlier_sizes):
                raise ValueError("there were not so many releases")
            return replace(profile, earlier=tuple(map(cls._from_stored, earlier)))
        except PasaError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise PasaError("This is not a PASA profile, or it is damaged. Export it again.") from error
