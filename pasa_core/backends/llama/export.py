"""One forward pass of a Llama as an ONNX graph, from transformers' weights. `Decoder.run` describes its inputs.

Granite is a Llama with a few constant factors.
"""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto
from scipy.linalg import hadamard

from .graph import Graph

BLOCK = 64
HADAMARD = (hadamard(BLOCK) / BLOCK**0.5).astype(np.float32)
TINY, STEP, ZERO = np.float32(1e-12), np.float32(1 / 127), np.uint8(128)


def _head_dim(config: Any) -> int:
    return getattr(config, "head_dim", config.hidden_size // config.num_attention_heads)


def supports(config: Any) -> bool:
    return (
        config.model_type in ("llama", "granite")
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in ("default", "llama3")
        and not (config.attention_bias or config.mlp_bias or getattr(config, "quantization_config", None))
        and not any(
            size % BLOCK
            for size in (config.hidden_size, config.intermediate_size, config.num_attention_heads * _head_dim(config))
        )
    )


def _floats(*modules: Any) -> np.ndarray:
    """Their weights, one below the other."""
    return np.concatenate([module.weight.float().numpy() for module in modules])


class LlamaGraph:
    def __init__(self, network: Any, path: Path) -> None:
        self.op = op = Graph(path)
        config, model = network.config, network.model
        self.heads, self.groups, self.dim = config.num_attention_heads, config.num_key_value_heads, _head_dim(config)
        self.residual = getattr(config, "residual_multiplier", 1)
        tokens, positions = (op.input(name, np.int64, "token") for name in ("tokens", "positions"))
        self.queries = op.input("queries", np.int64, "stream", self.groups, "query", 2)
        self.answers = op.input("answers", np.int64, "token", self.heads, 3)
        self.slots = op.input("slots", np.int64, "token", self.groups, 3)
        self.mask = op.input("mask", np.float32, "stream", 1, "query", "slot")
        wanted = op.input("wanted", np.int64, "wanted")

        turns = np.arange(self.heads + 2 * self.groups)[:, None] < self.heads + self.groups  # values stay as they are
        positions = op("Reshape", op("Cast", positions, to=TensorProto.FLOAT), [-1, 1, 1])
        angles = op("Mul", positions, turns * model.rotary_emb.inv_freq.float().numpy())
        self.rotation = op("Cos", angles), op("Sin", angles)
        embeddings = (_floats(model.embed_tokens) * getattr(config, "embedding_multiplier", 1)).astype(np.float16)
        x = op("Cast", op("Gather", embeddings, tokens), to=TensorProto.FLOAT)
        caches = []
        for number, layer in enumerate(model.layers):
            attended, cache = self.attention(self.norm(x, layer.input_layernorm), layer.self_attn, number)
            x = op("Add", x, attended)
            x = op("Add", x, self.feed_forward(self.norm(x, layer.post_attention_layernorm), layer.mlp))
            caches += cache
        last = self.norm(op("Gather", x, wanted), model.norm)
        op.save(self.linear(last, network.lm_head, factor=1 / getattr(config, "logits_scaling", 1)), *caches)

    def linear(self, x: str, *modules: Any, factor: float = 1) -> str:
        """[token, input] to [token, output], with eight bits for each weight and each activation.

        A Hadamard transform spreads the few huge activations that would swamp eight bits. It is orthogonal, so
        applying it to both the matrix and its input leaves their product unchanged.
        """
        op, weight = self.op, _floats(*modules)
        weight = (weight.reshape(-1, BLOCK) @ HADAMARD).reshape(weight.shape)
        pairs = weight[:, ::2] + weight[:, 1::2]  # the AVX2 kernel adds these in 16 bits, so they have to fit too
        scales = np.maximum(abs(weight).max(1), abs(pairs).max(1)).clip(TINY) / 127
        levels = np.rint(weight / scales[:, None]).astype(np.int8).T
        x = op("Reshape", op("MatMul", op("Reshape", x, [-1, BLOCK]), HADAMARD), [-1, weight.shape[1]])
        peak = op("Max", op("ReduceMax", op("Abs", x), [1]), TINY)  # each row's own, so no text affects another
        x = op("QuantizeLinear", op("Div", x, peak), STEP, ZERO)
        return op("Mul", op("MatMulIntegerToFloat", x, levels, STEP, scales * factor, ZERO), peak)

    def norm(self, x: str, source: Any) -> str:
        return self.op("RMSNormalization", x, _floats(source), epsilon=source.variance_epsilon)

    def feed_forward(self, x: str, source: Any) -> str:
        both = self.linear(x, source.gate_proj, source.up_proj)
        gate, up = self.op.many(2, "Split", both, axis=1, num_outputs=2)
        silu = self.op("QuickGelu", gate, alpha=1.0)
        return self.linear(self.op("Mul", silu, up), source.down_proj, factor=self.residual)

    def attention(self, x: str, source: Any, layer: int) -> tuple[str, list[str]]:
        """[token, hidden], and the layer's cache with the tokens' keys and values in their slots."""
        op, counts = self.op, [self.heads, self.groups, self.groups]
        qkv = op("Reshape", self.linear(x, source.q_proj, source.k_proj, source.v_proj), [0, -1, self.dim])
        q, *entries = op.many(3, "Split", op("RotaryEmbedding", qkv, *self.rotation, num_heads=1), counts, axis=1)
        given = [op.input(f"{kind}{layer}", np.float32, "stream", self.groups, "slot", self.dim) for kind in "kv"]
        cache = [op("ScatterND", old, self.slots, new) for old, new in zip(given, entries, strict=True)]
        attended = op("Attention", op("GatherND", q, self.queries), *cache, self.mask, scale=source.scaling)
        merged = op("Flatten", op("GatherND", attended, self.answers))
        return self.linear(merged, source.o_proj, factor=self.residual), cache
