"""Every torch operation that may run on a GPU, against torch's own table of kernels for CUDA and for Apple's MPS."""

from pathlib import Path

import pytest
import torch
import torchgen
import yaml
from conftest import HUMAN
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoModelForCausalLM, PreTrainedModel

from pasa_core import PasaError, Watermark
from pasa_core.backends.models import LanguageModel, load_model
from pasa_core.rewriting.entailment import means_the_same
from pasa_lab.attacks import Attacker

TABLE = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
T5 = "google-t5/t5-small"


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.used, self.in_float64 = set(), set()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result = operation(*arguments, **options or {})
        self.used.add(name := operation.name().removeprefix("aten::"))
        if getattr(result, "dtype", None) == torch.float64:
            self.in_float64.add(name)
        return result


@pytest.fixture(scope="module")
def has_kernel():
    entries = {entry["func"].partition("(")[0]: entry for entry in yaml.load(TABLE.read_text(), yaml.CSafeLoader)}

    def look_up(name, device):
        entry = entries[name]
        keys = {key for listed in entry.get("dispatch", ()) for key in listed.split(", ")}
        if device in keys or any(key.startswith("Composite") for key in keys):
            return True
        if "structured_delegate" in entry:
            return look_up(entry["structured_delegate"], device)
        return not keys or (device == "CUDA" and "ufunc_inner_loop" in entry)

    return look_up


def test_the_table_knows_what_mps_lacks(has_kernel):
    assert (has_kernel("cudnn_convolution", "CUDA"), has_kernel("cudnn_convolution", "MPS")) == (True, False)


def test_a_model_that_does_not_fit_on_the_card_gives_advice(toy_model, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB.")

    monkeypatch.setattr(PreTrainedModel, "to", full)
    with pytest.raises(PasaError, match="too little memory"):
        LanguageModel(toy_model, "cuda")


def test_both_have_every_operation(has_kernel, tiny_model, monkeypatch):
    watermark, attacker = Watermark(model=tiny_model, device="cpu"), Attacker(span_model=T5, translators=(T5, T5))
    model, network, text = load_model(tiny_model, "cpu"), AutoModelForCausalLM.from_pretrained(tiny_model), HUMAN[:120]
    monkeypatch.setattr(model, "decoder", None)  # as on a GPU

    with Recorder() as recorder:
        list(watermark.completions(["Hi", "A longer one"], max_tokens=16, mode="strong"))
        model.surprisal([1], [5, 6])
        config = watermark.for_transformers()
        network.generate(torch.tensor([[5]]), do_sample=True, max_new_tokens=3, watermarking_config=config)
        means_the_same("A dog ran.", "A hound ran.")
        for attack in ("replace", "span", "translate"):
            attacker.run(attack, [text], 0.3, 0)
    used = {name for name in recorder.used if not name.endswith("_for_cpu")}  # each device has its own attention
    assert len(used) > 40
    assert [(name, device) for name in sorted(used) for device in ("CUDA", "MPS") if not has_kernel(name, device)] == []
    assert not recorder.in_float64  # MPS has none
