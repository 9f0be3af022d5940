"""Grouping a vocabulary's words into clusters of synonyms."""

from typing import NamedTuple

import numpy as np
import regex
import wordfreq
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from tokenizers import Tokenizer

from ..backends.embedding import EMBEDDER
from ..text.normalise import WORD

SOURCE_WEIGHTS = (0.6, 0.8)  # of the sentence encoder's vectors, and of the language model's own
EVERYDAY_WORDS = 10_000  # these form the clusters, which rarer words then join
MOST_FUNCTION_WORDS = 64  # for each language


class Languages(NamedTuple):
    """Whom a map is for."""

    shares: dict[str, float]  # of running text, by wordfreq's codes
    encoder: str
    function_words: float  # this and the next are shares of the clusters
    fragments: float


ENGLISH = Languages({"en": 1}, EMBEDDER, 1 / 32, 0.375)
MULTILINGUAL = Languages(
    {"en": 0.3} | dict.fromkeys(("fr", "de", "es", "pt", "ru", "zh", "ja"), 0.1),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    1 / 4,
    1 / 4,
)
FEWEST_FOREIGN = 500  # tokens in Cyrillic or Chinese, from which a tokenizer counts as multilingual
_FOREIGN = regex.compile(r"\p{Cyrillic}{2}|\p{Han}")


def languages_of(words: list[str]) -> Languages:
    return MULTILINGUAL if sum(bool(_FOREIGN.match(word)) for word in words) >= FEWEST_FOREIGN else ENGLISH


def broad_frequency(tokenizer: Tokenizer, words: list[str], languages: Languages) -> np.ndarray:
    """[token]: its share of broad text, from the wordfreq package. `words` [token] are the tokens' letters."""
    token_of, frequency = {word: token for token, word in enumerate(words)}, np.zeros(len(words))
    for language, weight in languages.shares.items():
        entries, own = wordfreq.get_frequency_dict(language, "best" if language == "en" else "small"), 0 * frequency
        listed = [(word, share) for entry, share in entries.items() for word in WORD.findall(entry)]
        spelt = tokenizer.encode_batch_fast([f" {word}" for word, _ in listed], add_special_tokens=False)
        for (word, share), pieces in zip(listed, spelt, strict=True):
            own[token_of.get(word, pieces.ids)] += share
        frequency += weight * own / max(own.sum(), 1e-9)
    return frequency


def word_vectors(sources: list[np.ndarray], is_whole: np.ndarray) -> np.ndarray:
    """Both sources [word, dimension] side by side, each without its top two components, which mostly tell frequency."""
    parts = []
    for source, weight in zip(sources, SOURCE_WEIGHTS, strict=True):
        vectors = normalize(source)
        top = PCA(2, random_state=0).fit(vectors[is_whole] if is_whole.sum() > 2 else vectors)
        parts.append(weight * normalize(vectors - top.inverse_transform(top.transform(vectors))))
    return np.hstack(parts).astype(np.float32)


def centres(vectors: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """[cluster, dimension], of unit length."""
    sums = np.zeros((count, vectors.shape[1]), np.float32)
    np.add.at(sums, labels, vectors)
    return normalize(sums)


def cluster_words(
    vectors: np.ndarray, frequency: np.ndarray, is_whole: np.ndarray, size: int, languages: Languages
) -> tuple[np.ndarray, int]:
    """Each word's cluster, and how many of the first clusters hold one function word each. The arrays are [word].

    The most frequent words are near each other in any embedding but are no synonyms, so each stands alone. Fragments
    get clusters of their own, which tells the detector when a text is in another language.
    """
    ranked, labels = np.argsort(-frequency, kind="stable"), np.zeros(len(vectors), int)
    alone = min(int(size * languages.function_words), MOST_FUNCTION_WORDS * len(languages.shares))
    labels[ranked[:alone]] = np.arange(alone)
    whole, fragments = (ranked[alone:][is_whole[ranked[alone:]] == wanted] for wanted in (True, False))
    for_whole = max(size - alone - min(max(round(size * languages.fragments), 1), len(fragments)), 0)
    if for_whole := min(for_whole, len(whole)):
        labels[whole] = alone + _synonym_clusters(vectors[whole], for_whole)
    if len(fragments):
        fit = MiniBatchKMeans(min(size - alone - for_whole, len(fragments)), init="random", n_init=1, random_state=0)
        labels[fragments] = alone + for_whole + fit.fit_predict(vectors[fragments])
    return labels, alone


def _synonym_clusters(vectors: np.ndarray, count: int) -> np.ndarray:
    """Average linkage joins close pairs first, where k-means would cut through them. `vectors` go by frequency."""
    everyday = vectors[: max(EVERYDAY_WORDS, count)]
    if len(everyday) < 2:
        return np.zeros(len(vectors), int)
    tree = linkage(squareform((1 - everyday @ everyday.T).clip(0), checks=False), "average")
    formed = fcluster(tree, count, "maxclust") - 1
    return np.concatenate([formed, (vectors[len(everyday) :] @ centres(everyday, formed, count).T).argmax(1)])
