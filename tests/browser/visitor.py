"""What a visitor does on the page, and the fixtures that the browser tests share."""

import io
import os
import re

import numpy as np
import pytest
from conftest import ALL_HUMAN, MARKED, REWRITER, needs_browser
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from pasa_lab.bench.harness import Server, launch

FOUND, NOT_FOUND = "Watermark found", "No watermark found for this key"
WAIT = int(os.environ.get("WAIT", 90_000))  # milliseconds
expect.set_options(timeout=WAIT)
PAINTED = """prefix => [...CSS.highlights].filter(([name]) => name.startsWith(prefix))
    .flatMap(([, ranges]) => [...ranges]).sort((a, b) => a.startOffset - b.startOffset)
    .map((own) => own.startContainer.data.slice(own.startOffset, own.endOffset))"""
MIDDLE = """word => {
    const [node, range] = [document.getElementById("backdrop").firstChild, new Range()];
    range.setStart(node, node.data.indexOf(word));
    range.setEnd(node, node.data.indexOf(word) + word.length);
    const box = range.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""
SHOW_ONLY = """layer => {
    CSS.highlights.clear();
    for (const id of ["backdrop", "text"]) {
        const color = id === layer ? "#000" : "transparent";
        Object.assign(document.getElementById(id).style, { color, caretColor: "transparent" });
    }
}"""
HARD_TO_WRAP = f"{MARKED}\tTab 😀 שלום עולם a-very-{'long' * 60}   spaces\n\n{ALL_HUMAN[:1500]}"


def overlap(*screenshots):
    """Of their dark pixels: intersection over union."""
    first, second = (np.asarray(Image.open(io.BytesIO(own)).convert("L")) < 128 for own in screenshots)
    return (first & second).sum() / (first | second).sum()


class Visitor:
    def __init__(self, page):
        self.page, self.editor = page, page.get_by_label("Text", exact=True)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    @property
    def text(self):
        return self.editor.input_value()

    def settle(self):
        idle = "!document.querySelector('#text:read-only, #verdict-card[data-tone=pending]')"
        self.page.wait_for_function(idle, timeout=WAIT)

    @property
    def score(self):
        """S, once it is for the text in the editor."""
        self.settle()
        return float(self["#gauge"].get_attribute("aria-valuenow"))

    def paste(self, text):
        self.editor.evaluate(
            "(box, text) => { box.focus(); box.select(); document.execCommand('insertText', false, text); }", text
        )

    def type(self, text, at=0):
        """In one run, however busy the machine: the page's clock stands still at that second."""
        self.page.clock.set_fixed_time(1e9 + at)
        self.page.keyboard.type(text)

    def select(self, start, end):
        self.editor.evaluate("(box, range) => { box.focus(); box.setSelectionRange(...range); }", [start, end])
        self.page.wait_for_timeout(50)

    def set(self, **settings):
        self["#settings summary"].click()
        for name, value in settings.items():
            if name in ("scheme", "clusters"):
                self[f"#{name}"].select_option(str(value))
            else:
                self[f"#{name}"].fill(str(value))
                self.page.keyboard.press("Enter")
        self.page.keyboard.press("Escape")

    def generate(self, **settings):
        self.set(**{"max_tokens": 90, "seed": 0} | settings)
        steps = self["#trail li"].count()
        self.press("Generate")
        expect(self["#trail li"]).to_have_count(steps + 1)
        self.settle()
        return self.text

    def use_key(self, key):
        self.press("Manage")
        self.page.get_by_label("Use another key").fill(key)
        self.press("Use it")
        self.press("Close")

    def drop(self, name, data):
        drop = """([bytes, name]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            document.getElementById("text").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }"""
        self.page.evaluate(drop, [list(data), name])

    def download(self, name):
        self["#downloads summary"].click()
        with self.page.expect_download() as download:
            self.press(name)
        return download.value.path().read_text()

    def painted(self, kind):
        """The stretches of text that have such a highlight."""
        self.page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))")
        return self.page.evaluate(PAINTED, kind)

    def middle_of(self, word):
        return self.page.evaluate(MIDDLE, word)

    def says(self, selector, wording):
        expect(self[selector]).to_contain_text(re.compile(wording))


@pytest.fixture(scope="module")
def browser():
    needs_browser()
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def server(tmp_path_factory, tiny_model):
    models = ("--model", tiny_model, "--paraphraser", tiny_model, "--rewriter", REWRITER)
    with Server(tmp_path_factory.mktemp("page") / "log", *models) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def visit(browser):
    """Opens the page as a new visitor. A script's error, or a request to anywhere else, fails the test."""
    faults, contexts = [], []

    def open_page(address, width=1366, height=768, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page, home = contexts[-1].new_page(), address.partition("#")[0].removesuffix("check")
        page.on("request", lambda sent: sent.url.startswith((home, "blob:", "data:")) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(address)
        if not address.endswith("check"):
            expect(page.locator("#verdict")).to_have_text(FOUND)
        return Visitor(page)

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def user(visit, server):
    """The operator."""
    return visit(server.operator_url)
