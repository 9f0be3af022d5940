"""What differs between browsers, in Firefox: typing, undo, composed input, wrapping and streams.

Playwright cannot drive Debian's build, so this uses Mozilla's own driver.
"""

import shutil

import pytest
from conftest import ALL_HUMAN, HUMAN, KEY, MARKED, needs
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from visitor import FOUND, HARD_TO_WRAP, PAINTED, SHOW_ONLY, WAIT, overlap

from pasa_core import Watermark
from pasa_lab.bench.harness import free_port

FOREIGN = ALL_HUMAN[-700:]
COMPOSE = """
const [draft, isFinal] = arguments;
const method = (window.method ??= Cc["@mozilla.org/text-input-processor;1"].createInstance(Ci.nsITextInputProcessor));
method.beginInputTransactionForTests(window);
if (isFinal) return method.commitCompositionWith(draft);
method.setPendingCompositionString(draft);
method.appendClauseToPendingComposition(draft.length, method.ATTR_RAW_CLAUSE);
method.flushPendingComposition();
"""


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def __getitem__(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def run(self, function, *arguments):
        return self.driver.execute_script(f"return ({function})(...arguments)", arguments, sandbox=None)

    def until(self, condition):
        Wait(self.driver, WAIT / 1000, 0.05).until(lambda _: self.run(f"() => {condition}"))

    @property
    def shown(self):
        """The text and its S."""
        self.until("!document.getElementById('text').readOnly && verdict.closest(':not([data-tone=pending]).card')")
        return self["#text"].get_property("value"), float(self["#gauge"].get_attribute("aria-valuenow"))

    def paste(self, text):
        self["#text"].click()
        self.run("text => { document.activeElement.select(); document.execCommand('insertText', false, text); }", text)

    def keys(self, *keys):
        self.driver.actions.sequence("key", "keyboard").key_down(Keys.CONTROL).send_keys(keys).key_up(
            Keys.CONTROL
        ).perform()


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    program = needs("Firefox", shutil.which("firefox-esr") or shutil.which("firefox"))
    options = {"headless": True, "gecko_log": str(tmp_path_factory.mktemp("firefox") / "log")}
    started = Marionette(bin=program, port=free_port(), app_args=["-remote-allow-system-access"], **options)
    started.start_session()
    yield started
    started.quit(in_app=False)
    started.cleanup()


@pytest.fixture
def fox(driver, server):
    driver.navigate(f"{server.url}/page/static/icon.svg")
    driver.execute_script("localStorage.clear(); sessionStorage.clear()", sandbox=None)
    driver.set_window_rect(width=1366, height=900)
    driver.navigate(server.operator_url)
    return Firefox(driver)


def test_it_opens_with_highlights_and_streams_a_marked_text(fox, demo):
    found = demo.detect(MARKED)
    assert fox.shown == (MARKED, found.score)
    fox.until("CSS.highlights.size")
    assert fox.run(PAINTED, "match")[:9] == [MARKED[t.start : t.end].strip() for t in found.tokens if t.match][:9]
    fox["#generate"].click()
    fox.until("trail.childElementCount === 2")
    text, score = fox.shown
    assert (fox["#verdict"].text, score) == (FOUND, Watermark(KEY).detect(text).score)


def test_undo_goes_back_through_typing_and_examples_also_after_a_reload(fox):
    assert fox.shown[0] == MARKED
    fox.paste(FOREIGN)
    fox["#text"].send_keys(" And more")
    fox["#examples button:last-child"].click()
    fox.driver.refresh()
    assert fox.shown[0] == HUMAN
    fox["#text"].click()
    for text in (f"{FOREIGN} And more", FOREIGN):
        fox.keys("z")
        assert fox.shown == (text, Watermark(KEY).detect(text).score)


def test_composed_input_is_one_step_and_is_not_interrupted(fox, demo):
    assert fox.shown[0] == MARKED
    fox["#text"].click()
    fox.run("() => document.activeElement.setSelectionRange(2, 2)")
    for draft in ("n", "に", "にほん", "日本"):
        with fox.driver.using_context("chrome"):
            fox.driver.execute_script(COMPOSE, [draft, draft == "日本"])
        fox.until(f"document.activeElement.value.startsWith('In{draft} ')")
        text = f"In{draft}{MARKED[2:]}"
        assert fox.shown == (text, demo.detect(text).score)
    fox.keys("z")
    assert fox.shown[0] == MARKED


def test_the_highlighted_text_lies_exactly_under_the_typed_text(fox):
    assert fox.shown[0] == MARKED
    fox.paste(HARD_TO_WRAP)
    for width, zoom in ((500, 1), (1111, 1.1), (1366, 1), (1366, 0.9)):
        fox.driver.set_window_rect(width=width, height=900)
        fox.run("zoom => { document.body.style.zoom = zoom; scroller.scrollTo(0, scroller.scrollHeight); }", zoom)
        assert fox.shown[0] == HARD_TO_WRAP
        layers = []
        for layer in ("backdrop", "text"):
            fox.run(SHOW_ONLY, layer)
            layers.append(fox.driver.screenshot(fox["#scroller"], "binary"))
        assert overlap(*layers) > 0.8
