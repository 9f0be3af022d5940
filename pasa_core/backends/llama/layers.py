"""The parts of a transformer block. Each is built from the transformers module of the same role."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention, silu

from .linear import Linear, mix

ZERO = torch.zeros(())


def interleave(x: Tensor, head_dim: int) -> Tensor:
    """Reorder each head so that the two numbers that a position rotates together form one complex number."""
    return x.unflatten(-1, (-1, 2, head_dim // 2)).mT.flatten(-3)


class RMSNorm:
    """Normalises [token, hidden], and mixes it for the matrix that follows."""

    def __init__(self, source: Any) -> None:
        self.gain, self.epsilon = source.weight.float(), source.variance_epsilon

    def __call__(self, x: Tensor) -> Tensor:
        if x.shape[0] == 1:  # one stream is bound by the number of operations, and this takes half as many
            scale = (torch.linalg.vector_norm(x).item() ** 2 / x.shape[1] + self.epsilon) ** -0.5
            return mix(torch.addcmul(ZERO, x, self.gain, value=scale))
        return mix(torch.rms_norm(x, self.gain.shape, self.gain, self.epsilon))


class RotaryEmbedding:
    """Rotates queries and keys by their `positions` [stream, step]. All layers share one, and its output buffer."""

    def __init__(self, model: Any, positions: Tensor) -> None:
        heads, groups, dim = model.config.num_attention_heads, model.config.num_key_value_heads, model.config.head_dim
        cos, sin = model.model.rotary_emb(ZERO, positions.reshape(-1, 1))
        factors = torch.ones(positions.numel(), heads + 2 * groups, dim // 2, dtype=torch.complex64)
        factors[:, :-groups] = torch.complex(cos, sin)[..., : dim // 2]  # values stay as they are
        self.factors = factors.flatten(1)
        self.output = torch.empty_like(self.factors)
        by_head = self.output.view(torch.float32).view(*positions.shape, -1, dim).transpose(1, 2)
        self.queries = by_head[:, :heads]
        self.keys_and_values = by_head[:, heads:].unflatten(1, (2, groups)).transpose(0, 1)

    def __call__(self, qkv: Tensor) -> tuple[Tensor, Tensor]:
        """From [token, all heads × dim] to queries [stream, head, step, dim] and [2, stream, group, step, dim]."""
        torch.mul(qkv.view(torch.complex64), self.factors, out=self.output)
        return self.queries, self.keys_and_values


class Attention:
    def __init__(self, source: Any, linear: Linear) -> None:
        qk = interleave(torch.cat([source.q_proj.weight, source.k_proj.weight]).T, source.head_dim)
        v = mix(source.v_proj.weight.T.float().contiguous())  # so that the output is mixed already
        self.qkv, self.out = linear(torch.cat([qk.T, v.T])), linear(source.o_proj.weight)

    def __call__(self, x: Tensor, rotary: RotaryEmbedding, cache: Tensor, mask: Tensor | None) -> Tensor:
        """[token, hidden] in and out. Writes the last slots of `cache` [2, stream, group, slot, dim]."""
        queries, keys_and_values = rotary(self.qkv(x))
        streams, _, steps, dim = queries.shape
        cache.narrow(3, -steps, steps).copy_(keys_and_values)
        # Heads that share keys go in as one run of queries, so that the cache is read once.
        keys, values = cache.unbind()
        output = scaled_dot_product_attention(queries.reshape(streams, keys.shape[1], -1, dim), keys, values, mask)
        if steps > 1:
            output = output.reshape(queries.shape).transpose(1, 2)
        return self.out(output.reshape(x.shape[0], -1))


class FeedForward:
    def __init__(self, source: Any, linear: Linear) -> None:
        self.gate_up = linear(torch.cat([source.gate_proj.weight, source.up_proj.weight]))
        self.down = linear(source.down_proj.weight)

    def __call__(self, x: Tensor) -> Tensor:
        gate, up = self.gate_up(x).chunk(2, 1)
        return self.down(mix(silu(gate).mul_(up)))


class Block:
    def __init__(self, source: Any, linear: Linear) -> None:
        self.attention_norm, self.attention = RMSNorm(source.input_layernorm), Attention(source.self_attn, linear)
        self.mlp_norm, self.mlp = RMSNorm(source.post_attention_layernorm), FeedForward(source.mlp, linear)

    def __call__(self, x: Tensor, rotary: RotaryEmbedding, cache: Tensor, mask: Tensor | None) -> None:
        """Updates `x` [token, hidden] in place."""
        x += self.attention(self.attention_norm(x), rotary, cache, mask)
        x += self.mlp(self.mlp_norm(x))
