"""The running server's memory, and its answers under load. Needs the `dev` extra."""

import json
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from pasa_core import Watermark

from .harness import Server
from .timing import KEY, PROMPT, Workload, expect, figure, prose, row, seconds

TYPISTS, CLIENTS, STREAMS, LOAD_SECONDS = 20, 4, 8, 120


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


def chat(server: Server, key: str, tokens: int, **options: Any) -> int:
    """Stream an answer, check its verdict, and return the number of its tokens."""
    sent = {"messages": [{"role": "user", "content": PROMPT}], "max_tokens": tokens, "key": key, "stream": True}
    reply = server.http.post("/v1/chat/completions", json=sent | options | {"stream_options": {"include_usage": True}})
    chunks = [json.loads(line[6:]) for line in reply.text.split("\n") if line.startswith("data: {")]
    expect(chunks and "usage" in chunks[-1], f"A chat failed: {reply.text[-200:]}")
    choices = [chunk["choices"][0] for chunk in chunks[:-1]]
    found = Watermark(key).detect("".join(choice["delta"].get("content", "") for choice in choices))
    expect(choices[-1]["watermark"]["p_value"] == found.p_value, "A chat got a wrong verdict.")
    return chunks[-1]["usage"]["completion_tokens"]


def edit(server: Server, visitor: str, text: str) -> float:
    """Send what the editor sends on a keystroke, check the answer, and return the seconds that it took."""
    start = time.monotonic()
    reply = server.page_call("check", key=visitor, text=text)
    delay, score = time.monotonic() - start, Watermark(visitor).detect(text).score
    expect(reply.get("score") == score, f"An edit got a wrong answer: {json.dumps(reply):.200}")
    return delay


def megabytes(server: Server) -> int:
    import psutil

    return round(psutil.Process(server.process.pid).memory_info().rss / 1e6)


def server_memory(work: Workload) -> Iterator[str]:
    edits, generations, calls, sizes = work.count(300), work.count(10), work.count(20), []
    long_call = {"text": prose(work.count(30_000)), "key": KEY}
    with running("--model", work.model) as server:
        for turn in range(3):
            text = prose(400, turn)
            for deleted in range(edits):
                edit(server, KEY, text[: len(text) - deleted])
            for _ in range(generations):
                write(server, KEY, 10)
                chat(server, KEY, 10)
            for _ in range(calls):
                event = server.http.post("/gradio_api/call/v2/detect", json=long_call)
                if event.is_success:
                    server.http.get(f"/gradio_api/call/detect/{event.json()['event_id']}")
            for _ in range(calls):  # never collected
                server.http.post("/gradio_api/call/v2/detect", json=long_call)
            time.sleep(10 * work.scale)
            sizes.append(megabytes(server))
    yield (
        f"the server's memory in MB, after each {edits} edits, {2 * generations} generations and {2 * calls} long "
        f"checks, half of them never collected: {sizes}"
    )


def throughput(work: Workload) -> Iterator[str]:
    watermark, length = Watermark(KEY, model=work.model), work.count(100)

    def rate(writer: Callable[[int], int], streams: int = 1) -> float:
        with ThreadPoolExecutor(streams) as pool:
            start = time.perf_counter()
            return sum(pool.map(writer, range(streams))) / (time.perf_counter() - start)

    def in_python(seed: int) -> int:
        *_, (completion,) = watermark.completions([PROMPT], max_tokens=length, seed=seed)
        return len(completion.tokens)

    with running("--model", work.model) as server:

        def over_http(seed: int) -> int:
            return chat(server, KEY, length, seed=seed)

        turns = [(rate(in_python), rate(over_http), rate(over_http, STREAMS)) for _ in range(work.count(5) + 1)]
        python, one, many = map(statistics.median, zip(*turns[1:], strict=True))
        yield row("chat over HTTP, one stream", one, "Python", python, "tok/s")
        yield row(f"chat over HTTP, {STREAMS} streams", many, "one stream", one, "tok/s")
        texts = [prose(300, number) for number in range(work.count(200))]
        sent = partial(server.http.post, "/v1/detect", json={"text": texts, "key": KEY})
        expect(len(sent().json()["results"]) == len(texts), "/v1/detect lost a text.")
        direct = seconds(lambda: [*map(watermark.for_batch(texts), texts)], 3)
        yield row(f"/v1/detect, {len(texts)} texts", seconds(sent, 3), "Python", direct)


def load(work: Workload) -> Iterator[str]:
    """Visitors type while chat clients write, each with its own key. Halfway, the server is killed."""
    with running("--model", work.model) as server:
        chat(server, KEY, 1)
        duration, outage, over = work.count(LOAD_SECONDS), threading.Event(), threading.Event()

        def keep_calling(call: Callable[[int], float], pause: float) -> list[float]:
            outcomes = list[float]()
            while not over.wait(pause):
                was_down = outage.is_set()
                try:
                    outcomes.append(call(len(outcomes)))
                except httpx.TransportError:
                    expect(was_down or outage.is_set(), "A call failed while the server was up.")
            return outcomes

        def typist(number: int) -> list[float]:
            text = prose(400, number)
            return keep_calling(lambda keys: edit(server, f"visitor {number}", text[: keys % 300 - 300]), 0.2)

        def client(number: int) -> list[float]:
            return keep_calling(lambda _: chat(server, f"client {number}", 60, temperature=number % 2), 0.1)

        with ThreadPoolExecutor(TYPISTS + CLIENTS) as pool:
            typing, writing = pool.map(typist, range(TYPISTS)), pool.map(client, range(CLIENTS))
            try:
                time.sleep(duration / 2)
                sizes = [megabytes(server)]
                outage.set()
                down = seconds(server.restart, 1)
                outage.clear()
                time.sleep(duration / 2)
                sizes.append(megabytes(server))
            finally:
                over.set()
            delays, answers = ([outcome for some in callers for outcome in some] for callers in (typing, writing))
        expect(server.process.poll() is None, f"The server ended by itself: {server.log.read_text()[-2000:]}")
        yield f"{len(delays):,} edits and {len(answers)} chats, with no wrong result, and no error outside the outage"
        yield figure("from the kill to serving again", down, "s")
        yield figure("an edit's answer, median", 1000 * statistics.median(delays), "ms")
        yield f"the server's memory in MB, before the kill and at the end: {sizes}"
