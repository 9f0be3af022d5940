"""A lean decoder for Llama-shaped models on x86 processors.

Decoding is bound by reading the weights, so one byte a weight is what makes it fast.
"""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from operator import eq
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention, silu

BLOCK = 64
# An orthogonal mix of each matrix's inputs. It spreads the few huge activations that would swamp eight bits.
ROTATION = torch.tensor(hadamard(BLOCK) / BLOCK**0.5, dtype=torch.float32)
ZERO = torch.zeros(())
NARROWEST_INT8 = 960  # hidden size. SmolLM2-135M, at 576, strays 0.015 nats in eight bits
CACHE_GROWTH = 256  # positions
int8_product = torch.ops.quantized.linear_dynamic.op  # past a Python wrapper that takes 4% of a step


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
    return x.reshape(-1, BLOCK).mm(ROTATION).view_as(x)


def pair_up(x: Tensor, dim: int) -> Tensor:
    """Put the two numbers that a position turns together side by side, in each head, to be one complex number."""
    return x.unflatten(-1, (-1, 2, dim // 2)).mT.flatten(-3)


class Int8Linear:
    """`x @ weight.T` for a rotated `x`, with eight bits for each weight and each activation."""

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
        if x.shape[0] == 1:
            return int8_product(x, self.packed, False)
        peak = x.abs().amax(1, keepdim=True).clamp_min_(1e-12)  # the kernel has one scale for all rows
        return int8_product(x.div_(peak), self.packed, False).mul_(peak)


class HalfLinear:
    """The same with 16-bit weights: slower, but all but exact."""

    def __init__(self, weight: Tensor) -> None:
        self.packed = torch.ops.quantized.linear_prepack_fp16(rotate(weight.float()), None)

    def __call__(self, x: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(x, self.packed)


class Layer:
    def __init__(self, source: Any, linear: type[Int8Linear | HalfLinear]) -> None:
        attention, mlp = source.self_attn, source.mlp
        self.attention_gain = source.input_layernorm.weight.float()
        qk = pair_up(torch.cat([attention.q_proj.weight, attention.k_proj.weight]).T, attention.head_dim)
        v = rotate(attention.v_proj.weight.T.float().contiguous())  # so that what attention mixes is rotated already
        self.qkv = linear(torch.cat([qk.T, v.T]))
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
        dim, layers = self.config.head_dim, output.cache.layers
        cache = [torch.cat([pair_up(layer.keys, dim), rotate(layer.values.float())]) for layer in layers]
        return torch.stack(cache)[:, :, :, 0], output.logits[0].float()

    def norm(self, x: Tensor, gain: Tensor) -> Tensor:
        """Normalised and rotated."""
        if x.shape[0] == 1:  # one stream is bound by the number of operations, and this takes half as many
            scale = (torch.linalg.vector_norm(x).item() ** 2 / x.shape[1] + self.epsilon) ** -0.5
            return rotate(torch.addcmul(ZERO, x, gain, value=scale))
        return rotate(torch.rms_norm(x, gain.shape, gain, self.epsilon))

    def forward(self, tokens: Tensor, positions: Tensor, cache: Tensor, mask: Tensor | None) -> Tensor:
        """Logits after `tokens` [row, step], which fill the last slots of `cache`.

        `cache` is [layer, key or value, row, head, slot, dim].
        """
        (rows, steps), heads, dim = tokens.shape, self.config.num_attention_heads, self.config.head_dim
        shared = self.config.num_key_value_heads
        x = self.source.model.embed_tokens(tokens.flatten()).float()
        turns = torch.ones(rows * steps, heads + 2 * shared, dim // 2, dtype=torch.complex64)
        turns[:, :-shared] = torch.complex(*self.source.model.rotary_emb(x, positions.view(-1, 1)))[..., : dim // 2]
        turns = turns.flatten(1)
        # Every layer works in this one buffer, so that its views are made once.
        turned = torch.empty_like(turns)
        qkv = turned.view(torch.float32).view(rows, steps, -1, dim).transpose(1, 2)
        queries, kv = qkv[:, :heads], qkv[:, heads:].unflatten(1, (2, shared)).transpose(0, 1)
        if steps == 1:  # heads that share keys go in as a run of queries, so the cache is read once
            queries = queries.view(rows, shared, -1, dim)
        for layer, keys, values, fresh in zip(
            self.layers, cache[:, 0], cache[:, 1], cache[..., -steps:, :], strict=True
        ):
            torch.mul(layer.qkv(self.norm(x, layer.attention_gain)).view(torch.complex64), turns, out=turned)
            fresh.copy_(kv)
            mixed = scaled_dot_product_attention(queries, keys, values, mask, enable_gqa=True)
            x += layer.out((mixed if steps == 1 else mixed.transpose(1, 2)).reshape(x.shape[0], -1))
            gate, up = layer.gate_up(self.norm(x, layer.mlp_gain)).chunk(2, 1)
            x += layer.down(rotate(silu(gate).mul_(up)))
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
        self.logits = torch.cat([self._read(row, prompt, prompts[0]) for row, prompt in enumerate(prompts)])

    def _read(self, row: int, prompt: Sequence[int], first_prompt: Sequence[int]) -> Tensor:
        """Fill the row's cache. What it shares with the first row, such as a chat template, is not read again."""
        cache = self.cache[:, :, row : row + 1, :, self.used - len(prompt) : self.used]
        known = sum(takewhile(bool, map(eq, prompt[:-1], first_prompt))) if row else 0
        if known:
            cache[..., :known, :] = self.cache[:, :, :1, :, self.used - len(first_prompt) :][..., :known, :]
        else:
            known = 1
            cache[:, :, 0, :, 0], logits = self.model.first_position(prompt[0])
            if len(prompt) == 1:
                return logits
        slots = torch.arange(len(prompt))
        mask = slots <= slots[known:, None]
        return self.model.forward(torch.tensor([prompt[known:]]), slots[None, known:], cache, mask)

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
