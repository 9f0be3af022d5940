"""All that detection needs, except the key."""

import base64
import json
from dataclasses import asdict, dataclass
from typing import Any

from .backends.hub import Source
from .errors import PasaError
from .maps.cluster_map import ClusterMap
from .schemes import choose_scheme
from .schemes.base import Scheme
from .storage import check_format


@dataclass(frozen=True)
class Profile:
    scheme: Scheme
    map: ClusterMap
    surrogate: Source | None = None  # for a scheme that needs one

    def __post_init__(self) -> None:
        if self.map.scheme != self.scheme.map_name:
            raise PasaError(f"The map is for the {self.map.scheme} scheme, not for {self.scheme.name}.")
        self.scheme.check_map(self.map)
        if self.scheme.needs_surrogate != bool(self.surrogate):
            raise PasaError(f"A {self.scheme.name} profile {'has no' if self.surrogate else 'needs a'} surrogate.")
        if self.surrogate:
            self.map.tokenizer.check_same_tokenizer(self.surrogate, "surrogate")

    @property
    def settings(self) -> dict[str, Any]:
        """What a verdict depends on, for display."""
        shown = {"K": self.map.size, "map": self.map.digest, "tokenizer": self.map.tokenizer.portable.name}
        return shown | asdict(self.scheme) | ({"surrogate": self.surrogate.portable.name} if self.surrogate else {})

    def to_bytes(self) -> bytes:
        stored = {"format": 1, "scheme": self.scheme.name, "settings": asdict(self.scheme)}
        sources = {"tokenizer": self.map.tokenizer, "surrogate": self.surrogate}
        stored |= {role: asdict(source.portable) for role, source in sources.items() if source}
        return json.dumps(stored | {"map": base64.b64encode(self.map.to_bytes()).decode()}, indent=1).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Profile":
        try:
            stored = json.loads(data)
            check_format("profile", stored["format"])
            cluster_map = ClusterMap.from_bytes(base64.b64decode(stored["map"]))
            cluster_map.tokenizer.check_same_tokenizer(Source(**stored["tokenizer"]), "model")
            scheme = choose_scheme(stored["scheme"], **stored["settings"])
            if asdict(scheme) != stored["settings"]:
                raise ValueError("a setting is missing")
            return cls(scheme, cluster_map, Source(**stored["surrogate"]) if "surrogate" in stored else None)
        except PasaError:
            raise
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise PasaError("This is not a PASA profile, or it is damaged. Export it again.") from error
