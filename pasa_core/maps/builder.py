"""Builds cluster maps: embed the vocabulary, cluster it, lay it out."""

from functools import cached_property

import numpy as np
import regex
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from ..backends.batch import Move
from ..backends.embedding import embed
from ..backends.hub import load_tokenizer, token_texts
from ..backends.models import load_model
from ..errors import PasaError
from ..progress import track
from .cluster_map import NEWEST_FORMAT, RARITY_STEPS, ClusterMap
from .layout import lay_out, name_regions
from .lexicon import word_of
from .synonyms import broad_frequency, centres, cluster_words, languages_of, word_vectors

_WHOLE_WORD = regex.compile(r" \P{L}*\p{L}[\p{L}\p{M}]{2}| ?\p{Han}")
DIMENSIONS = 192
EVERYDAY = 1e-5  # of running text: a cluster with so frequent a word is drawn among the everyday ones
SURVEY_STEPS = 160
SURVEY_WEIGHT = 0.2  # in a map of words. Broad text gives the rest; the survey covers a model of another language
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
        self.tokenizer, self.source = load_tokenizer(model)
        self.texts = token_texts(self.tokenizer)
        self.words = [word_of(text) for text in self.texts]
        self.languages = languages_of(self.words)
        labels = [word or text.strip() for word, text in zip(self.words, self.texts, strict=True)]
        self.strings, self.string_of = np.unique(np.array(labels, object), return_inverse=True)

    @cached_property
    def frequency(self) -> np.ndarray:
        """[token]: its share of the model's own writing."""
        model, rng = load_model(self.model), np.random.default_rng(0)
        prompts = [model.encode(opening, as_opening=True) for opening in OPENINGS]
        prompts += [model.encode_prompt(request) for request in REQUESTS]
        special = [token for token, added in model.tokenizer.get_added_tokens_decoder().items() if added.special]
        batch, total = model.batch(), np.full(len(self.texts), 1e-9)
        logits, steps = batch.step([], prompts), min(SURVEY_STEPS, model.context - max(map(len, prompts)))
        for _ in track(range(steps), "Surveying word frequencies"):
            q = np.exp(model.usable_logits(np.concatenate(logits)))
            q[:, [token for token in special if token < q.shape[1]]] = 1e-30
            total[: q.shape[1]] += (q / q.sum(1, keepdims=True)).sum(0)[: len(total)]
            logits = batch.step([Move([0], [rng.choice(len(row), p=row / row.sum())]) for row in q])
        return total / total.sum()

    @cached_property
    def embeddings(self) -> np.ndarray:
        """[string, dimension]"""
        return embed(self.strings.tolist(), 16, self.languages.encoder)

    def _check(self, size: int) -> None:
        if size >= len(set(self.words)):
            raise PasaError(f"{self.model} has only {len(set(self.words)):,} different words. Choose a smaller K.")

    def token_map(self, scheme: str, size: int) -> ClusterMap:
        """k-means, with its borders then moved until the masses are about even, so that fewer steps overflow."""
        self._check(size)
        weights = np.bincount(self.string_of, self.frequency)
        vectors = normalize(PCA(min(DIMENSIONS, len(self.strings)), random_state=0).fit_transform(self.embeddings))
        fit = KMeans(size, n_init=4, random_state=0).fit(vectors, sample_weight=np.sqrt(weights))
        distances, handicap = fit.transform(vectors) ** 2, np.zeros(size)
        for step in np.geomspace(0.05, 0.0005, 200):
            labels = (distances + handicap).argmin(1)
            handicap += step * np.clip(size * np.bincount(labels, weights, size) - 1, -1, 1)
        return ClusterMap(scheme, self.source, size, labels[self.string_of])

    def word_map(self, scheme: str, size: int) -> ClusterMap:
        """Clusters of synonyms, and an extra one for the tokens that are no words."""
        self._check(size)
        broad = broad_frequency(self.tokenizer, self.words, self.languages)
        frequency = SURVEY_WEIGHT * self.frequency + (1 - SURVEY_WEIGHT) * broad
        ranked = [token for token in np.argsort(-frequency, kind="stable") if self.words[token]]
        # The model knows a word best by the token that has a space before it and no capital.
        ranked.sort(key=lambda token: (not self.texts[token].startswith(" "), not self.texts[token].islower()))
        strings, first = np.unique(self.string_of[ranked], return_index=True)
        tokens = np.array(ranked)[first]
        is_whole = np.array([bool(_WHOLE_WORD.match(self.texts[token])) for token in tokens])
        own = load_model(self.model).network.get_input_embeddings().weight[tokens].float().cpu().numpy()
        vectors = word_vectors([self.embeddings[strings], own], is_whole)
        word_frequency = np.bincount(self.string_of, frequency)[strings]
        word_labels, function_words = cluster_words(vectors, word_frequency, is_whole, size, self.languages)

        labels = np.full(len(self.strings), size)
        labels[strings] = word_labels
        is_everyday = np.isin(np.arange(size), word_labels[is_whole & (word_frequency > EVERYDAY)])
        is_everyday[:function_words] = True
        layout = lay_out(centres(vectors, word_labels, size), is_everyday)
        regions, names = name_regions(layout, is_everyday, dict(zip(self.strings[strings], word_labels, strict=True)))
        rarity = np.clip(np.round(-RARITY_STEPS * np.log(frequency)), 0, 255).astype(np.uint8)
        arrays = (labels[self.string_of], self.words, rarity, layout, regions, names)
        return ClusterMap(scheme, self.source, size, *arrays, format=NEWEST_FORMAT, function_words=function_words)
