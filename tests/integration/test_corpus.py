"""Ray Data, on a local cluster of two workers."""

import pyarrow as pa
import pytest
from conftest import HUMAN

from pasa_core import Watermark, corpus

ray = pytest.importorskip("ray", reason="needs the ray extra")


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    started = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
    for _ in range(2):
        started.add_node(num_cpus=1, object_store_memory=200_000_000)
    ray.init(address=started.address)
    yield
    ray.shutdown()
    started.shutdown()


def test_a_corpus_is_written_and_scanned_and_a_bad_row_gets_its_error(cluster, tiny_model, monkeypatch, tmp_path):
    monkeypatch.delenv("PASA_KEY")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))  # no key yet: it has to be made here, once
    prompts = [None, "a " * 3000, " ", *(f"Prompt {number}" for number in range(45))]
    table = pa.table({"id": range(48), "prompt": prompts})
    dataset = ray.data.from_arrow([table[first : first + 16] for first in range(0, 48, 16)])
    written = corpus.generate(dataset, Watermark(model=tiny_model), workers=2, max_tokens=60).take_all()
    written.sort(key=lambda row: row["id"])
    for row, cause in zip(written, ("must be a string", "Shorten the prompt", "empty"), strict=False):
        assert (row["text"], cause in row["error"]) == (None, True)
    assert all(row["watermarked"] and not row["error"] for row in written[3:])

    texts = [written[5]["text"].encode(), HUMAN.encode() + b"\xe9", None, b"a" * 2_000_001, bytes(range(32)) * 9]
    broken = pa.array(texts).view(pa.string())
    found = corpus.scan(ray.data.from_arrow(pa.table({"text": broken})), Watermark()).drop_columns(["text"]).take_all()
    assert [row["watermarked"] for row in found] == [True, False, None, None, None]
    assert [bool(row["error"]) for row in found] == [False, False, True, True, True]
