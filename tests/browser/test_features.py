"""What the page offers, in a real browser."""

import io
import json
import re

import docx
import pytest
from conftest import ALL_HUMAN, DEMO_KEY, EXAMPLES, KEY, MARKED
from playwright.sync_api import expect
from visitor import FOUND, NOT_FOUND

from pasa_core import Watermark
from pasa_lab.bench.harness import Server

AWKWARD = "<b>bold</b> ${1+1} {{x}} \\n \\\\ <img src=x onerror=alert(1)> 😀👩‍👩‍👧 שלום עולם "
SENTENCE = "In the depths of the moonlit sea"


def test_opens_alive_with_everything_in_view_and_no_model_loaded(visit, tmp_path, demo):
    with Server(tmp_path / "log", PYTHONPROFILEIMPORTTIME="1") as fresh:
        user = visit(fresh.operator_url)
        assert user.score == demo.detect(MARKED).score
        for part in ("#scroller", "#verdict", "#gauge", "#trail", "#map .main-svg >> nth=0"):
            expect(user[part]).to_be_in_viewport(ratio=0.99)
        for name, verdict in (("Human", NOT_FOUND), ("Paper scheme", FOUND), ("Paraphrased", FOUND)):
            user.press(name)
            expect(user["#verdict"]).to_have_text(verdict)
    assert not re.search(r"\| +(torch|onnxruntime)$", fresh.log.read_text(), re.MULTILINE)


def test_generate_edit_and_see_the_gauge_move(user):
    text = user.generate()
    expect(user["#verdict"]).to_have_text(FOUND)
    assert user.score == Watermark(KEY).detect(text).score
    user.editor.press("Control+End")
    user.page.keyboard.type(" Quick brown foxes jump")
    assert user.score == Watermark(KEY).detect(text + " Quick brown foxes jump").score
    user["#trail button"].first.click()
    assert (user.text, user["#trail li"].count()) == (MARKED, 3)


def test_a_double_click_starts_the_writing_and_stop_keeps_what_is_written(user):
    user.set(max_tokens=1900)
    assert user.text == MARKED  # Enter in a field started nothing
    user["#generate"].dblclick()
    expect(user.editor).not_to_have_value(MARKED)
    expect(user["#stop"]).to_be_visible()
    user.press("Stop")
    user.settle()
    stopped = user.text
    user.page.wait_for_timeout(500)
    assert user.text == stopped != MARKED
    assert user["#trail li"].count() == 2


def test_temperature_zero_is_marked_strongly_and_refused_for_an_exact_mark(user):
    expect(user.page.get_by_label("Exact", exact=True)).to_be_checked()
    user.page.get_by_label("Strong", exact=True).check()
    text = user.generate(temperature=0)
    expect(user["#verdict"]).to_have_text(FOUND)
    user.page.get_by_label("Exact", exact=True).check()
    user.says("#trade", "^Exact marking leaves")
    user.press("Generate")
    user.says("#notice", "At temperature 0")
    assert user.text == text
    user.press("Human")
    expect(user["#notice"]).to_be_hidden()


def test_text_stays_text_in_the_page_and_the_downloads(user, demo):
    user.paste(text := AWKWARD + MARKED[:500])
    found = demo.detect(text)
    assert user.score == found.score
    assert user.painted("match") == [text[t.start : t.end].strip() for t in found.tokens if t.match]
    saved = [user.download(name) for name in ("Result as JSON", "Report as HTML", "The text")]
    assert (json.loads(saved[0])["tokens"], saved[2]) == (found.to_dict()["tokens"], text)
    assert DEMO_KEY not in "".join(saved)
    user.page.goto("about:blank")
    user.page.set_content(saved[1])
    assert (user[".passage"].text_content(), user["b, img, script, link"].count()) == (text, 0)


def test_a_dropped_document_is_stepped_through_and_named_in_the_report(user, tiny_model):
    first, second = (Watermark(model=tiny_model).generate("Hi", 150, seed=seed, mode="strong") for seed in (1, 2))
    document, file = docx.Document(), io.BytesIO()
    for paragraph in (ALL_HUMAN[:2500], first, ALL_HUMAN[2500:], second):
        document.add_paragraph(" ".join(re.findall(r"[A-Za-z]+", paragraph)))
    document.save(file)
    user.drop("essay.docx", file.getvalue())
    user.says("#passage-number", "Passage 1 of 2")
    parts, top = Watermark().detect(user.text).parts, user["#scroller"].evaluate("box => box.scrollTop")
    user.press("Next passage")
    user.says("#passage-number", "Passage 2 of 2")
    assert user["#scroller"].evaluate("box => box.scrollTop") > top > 0
    assert user.painted("part") == [user.text[start:end] for start, end in parts]
    report = user.download("Report as HTML")
    assert "File: essay.docx" in report
    assert f"characters {parts[1][0]:,} to {parts[1][1]:,}" in report


def test_a_file_that_cannot_be_read_leaves_the_text_and_a_table_gives_its_rows(user):
    user.drop("a.pdf", b"%PDF-1.7")
    user.says("#notice", "a.pdf cannot be read as a PDF")
    assert user.text == MARKED
    user.drop("a.jsonl", b'{"id": 1, "answer": "One answer."}\n{"id": 2, "answer": "Another."}')
    expect(user.editor).to_have_value("One answer.\n\nAnother.")


def test_the_rate_moves_only_the_threshold_and_the_assisted_check_is_one_click_away(user, demo):
    before = user.score
    user.page.get_by_label("False alarms").select_option("0.000001")
    assert user.score == before
    user.says(".pin.threshold", f"{demo.detect(MARKED, 1e-6).threshold:.1f}")
    user.page.get_by_label("Assisted check").check()
    assert user.score == pytest.approx(Watermark(DEMO_KEY, assisted=True).detect(MARKED).score, rel=1e-3)
    user.says("#basis", "assisted")


def test_the_map_is_linked_both_ways_and_keeps_its_zoom(user, demo):
    user.page.mouse.move(*user.middle_of("keeper"))
    user.says("#word-facts", "keeper · (match|miss), evidence")
    expect(user["#map .annotation"].last).to_contain_text("keep")
    user.page.mouse.move(0, 0)
    user.page.evaluate("Plotly.relayout('map', { 'xaxis.range': [0.2, 0.7] }).then(() => {})")
    user.page.get_by_label("Find a word on the map").fill("Messages")
    tokens = demo.detect(MARKED).tokens
    cluster = next(token.cluster for token in tokens if MARKED[token.start : token.end] == " message")
    user.says("#map-note", f": {sum(token.cluster == cluster for token in tokens)} time")
    assert "message" in user.painted("lit")
    user.paste(MARKED.replace("message", "dog"))
    user.says("#map-note", f": {sum(token.cluster == cluster for token in tokens) - MARKED.count('message')} time")
    user.page.get_by_role("tab", name="How it works").click()
    user.page.get_by_role("tab", name="Play").click()
    user.page.wait_for_timeout(700)
    assert user["#map"].evaluate("map => map.layout.xaxis.range") == [0.2, 0.7]


def test_offered_words_stay_while_the_pointer_travels_and_the_message_matches_the_evidence(user, demo):
    before = user.score
    user.page.mouse.click(*user.middle_of("keeper"))
    user.says("#swaps", "Swap “keeper”")
    user.page.mouse.move(*user.middle_of("ships"), steps=5)
    user["#swaps .mate"].first.click()
    user.says("#changes", "keeper → .* stayed in its cluster")
    assert user.score == before
    user["#swaps .outsider"].first.click()
    user.says("#changes", "keeper → .* left its cluster")
    gains = re.findall(r"S ([+−][\d.]+)", user["#changes"].text_content())
    assert sum(float(gain.replace("−", "-")) for gain in gains) == pytest.approx(user.score - before, abs=0.15)
    for _ in range(2):
        user.page.keyboard.press("Control+z")
    assert user.text == MARKED


def test_a_word_can_be_swapped_by_keyboard_alone(user):
    user.editor.press("Control+Home")
    for _ in range(3):
        user.page.keyboard.press("Control+ArrowRight")
    user.says("#swaps", "“depths”")
    user.page.keyboard.press("Tab")
    user.page.keyboard.press("Enter")
    user.says("#changes", "depths →")


def test_the_guide_offers_a_sentence_and_follows_its_rewording(user, demo):
    user.press("Reword a sentence")
    sentence = user["#wording"].input_value()
    assert user.painted("guide") == [sentence]
    user["#wording"].press("Control+End")
    user.page.keyboard.type(" Volcanoes")
    changed = MARKED.replace(sentence, f"{sentence} Volcanoes")
    assert (user.text, user.score) == (changed, demo.detect(changed).score)
    user.says("#changes", "Volcanoes added")
    user.says("#rewording-summary", f"from {demo.detect(MARKED).score:.1f} to {user.score:.1f}")


def test_my_text_is_marked_and_each_change_can_be_rejected(user):
    user.paste(original := f"😀 {ALL_HUMAN[-1300:]}")
    user.press("Mark my text")
    expect(user["#review-summary"]).to_contain_text("accepted", timeout=400_000)  # two real models
    expect(user["#verdict"]).to_contain_text(FOUND)
    assert user.score == Watermark(KEY).detect(user.text).score
    for box in user["#diff input"].all():
        box.uncheck()
    assert user.text == original
    expect(user["#verdict"]).to_have_text(NOT_FOUND)


def test_stopping_the_marking_leaves_my_text_as_it_was(user):
    user.paste(original := ALL_HUMAN[-1300:])
    user.press("Mark my text")
    user.press("Stop")
    user.settle()
    assert user.text == original
    expect(user["#review-summary"]).to_be_hidden()
    expect(user["#notice"]).to_be_hidden()


@pytest.mark.parametrize("attack", ["Replace", "Paraphrase", "Delete", "Shuffle", "Bury"])
def test_an_attack_changes_the_selected_words_alone(user, attack):
    start, end = len(SENTENCE), MARKED.index("\n")
    user.select(start + 4, end)
    user.says("#attack-scope", "Attack \\d+ selected words")
    user.press(attack)
    user.says("#trail [aria-current]", f"{attack} 30%S [\\d.]+ [≥<] τ")
    assert user.text != MARKED
    assert (user.text[:start], user.text[end - len(MARKED) :]) == (SENTENCE, MARKED[end:])


def test_an_attack_that_changes_nothing_is_no_step(user):
    user.select(0, len(SENTENCE))
    user.press("Shuffle")
    user.says("#notice", "changed nothing")
    assert user["#trail li"].count() == 1


def test_compare_uses_the_profile_and_attacks_every_column(user, tmp_path):
    (tmp_path / "p.json").write_bytes(Watermark(sub_keys=4).profile.to_bytes())
    user["#profile-file"].set_input_files(tmp_path / "p.json")
    user.says("#profile-note", "p.json")
    user.set(max_tokens=90, seed=0)
    user.page.get_by_role("tab", name="Compare").click()
    user.press("Write all")
    expect(user["#columns .outcome"]).to_contain_text([NOT_FOUND, FOUND, FOUND, "atermark"])
    assert user["#columns .small"].all_text_contents()[2].count("Sub-keys: 4; from a profile") == 1
    user["#compare-attacks button"].filter(has_text="Delete").click()
    expect(user["#columns .card"]).to_contain_text(["After Delete 30%"] * 4)


def test_compare_writes_no_exact_mark_at_temperature_zero(user):
    user.set(max_tokens=70, temperature=0)
    user.page.get_by_role("tab", name="Compare").click()
    user.press("Write all")
    expect(user["#columns .outcome"]).to_contain_text(["", "Not written", FOUND, "Not written"])
    expect(user["#columns .card"].nth(1)).to_contain_text("At temperature 0")


def test_the_explainer_shows_a_real_step_and_the_results_begin_with_the_finding(user):
    user.page.get_by_role("tab", name="How it works").click()
    for scheme in ("fine", "paper"):
        user["#step-scheme"].select_option(scheme)
        user["#step"].fill("7")
        times = [float(cell.split()[0]) for cell in user["#step-table td:last-child"].all_text_contents()]
        assert float(user[".picked td:last-child"].text_content().split()[0]) == min(times)
    assert EXAMPLES["Paper scheme"].startswith(user["#step-text"].text_content())
    user.page.get_by_role("tab", name="Results").click()
    user.says("#results > :first-child", r"\d+% after a thorough paraphrase")
    assert user["#results .chart"].bounding_box()["y"] < user["#results table"].first.bounding_box()["y"]
