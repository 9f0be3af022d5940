"""Where the page draws each cluster, and a dozen named regions that give them their colours."""

import warnings

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

REGIONS = 12
STRIP = 0.13  # of the width
THEMES = {
    "small words": "which would very these each too maybe how what but because also",
    "names & places": "john mary france london italy henry paris spanish india texas david roman",
    "food & nature": "water food grass dog wine tree fish fruit river bird bread flower",
    "people & life": "family child village mother friend house elderly wedding community church king baby",
    "body & health": "disease blood doctor pain heart cancer patient skin brain medicine infection muscle",
    "things & arts": "glass light painting music camera shape paint wheel metal clothes piano picture",
    "learning": "study essay reading teach learn school question article language research book writing",
    "time & feeling": "time days soon yesterday saturday love angry happy worry suddenly always afraid",
    "motion & change": "above below leave increase decrease move push turn rise fall adjust lift",
    "ideas & plans": "effective purpose approach essential success improve influence ensure goal reason strategy",
    "money & work": "market price money company customer sell industry income tax bank trade business",
    "computing": "software computer code database server algorithm file network python internet data device",
    "law & conflict": "law court war police crime government attack army election rights prison violence",
}


def _filling(points: np.ndarray) -> np.ndarray:
    """[point, xy], stretched over the unit square. A few outliers must not squash the rest."""
    low, high = np.percentile(points, [0.5, 99.5], axis=0)
    return ((points - low) / np.maximum(high - low, 1e-9)).clip(0, 1)


def lay_out(centres: np.ndarray, is_everyday: np.ndarray) -> np.ndarray:
    """[cluster, xy]: everyday clusters by UMAP, and the others in a strip beside them."""
    layout = _filling(PCA(2, random_state=0).fit_transform(centres)) * [STRIP * 0.7, 1]
    with warnings.catch_warnings(action="ignore"):  # about TensorFlow, and about the seed costing parallelism
        from umap import UMAP

        umap = UMAP(min_dist=0.3, metric="cosine", init="pca", random_state=0)
        if is_everyday.sum() > umap.n_neighbors:
            layout[is_everyday] = _filling(umap.fit_transform(centres[is_everyday])) * [1 - STRIP, 1] + [STRIP, 0]
    return layout


def name_regions(
    layout: np.ndarray, is_everyday: np.ndarray, cluster_of: dict[str, int]
) -> tuple[np.ndarray, list[str]]:
    """Each cluster's region, and the regions' names: each takes the theme whose sample words it holds most of."""
    count = min(REGIONS - 1, is_everyday.sum())
    regions, held = np.full(len(layout), count), np.zeros((count + 1, len(THEMES)))
    if count:
        regions[is_everyday] = KMeans(count, n_init=4, random_state=0).fit_predict(layout[is_everyday])
    for theme, words in enumerate(THEMES.values()):
        for word in cluster_of.keys() & words.split():
            held[regions[cluster_of[word]], theme] += 1
    pairs = zip(*linear_sum_assignment(held[:count], maximize=True), strict=True)
    names = [list(THEMES)[theme] if held[region, theme] else "other words" for region, theme in pairs]
    return regions, names + ["rare pieces"] * (not is_everyday.all())
