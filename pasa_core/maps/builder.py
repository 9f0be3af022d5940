"""Builds cluster maps: embed the vocabulary, cluster it, lay it out."""

import warnings
from functools import cached_property

import numpy as np
import torch
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from ..backends.embedding import embed
from ..backends.hub import load_tokenizer
from ..backends.models import load_model
from ..errors import PasaError
from ..progress import track
from .cluster_map import COMMON, RARITY_STEPS, ClusterMap
from .lexicon import word_of
from .regions import name_regions

DIMENSIONS = 192
SURVEY_STEPS = 160
# The model writes on from these, and its distributions along the way say how frequent each token is.
OPENINGS = 2 * "The In When I We It Yesterday According She He How If There This You One".split()  # noqa: SIM905
REQUESTS = [
    f"{task} {topic}."
    for task in ("Explain", "Give me advice on", "Write a short story about", "Write an email about")
    for topic in ("moving to a new city", "how markets work", "caring for an old dog", "learning a craft")
]


class MapBuilder:
    """Holds the slow parts, so that several maps for one model cost little more than one."""

    def __init__(self, model: str) -> None:
        self.model = model
        tokenizer, self.source = load_tokenizer(model)
        self.texts = tokenizer.decode_batch([[token] for token in range(tokenizer.get_vocab_size())])
        self.words = [word_of(text) for text in self.texts]
        labels = [word or text.strip() for word, text in zip(self.words, self.texts, strict=True)]
        self.strings, self.string_of = np.unique(np.array(labels, object), return_inverse=True)

    @cached_property
    @torch.inference_mode()
    def frequency(self) -> np.ndarray:
        """[token]"""
        model = load_model(self.model)
        prompts = [model.tokenizer(opening).input_ids for opening in OPENINGS]
        prompts += [model.encode_prompt(request) for request in REQUESTS]
        batch, rows = model.start(prompts), range(len(prompts))
        generator, total = torch.Generator().manual_seed(0), np.full(len(self.texts), 1e-9)
        steps = min(SURVEY_STEPS, model.context - max(map(len, prompts)))
        for _ in track(range(steps), "Surveying word frequencies"):
            q = batch.logits[:, : model.vocabulary].softmax(1).cpu()
            q[:, model.tokenizer.all_special_ids] = 1e-30
            total[: q.shape[1]] += (q / q.sum(1, keepdim=True)).sum(0).numpy()[: len(total)]
            batch.step(rows, q.multinomial(1, generator=generator))
        return total / total.sum()

    @cached_property
    def vectors(self) -> np.ndarray:
        """[string, dimension], centred, of unit length."""
        vectors = embed(self.strings.tolist(), max_tokens=16)
        return normalize(PCA(min(DIMENSIONS, len(vectors)), random_state=0).fit_transform(vectors))

    def _weights(self, size: int) -> np.ndarray:
        """[string]: its share of running text."""
        if size >= len(set(self.words)):
            raise PasaError(f"{self.model} has only {len(set(self.words)):,} different words. Choose a smaller K.")
        return np.bincount(self.string_of, self.frequency)

    def token_map(self, scheme: str, size: int) -> ClusterMap:
        """k-means, with its borders then moved until the masses are about even, so that fewer steps overflow."""
        weights = self._weights(size)
        fit = KMeans(size, n_init=4, random_state=0).fit(self.vectors, sample_weight=np.sqrt(weights))
        distances, handicap = fit.transform(self.vectors) ** 2, np.zeros(size)
        for step in np.geomspace(0.05, 0.0005, 200):
            labels = (distances + handicap).argmin(1)
            handicap += step * np.clip(size * np.bincount(labels, weights, size) - 1, -1, 1)
        return ClusterMap(scheme, self.source, size, labels[self.string_of])

    def word_map(self, scheme: str, size: int) -> ClusterMap:
        weights = self._weights(size)
        is_word = np.isin(np.arange(len(weights)), self.string_of[[bool(word) for word in self.words]])
        # The commonest words are near each other in the embedding but are no synonyms, so each stands alone.
        commonest = np.argsort(-weights * is_word, kind="stable")[: size // 4]
        commonest = commonest[weights[commonest] * is_word[commonest] > 2 * COMMON]
        others = np.setdiff1d(np.flatnonzero(is_word), commonest)
        vectors, pull, count = self.vectors[others], np.sqrt(weights[others]), size - len(commonest)
        seeds, _ = kmeans_plusplus(vectors, count, sample_weight=pull, n_local_trials=1, random_state=0)
        fit = KMeans(count, init=seeds, max_iter=10).fit(vectors, sample_weight=pull)
        labels = np.full(len(weights), size)
        labels[others], labels[commonest] = fit.labels_, np.arange(count, size)
        centres = normalize(np.concatenate([fit.cluster_centers_, self.vectors[commonest]]))

        layout = _lay_out(centres)
        regions, names = name_regions(layout, dict(zip(self.strings[is_word], labels[is_word], strict=True)))
        rarity = np.clip(np.round(-RARITY_STEPS * np.log(self.frequency)), 0, 255).astype(np.uint8)
        clusters = labels[self.string_of]
        return ClusterMap(scheme, self.source, size, clusters, self.words, rarity, layout, regions, names)


def _lay_out(centres: np.ndarray) -> np.ndarray:
    """[cluster, xy], within the unit square."""
    with warnings.catch_warnings(action="ignore"):  # about TensorFlow, and about the seed costing parallelism
        from umap import UMAP

        umap = UMAP(min_dist=0.3, metric="cosine", init="pca", random_state=0)
        layout = umap.fit_transform(centres) if len(centres) > umap.n_neighbors else centres[:, :2]
    return (layout - layout.min(0)) / np.ptp(layout, axis=0)
