"""The page, in a real browser."""

import json
import os
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import ALL_HUMAN, DEMO_KEY, EXAMPLES, GOLDEN, HUMAN, KEY, MARKED, SMALL_MODEL, STORY, needs_browser
from playwright.sync_api import expect, sync_playwright

from pasa_core import Watermark
from pasa_lab.bench.harness import Server, launch

FOUND, NOT_FOUND = "Watermark found", "No watermark found for this key"
AWKWARD = "<b>bold</b> ${1+1} {{x}} \\n \\\\ <img src=x onerror=alert(1)> 😀👩‍👩‍👧 שלום עולם "
expect.set_options(timeout=int(os.environ.get("WAIT", 90_000)))


@pytest.fixture(scope="module")
def browser():
    needs_browser()
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("page") / "log", "--model", SMALL_MODEL, "--paraphraser", SMALL_MODEL
    ) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def visit(browser):
    """Opens the page as a new visitor. Any console error or outside request fails the test."""
    faults, contexts = [], []

    def open_page(server, width=1366, height=768, outage=False, operator=True, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda sent: sent.url.startswith((server.url, "blob:", "data:")) or faults.append(sent.url))
        if not outage:
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(server.operator_url if operator else server.url)
        expect(page.locator("#verdict")).to_have_text(FOUND)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(visit, server):
    return visit(server)


def editor(page):
    return page.get_by_label("Text", exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def score(page):
    """S, once it is for the text in the editor."""
    expect(page.locator("#play")).not_to_have_class(re.compile("stale|busy"))
    return float(page.get_by_role("meter").get_attribute("aria-valuenow"))


def generate(page, **settings):
    page.get_by_text("Settings", exact=True).click()
    for name, value in ({"max_tokens": 130, "seed": 0} | settings).items():
        page.locator(f"#{name}").fill(str(value))
    page.get_by_label("Prompt", exact=True).clear()
    page.keyboard.type(STORY)
    press(page, "Generate")
    expect(page.locator("#trail [aria-current]")).to_contain_text("Generated")
    score(page)
    return editor(page).input_value()


def point_at(page, word):
    box = page.locator("#backdrop span", has_text=re.compile(f"^{word}$")).first.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*middle)
    return middle


def test_opens_alive_with_everything_in_view_and_no_model_loaded(visit, tmp_path, demo):
    with Server(tmp_path / "log", PYTHONPROFILEIMPORTTIME="1") as fresh:
        page = visit(fresh)
        assert score(page) == demo.detect(MARKED).score
        for part in ("#scroller", "#verdict", "#gauge", "#map .main-svg >> nth=0"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        expect(page.locator("#basis")).to_contain_text("public demo key")
        for name, verdict in (("Human", NOT_FOUND), ("Paper scheme", FOUND), ("Paraphrased", FOUND)):
            press(page, name)
            score(page)
            expect(page.locator("#verdict")).to_have_text(verdict)
    assert not re.search(r"\| +torch$", fresh.log.read_text(), re.MULTILINE)


def test_generate_edit_and_see_the_gauge_move(page):
    text = generate(page)
    expect(page.locator("#verdict")).to_have_text(FOUND)
    assert score(page) == Watermark(KEY).detect(text).score
    editor(page).press("Control+End")
    page.keyboard.type(" Quick brown foxes jump over lazy dogs")
    assert score(page) == Watermark(KEY).detect(text + " Quick brown foxes jump over lazy dogs").score
    assert score(page) != Watermark(KEY).detect(text).score
    page.locator("#trail button").first.click()
    expect(editor(page)).to_have_value(MARKED)


def test_text_streams_and_stop_works(page):
    press(page, "Generate")
    page.wait_for_function(
        "text => ![text, ''].includes(document.getElementById('text').value)", arg=MARKED, timeout=120_000
    )
    press(page, "Stop")
    stopped = editor(page).input_value()
    page.wait_for_timeout(700)
    assert editor(page).input_value() == stopped
    assert len(stopped) < 700
    expect(editor(page)).to_be_editable()


def test_temperature_zero_is_marked_strongly_and_otherwise_says_why_there_is_no_mark(page):
    generate(page, temperature=0)
    expect(page.locator("#verdict")).to_have_text(FOUND)
    press(page, "Marked")
    page.locator("#mode").evaluate("choice => choice.value = 'exact'")
    generate(page, temperature=0, max_tokens=30)
    expect(page.locator("#explanation")).to_contain_text("At temperature 0")


def test_paper_text_pasted_later_is_found_with_no_setting_touched(page):
    page.get_by_label("paper", exact=True).first.check()
    text = generate(page, alpha=0.35, max_tokens=200)
    page.reload()
    expect(page.locator("#verdict")).to_have_text(FOUND)
    editor(page).fill(text)
    expect(page.locator("#basis")).to_contain_text(
        re.compile("your key .* paper scheme.* α = 0.35, w = 3. Allows for 2")
    )
    expect(page.locator("#verdict")).to_have_text(FOUND)


def test_a_scheme_chosen_before_pasting_is_kept(page):
    page.get_by_label("paper", exact=True).first.check()
    editor(page).fill(HUMAN[:300])
    expect(page.locator("#basis")).to_contain_text(re.compile("your key .* paper scheme"))


def test_a_dropped_file_is_checked_with_the_users_key(page):
    drop = """([bytes, name]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.getElementById("text").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, [list(HUMAN.replace("\n", "\r\n").encode("utf-16")), "a.txt"])
    expect(editor(page)).to_have_value(HUMAN)
    assert score(page) == Watermark(KEY).detect(HUMAN).score
    page.evaluate(drop, [list(b"%PDF-1.7"), "a.pdf"])
    expect(page.get_by_role("alert")).to_contain_text("a.pdf cannot be read as a PDF")
    expect(editor(page)).to_have_value(HUMAN)


def test_text_stays_text_in_the_page_and_the_downloads(page, demo):
    text = AWKWARD + MARKED
    editor(page).fill(text)
    found = demo.detect(text)
    assert score(page) == found.score
    assert page.locator("#backdrop").text_content() == text + "\u200b"
    assert page.locator("#backdrop .match").all_text_contents() == [
        text[t.start : t.end].strip() for t in found.tokens if t.match
    ]
    saved = {}
    for name in ("Result as JSON", "Report as HTML"):
        page.get_by_text("Download", exact=True).click()
        with page.expect_download() as download:
            press(page, name)
        saved[name] = download.value.path().read_text()
    assert json.loads(saved["Result as JSON"])["tokens"] == found.to_dict()["tokens"]
    assert DEMO_KEY not in "".join(saved.values())
    page.set_content(saved["Report as HTML"])
    assert page.locator(".passage").text_content() == text
    assert page.locator("b, img, script, link").count() == 0


@pytest.mark.parametrize("example", ["Marked", "Paper scheme"])
def test_the_false_alarm_rate_moves_only_the_threshold(page, example):
    press(page, example)
    before = (
        score(page),
        page.locator(".pin.threshold").text_content(),
        page.locator("#trace .threshold").get_attribute("points"),
    )
    page.get_by_label("False alarms").select_option("0.000001")
    assert score(page) == before[0]
    assert float(page.locator(".pin.threshold").text_content()[4:]) > float(before[1][4:])
    assert page.locator("#trace .threshold").get_attribute("points") != before[2]


def test_the_assisted_check_is_one_click_away(page, demo):
    page.get_by_label("Assisted check").check()
    assert score(page) == pytest.approx(Watermark(DEMO_KEY, assisted=True).detect(MARKED).score, rel=1e-3)
    expect(page.locator("#basis")).to_contain_text("assisted")
    page.get_by_label("Assisted check").uncheck()
    assert score(page) == demo.detect(MARKED).score


def test_the_map_is_linked_both_ways(page):
    point_at(page, "keeper")
    expect(page.locator("#word-facts")).to_contain_text(re.compile("keeper · (match|miss), evidence"))
    expect(page.locator("#map .annotation").last).to_contain_text("keep")
    page.mouse.move(0, 0)
    page.get_by_label("Find a word on the map").fill("Messages")
    expect(page.locator("#backdrop .lit").first).to_have_text("message")
    page.get_by_label("Find a word on the map").fill("")
    expect(page.locator("#backdrop .lit")).to_have_count(0)
    expect(page.locator("#map .annotation")).to_have_count(12)  # the regions alone: nothing is in focus
    box = page.locator("#map .trace").last.locator(".point").last.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("#backdrop .lit").first).to_be_visible()
    press(page, "Paper scheme")
    score(page)
    point_at(page, "keeper")
    expect(page.locator("#word-facts")).to_contain_text("replayed ζ̂ = ")


def test_swapping_a_word_shows_whether_it_stayed_in_the_cluster(page):
    before = score(page)
    page.mouse.click(*point_at(page, "keeper"))
    page.locator("#word-swaps .mate").first.click()
    expect(page.locator("#status")).to_contain_text("stayed in the cluster")
    assert score(page) == before
    page.locator("#word-swaps .outsider").first.click()
    expect(page.locator("#status")).to_contain_text("left the cluster")
    assert score(page) != before
    for _ in range(2):
        page.keyboard.press("Control+z")
    expect(editor(page)).to_have_value(MARKED)


@pytest.mark.parametrize("attack", ["Replace words", "Paraphrase", "Delete words", "Shuffle"])
def test_an_attack_changes_the_selection_and_leaves_a_way_back(page, attack):
    cut = MARKED.index("\n")
    editor(page).evaluate("(box, cut) => box.setSelectionRange(0, cut)", cut)
    press(page, attack)
    expect(page.locator("#trail [aria-current]")).to_contain_text(re.compile(r"30% · \d+% changed.*S [\d.]+ . τ"))
    assert editor(page).input_value() != MARKED
    assert editor(page).input_value().endswith(MARKED[cut:])
    page.locator("#trail button").first.click()
    expect(editor(page)).to_have_value(MARKED)


def test_a_buried_passage_is_outlined(page):
    press(page, "Bury")
    expect(page.locator("#verdict")).to_have_text("Watermark found in part of the text")
    expect(page.locator("#backdrop .part")).to_contain_text(MARKED[300:600])
    assert len(page.locator("#backdrop .part").text_content()) < 1.4 * len(MARKED)


def test_an_out_of_date_paper_result_looks_it(page):
    press(page, "Paper scheme")
    score(page)
    editor(page).fill("Well now. " + EXAMPLES["Paper scheme"] + ALL_HUMAN[:2000])
    expect(page.locator("#stale")).to_be_visible()
    score(page)
    expect(page.locator("#stale")).to_be_hidden()


def test_compare(page):
    page.locator("#max_tokens, #seed").evaluate_all("([length, seed]) => { length.value = 130; seed.value = 0; }")
    page.get_by_role("tab", name="Compare").click()
    press(page, "Write all three")
    expect(page.locator("#columns .outcome")).to_have_text([NOT_FOUND, FOUND, FOUND])


def test_the_explainer_shows_a_real_step_and_the_results_are_drawn(page):
    page.get_by_role("tab", name="How it works").click()
    for scheme in ("fine", "paper"):
        page.locator(f"[name=step-scheme][value={scheme}]").check()
        page.locator("#step").fill("7")
        times = [float(cell.split()[0]) for cell in page.locator("#step-table td:last-child").all_text_contents()]
        assert float(page.locator(".picked td:last-child").text_content().split()[0]) == min(times)
    assert EXAMPLES["Paper scheme"].startswith(page.locator("#step-text").text_content())
    page.get_by_role("tab", name="Results").click()
    expect(page.locator("#results table").first).to_contain_text("paraphrase")
    expect(page.locator("#results .main-svg").first).to_be_visible()


def test_a_profile_is_loaded(page, tmp_path):
    (tmp_path / "p.json").write_bytes(Watermark(sub_keys=4).profile.to_bytes())
    page.locator("#profile-file").set_input_files(tmp_path / "p.json")
    expect(page.locator("#basis")).to_contain_text("from a profile")
    assert score(page) == Watermark(DEMO_KEY, sub_keys=4).detect(MARKED).score


def test_too_much_text_is_refused_and_kept(page):
    press(page, "Paper scheme")
    editor(page).fill(EXAMPLES["Paper scheme"] * 40)
    expect(page.locator("#explanation")).to_contain_text("up to 30,000 characters")
    expect(editor(page)).to_have_value(EXAMPLES["Paper scheme"] * 40)


@pytest.mark.parametrize(("theme", "width"), [("light", 1366), ("dark", 1366), ("light", 390)])
def test_accessible_in_each_theme_and_on_a_phone(visit, server, theme, width):
    page = visit(server, width, color_scheme=theme)
    for tab in page.get_by_role("tab").all():
        tab.press("Enter")
        page.wait_for_timeout(600)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        findings = Axe().run(page).response["violations"]
        assert [(f["id"], f["nodes"][0]["html"]) for f in findings if f["impact"] in ("serious", "critical")] == []


def test_a_word_can_be_swapped_by_keyboard_alone(page):
    for _ in range(20):
        if page.evaluate("document.activeElement.id") != "text":
            page.keyboard.press("Tab")
    page.keyboard.press("Control+Home")
    for _ in range(3):
        page.keyboard.press("Control+ArrowRight")
    expect(page.locator("#word-facts b")).to_have_text("depths")
    expect(page.locator("#word-swaps button").first).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("“depths” →")


def test_only_the_launch_link_opens_the_operators_key(visit, server):
    operator, visitor = visit(server), visit(server, operator=False)
    assert "token" not in operator.url
    for page in (operator, visitor):
        editor(page).fill(HUMAN)
        expect(page.locator("#basis")).to_contain_text("your key")
    fingerprint = Watermark(KEY).key.fingerprint
    assert [fingerprint in page.locator("#basis").text_content() for page in (operator, visitor)] == [True, False]
    visitor.goto(server.operator_url)
    expect(editor(visitor)).to_have_value(MARKED)
    editor(visitor).fill(HUMAN)
    expect(visitor.locator("#basis")).to_contain_text(fingerprint)


def test_text_from_the_first_release_is_found_and_drawn_on_its_own_map(page):
    press(page, "Manage")
    page.get_by_label("Use another key").fill(json.loads((GOLDEN / "key.json").read_bytes())["key"])
    press(page, "Use it")
    press(page, "Close")
    editor(page).fill(json.loads((GOLDEN / "cases.json").read_bytes())[0]["text"])
    expect(page.locator("#basis")).to_contain_text("K = 4096")
    expect(page.locator("#verdict")).to_have_text(FOUND)


def test_visitors_have_their_own_keys_which_outlast_the_server(visit, tmp_path, tiny_model):
    with Server(tmp_path / "log", "--model", tiny_model, SPACE_ID="someone/pasa") as space:
        first, second = visit(space, outage=True), visit(space, outage=True)
        text = generate(first)
        key = json.loads(first.evaluate("localStorage['pasa.visitor-key']"))
        assert (Watermark(key).detect(text).watermarked, Watermark(KEY).detect(text).watermarked) == (True, False)
        editor(second).fill(text)
        expect(second.locator("#verdict")).to_have_text(NOT_FOUND)
        press(second, "Manage")
        second.get_by_label("Use another key").fill(key)
        press(second, "Use it")
        expect(second.locator("#verdict")).to_have_text(FOUND)
    editor(first).fill(text + " and more")
    expect(first.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(editor(first)).to_have_value(text + " and more")
    with space:
        assert score(first) == Watermark(key).detect(text + " and more").score
        first.reload()
        expect(first.locator("#verdict")).to_have_text(FOUND)
        editor(first).fill(text)
        assert score(first) == Watermark(key).detect(text).score
    assert key not in space.log.read_text()
