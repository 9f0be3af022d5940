"""The HTTP endpoints, their key rules and their limits."""

import base64
import io
import json
import subprocess
import sys
import time
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from http.client import HTTPConnection

import httpx
import numpy as np
import psutil
import pytest
from conftest import ALL_HUMAN, DEMO_KEY, HUMAN, KEY, MARKED, json_lines, nginx, pasa
from gradio_client import Client
from gradio_client.exceptions import AppError
from hypothesis import given, settings
from hypothesis import strategies as st

from demo import checker, gate, limits, studio
from pasa_core import PasaError, Watermark
from pasa_core.keyring import access_token
from pasa_lab.bench.harness import Server

# Every answer takes longer than the three seconds that Gradio gives a server at its launch.
BUSY_SERVER = """
import asyncio
from pasa_cli.main import main
from pasa_demo.gate import Gate

async def late(self, scope, *channels, answer=Gate.__call__):
    await asyncio.sleep(3.5 if scope["type"] == "http" else 0)
    await answer(self, scope, *channels)

Gate.__call__ = late
main()
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, tiny_model):
    with Server(tmp_path_factory.mktemp("http") / "log", "--model", tiny_model) as running:
        yield running
    assert not any(secret in running.log.read_text() for secret in (KEY, access_token()))


def operator():
    return {"Authorization": f"Bearer {access_token()}"}


def test_gradio_client(server):
    client = Client(server.url, verbose=False, headers=operator())
    strong = client.predict("Hello", max_tokens=80, temperature=0, mode="strong", api_name="/generate")
    assert Watermark(KEY).detect(strong).watermarked
    text = client.predict("Hello", max_tokens=80, seed=0, api_name="/generate")
    assert client.predict(text, api_name="/detect")["score"] == Watermark(KEY).detect(text).score
    assert [client.predict(text, key=key, api_name="/detect")["watermarked"] for key in ("", "other")] == [True, False]
    assert "assisted_by" in client.predict(text, assisted=True, api_name="/detect")["settings"]


def test_curl(server):
    address, body = f"{server.url}/gradio_api/call/v2/detect", json.dumps({"text": MARKED, "key": DEMO_KEY})
    event = json.loads(subprocess.check_output(["curl", "-s", address, "--json", body]))["event_id"]
    stream = subprocess.check_output(["curl", "-s", f"{address}/{event}"], text=True)
    assert json.loads(stream.split("data: ")[-1])[0]["watermarked"]


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("/detect", {"text": "a" * 500_001}, "limit is 500,000"),
        ("/detect", {"text": "a" * 30_001, "scheme": "paper"}, "limit is 30,000"),
        ("/detect", {"text": "a", "fpr": 0}, "false-alarm rate"),
        ("/detect", {"text": "a", "scheme": "paper", "assisted": True}, "no assisted check"),
        ("/generate", {"prompt": "a" * 30_001}, "limit is 30,000"),
        ("/generate", {"prompt": "a", "max_tokens": 2049}, "2,048"),
        ("/generate", {"prompt": "a", "temperature": 0}, "no choice"),
    ],
)
def test_limits(server, name, arguments, cause):
    with pytest.raises(AppError, match=cause):
        Client(server.url, verbose=False).predict(api_name=name, key=KEY, **arguments)


def refusal(reply):
    return reply["error"]["message"]


def test_the_pages_calls_have_limits_too(server):
    def check(**sent):
        return refusal(server.page_call("check", **{"key": KEY, "text": "a"} | sent))

    assert "limit" in check(text="a" * 500_001)
    assert "no setting 'alpha'" in check(settings={"values": {"alpha": 0.2}})
    assert "K must" in check(settings={"scheme": "paper", "clusters": 999})
    assert "`settings.model` is not supported" in check(settings={"model": "gpt2"})
    assert "one of" in refusal(server.page_call("edit", attack="paraphrase", text="a", strength=1))


def test_a_closed_stream_stops_its_job(server):
    options = {"max_tokens": 2000, "mode": "strong"}
    event = server.http.post(
        "/gradio_api/call/job", json={"data": [{"write": {"prompt": "Hi", "key": KEY, "options": options}}]}
    )
    with server.http.stream("GET", f"/gradio_api/call/job/{event.json()['event_id']}") as stream:
        assert next(stream.iter_lines()) == "event: generating"
    time.sleep(1.5)
    assert psutil.Process(server.process.pid).cpu_percent(1) < 20


@pytest.mark.parametrize("behind_nginx", [False, True])
def test_the_operators_key_is_lent_for_the_token_alone_and_never_shown(server, tmp_path, behind_nginx):
    with nginx(tmp_path, server.url, "/pasa/") if behind_nginx else nullcontext(f"{server.url}/") as address:

        def check(headers=None, route="page/check", **sent):
            return httpx.post(address + route, json={"text": HUMAN} | sent, headers=headers).json()

        wrong = ({"Authorization": "Bearer wrong"}, {"Origin": "http://localhost"})
        for reply in (check(), *map(check, wrong), check(token="é"), check(route="v1/detect")):
            assert "Send your own" in refusal(reply)
        token = pasa("key", "--token").stdout.strip()
        for reply in (check(operator()), check(token=token), check(operator(), "v1/detect")):
            assert reply["score"] == Watermark(KEY).detect(HUMAN).score
        with pytest.raises(AppError, match="Send your own"):
            Client(address, verbose=False).predict(HUMAN, api_name="/detect")
        shown = [httpx.get(address + path).text for path in ("", "config", "gradio_api/info")]
    shown.append(json.dumps(server.page_call("opening", token=access_token())))
    assert not any(secret in "".join(shown) for secret in (KEY, access_token()))


@pytest.mark.parametrize(
    ("route", "sent"),
    [
        ("gradio_api/call/detect", {"data": ["a", "fine", 0.1, False, KEY, 1]}),
        ("gradio_api/call/detect", {"data": KEY}),
        ("gradio_api/call/v2/detect", {"text": "a", "key": KEY, "colour": "red"}),
        ("gradio_api/call/v2/detect", {"key": KEY}),
        ("gradio_api/call/v2/nothing", {"key": KEY}),
        ("gradio_api/queue/join", {"data": [KEY], "fn_index": 9, "session_hash": "a"}),
        ("gradio_api/run/detect", {"data": ["a", KEY]}),
        ("v1/detect", {"key": KEY}),
        ("v1/detect", {"text": "a", "key": [KEY]}),
        ("v1/chat/completions", {"key": KEY}),
        ("page/check", [KEY]),
    ],
)
def test_a_malformed_call_is_refused_without_repeating_the_key(server, route, sent):
    for body in (json.dumps(sent), json.dumps(sent)[:-1]):
        reply = server.http.post(route, content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code in (400, 404)
        assert KEY not in reply.text + server.log.read_text()


@pytest.mark.parametrize("data", [["a", "fine", None, None, KEY], [["a"], 5, "x", 1, KEY], ["a"]])
def test_odd_or_missing_arguments_get_a_plain_error(server, data):
    event = server.http.post("/gradio_api/call/detect", json={"data": data}).json()["event_id"]
    assert "event: error" in server.http.get(f"/gradio_api/call/detect/{event}").text
    assert "Traceback" not in server.log.read_text()


def test_one_plain_request_checks_one_text_or_many(server, tiny_model):
    def detect(**sent):
        return server.http.post("/v1/detect", json={"key": DEMO_KEY} | sent).json()

    expected = Watermark(DEMO_KEY, model=tiny_model).detect(MARKED).to_dict()
    assert detect(text=MARKED, tokens=True) == json.loads(json.dumps(expected))
    assert [found["watermarked"] for found in detect(text=[MARKED, "", HUMAN])["results"]] == [True, False, False]
    assert "5,000 texts" in refusal(detect(text=["a"] * 5001))


def test_results_that_nobody_collects_do_not_pile_up(server):
    def call():
        return server.http.post("/gradio_api/call/v2/detect", json={"text": (ALL_HUMAN * 99)[:300_000], "key": KEY})

    replies = [call() for _ in range(6)]
    assert (replies[-1].status_code, replies[-1].headers["retry-after"]) == (429, "5")
    time.sleep(gate.GRACE)
    newest = call()

    def collect(reply):
        return server.http.get(f"/gradio_api/call/detect/{reply.json()['event_id']}", timeout=5).text

    assert all("event: complete" in collect(reply) for reply in (replies[1], newest))
    with suppress(httpx.TransportError):  # the oldest was thrown away
        assert "event: complete" not in collect(replies[0])


def test_the_public_checker_gives_the_verdict_alone_and_only_so_often(tmp_path):
    with Server(tmp_path / "log", "--public-checker", PASA_KEY=DEMO_KEY) as server:

        def detect(headers=None, **sent):
            return server.http.post("/v1/detect", json=sent, headers=headers)

        assert detect(text=f"{ALL_HUMAN} {MARKED}").json() == {"watermarked": True, "verdict": "Watermark found"}
        for option in ({"fpr": 0.5}, {"tokens": True}, {"assisted": True}, {"recipients": ["a"]}):
            assert "takes only `text`" in refusal(detect(text=MARKED, **option).json())
        assert "Send your own" in refusal(server.page_call("check", text=MARKED))
        assert detect(text=[HUMAN] * (checker.CHECKS_EACH - 1)).is_success
        assert (refused := detect(text=HUMAN)).status_code == 429
        assert 80_000 < int(refused.headers["retry-after"]) <= 86_400
        assert "score" in detect(operator(), text=MARKED).json()


def test_many_addresses_together_have_a_limit_too_which_lifts_after_a_day(monkeypatch):
    limit = limits.DailyLimit(2, 3)
    for address in "aab":
        limit.spend(address, 1)
    with pytest.raises(PasaError, match="all visitors"):
        limit.spend("c", 1)
    monkeypatch.setattr(limits, "DAY", 0)
    limit.spend("a", 2)


def upload(server, data):
    return server.http.post("/page/profile", content=data).json()


@pytest.mark.parametrize("path", ["/page/file?name=a.txt", "/page/profile", "/gradio_api/call/detect", "/v1/detect"])
def test_uploads_on_slow_lines_hold_up_nobody_and_may_be_broken_off(server, path):
    with ExitStack() as lines:
        for _ in range(studio.SLOW_CHECKS):
            line = lines.enter_context(closing(HTTPConnection(server.http.base_url.host, server.http.base_url.port)))
            line.request("POST", path, b"the first words", {"Content-Length": "1000"})
        time.sleep(0.5)
        assert server.http.post("/v1/detect", json={"key": DEMO_KEY, "text": MARKED}).json()["watermarked"]
    time.sleep(0.5)
    assert "ClientDisconnect" not in server.log.read_text()


def test_a_server_that_is_busy_from_its_first_moment_stays_up(tmp_path):
    with Server(tmp_path / "log", "app", command=(sys.executable, "-c", BUSY_SERVER)) as busy:
        while busy.process.poll() is None and "Visitors" not in busy.log.read_text():
            time.sleep(0.1)
        assert busy.process.poll() is None, busy.log.read_text()
        assert busy.page_call("check", key=DEMO_KEY, text=MARKED)["watermarked"]


def test_a_profile_cannot_make_the_server_load_a_model(server):
    paper, fine = Watermark(scheme="paper").profile, Watermark().profile
    foreign = replace(paper, surrogate=replace(paper.surrogate, name="some/model"))
    assert "needs some/model" in refusal(upload(server, foreign.to_bytes()))
    renamed = replace(fine, map=replace(fine.map, tokenizer=replace(fine.map.tokenizer, name="some/model")))
    settings = {"profile": upload(server, renamed.to_bytes())["profile"]}
    assert server.page_call("check", settings=settings, key=KEY, text=HUMAN)["score"] == Watermark().detect(HUMAN).score


def test_a_profile_padded_with_junk_is_refused(server):
    stored = json.loads(Watermark(scheme="paper").profile.to_bytes())
    arrays = dict(np.load(io.BytesIO(base64.b64decode(stored["map"]))))

    def with_arrays(**changed):
        np.savez_compressed(file := io.BytesIO(), **arrays | changed)
        return stored | {"map": base64.b64encode(file.getvalue()).decode()}

    assert "profile" in upload(server, json.dumps(with_arrays()))
    for padded in (
        stored | {"junk": "x" * 10**6},
        with_arrays(junk=np.zeros(10**6)),
        with_arrays(rarity=np.zeros(10**7, "u1")),
        with_arrays(clusters=np.resize(arrays["clusters"], 10**7)),
    ):
        assert "again" in refusal(upload(server, json.dumps(padded)))


def test_a_visitor_cannot_start_a_map_build(tmp_path, toy_model, toy_profile):
    (tmp_path / "p.json").write_bytes(toy_profile.to_bytes())
    server = Server(tmp_path / "log", "--model", toy_model, "--profile", tmp_path / "p.json")
    with server, pytest.raises(AppError, match="no map for those settings"):
        Client(server.url, verbose=False).predict("We", "paper", key=KEY, api_name="/generate")


@settings(max_examples=3, report_multiple_bugs=False)
@given(st.lists(st.text(max_size=60).map(lambda text: f"{text} {HUMAN[:150]}{text}"), min_size=8, max_size=8))
def test_live_batch_and_python_results_agree(server, tmp_path_factory, texts):
    file = tmp_path_factory.mktemp("agree") / "texts.jsonl"
    file.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    live = [server.page_call("check", key=KEY, text=text) for text in texts]
    direct = [Watermark().detect(text).to_dict() for text in texts]
    figures = [
        [(row["score"], row["threshold"], row["p_value"]) for row in rows]
        for rows in (live, direct, json_lines(pasa("detect", file, "--json").stdout))
    ]
    assert figures[0] == figures[1] == figures[2]
