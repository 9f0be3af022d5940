"""A converted model in ONNX Runtime. Every batch shares it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...cores import usable_cores
from ..description import Description

PREFILL = 256  # tokens in one pass


class Decoder:
    def __init__(self, graph: Path, about: Description) -> None:
        import onnxruntime

        self.about = about
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.enable_mem_pattern = usable_cores(), False
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # there is none to gain
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        shapes = {given.name: given.shape for given in self.session.get_inputs()}
        self.logits_name, *cache_outputs = (output.name for output in self.session.get_outputs())
        self.cache_names = [*zip([*shapes][-len(cache_outputs) :], cache_outputs, strict=True)]
        self.heads, (_, self.groups, _, self.dim) = shapes["answers"][1], shapes["k0"]

    def empty_cache(self, streams: int, slots: int) -> np.ndarray:
        """[each layer's keys and values, stream, group, slot, dim]"""
        return np.zeros((len(self.cache_names), streams, self.groups, slots, self.dim), np.float32)

    def _layout(self, counts: Sequence[int], slots: np.ndarray, visible: np.ndarray) -> dict[str, np.ndarray]:
        """Heads that share keys make one run of queries, so that the cache is read once.

        Streams with fewer tokens are padded for attention alone. The indices lead there and back.
        """
        sharing, heads = self.heads // self.groups, np.arange(self.heads)
        streams, rows = np.nonzero(np.arange(max(counts)) < np.array(counts)[:, None])
        answers = _indices(streams[:, None], heads // sharing, rows[:, None] * sharing + heads % sharing)
        queries = np.zeros((len(counts), self.groups, max(counts) * sharing, 2), np.int64)
        queries[*answers.transpose(2, 0, 1)] = _indices(np.arange(len(rows))[:, None], heads)
        mask = np.zeros((len(counts), 1, max(counts), visible.shape[1]), np.float32)
        mask[streams, 0, rows] = np.where(visible, np.float32(0), np.float32(-np.inf))
        slots = _indices(streams[:, None], np.arange(self.groups), slots[:, None])
        return {"queries": queries, "answers": answers, "slots": slots, "mask": mask.repeat(sharing, 2)}

    def run(
        self, tokens: Sequence[Sequence[int]], slots: np.ndarray, visible: np.ndarray, cache: np.ndarray, wanted: int
    ) -> np.ndarray:
        """The logits after the last `wanted` of `tokens` [stream][row], whose keys and values go into `cache`.

        `slots` [token] are their places there, and `visible` [token, slot] what each attends to, itself included.
        """
        inputs = self._layout([*map(len, tokens)], slots, visible)
        inputs |= {"tokens": np.concatenate(tokens), "positions": visible.sum(1) - 1}
        inputs["wanted"] = np.arange(len(slots) - wanted, len(slots))
        binding = self.session.io_binding()
        for name, values in inputs.items():
            binding.bind_cpu_input(name, values)
        binding.bind_output(self.logits_name)
        for (given, changed), part in zip(self.cache_names, cache, strict=True):
            memory = ("cpu", 0, np.float32, part.shape, part.ctypes.data)  # the same for both, so nothing is copied
            binding.bind_input(given, *memory)
            binding.bind_output(changed, *memory)
        self.session.run_with_iobinding(binding)
        return binding.get_outputs()[0].numpy()

    def read(self, tokens: Sequence[int], wanted: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """One text from its start: the logits after each of its last `wanted` tokens, and its cache."""
        cache, slots, logits = self.empty_cache(1, len(tokens)), np.arange(len(tokens)), []
        for own in np.array_split(slots, -(-len(tokens) // PREFILL)):
            count = int((own >= len(tokens) - wanted).sum())
            logits.append(
                self.run([tokens[own[0] : own[-1] + 1]], own, slots <= own[:, None], cache, max(count, 1))[:count]
            )
        return np.concatenate(logits), cache


def _indices(*axes: np.ndarray) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*axes), -1)
