"""A lean decoder for Llama-shaped models on x86 processors.

Decoding is bound by reading the weights, so one byte a weight is what makes it fast.
"""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention, silu

BLOCK = 64
# An orthogonal mix of inputs. It spreads the few huge activations that would swamp eight bits.
ROTATION = torch.tensor(hadamard(BLOCK) / BLOCK**0.5, dtype=torch.float32)
NARROWEST_INT8 = 960  # hidden size. SmolLM2-135M, at 576, strays 0.015 nats in eight bits
CACHE_GROWTH = 256  # positions


def supports(config: Any) -> bool:
    """Whether this processor and this architecture can take the lean path."""
    return (
        "fbgemm" in torch.backends.quantized.supported_engines
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and config.model_type == "llama"
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in ("default", "llama3")
        and not (config.attention_bias or config.mlp_bias)
        and not any(size % BLOCK for size in (config.hidden_size, config.intermediate_size, config.head_dim))
    )


def rotate(x: Tensor) -> Tensor:
    return (x.reshape(-1, BLOCK) @ ROTATION).view(x.shape)


class Int8Linear:
    """`x @ weight.T`, with eight bits for each weight and each activation."""

    def __init__(self, weight: Tensor) -> None:
        weight = rotate(weight.float())
        # The AVX2 kernel adds neighbouring products in 16 bits, so a pair's sum has to fit as well.
        pairs = weight[:, ::2] + weight[:, 1::2]
        scales = torch.maximum(weight.abs().amax(1), pairs.abs().amax(1)).clamp_min(1e-12) / 127
        zeros = torch.zeros(len(scales), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # deprecated, hence the cap on torch's version
            quantized = torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8)
        self.packed = torch.ops.quantized.linear_prepack(quantized, None)

    def __call__(self, x: Tensor) -> Tensor:
        x = rotate(x)
        if len(x) == 1:
            return torch.ops.quantized.linear_dynamic(x, self.packed, False)
        peak = x.abs().amax(1, keepdim=True).clamp_min_(1e-12)  # the kernel has one scale for all rows
        return torch.ops.quantized.linear_dynamic(x.div_(peak), self.packed, False).mul_(peak)


class HalfLinear:
    """`x @ weight.T` with 16-bit weights: slower, but all but exact."""

    def __init__(self, weight: Tensor) -> None:
        self.packed = torch.ops.quantized.linear_prepack_fp16(weight.float(), None)

    def __call__(self, x: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(x, self.packed)


class Layer:
    def __init__(self, source: Any, linear: type[Int8Linear | HalfLinear]) -> None:
        attention, mlp = source.self_attn, source.mlp
        self.attention_gain = source.input_layernorm.weight.float()
        self.qkv = linear(torch.cat([attention.q_proj.weight, attention.k_proj.weight, attention.v_proj.weight]))
        self.out = linear(attention.o_proj.weight)
        self.mlp_gain = source.post_attention_layernorm.weight.float()
        self.gate_up = linear(torch.cat([mlp.gate_proj.weight, mlp.up_proj.weight]))
        self.down = linear(mlp.down_proj.weight)


class LeanLlama:
    """The weights, shared by every batch."""

    def __init__(self, model: Any) -> None:
        self.source = model
        self.config = model.config
        self.epsilon = model.config.rms_norm_eps
        linear = Int8Linear if self.config.hidden_size >= NARROWEST_INT8 else HalfLinear
        self.layers = [Layer(layer, linear) for layer in model.model.layers]
        self.head_gain = model.model.norm.weight.float()
        self.head = linear(model.lm_head.weight)
        self.first_position = lru_cache(64)(self._first_position)

    def _first_position(self, token: int) -> tuple[Tensor, Tensor]:
        """Its cache [layer, key or value, head, dim] and its logits, from the checkpoint's own weights.

        Every later position attends to the first, whose activations are too extreme for eight bits.
        """
        output = self.source(torch.tensor([[token]]), use_cache=True)
        cache = [torch.cat([layer.keys, layer.values]) for layer in output.cache.layers]
        return torch.stack(cache)[:, :, :, 0].float(), output.logits[0].float()

    def norm(self, x: Tensor, gain: Tensor) -> Tensor:
        if len(x) == 1:  # one stream is bound by the number of operations, and this takes half as many
            return (x * gain).mul_((torch.linalg.vector_norm(x).item() ** 2 / len(gain) + self.epsilon) ** -0.5)
        return torch.rms_norm(x, gain.shape, gain, self.epsilon)

    def forward(self, tokens: Tensor, positions: Tensor, cache: Tensor, mask: Tensor | None) -> Tensor:
        """Logits after `tokens` [row, step], which fill the last slots of `cache`.

        `cache` is [layer, key or value, row, head, slot, dim].
        """
        (rows, steps), heads, dim = tokens.shape, self.config.num_attention_heads, self.config.head_dim
        shared = self.config.num_key_value_heads
        x = self.source.model.embed_tokens(tokens.flatten()).float()
        cos, sin = (part[:, None] for part in self.source.model.rotary_emb(x, positions))
        sin[..., : dim // 2].neg_()
        for layer, keys, values, fresh in zip(
            self.layers, cache[:, 0], cache[:, 1], cache[..., -steps:, :], strict=True
        ):
            qkv = layer.qkv(self.norm(x, layer.attention_gain)).view(rows, steps, -1, dim).transpose(1, 2)
            qk = qkv[:, :-shared]
            qk = (qk * cos).addcmul_(qk.roll(dim // 2, -1), sin)
            torch.stack([qk[:, heads:], qkv[:, -shared:]], out=fresh)
            if steps == 1:  # heads that share keys go in as a run of queries, so the cache is read once
                mixed = scaled_dot_product_attention(qk[:, :heads].reshape(rows, shared, -1, dim), keys, values, mask)
            else:
                mixed = scaled_dot_product_attention(qk[:, :heads], keys, values, mask, enable_gqa=True).transpose(1, 2)
            x += layer.out(mixed.reshape(rows * steps, -1))
            gate, up = layer.gate_up(self.norm(x, layer.mlp_gain)).chunk(2, 1)
            x += layer.down(silu(gate).mul_(up))
        return self.head(self.norm(x.view(rows, steps, -1)[:, -1], self.head_gain))


class LeanBatch:
    """Rows being decoded. Prompts end at the same slot, and are read one by one, so padding costs nothing."""

    def __init__(self, model: LeanLlama, prompts: Sequence[Sequence[int]]) -> None:
        self.model = model
        self.positions = torch.tensor([len(prompt) for prompt in prompts])
        self.used = max(map(len, prompts))
        self.padded = min(map(len, prompts)) < self.used
        config = model.config
        shape = (len(model.layers), 2, len(prompts), config.num_key_value_heads)
        self.cache = torch.zeros(*shape, self.used + CACHE_GROWTH, config.head_dim)
        self.logits = torch.cat([self._read(row, prompt) for row, prompt in enumerate(prompts)])

    def _read(self, row: int, prompt: Sequence[int]) -> Tensor:
        cache = self.cache[:, :, row : row + 1, :, self.used - len(prompt) : self.used]
        cache[:, :, 0, :, 0], logits = self.model.first_position(prompt[0])
        if len(prompt) == 1:
            return logits
        slots = torch.arange(len(prompt))
        return self.model.forward(torch.tensor([prompt[1:]]), slots[None, 1:], cache, slots <= slots[1:, None])

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        """Keep only `rows`, append one token to each, and update `logits`."""
        if len(rows) < len(self.positions):
            for new, old in enumerate(rows):
                if new != old:
                    self.cache[:, :, new, :, : self.used] = self.cache[:, :, old, :, : self.used]
            self.cache, self.positions = self.cache[:, :, : len(rows)], self.positions[list(rows)]
        if self.used == self.cache.shape[4]:
            self.cache = torch.nn.functional.pad(self.cache, (0, 0, 0, CACHE_GROWTH))
        self.used += 1
        mask = torch.arange(self.used) >= self.used - 1 - self.positions[:, None, None, None] if self.padded else None
        self.logits = self.model.forward(
            torch.tensor(tokens)[:, None], self.positions[:, None], self.cache[..., : self.used, :], mask
        )
        self.positions += 1
