"""The table of schemes. To add one, subclass `Scheme` and list it here."""

from dataclasses import replace
from typing import Any

from ..errors import PasaError
from .base import Scheme
from .fine.scheme import Fine
from .paper.scheme import Paper

SCHEMES: dict[str, Scheme] = {scheme.name: scheme for scheme in (Fine(), Paper())}
DEFAULT_SCHEME = next(iter(SCHEMES.values()))


def choose_scheme(scheme: Scheme | str | None, **settings: Any) -> Scheme:
    """The scheme, or that of this name, with these settings changed. One that it does not have is refused."""
    if not isinstance(scheme, Scheme):
        if scheme not in (None, *SCHEMES):
            raise PasaError(f"The scheme must be {' or '.join(map(repr, SCHEMES))}, not {scheme!r:.40}.")
        scheme = SCHEMES[scheme] if scheme else DEFAULT_SCHEME
    for name in sorted(settings.keys() - scheme.settings().keys()):
        owners = [f" It is for {other.name}." for other in SCHEMES.values() if name in other.settings()]
        raise PasaError(f"The {scheme.name} scheme has no setting {name!r:.40}.{''.join(owners)}")
    return replace(scheme, **settings)
