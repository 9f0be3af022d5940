"""A dozen named regions of the map, which give `fine`'s thousands of clusters their colours."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans

REGIONS = 12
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


def name_regions(layout: np.ndarray, cluster_of: dict[str, int]) -> tuple[np.ndarray, list[str]]:
    """Each cluster's region, and the regions' names: each takes the theme whose sample words it holds most of.

    `layout` is [cluster, xy], and `cluster_of` holds the whole words. Clusters with none form the last region.
    """
    whole = np.isin(np.arange(len(layout)), list(cluster_of.values()))
    count = min(REGIONS - 1, whole.sum())
    regions, held = np.full(len(layout), count), np.zeros((count, len(THEMES)))
    if count:
        regions[whole] = KMeans(count, n_init=4, random_state=0).fit_predict(layout[whole])
    for theme, words in enumerate(THEMES.values()):
        for word in cluster_of.keys() & words.split():
            held[regions[cluster_of[word]], theme] += 1
    pairs = zip(*linear_sum_assignment(held, maximize=True), strict=True)
    names = [list(THEMES)[theme] if held[region, theme] else "other words" for region, theme in pairs]
    return regions, names + ["word pieces"] * (not whole.all())
