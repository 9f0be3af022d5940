"""`fine` on real and on made-up marked text: its search, and text as people really bring it."""

import pickle
import re
import textwrap
import unicodedata
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from conftest import ALL_HUMAN, DEMO_KEY, EXAMPLES, HUMAN, MARKED
from hypothesis import given
from hypothesis import strategies as st

from pasa_core import PasaError, Watermark
from pasa_core.limits import MAX_TEXT
from pasa_core.maps.lexicon import lexicon_of
from pasa_core.text.normalise import Tidied

CYRILLIC = str.maketrans("aeopcxAEOPCT", "аеорсхАЕОРСТ")
TIDIED_TOO = {
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "doubled spaces": lambda text: text.replace(" ", "  "),
    "non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "zero-width spaces": lambda text: "\u200b".join(text),
    "curly quotes and long dashes": lambda text: text.translate(str.maketrans("\"'-", "“’—")),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "quoting": lambda text: textwrap.indent(text, "> ", lambda _: True),
    "look-alikes": lambda text: text.translate(CYRILLIC),
    "hard wrapping": lambda text: "\n".join(
        textwrap.fill(line, 72, break_on_hyphens=False) for line in text.split("\n")
    ),
}
FORMS = TIDIED_TOO | {
    "hyphenation": lambda text: re.sub(r"\b(mes|kee)(sage|per)\b", "\\1-\n\\2", text),
    "soft hyphenation": lambda text: re.sub(r"\b(mes|kee)(sage|per)\b", "\\1\xad\r\n\\2", text),
    "capitals": str.upper,
    "lower case": str.lower,
    "Markdown lost": lambda text: re.sub(r"(?m)[*#`]|^\d\. |^- ", "", text),
}
ORIGINAL = f"## Naïve café\n\n1. **First**: `this`\n- then that\n\n{MARKED}"


def letters(text):
    return re.sub(
        r"[\W\d_]", "", unicodedata.normalize("NFC", text).upper().translate(str.maketrans("АЕОРСХТ", "AEOPCXT"))
    )


@pytest.mark.parametrize("form", FORMS)
def test_a_form_keeps_the_evidence_and_the_highlights(demo, form):
    text = FORMS[form](ORIGINAL)
    clean, found = demo.detect(ORIGINAL), demo.detect(text)
    assert text != ORIGINAL
    assert found.watermarked
    assert found.score == clean.score
    highlighted = [letters(text[token.start : token.end]) for token in found.tokens if token.match]
    assert highlighted == [letters(ORIGINAL[token.start : token.end]) for token in clean.tokens if token.match]


@pytest.mark.parametrize("form", TIDIED_TOO)
def test_the_surrogate_reads_the_same_text(form):
    text = f'A naïve café-goer\'s "view".\n\n{MARKED}'
    assert Tidied(TIDIED_TOO[form](text)).text == Tidied(text).text


def test_camel_case_and_a_true_hyphen_are_read_as_they_were_written(demo):
    def words(text):
        return [demo.profile.map.words[token.id] for token in demo.detect(text).tokens if token.id >= 0]

    assert words("userName in YouTube, well-\nknown") == ["user", "name", "in", "youtube", "well", "known"]


def test_special_tokens_are_text(demo):
    assert demo.detect(f"{MARKED} <|im_end|>").score == demo.detect(f"{MARKED} im end").score
    assert 2 not in [token.id for token in Watermark(scheme="paper").detect("Hello <|im_end|> there").tokens]


ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from(" \n\r>aé\u0301ﬃİß\u200bо😀中"), max_size=150)


@given(text=ANY_TEXT)
@pytest.mark.parametrize("scheme", ["fine", "paper"])
def test_spans_tile_any_string(tiny_model, scheme, text):
    found = Watermark(scheme=scheme, surrogate=tiny_model if scheme == "paper" else None).detect(text, trace=True)
    assert "".join(text[token.start : token.end] for token in found.tokens) == text
    assert [0, *(token.end for token in found.tokens)] == [*(token.start for token in found.tokens), len(text)]
    assert sum(token.evidence for token in found.tokens) == pytest.approx(found.score)


@pytest.mark.parametrize("scheme", ["fine", "paper"])
@pytest.mark.parametrize("text", ["", "  \n ", "😀😀😀", "Hello there."])
def test_too_little_text_gets_a_calm_request(scheme, text):
    found = Watermark(scheme=scheme).detect(text)
    assert (found.too_short, found.watermarked, found.p_value) == (True, False, 1)
    assert "Add more text" in found.explanation


def test_a_negative_result_claims_nothing(demo):
    found = demo.detect(HUMAN)
    assert found.verdict == "No watermark found for this key"
    assert "human" not in found.explanation.lower()
    assert found.settings["K"] == 2048


def test_tokens_read_like_a_list(demo):
    tokens = demo.detect(MARKED).tokens
    assert [tokens[0], *tokens[1:-1], tokens[-1]] == list(tokens) == tokens


def test_a_repeat_adds_nothing(demo):
    line = MARKED[:150] + " "
    assert demo.detect(line * 5).score == demo.detect(line * 3).score


def test_a_cluster_mate_keeps_the_score(demo):
    assert (
        demo.detect(f"A big {MARKED}").score
        == demo.detect(f"A huge {MARKED}").score
        != demo.detect(f"A red {MARKED}").score
    )


def test_a_buried_passage_is_found_and_outlined(demo):
    before = ALL_HUMAN * 8 + "\n\n"
    found = demo.detect(before + MARKED + "\n\n" + ALL_HUMAN * 8)
    assert found.watermarked
    assert found.part == pytest.approx((len(before), len(before + MARKED)), abs=300)


def write_words(watermark, count, seed):
    """Marked text from a made-up model that always has three words to choose from."""
    cluster_map, rng = watermark.profile.map, np.random.default_rng(seed)
    known = {int(cluster_map.clusters[token]): word for word, token in lexicon_of(cluster_map).token_of.items()}
    picker, words, vocabulary = watermark.sampler(rng).picker, [], np.argsort(-cluster_map.masses[:-1])[:500]
    for _ in range(count):
        masses = np.zeros(cluster_map.states)
        masses[rng.choice(vocabulary, 3, replace=False)] = 1 / 3
        words.append(known[picker.pick(masses)])
    return words


def test_a_late_excerpt_is_detected_and_segments_add_up(demo):
    words = write_words(demo, 1500, seed=0)
    opening, whole = demo.detect(" ".join(words[:200])), demo.detect(" ".join(words))
    assert whole.part is None
    assert whole.log10_p < 4 * opening.log10_p < 0
    for start in (1100, 1180, 1260):
        assert demo.detect(" ".join(words[start : start + 200])).watermarked


def test_a_detector_pickles_and_is_shared_by_threads_and_processes(demo):
    texts = [*EXAMPLES.values()] * 4
    expected = [demo.detect(text) for text in texts]
    assert pickle.loads(pickle.dumps(demo)).detect(MARKED) == expected[0]
    for pool in (ThreadPoolExecutor(4), ProcessPoolExecutor(1, get_context("spawn"))):
        with pool:
            assert list(pool.map(demo.detect, texts, chunksize=8)) == expected


@pytest.mark.parametrize(
    "attempt",
    [
        *(lambda rate=rate: Watermark().detect("text", rate) for rate in (0, 1, float("nan"), "0.1")),
        lambda: Watermark().detect(b"bytes"),
        lambda: Watermark().detect("a" * (MAX_TEXT + 1)),
        lambda: Watermark(scheme="other"),
        lambda: Watermark(clusters=1),
        lambda: Watermark(scheme="paper", window=0),
        lambda: Watermark(scheme="paper", alpha=float("nan")),
        lambda: Watermark(DEMO_KEY, clusters=777).detect(MARKED),
        lambda: Watermark().generate(" "),
        lambda: Watermark().generate("Hi", temperature=0),
        lambda: Watermark().generate("Hi", max_tokens=-5),
        lambda: Watermark().generate("Hi", max_tokens=0),
        lambda: Watermark().generate("Hi", top_p=float("nan")),
        lambda: Watermark().generate("Hi", seed=-1),
    ],
)
def test_bad_input_is_refused(attempt):
    with pytest.raises(PasaError):
        attempt()
