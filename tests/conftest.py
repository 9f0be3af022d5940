import json
import os
import shutil
import subprocess
import sys
import time
import zlib
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import pytest
from hypothesis import settings

from pasa_core import Profile, Watermark
from pasa_core.backends.hub import DEFAULT_MODEL, DEFAULT_SURROGATE, load_tokenizer
from pasa_core.maps.cluster_map import ClusterMap
from pasa_core.maps.lexicon import word_of
from pasa_core.schemes import Fine
from pasa_core.storage import ASSETS
from pasa_lab.attacks import shipped_human_texts
from pasa_lab.bench.harness import chromium, free_port

ROOT = Path(__file__).parent.parent
GOLDEN = ROOT / "tests" / "golden"
KEY = "a key for the tests"
DEMO_KEY = "pasa-public-demo-key"
SMALL_MODEL = DEFAULT_SURROGATE
REWRITER = DEFAULT_MODEL  # a seventh of the default's size
STORY = "Write a long story about a fox who opens a bakery."
EXAMPLES = {
    example["name"]: example["text"] for example in json.loads((ASSETS / "examples.json").read_bytes())["examples"]
}
MARKED, HUMAN = EXAMPLES["Marked"], EXAMPLES["Human"]
ALL_HUMAN = "\n\n".join(shipped_human_texts())
pytest_plugins = ["visitor"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test reads or writes the user's own key, maps or converted models."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", huggingface_hub.constants.HF_HOME)  # which would otherwise follow the next
        patch.setenv(
            "XDG_CACHE_HOME", str(home.parent.parent / "cache" if "PYTEST_XDIST_WORKER" in os.environ else home)
        )
        patch.setenv("XDG_CONFIG_HOME", str(home / "config"))
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        patch.setenv("PASA_KEY", KEY)
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        yield home


@pytest.fixture(scope="session")
def demo():
    return Watermark(DEMO_KEY)


def random_llama(vocabulary):
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    shape = {"hidden_size": 128, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    return LlamaForCausalLM(
        LlamaConfig(vocab_size=vocabulary, num_key_value_heads=1, initializer_range=0.08, **shape)
    ).eval()


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    """A folder with a random Llama and a tokenizer trained here, so it needs no download.

    ▁ marks a word's start, the padding id is 0, and the output layer is wider than the vocabulary.
    """
    from tokenizers import SentencePieceBPETokenizer
    from transformers import PreTrainedTokenizerFast

    trained, folder = SentencePieceBPETokenizer(), tmp_path_factory.mktemp("toy")
    trained.train_from_iterator([ALL_HUMAN], 1000, min_frequency=1, special_tokens=["<pad>", "<s>", "</s>", "<unk>"])
    specials = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=trained._tokenizer, **specials).save_pretrained(folder)
    random_llama(1024).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def toy_profile(toy_model):
    """`fine` on the toy tokenizer, with its words dealt at random into 200 clusters, the first ten of them common."""
    tokenizer, source = load_tokenizer(toy_model)
    words = [word_of(text) for text in tokenizer.decode_batch([[token] for token in range(tokenizer.get_vocab_size())])]
    clusters = np.array([zlib.crc32(word.encode()) % 200 if word else 200 for word in words])
    rarity = np.where(clusters < 10, 60, 76)
    return Profile(
        Fine(),
        ClusterMap(
            "fine", source, 200, clusters, words, rarity, np.zeros((200, 2)), np.zeros(200, int), ["all"], 2, 10
        ),
    )


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A folder with a random Llama on the default tokenizer: fast, and free in every choice."""
    from transformers import AutoTokenizer

    folder = tmp_path_factory.mktemp("tiny")
    random_llama(49152).save_pretrained(folder)
    AutoTokenizer.from_pretrained(DEFAULT_MODEL).save_pretrained(folder)
    return str(folder)


def pasa(*arguments, stdin=None, **environment):
    """The command, in a process of its own."""
    environment = {name: str(value) for name, value in (os.environ | environment).items() if value is not None}
    command = ["pasa", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=environment, timeout=900)


def leaks(key, passphrase, shown):
    """Whether the passphrase shows, or any of the bytes that stand in for it."""
    held = [value for kept in vars(key).values() for value in (kept.values() if isinstance(kept, dict) else [kept])]
    secrets = [value for value in held if isinstance(value, bytes)]
    assert secrets
    forms = [form for secret in secrets for form in (secret.hex(), repr(secret)[2:-1], b64encode(secret).decode())]
    return any(form in shown for form in (passphrase, *forms))


def needs(program, found):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"NO {program.upper()}: install it to run these tests")
    return found


def needs_browser():
    needs("Chromium", chromium())


NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; client_max_body_size 32m;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; location {path} {{ proxy_pass {target}/; proxy_set_header Host $host; }} }}
}}"""


@contextmanager
def nginx(folder, target, path="/"):
    """The address of a plain proxy on loopback, which adds no header and drops the port from Host."""
    program, port = needs("nginx", shutil.which("nginx") or shutil.which("/usr/sbin/nginx")), free_port()
    (folder / "nginx.conf").write_text(NGINX.format(port=port, path=path, target=target))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        while not (folder / "nginx.pid").exists() and process.poll() is None:
            time.sleep(0.02)
        try:
            yield f"http://127.0.0.1:{port}{path}"
        finally:
            process.terminate()


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]
