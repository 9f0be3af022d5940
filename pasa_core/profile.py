"""All that detection needs, except the key."""

import base64
import json
from dataclasses import asdict, dataclass
from typing import Any

from .clusters import ClusterMap
from .errors import PasaError
from .hub import Source
from .limits import check_number
from .storage import check_format

DEFAULT_SUB_KEYS = 16
DEFAULT_ALPHA = 0.4
DEFAULT_WINDOW = 3


def check_settings(sub_keys: int, alpha: float, window: int) -> None:
    check_number("sub_keys", sub_keys, 1, 64, whole=True)
    check_number("alpha", alpha, 0.1, 1, why="Below that, nearly every step overflows and carries no mark.")
    check_number("window", window, 1, 16, whole=True, why="With no context, the key picks the same at every step.")


@dataclass(frozen=True)
class Profile:
    map: ClusterMap
    sub_keys: int = DEFAULT_SUB_KEYS  # `fine`
    alpha: float = DEFAULT_ALPHA  # `paper`
    window: int = DEFAULT_WINDOW  # `paper`: w
    surrogate: Source | None = None  # `paper`

    def __post_init__(self) -> None:
        check_settings(self.sub_keys, self.alpha, self.window)
        if self.scheme == "paper":
            if not self.surrogate:
                raise PasaError("A `paper` profile has to name its surrogate model.")
            self.map.tokenizer.check_same_tokenizer(self.surrogate, "surrogate")

    @property
    def scheme(self) -> str:
        return self.map.scheme

    @property
    def settings(self) -> dict[str, Any]:
        """What a verdict depends on, for display."""
        shared = {"K": self.map.size, "map": self.map.digest, "tokenizer": self.map.tokenizer.name}
        if self.scheme == "fine" or not self.surrogate:
            return shared | {"sub_keys": self.sub_keys}
        return shared | {"alpha": self.alpha, "window": self.window, "surrogate": self.surrogate.name}

    def to_bytes(self) -> bytes:
        stored = {"format": 1, "scheme": self.scheme, "tokenizer": asdict(self.map.tokenizer)}
        if self.scheme == "fine" or not self.surrogate:
            stored["settings"] = {"sub_keys": self.sub_keys}
        else:
            stored |= {"settings": {"alpha": self.alpha, "window": self.window}, "surrogate": asdict(self.surrogate)}
        return json.dumps(stored | {"map": base64.b64encode(self.map.to_bytes()).decode()}, indent=1).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Profile":
        try:
            stored = json.loads(data)
            check_format("profile", stored["format"])
            cluster_map = ClusterMap.from_bytes(base64.b64decode(stored["map"]))
            cluster_map.tokenizer.check_same_tokenizer(Source(**stored["tokenizer"]), "model")
            wanted = {"sub_keys"} if cluster_map.scheme == "fine" else {"alpha", "window"}
            if stored["scheme"] != cluster_map.scheme or set(stored["settings"]) != wanted:
                raise ValueError("the scheme, settings and map disagree")
            surrogate = Source(**stored["surrogate"]) if "surrogate" in stored else None
            return cls(cluster_map, surrogate=surrogate, **stored["settings"])
        except PasaError:
            raise
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise PasaError("This is not a PASA profile, or it is damaged. Export it again.") from error
