"""From the options that a user gave to a profile. Options that conflict are refused at once; files load on demand."""

import os
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from .backends.hub import DEFAULT_MODEL, DEFAULT_SURROGATE, Source, load_tokenizer
from .errors import PasaError
from .maps.cluster_map import ClusterMap
from .maps.files import find_map, for_model, read_map
from .profile import Profile
from .schemes import choose_scheme
from .schemes.base import Scheme
from .storage import read_file

PathLike = str | os.PathLike[str]


def build_map(model: str, scheme: Scheme, size: int) -> ClusterMap:
    from .maps.builder import MapBuilder  # torch, scikit-learn, UMAP

    return scheme.build_map(MapBuilder(model), size)


class Recipe:
    """Takes the arguments of `Watermark`, less the key."""

    def __init__(
        self,
        scheme: Scheme | str | None,
        model: PathLike | None,
        profile: Profile | PathLike | None,
        clusters: int | None,
        cluster_map: PathLike | None,
        surrogate: PathLike | None,
        assisted: bool,
        settings: dict[str, Any],
    ) -> None:
        self.model = os.fspath(model) if model else DEFAULT_MODEL
        self.assisted = bool(assisted)
        self._surrogate = os.fspath(surrogate) if surrogate else None
        self._map = read_map(Path(cluster_map), self.model) if cluster_map else None
        self._profile: Profile | None = None
        self._stored: Profile | None = None
        if profile:
            self._stored = profile if isinstance(profile, Profile) else Profile.from_bytes(read_file(Path(profile)))
            if cluster_map or choose_scheme(self._stored.scheme, **settings) != self._stored.scheme:
                raise PasaError("A profile fixes the map and the settings. Give either, not both.")
            self._map = self._stored.map
        if self._map:
            own = self._stored.scheme if self._stored else choose_scheme(self._map.scheme)
            if choose_scheme(scheme or own).map_name != own.map_name or clusters not in (None, self._map.size):
                raise PasaError(f"The map or profile is for the {own.name} scheme with K={self._map.size}.")
            scheme, clusters = own if profile else scheme or own, self._map.size
            if model:
                self._map = for_model(self._map, self.model)
            else:
                self.model = self._map.tokenizer.name
        self.scheme = choose_scheme(scheme, **settings)
        self._size = self.scheme.default_size if clusters is None else clusters
        self.scheme.check_size(self._size)
        if assisted and not self.scheme.can_be_assisted:
            raise PasaError(f"The {self.scheme.name} scheme has no assisted check. Leave out `assisted`.")
        if surrogate and not self.needs_surrogate:
            raise PasaError(f"The {self.scheme.name} scheme uses a `surrogate` only in the assisted check.")
        if surrogate and self._stored and self._stored.surrogate and not self._stored.surrogate.is_folder:
            raise PasaError("The profile fixes the surrogate. Give either, not both.")

    @property
    def needs_surrogate(self) -> bool:
        return self.assisted or self.scheme.needs_surrogate

    def profile(self, *, build: bool) -> Profile:
        """With `build`, a missing map is built; without, it is refused."""
        if not self._profile:
            builder = partial(build_map, self.model, self.scheme, self._size) if build else None
            self._map = self._map or find_map(self.model, self.scheme.map_name, self._size, builder)
            self._profile = Profile(self.scheme, self._map, self.surrogate if self.scheme.needs_surrogate else None)
        return self._profile

    @cached_property
    def surrogate(self) -> Source | None:
        """The model that detection reads the text with. Ask for the profile first."""
        assert self._map
        if not self.needs_surrogate:
            return None
        name = self._surrogate
        if not name and self._stored and (stored := self._stored.surrogate):
            if not stored.is_folder:
                return stored
            is_the_model = replace(stored, name=self.model).portable == stored.portable
            name = self.model if is_the_model else stored.name
            if not Path(name).is_dir():
                raise PasaError(f"The profile's surrogate was the folder {stored.name}. Give its path as `surrogate`.")
        source = load_tokenizer(name or (DEFAULT_SURROGATE if self._map.tokenizer.is_default else self.model))[1]
        self._map.tokenizer.check_same_tokenizer(source, "surrogate")
        return source
