"""From the options that a user gave to a profile. Options that conflict are refused at once; files load on demand."""

import os
from dataclasses import replace
from functools import partial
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
        self._surrogate_name = os.fspath(surrogate) if surrogate else None
        self._surrogate: Source | None = None
        self._maps = [read_map(Path(cluster_map), self.model)] if cluster_map else []  # the current one first
        self._profile: Profile | None = None
        self._stored: Profile | None = None
        if profile:
            self._stored = profile if isinstance(profile, Profile) else Profile.from_bytes(read_file(Path(profile)))
            if cluster_map or choose_scheme(self._stored.scheme, **settings) != self._stored.scheme:
                raise PasaError("A profile fixes the map and the settings. Give either, not both.")
            self._maps = [candidate.map for candidate in self._stored.candidates]
        if self._maps:
            own, size = self._stored.scheme if self._stored else choose_scheme(self._maps[0].scheme), self._maps[0].size
            if choose_scheme(scheme or own).map_name != own.map_name or clusters not in (None, size):
                raise PasaError(f"The map or profile is for the {own.name} scheme with K={size}.")
            scheme, clusters = own if profile else scheme or own, size
            if model:
                self._maps = [for_model(given, self.model) for given in self._maps]
            else:
                self.model = self._maps[0].tokenizer.name
        self.scheme = choose_scheme(scheme, **settings)
        rules = self.scheme.settings()
        self._chosen = {*settings, *(name for name in rules if getattr(self.scheme, name) != rules[name].default)}
        self._sizes = (self.scheme.default_size, *self.scheme.earlier_sizes) if clusters is None else (clusters,)
        self.scheme.check_size(self._sizes[0])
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
        """Builds differ between machines, so only marking may `build` a missing map. Detection uses what there is."""
        if self._profile and (not build or self._profile.map.size == self._sizes[0]):  # else it has only an earlier map
            return self._profile
        maps = self._maps or self._find_maps(build)
        surrogate = self.surrogate(maps[0]) if self.scheme.needs_surrogate else None
        schemes = [own.scheme for own in self._stored.candidates] if self._stored else map(self._scheme_for, maps)
        current, *earlier = (Profile(scheme, own, surrogate) for scheme, own in zip(schemes, maps, strict=True))
        self._profile = replace(current, earlier=tuple(earlier))
        return self._profile

    @property
    def has_map(self) -> bool:
        return bool(self._maps or find_map(self.model, self.scheme.map_name, self._sizes[0]))

    def _find_maps(self, build: bool) -> list[ClusterMap]:
        size, *earlier_sizes = self._sizes
        builder = partial(build_map, self.model, self.scheme, size) if build else None
        found = [find_map(self.model, self.scheme.map_name, size, builder)]
        found += [find_map(self.model, self.scheme.map_name, earlier) for earlier in earlier_sizes]
        if not any(found):
            raise PasaError(
                f"There is no {self.scheme.name} map with K={size} for {self.model} here, so no text was marked with "
                "one here. Run `pasa profile export` where the text was marked, and give that file as the profile."
            )
        return [*filter(None, found)]

    def _scheme_for(self, cluster_map: ClusterMap) -> Scheme:
        defaults = self.scheme.defaults_for(cluster_map)
        return replace(self.scheme, **{name: defaults[name] for name in defaults.keys() - self._chosen})

    def surrogate(self, cluster_map: ClusterMap) -> Source | None:
        """The model that detection reads the text with."""
        if self.needs_surrogate and not self._surrogate:
            found = self._find_surrogate(cluster_map)
            cluster_map.tokenizer.check_same_tokenizer(found, "surrogate")
            self._surrogate = found
        return self._surrogate

    def _find_surrogate(self, cluster_map: ClusterMap) -> Source:
        name = self._surrogate_name
        if not name and self._stored and (stored := self._stored.surrogate):
            if not stored.is_folder:
                return stored
            is_the_model = replace(stored, name=self.model).portable == stored.portable
            name = self.model if is_the_model else stored.name
            if not Path(name).is_dir():
                raise PasaError(f"The profile's surrogate was the folder {stored.name}. Give its path as `surrogate`.")
        return load_tokenizer(name or (DEFAULT_SURROGATE if cluster_map.tokenizer.is_default else self.model))[1]
