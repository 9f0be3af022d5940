"""The running page, timed in a real browser. Needs the `dev` extra and Chromium."""

import statistics
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from pasa_core import PasaError

from .harness import Server, chromium, launch
from .server import api_client, chat, running, write
from .timing import KEY, PROMPT, Workload, expect, figure, prose, row, seconds

ONE_BOX = "import gradio; gradio.Interface(str, 'text', 'text', analytics_enabled=False).launch()"
# From each key going down to the frame after the result for that text is drawn.
STOPWATCH = """() => {
    window.delays = [];
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - pressed))))
        .observe(document.getElementById("gauge"), { attributeFilter: ["aria-valuenow"] });
}"""


def _keystroke(page: Any) -> float:
    page.evaluate("delays.length = 0")
    for number, letter in enumerate(" and then the ferry turned slowly for home", 1):
        page.keyboard.type(letter)
        page.wait_for_function(f"delays.length >= {number}", polling=100)
    return statistics.median(page.evaluate("delays"))


@contextmanager
def _generating(server: Server, tokens: int) -> Iterator[None]:
    done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [chat(server, KEY, tokens, mode="strong") for _ in iter(done.is_set, True)])
        time.sleep(0.5)
        try:
            yield
        finally:
            done.set()
        writing.result()


def page(work: Workload) -> Iterator[str]:
    if not chromium():
        raise PasaError("This benchmark needs Chromium on the PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = launch(playwright)

        def first_screen(ready: str, **options: Any) -> None:
            with running(**options) as server, browser.new_page() as tab:
                tab.route(lambda url: not url.startswith(server.url), lambda route: route.abort())  # the peer's fonts
                tab.goto(server.url, wait_until="commit")
                tab.wait_for_selector(ready)

        ours = seconds(lambda: first_screen("#verdict-card[data-tone=found]"), work.count(3))
        theirs = seconds(lambda: first_screen("textarea", command=(sys.executable, "-c", ONE_BOX)), work.count(3))
        yield row("launch to a usable first screen", ours, "a one-box Gradio app", theirs)

        with running("--model", work.model) as server, browser.new_page(viewport={"width": 1366, "height": 768}) as tab:
            write(server, KEY, 1)
            tab.goto(server.url)
            tab.wait_for_selector("#map .point")
            tab.evaluate(STOPWATCH)
            for words in (300, 3000):
                tab.get_by_label("Text", exact=True).fill(" ".join(prose(3 * words).split()[:words]))
                tab.wait_for_timeout(1500)
                yield figure(f"keystroke to repaint, {words:,} words", _keystroke(tab), "ms")
                with _generating(server, work.count(300)):
                    yield figure("  while another visitor generates", _keystroke(tab), "ms")
            with closing(api_client(server)) as client:
                for tokens in (300, work.count(30_000)):
                    call = partial(client.predict, prose(tokens), key=KEY, api_name="/detect")
                    expect(call()["scored"], "/detect scored nothing.")
                    yield figure(f"/detect through gradio_client, {tokens:,} tokens", 1000 * seconds(call, 3), "ms")
                call = partial(
                    client.predict, PROMPT, max_tokens=work.count(100), seed=0, key=KEY, api_name="/generate"
                )
                expect(call(), "/generate wrote nothing.")
                yield figure(
                    f"/generate through gradio_client, {work.count(100)} tokens", 1000 * seconds(call, 3), "ms"
                )
