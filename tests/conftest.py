import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from pasa_core import Watermark
from pasa_core.hub import DEFAULT_MODEL, DEFAULT_SURROGATE
from pasa_core.storage import ASSETS
from pasa_lab.attacks import shipped_human_texts

ROOT = Path(__file__).parent.parent
KEY = "a key for the tests"
DEMO_KEY = "pasa-public-demo-key"
SMALL_MODEL = DEFAULT_SURROGATE
STORY = "Write a long story about a fox who opens a bakery."
EXAMPLES = {
    example["name"]: example["text"] for example in json.loads((ASSETS / "examples.json").read_bytes())["examples"]
}
MARKED, HUMAN = EXAMPLES["Marked"], EXAMPLES["Human"]
ALL_HUMAN = "\n\n".join(shipped_human_texts())

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test reads or writes the user's own key or maps."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(home / "config"))
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        patch.setenv("PASA_KEY", KEY)
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        yield home


@pytest.fixture(scope="session")
def demo():
    return Watermark(DEMO_KEY)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A folder with a random Llama on the default tokenizer: fast, and free in every choice."""
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("tiny")
    shape = {"hidden_size": 128, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = LlamaConfig(vocab_size=49152, num_key_value_heads=1, initializer_range=0.08, **shape)
    LlamaForCausalLM(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(DEFAULT_MODEL).save_pretrained(folder)
    return str(folder)


def pasa(*arguments, stdin=None, **environment):
    """The command, in a process of its own."""
    environment = {name: str(value) for name, value in (os.environ | environment).items() if value is not None}
    command = ["pasa", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=environment, timeout=900)


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]
