"""Rebuilds `assets/synonyms.json` from WordNet 3.0: `python -m pasa_lab.attacks.wordnet /usr/share/wordnet`."""

import json
import sys
from collections import Counter
from pathlib import Path

import wordfreq
from lemminflect import getAllInflections

from pasa_core.storage import ASSETS, write_whole

PARTS = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
PART_OF_SENSE_KEY = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
SENSES = 3  # rarer senses seldom fit the text
KNOWN_WORDS = 30_000  # the most frequent; rarer ones are neither swapped nor swapped in
# WordNet lists no function words, but it does list "in" as an inch and "can" as a tin.
FUNCTION_WORDS = """a about above after all am an and any are around as at be been before being between but by can could
did do does doing done down each even few had has have having he her here his how i if in is it its may me might more
most much must my no not of off on one or other our out over own same shall she should so some such than that the then
there these they this those through to too under up us was we well were what when where while who why will with would
you don ll re ve"""


def records(path: Path) -> list[list[str]]:
    """The fields of each line, past the indented licence."""
    return [line.split() for line in path.read_text("utf-8").splitlines() if not line.startswith(" ")]


def lemma_synonyms(folder: Path, part: str, known: set[str]) -> dict[str, list[str]]:
    """For each lemma, the other words in its most frequent sense that has any."""
    synsets = {
        fields[0]: [word.partition("(")[0] for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
        for fields in records(folder / f"data.{part}")
    }
    found = {}
    for lemma, _, count, *fields in records(folder / f"index.{part}"):
        if lemma in known:
            senses = [synsets[offset] for offset in fields[-int(count) :][:SENSES]]
            others = ([word for word in sense if word in known and word != lemma] for sense in senses)
            found[lemma] = next(filter(None, others), [])
    return found


def thesaurus(folder: Path) -> dict[str, list[str]]:
    """Each inflected word's synonyms, inflected alike, for the part of speech that it most often has."""
    known = {word for word in wordfreq.top_n_list("en", KNOWN_WORDS) if word.isalpha() and len(word) > 2}
    known -= set(FUNCTION_WORDS.split())
    uses: Counter[tuple[str, str]] = Counter()
    for sense_key, _, count in records(folder / "cntlist.rev"):
        lemma, _, rest = sense_key.partition("%")
        uses[lemma, PART_OF_SENSE_KEY[rest[0]]] += int(count)
    readings = [(lemma, part, words) for part in PARTS for lemma, words in lemma_synonyms(folder, part, known).items()]
    table: dict[str, list[str]] = {}
    for lemma, part, synonyms in sorted(readings, key=lambda reading: -uses[reading[:2]]):
        table.setdefault(lemma, synonyms)
        others = [getAllInflections(word, PARTS[part]) for word in synonyms]
        for tag, (form, *_) in getAllInflections(lemma, PARTS[part]).items():
            table.setdefault(form, [forms[tag][0] for forms in others if tag in forms and forms[tag][0] in known])
    return {word: synonyms for word, synonyms in sorted(table.items()) if synonyms and word in known}


def main(folder: Path) -> None:
    notice = [
        line.split(maxsplit=1)[1:] for line in (folder / "data.adv").read_text("utf-8").splitlines() if line[0] == " "
    ]
    stored = {"licence": " ".join(text.strip() for line in notice for text in line), "synonyms": thesaurus(folder)}
    write_whole(ASSETS / "synonyms.json", json.dumps(stored, separators=(",", ":")).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
