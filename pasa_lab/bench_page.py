"""The running page, timed in a real browser and under load. Needs the `dev` extra and Chromium."""

import json
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pasa_core import PasaError, Watermark

from .harness import Server, chromium, launch
from .timing import KEY, PROMPT, figure, prose, row, seconds

ONE_BOX = "import gradio; gradio.Interface(str, 'text', 'text', analytics_enabled=False).launch()"
TYPISTS, WRITERS, LOAD_SECONDS = 20, 2, 300
# From each key going down to the frame after the result for that text is drawn.
STOPWATCH = """() => {
    window.delays = [];
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - pressed))))
        .observe(document.getElementById("gauge"), { attributeFilter: ["aria-valuenow"] });
}"""


@contextmanager
def _server(**options: Any) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "log"), PASA_KEY=KEY, **options) as server:
        yield server


def _client(server: Server) -> Any:
    from gradio_client import Client

    return Client(server.url, verbose=False, analytics_enabled=False)


def _write(server: Server, key: str, tokens: int) -> str:
    with closing(_client(server)) as client:
        return client.predict(PROMPT, max_tokens=tokens, key=key, api_name="/generate")


def _keystroke(page: Any) -> float:
    page.evaluate("delays.length = 0")
    for number, letter in enumerate(" and then the ferry turned slowly for home", 1):
        page.keyboard.type(letter)
        page.wait_for_function(f"delays.length >= {number}", polling=100)
    return statistics.median(page.evaluate("delays"))


def page() -> Iterator[str]:
    if not chromium():
        raise PasaError("This benchmark needs Chromium on the PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = launch(playwright)

        def first_screen(ready: str, **options: Any) -> None:
            with _server(**options) as server, browser.new_page() as tab:
                tab.route(lambda url: not url.startswith(server.url), lambda route: route.abort())  # the peer's fonts
                tab.goto(server.url, wait_until="commit")
                tab.wait_for_selector(ready)

        ours = seconds(lambda: first_screen("#backdrop .match"), 3)
        theirs = seconds(lambda: first_screen("textarea", command=(sys.executable, "-c", ONE_BOX)), 3)
        yield row("launch to a usable first screen", ours, "a one-box Gradio app", theirs)

        with _server() as server, browser.new_page(viewport={"width": 1366, "height": 768}) as tab:
            _write(server, KEY, 1)
            tab.goto(server.url)
            tab.wait_for_selector("#map .point")
            tab.get_by_label("Text", exact=True).fill(" ".join(prose(900).split()[:300]))
            tab.wait_for_timeout(1500)
            tab.evaluate(STOPWATCH)
            yield figure("keystroke to repaint, 300 words", _keystroke(tab), "ms")
            done = threading.Event()
            with ThreadPoolExecutor(1) as pool:
                pool.submit(lambda: [_write(server, KEY, 300) for _ in iter(done.is_set, True)])
                time.sleep(1.5)
                busy = _keystroke(tab)
                done.set()
            yield figure("  while another visitor generates", busy, "ms")
            tab.get_by_label("Text", exact=True).fill(" ".join(prose(9000).split()[:3000]))
            tab.wait_for_timeout(2500)
            yield figure("keystroke to repaint, 3,000 words", _keystroke(tab), "ms")
            with closing(_client(server)) as client:
                for tokens in (300, 30_000):
                    call = partial(client.predict, prose(tokens), api_name="/detect")
                    yield figure(f"/detect through gradio_client, {tokens:,} tokens", 1000 * seconds(call, 3), "ms")
                call = partial(client.predict, PROMPT, max_tokens=100, seed=0, api_name="/generate")
                yield figure("/generate through gradio_client, 100 tokens", 1000 * seconds(call, 3), "ms")


def _analyse(client: Any, server: Server, component: int, visitor: str, text: str) -> dict[str, Any]:
    """What the editor sends on a keystroke."""
    data = {"name": "analyse", "arguments": {"context": {"key": visitor}, "text": text, "fpr": 0.001}}
    body = {"component_id": component, "fn_name": "call", "session_hash": visitor, "data": data}
    return json.loads(client.post(f"{server.url}/gradio_api/component_server", json=body).json())


def server_memory() -> Iterator[str]:
    import httpx
    import psutil

    with _server() as server, httpx.Client(timeout=60) as client:
        component, sizes = client.get(f"{server.url}/config").json()["components"][0]["id"], []
        for turn in range(3):
            text = prose(400, turn)
            for edit in range(1000):
                _analyse(client, server, component, KEY, text[: len(text) - edit])
            for _ in range(50):
                _write(server, KEY, 10)
            sizes.append(round(psutil.Process(server.process.pid).memory_info().rss / 1e6))
    yield f"the server's memory in MB, after each 1,000 edits and 50 generations: {sizes}"


def load() -> Iterator[str]:
    """Visitors type five keys a second, each with a key and a text of their own, while others generate."""
    import httpx
    import psutil

    with _server() as server:
        memory = psutil.Process(server.process.pid).memory_info
        component = httpx.get(f"{server.url}/config").json()["components"][0]["id"]
        _write(server, KEY, 1)
        end = time.monotonic() + LOAD_SECONDS

        def typist(number: int) -> list[float]:
            watermark, text, delays = Watermark(f"visitor {number}"), prose(400, number), list[float]()
            with httpx.Client(timeout=60) as client:
                while (start := time.monotonic()) < end:
                    typed = text[: len(text) - 300 + len(delays) % 300]
                    reply = _analyse(client, server, component, f"visitor {number}", typed)
                    delays.append(time.monotonic() - start)
                    if reply.get("value", {}).get("score") != watermark.detect(typed).score:
                        raise PasaError(f"Visitor {number} got a wrong result: {str(reply)[:200]}")
                    time.sleep(max(0.2 - delays[-1], 0))
            return delays

        def writer(number: int) -> int:
            return len([_write(server, f"writer {number}", 20) for _ in iter(lambda: time.monotonic() < end, False)])

        with ThreadPoolExecutor(TYPISTS + WRITERS) as pool:
            typing, writing = pool.map(typist, range(TYPISTS)), pool.map(writer, range(WRITERS))
            sizes = []
            for _ in range(5):
                time.sleep(LOAD_SECONDS / 5)
                sizes.append(round(memory().rss / 1e6))
            delays = [delay for some in typing for delay in some]
            yield f"{len(delays):,} edits and {sum(writing)} generations, with no error or wrong result"
        yield figure("an edit's answer, median", 1000 * statistics.median(delays), "ms")
        yield f"the server's memory in MB, minute by minute: {sizes}"
