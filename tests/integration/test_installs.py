"""The project away from its checkout: as a wheel, from a git URL, and as a Space."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import httpx
import pytest
from conftest import DEMO_KEY, MARKED, ROOT
from gradio_client import Client
from gradio_client.exceptions import AppError

from pasa_core import Watermark
from pasa_lab.bench.harness import Server

LIBRARIES = sysconfig.get_path("purelib")
BARE_PYTHON = (sys.executable, "-S")  # sees the libraries through PYTHONPATH, but not the editable install
# What matters of ZeroGPU: the function runs in a forked process, which inherits held locks, on pickled arguments, and
# pickles what it yields. It is billed to the visitor whom Gradio's request names, and all that it loads is billed too.
SPACES_STAND_IN = """
import multiprocessing, pickle, threading, time

import torch, transformers

gradio_auto_wrap = lambda function: function

def GPU(duration):
    def decorate(function):
        def work(pipe, arguments):
            transformers.PreTrainedModel.from_pretrained = lambda *_, **__: print("LOADED ON BILLED TIME", flush=True)
            for update in function(*pickle.loads(arguments)):
                pipe.send(update)
            pipe.send(None)

        def load_elsewhere():
            from pasa_core.backends.hub import LOADING

            with LOADING:
                time.sleep(0.3)

        def forked(*arguments):
            from gradio.context import LocalContext

            visitor = getattr(LocalContext.request.get(None), "headers", {}).get("x-ip-token")
            print(f"billed to {visitor}: {1.5 * duration(*arguments):.0f} s", flush=True)
            threading.Thread(target=load_elsewhere).start()
            time.sleep(0.05)
            ours, theirs = multiprocessing.Pipe()
            multiprocessing.get_context("fork").Process(target=work, args=(theirs, pickle.dumps(arguments))).start()
            theirs.close()
            yield from iter(lambda: ours.recv() if ours.poll(60) else 1 / 0, None)
        return forked
    return decorate
"""


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy") / "pasa"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "pasa-*"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Copy"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_outside_the_checkout(copy, tmp_path, tiny_model, source):
    pip, site = [sys.executable, "-m", "pip", "-q"], tmp_path / "site"
    package = f"git+{copy.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, copy], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", site, package], check=True)
    assert all(path.name == "bin" or path.name.startswith("pasa") for path in site.iterdir())

    command, paths = [*BARE_PYTHON, site / "bin" / "pasa"], {"PYTHONPATH": f"{site}{os.pathsep}{LIBRARIES}"}
    options = {"cwd": tmp_path, "env": os.environ | paths, "encoding": "utf-8"}
    text = subprocess.check_output([*command, "generate", "Hi", "--model", tiny_model, "--max-tokens", "60"], **options)
    assert subprocess.check_output([*command, "detect", "-"], input=text, **options).startswith("Watermark found")
    with Server(tmp_path / "log", "app", command=command, **paths) as server:
        assert httpx.get(f"{server.url}/page/static/state/store.js").is_success
        assert Client(server.url, verbose=False).predict(MARKED, key=DEMO_KEY, api_name="/detect")["watermarked"]


def test_a_clean_copy_runs_as_a_zero_gpu_space(copy, tmp_path, tiny_model):
    (tmp_path / "spaces.py").write_text(SPACES_STAND_IN)
    environment = {"SPACE_ID": "someone/pasa", "SYSTEM": "spaces", "SPACES_ZERO_GPU": "true", "GRADIO_SSR_MODE": "true"}
    environment |= {"PYTHONPATH": f"{tmp_path}{os.pathsep}{LIBRARIES}", "PASA_FULL_PRECISION": "1"}  # as on a GPU
    models = ("--model", tiny_model, "--paraphraser", tiny_model, "--rewriter", tiny_model)
    with Server(tmp_path / "log", *models, command=(*BARE_PYTHON, copy / "app.py"), **environment) as space:
        client = Client(space.url, verbose=False, headers={"X-IP-Token": "visitor"})
        with pytest.raises(AppError, match="Send your own"):
            client.predict(MARKED, api_name="/detect")
        text = client.predict("Write a long story.", seed=0, key="mine", api_name="/generate")
        with pytest.raises(AppError, match="Shorten the prompt"):
            client.predict("a " * 3000, key="mine", api_name="/generate")
        order = {"attack": {"attack": "replace", "text": MARKED[:200], "strength": 0.3}}
        event = space.http.post("/gradio_api/call/job", json={"data": [order]}, headers={"X-IP-Token": "page"}).json()
        assert '"text"' in space.http.get(f"/gradio_api/call/job/{event['event_id']}").text
    log = space.log.read_text()
    assert Watermark("mine").detect(text).watermarked
    assert "LOADED ON BILLED TIME" not in log
    assert [int(re.search(rf"billed to {who}: (\d+)", log)[1]) <= 30 for who in ("visitor", "page")] == [True, True]


def test_the_front_matter_names_the_tested_gradio():
    front = dict(re.findall(r"(?m)^(\w+): \"?(.*?)\"?$", (ROOT / "README.md").read_text("utf-8").split("---")[1]))
    assert (front["sdk"], front["app_file"], front["python_version"]) == ("gradio", "app.py", "3.12")
    assert f"gradio=={front['sdk_version']}\n" in (ROOT / "constraints.txt").read_text()
