"""Prompts, continuations, devices, the hub's refusals, and why a mark is faint."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
from conftest import ALL_HUMAN

from pasa_core import PasaError, Watermark
from pasa_core.backends import devices
from pasa_core.backends.chat import conversation, render
from pasa_core.generation.answer import Answer
from pasa_core.generation.settings import Sampling

HELLO = conversation("Hello")


@pytest.mark.parametrize(
    ("template", "prompt"),
    [
        ("A:{% if enable_thinking is false %}<think></think>{% endif %}", "A:<think></think>"),
        ("A:<think>\n\n", "A:<think>\n\n</think>\n\n"),
        ("{% generation %}{{ messages[0].content }}{% endgeneration %}{{ eos_token }}", "Hello</s>"),
    ],
)
def test_a_template_is_rendered_with_no_reasoning_to_come(template, prompt):
    assert render(template, HELLO, {"eos_token": "</s>"}) == prompt


def test_users_text_is_no_template_and_a_templates_refusal_is_passed_on():
    assert render("{{ messages[0].content }}", conversation("{{ 1 + 1 }}"), {}) == "{{ 1 + 1 }}"
    with pytest.raises(PasaError, match="No system role"):
        render("{{ raise_exception('No system role') }}", HELLO, {})


@pytest.mark.parametrize("prompt", [[], ["Hi"], [{"role": "tool", "content": "a"}], [{"role": "user"}], None, {"a": 1}])
def test_bad_messages_are_refused(prompt):
    with pytest.raises(PasaError):
        conversation(prompt)


def test_a_continuation_keeps_its_first_space_and_a_base_model_takes_no_conversation(toy_profile):
    watermark = Watermark(profile=toy_profile)
    model = watermark.language_model()
    assert model.text(model.encode("We are met")[1:]) == " are met"
    with pytest.raises(PasaError, match="base model"):
        watermark.generate("We", system="Be brief.")


@pytest.mark.parametrize("mode", ["exact", "strong"])
def test_no_part_of_a_stop_string_is_ever_streamed(toy_profile, mode):
    watermark, options = Watermark(profile=toy_profile), {"max_tokens": 70, "seed": 0, "mode": mode, "may_stop": False}
    *_, whole = watermark.stream("We", **options)
    steps = list(watermark.stream("We", stop=whole[-60:-45], **options))
    assert steps[-1] == whole[:-60]
    assert all(steps[-1].startswith(step) for step in steps)


@pytest.mark.parametrize(
    ("text", "tokens", "surprisal", "reason"),
    [
        ("今天天气很好，我们去公园散步。" * 9, 120, 200, "reads only 0% of this text's letters"),
        ("We are met.", 4, 9, "4 tokens are too few"),
        ("12, 13, 14, and " * 30, 200, 300, "mostly digits"),
        ("we are met on a field " * 30, 180, 300, "repeats itself"),
        (ALL_HUMAN[:400], 100, 9, "predictable"),
        (ALL_HUMAN[:400], 100, 150, "use strong marking"),
    ],
)
def test_the_true_reason_is_given_for_a_faint_mark(toy_profile, text, tokens, surprisal, reason):
    found = Watermark(profile=toy_profile).detect(text)
    assert reason in Answer(text, Sampling(), 5, tokens, surprisal, True).why_faint(found, toy_profile.map)


def test_a_card_with_no_kernels_gives_way_to_the_cpu_unless_it_was_asked_for(monkeypatch, caplog):
    monkeypatch.setattr(devices, "may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(devices, "_fault", lambda device: "no kernel image is available")
    assert devices._best_device.__wrapped__() == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(PasaError, match="cuda cannot be used"):
        devices.choose_device("cuda")
    with pytest.raises(PasaError, match="device must be"):
        Watermark(device="graphics")


class Hub(BaseHTTPRequestHandler):
    """Has one repository with only pickled weights, and refuses two others."""

    def do_HEAD(self):
        self.server.asked.append(f"{self.command} {self.path}")
        status = {"private": 401, "gated": 403}.get(
            self.path.split("/")[2], 200 if self.path.endswith("/config.json") else 404
        )
        body = json.dumps({"model_type": "gpt2"}).encode() * (status == 200)
        self.send_response(status)
        headers = {"X-Repo-Commit": "a" * 40, "ETag": '"b"', "Content-Length": len(body)}
        for name, value in (headers | ({"X-Error-Code": "EntryNotFound"} if status == 404 else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_GET = do_POST = do_HEAD

    def log_message(self, *_):
        pass


def test_the_hubs_refusals_are_explained_and_no_conversion_is_requested(tmp_path):
    script = """
from pasa_core.backends.transformers_batch import load_network
for name in ("private", "gated", "pickled"):
    try: load_network(f"someone/{name}")
    except ValueError as error: print(error)
"""
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.asked = []
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        own = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        own |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        private, gated, pickled = subprocess.check_output(
            [sys.executable, "-c", script], env=own, text=True
        ).splitlines()
        hub.shutdown()
    assert all("hf auth login" in advice for advice in (private, gated))
    assert "safetensors" in pickled
    assert [asked for asked in hub.asked if re.search("POST|commits|discussions", asked)] == []
