"""What the page shows of a cluster map. Both schemes share the UMAP layout of `fine`'s clusters."""

from functools import lru_cache
from typing import Any

import numpy as np

from pasa_core import Profile, Watermark
from pasa_core.backends.hub import token_texts
from pasa_core.maps.cluster_map import ClusterMap
from pasa_core.maps.lexicon import lexicon_of

from .studio import DEMO_KEY

COLOURS = 12
DRAWN_POINTS = 1200  # the most frequent, since each slows every frame; others appear when a text uses them
SUGGESTIONS = 6


class Atlas:
    def __init__(self, active: ClusterMap) -> None:
        self.active = active
        self.fine = active if active.words else Watermark(DEMO_KEY, model=active.tokenizer.name).profile.map
        self.lexicon = lexicon_of(self.fine)
        self.cluster_of = active.clusters_for(len(self.fine.clusters))
        spelt = zip(self.fine.words, token_texts(self.lexicon.tokenizer), strict=False)
        whole = {word for word, text in spelt if text.startswith(" ")}
        # One token for each word, whole words before fragments, then frequent before rare.
        ranked = sorted(self.lexicon.token_of.values(), key=self.fine.rarity.__getitem__)
        self.whole = np.array([token for token in ranked if self.fine.words[token] in whole], int)
        self.members: list[list[int]] = [[] for _ in range(self.fine.size)]
        for token in sorted(ranked, key=lambda token: self.fine.words[token] not in whole):
            self.members[self.fine.clusters[token]].append(token)

    def describe(self) -> dict[str, Any]:
        """Each point is one of `fine`'s clusters; `cluster` is the active scheme's cluster there."""
        heads = np.array([(members or [0])[0] for members in self.members])
        masses = self.fine.masses[:-1]
        is_fine = self.active is self.fine
        x, y = self.fine.layout.astype(float).round(4).T.tolist()
        return {
            "is_of_words": is_fine,
            "x": x,
            "y": y,
            "label": [", ".join(self.fine.words[token] for token in members[:3]) for members in self.members],
            "cluster": list(range(self.fine.size)) if is_fine else self.cluster_of[heads].tolist(),
            "colour": (self.fine.regions if is_fine else self.cluster_of[heads] % COLOURS).tolist(),
            "region": self.fine.regions.tolist(),
            "regions": self.fine.region_names,
            "drawn": np.argsort(-masses)[:DRAWN_POINTS].tolist(),
        }

    def points(self, tokens: list[int]) -> list[int]:
        """Where each token is drawn; -1 for what is no word."""
        points = self.fine.clusters_of(np.array(tokens, int))
        return np.where(points == self.fine.size, -1, points).tolist()

    def word(self, word: str) -> dict[str, Any] | None:
        """A word's place, and the nearest words inside and outside its cluster."""
        token = next((token for token in self.lexicon.read(word)[1].tolist() if token >= 0), None)
        if token is None:
            return None
        point, cluster = int(self.fine.clusters[token]), int(self.cluster_of[token])
        distances = np.hypot(*(self.fine.layout.astype(float) - self.fine.layout[point]).T)
        others = self.whole[self.whole != token]
        others = others[np.argsort(distances[self.fine.clusters[others]], kind="stable")]
        inside = self.cluster_of[others] == cluster
        _, heads = np.unique(self.fine.clusters[others[~inside]], return_index=True)
        return {
            "known_as": self.fine.words[token],
            "point": point,
            "cluster": cluster,
            "mates": [self.fine.words[mate] for mate in others[inside][:SUGGESTIONS]],
            "outsiders": [self.fine.words[other] for other in others[~inside][np.sort(heads)[: SUGGESTIONS // 2]]],
        }


_recent_atlases = lru_cache(8)(Atlas)


def atlas_of(profile: Profile, digest: str | None) -> Atlas:
    """For the map that a result names, which may be an earlier release's."""
    return _recent_atlases(next((own.map for own in profile.earlier if own.map.digest == digest), profile.map))
