"""The running server's memory, and its answers under load. Needs the `dev` extra."""

import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pasa_core import Watermark

from .harness import Server
from .timing import KEY, PROMPT, Workload, expect, figure, prose

TYPISTS, WRITERS, LOAD_SECONDS = 20, 2, 300


@contextmanager
def running(*arguments: object, **options: Any) -> Iterator[Server]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "log"), *arguments, PASA_KEY=KEY, **options) as server,
    ):
        yield server


def api_client(server: Server) -> Any:
    from gradio_client import Client

    return Client(server.url, verbose=False, analytics_enabled=False)


def write(server: Server, key: str, tokens: int) -> str:
    with closing(api_client(server)) as client:
        text = client.predict(PROMPT, max_tokens=tokens, key=key, api_name="/generate")
    expect(text, "/generate wrote nothing.")
    return text


def edit(server: Server, visitor: str, text: str) -> float:
    """Send what the editor sends on a keystroke, check the answer, and return the seconds that it took."""
    start = time.monotonic()
    reply = server.page_call("analyse", context={"key": visitor}, text=text, fpr=0.001)
    delay, score = time.monotonic() - start, Watermark(visitor).detect(text).score
    expect(reply.get("value", {}).get("score") == score, f"An edit got a wrong answer: {json.dumps(reply):.200}")
    return delay


def megabytes(server: Server) -> int:
    import psutil

    return round(psutil.Process(server.process.pid).memory_info().rss / 1e6)


def server_memory(work: Workload) -> Iterator[str]:
    edits, generations, sizes = work.count(1000), work.count(50), []
    with running("--model", work.model) as server:
        for turn in range(3):
            text = prose(400, turn)
            for deleted in range(edits):
                edit(server, KEY, text[: len(text) - deleted])
            for _ in range(generations):
                write(server, KEY, 10)
            sizes.append(megabytes(server))
    yield f"the server's memory in MB, after each {edits:,} edits and {generations} generations: {sizes}"


def load(work: Workload) -> Iterator[str]:
    """Visitors type five keys a second, each with a key and a text of their own, while others generate."""
    with running("--model", work.model) as server:
        write(server, KEY, 1)
        duration = work.count(LOAD_SECONDS)
        end = time.monotonic() + duration

        def typist(number: int) -> list[float]:
            text, delays = prose(400, number), list[float]()
            while time.monotonic() < end:
                delays.append(edit(server, f"visitor {number}", text[: len(text) - 300 + len(delays) % 300]))
                time.sleep(max(0.2 - delays[-1], 0))
            return delays

        def writer(number: int) -> int:
            return len([write(server, f"writer {number}", 20) for _ in iter(lambda: time.monotonic() < end, False)])

        with ThreadPoolExecutor(TYPISTS + WRITERS) as pool:
            typing, writing = pool.map(typist, range(TYPISTS)), pool.map(writer, range(WRITERS))
            sizes = []
            for _ in range(5):
                time.sleep(duration / 5)
                sizes.append(megabytes(server))
            delays = [delay for some in typing for delay in some]
            yield f"{len(delays):,} edits and {sum(writing)} generations, with no error or wrong result"
        yield figure("an edit's answer, median", 1000 * statistics.median(delays), "ms")
        yield f"the server's memory in MB, after each fifth of that time: {sizes}"
