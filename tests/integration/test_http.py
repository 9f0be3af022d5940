"""The HTTP endpoints, their key rules and their limits."""

import base64
import json
import subprocess
import time
from dataclasses import replace

import httpx
import psutil
import pytest
from conftest import DEMO_KEY, HUMAN, KEY, MARKED, json_lines, pasa
from gradio_client import Client
from gradio_client.exceptions import AppError
from hypothesis import given, settings
from hypothesis import strategies as st

from pasa_core import Watermark
from pasa_core.keyring import access_token
from pasa_lab.bench.harness import Server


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


def test_the_unqueued_calls_have_limits_too(server):
    assert "limit" in server.page_call("analyse", context={"key": KEY}, text="a" * 500_001, fpr=0.001)["error"]
    assert "one of" in server.page_call("edit", attack="paraphrase", text="a", strength=1)["error"]
    assert "no setting 'alpha'" in server.page_call("atlas", context={"key": KEY, "alpha": 0.2})["error"]
    assert "K must" in server.page_call("atlas", context={"key": KEY, "scheme": "paper", "clusters": 999})["error"]
    assert "malformed" in server.page_call("atlas", context={"model": "gpt2"})["error"]


def test_a_full_queue_refuses_and_a_closed_stream_stops_its_job(server):
    order = {"data": [{"prompt": "Hi", "context": {"key": KEY}, "options": {"max_tokens": 2000, "may_stop": False}}]}
    with httpx.Client(base_url=f"{server.url}/gradio_api", timeout=60) as client:
        replies = [client.post("/call/job", json=order) for _ in range(46)]
        assert replies[-1].status_code == 503
        for reply in reversed([reply for reply in replies if reply.is_success]):
            with client.stream("GET", f"/call/job/{reply.json()['event_id']}"):
                pass
        time.sleep(2)
        assert client.get("/queue/status").json()["queue_size"] == 0
    assert psutil.Process(server.process.pid).cpu_percent(1) < 20


def test_the_operators_key_is_lent_for_the_token_alone_and_never_shown(server):
    def analyse(headers=None, **context):
        return server.page_call("analyse", headers, context=context, text=HUMAN, fpr=0.001)

    for reply in (analyse(), analyse({"Authorization": "Bearer wrong"}), analyse(token="é"), analyse(token=[])):
        assert "Send your own" in reply["error"]
    for reply in (analyse(operator()), analyse(token=pasa("key", "--token").stdout.strip())):
        assert reply["value"]["score"] == Watermark(KEY).detect(HUMAN).score
    with pytest.raises(AppError, match="Send your own"):
        Client(server.url, verbose=False).predict(HUMAN, api_name="/detect")
    shown = [httpx.get(server.url + path).text for path in ("/", "/config", "/gradio_api/info")]
    shown.append(json.dumps(server.page_call("opening", token=access_token())))
    assert not any(secret in "".join(shown) for secret in (KEY, access_token()))


@pytest.mark.parametrize("data", [["a", "fine", 0.1, False, KEY, 1], ["a", KEY], ["a", "fine", None, None, KEY]])
def test_a_malformed_call_leaves_no_key_in_the_log(server, data):
    for name, sent in (("detect", data), ("generate", ["a", "fine", 5, 1, 1, 0, KEY])):
        reply = server.http.post(f"/gradio_api/call/{name}", json={"data": sent})
        server.http.get(f"/gradio_api/call/{name}/{reply.json()['event_id']}")
    assert KEY not in server.log.read_text()


def test_a_profile_cannot_make_the_server_load_a_model(server):
    def load(profile):
        return server.page_call("load_profile", content=base64.b64encode(profile.to_bytes()).decode())

    paper, fine = Watermark(scheme="paper").profile, Watermark().profile
    assert "needs some/model" in load(replace(paper, surrogate=replace(paper.surrogate, name="some/model")))["error"]
    renamed = replace(fine, map=replace(fine.map, tokenizer=replace(fine.map.tokenizer, name="some/model")))
    found = server.page_call("analyse", context=load(renamed)["value"] | {"key": KEY}, text=HUMAN, fpr=0.001)["value"]
    assert found["score"] == Watermark().detect(HUMAN).score


@settings(max_examples=3, report_multiple_bugs=False)
@given(st.lists(st.text(max_size=60).map(lambda text: f"{text} {HUMAN[:150]}{text}"), min_size=8, max_size=8))
def test_live_batch_and_python_results_agree(server, tmp_path_factory, texts):
    file = tmp_path_factory.mktemp("agree") / "texts.jsonl"
    file.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    live = [server.page_call("analyse", context={"key": KEY}, text=text, fpr=0.001)["value"] for text in texts]
    direct = [Watermark().detect(text).to_dict() for text in texts]
    figures = [
        [(row["score"], row["threshold"], row["p_value"]) for row in rows]
        for rows in (live, direct, json_lines(pasa("detect", file, "--json").stdout))
    ]
    assert figures[0] == figures[1] == figures[2]
