"""Whether one English word can take another's place without a change of tense, number or degree."""

from functools import lru_cache

from lemminflect import getAllInflections, getAllLemmas


@lru_cache(10_000)
def _readings(word: str) -> tuple[set[str], set[str]]:
    """Its lemmas, and the Penn Treebank tags that it may have. A word that the dictionary lacks has none."""
    lemmas = [(lemma, part) for part, own in getAllLemmas(word).items() for lemma in own]
    tags = {
        tag
        for lemma, part in lemmas
        for tag, forms in getAllInflections(lemma, part).items()
        if word in (forms[:1] if word == lemma else forms)  # most nouns are listed as a rare plural of themselves
    }
    return {lemma for lemma, _ in lemmas}, tags


def is_inflected_alike(old: str, new: str) -> bool:
    """Another word, in the same form."""
    (old_lemmas, old_tags), (new_lemmas, new_tags) = _readings(old), _readings(new)
    return old_lemmas.isdisjoint(new_lemmas) and not old_tags.isdisjoint(new_tags)
