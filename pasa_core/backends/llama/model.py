"""The weights, shared by every batch, and one forward pass."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from .layers import Block, RMSNorm, RotaryEmbedding, interleave
from .linear import BLOCK, HalfLinear, Int8Linear, mix

NARROWEST_INT8 = 960  # hidden size. SmolLM2-135M, at 576, strays 0.015 nats in eight bits


def supports(config: Any) -> bool:
    """Whether this processor and this architecture can use this decoder."""
    return (
        "fbgemm" in torch.backends.quantized.supported_engines
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and config.model_type == "llama"
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in ("default", "llama3")
        and not (config.attention_bias or config.mlp_bias)
        and not any(size % BLOCK for size in (config.hidden_size, config.intermediate_size, config.head_dim))
    )


class Llama:
    def __init__(self, source: Any) -> None:
        self.source, self.config = source, source.config
        linear = Int8Linear if self.config.hidden_size >= NARROWEST_INT8 else HalfLinear
        self.blocks = [Block(layer, linear) for layer in source.model.layers]
        self.norm, self.head = RMSNorm(source.model.norm), linear(source.lm_head.weight)
        self.first_position = lru_cache(64)(self._first_position)

    def _first_position(self, token: int) -> tuple[Tensor, Tensor]:
        """Its cache [layer, 2, group, dim] and its logits [1, vocabulary], from the checkpoint's own weights.

        Every later position attends to the first, whose activations are too extreme for eight bits.
        """
        output = self.source(torch.tensor([[token]]), use_cache=True)
        dim, layers = self.config.head_dim, output.cache.layers
        cache = [torch.cat([interleave(layer.keys, dim), mix(layer.values.float())]) for layer in layers]
        return torch.stack(cache)[:, :, :, 0], output.logits[0].float()

    def hidden_states(self, tokens: Tensor, positions: Tensor, cache: Tensor, visible: Tensor | None) -> Tensor:
        """[stream × step, hidden] for `tokens` at `positions`, both [stream, step].

        The tokens fill the last slots of `cache` [layer, 2, stream, group, slot, dim]. `visible` [stream, step, slot]
        says what each may attend to; None means all.
        """
        mask = None
        if visible is not None:
            heads_in_group = self.config.num_attention_heads // self.config.num_key_value_heads
            mask = torch.where(visible, 0.0, -torch.inf).repeat(1, heads_in_group, 1)[:, None]
        x = self.source.model.embed_tokens(tokens.flatten()).float()
        rotary = RotaryEmbedding(self.source, positions)
        for block, its_cache in zip(self.blocks, cache, strict=True):
            block(x, rotary, its_cache, mask)
        return x

    def logits(self, hidden_states: Tensor) -> Tensor:
        """From [token, hidden] to [token, vocabulary]."""
        return self.head(self.norm(hidden_states))
