"""Matrix products with eight-bit or sixteen-bit weights."""

import warnings

import torch
from scipy.linalg import hadamard
from torch import Tensor

BLOCK = 64
HADAMARD = torch.tensor(hadamard(BLOCK) / BLOCK**0.5, dtype=torch.float32)
int8_product = torch.ops.quantized.linear_dynamic.op  # past a Python wrapper that takes 4% of a step


def mix(x: Tensor) -> Tensor:
    """A Hadamard transform of the last axis. It spreads the few huge activations that would swamp eight bits.

    It is orthogonal, so mixing both a matrix and its input leaves their product unchanged.
    """
    return x.reshape(-1, BLOCK).mm(HADAMARD).view_as(x)


class Int8Linear:
    """`x @ weight.T` for a mixed `x` [token, input], with eight bits for each weight and each activation."""

    def __init__(self, weight: Tensor) -> None:
        weight = mix(weight.float())
        # The AVX2 kernel adds neighbouring products in 16 bits, so a pair's sum has to fit as well.
        pairs = weight[:, ::2] + weight[:, 1::2]
        scales = torch.maximum(weight.abs().amax(1), pairs.abs().amax(1)).clamp_min(1e-12) / 127
        zeros = torch.zeros(len(scales), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # deprecated, hence the cap on torch's version
            quantized = torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8)
        self.packed = torch.ops.quantized.linear_prepack(quantized, None)

    def __call__(self, x: Tensor) -> Tensor:
        """[token, output]. Overwrites `x`."""
        if x.shape[0] == 1:
            return int8_product(x, self.packed, False)
        peak = x.abs().amax(1, keepdim=True).clamp_min_(1e-12)  # the kernel has one scale for all rows
        return int8_product(x.div_(peak), self.packed, False).mul_(peak)


class HalfLinear:
    """The same with 16-bit weights: slower, but all but exact."""

    def __init__(self, weight: Tensor) -> None:
        self.packed = torch.ops.quantized.linear_prepack_fp16(mix(weight.float()), None)

    def __call__(self, x: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(x, self.packed)


Linear = type[Int8Linear | HalfLinear]
