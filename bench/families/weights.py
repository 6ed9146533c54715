"""A layer's weights in each format, and how Lutra and XNNPACK are given them."""

import functools
import math
from dataclasses import dataclass

import gguf
import numpy as np

from families import c_api, real_layers
from families.cell import DTYPES, Array, Shape, Tensors

BLOCK = 32
# Where each of GGUF's blocks has a scale or an offset in fp16. MXFP4 has an exponent, at 0.
GGUF = {
    **dict.fromkeys(["q4_0", "q5_0", "q8_0", "iq4_nl", "iq4_xs"], (0,)),
    **dict.fromkeys(["q4_1", "q5_1", "q4_k", "q5_k"], (0, 2)),
    "q6_k": (208,),
    "mxfp4": (),
}


@dataclass
class Weights:
    # A datatype of Lutra's, or one of GGUF's formats.
    format: str
    # The real values, as [output channels, input channels].
    values: Array
    data: Array
    # A column for each block of a row. Unsigned codes have a zero point of 8.
    scales: Array | None = None

    @property
    def in_blocks(self) -> bool:
        return self.scales is not None and self.scales.shape[1] > 1

    @functools.cached_property
    def source(self) -> Array:
        """All the bytes that say what the weights are."""
        parts = [self.data] if self.scales is None else [self.data, self.scales]
        return np.concatenate([x.view(np.uint8).ravel() for x in parts])

    @functools.cached_property
    def _zero_points(self) -> Array | None:
        if self.format != "quint4" or self.scales is None:
            return None
        return np.full(self.scales.size // 2 + 1, 0x88, np.uint8)

    def pack(self, operators: c_api.Operators) -> int:
        given = *self.values.shape, self.data, self.data.nbytes
        if self.format in GGUF:
            number = c_api.VALUES[f"lutra_block_format_{self.format}"]
            return operators.pack("pack_block_weights", number, *given)
        described = None
        if (scales := self.scales) is not None:
            counts = c_api.datatype(scales), BLOCK * self.in_blocks, scales.size
            described = operators.struct("i4,P,P,P,P", *counts, scales, self._zero_points)
        number = c_api.VALUES[f"lutra_datatype_{self.format}"]
        return operators.pack("pack_weights", number, *given, described)

    def for_xnnpack(self) -> tuple[str, tuple[object, ...]]:
        """The end of its call's name, and the arguments between the strides and the flags."""
        rest = self.data, None, -math.inf, math.inf
        if self.scales is None:
            return {"fp32": "f32", "fp16": "f16", "bf16": "bf16_f32"}[self.format], rest
        if self.format == "qint8":
            return "qc8w", (self.scales, *rest)
        if self.in_blocks:
            return "qb4w", (BLOCK, 8, self.scales, *rest)
        return "qc4w", (8, self.scales, *rest)


def quantize(values: Array, bits: int, block: int) -> Weights:
    """Symmetrically. A block's scale is a bf16, which is what XNNPACK takes."""
    tensors, highest = Tensors(), 2 ** (bits - 1) - 1
    blocks = values.reshape(len(values), -1, block)
    scales = tensors.holding(abs(blocks).max(2) / highest, "bf16" if block == BLOCK else "fp32")
    steps = scales.astype(np.float32)[..., None]
    codes = np.rint(blocks / steps)
    values = tensors.holding((codes * steps).reshape(values.shape), "fp32")
    data = tensors.holding(codes.reshape(values.shape), "qint8")
    if bits == 8:
        return Weights("qint8", values, data, scales)
    pairs = (data[:, ::2] + 8).view(np.uint8) | (data[:, 1::2] + 8).view(np.uint8) << 4
    return Weights("quint4", values, tensors.holding(pairs, "quint8"), scales)


def _random_blocks(name: str, shape: Shape) -> Weights:
    tensors, kind = Tensors(), gguf.GGMLQuantizationType[name.upper()]
    elements, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = tensors.bytes((shape[0], shape[1] // elements, size))
    for offset in GGUF[name]:
        # The upper byte of a positive fp16 near 1 / 256.
        blocks[..., offset + 1] = 0x1C
    if name == "mxfp4":
        blocks[..., 0] = 120 + blocks[..., 0] % 4
    data = blocks.reshape(shape[0], -1)
    return Weights(name, gguf.quants.dequantize(data, kind), data)


@functools.lru_cache(1)
def make(name: str, shape: Shape) -> Weights:
    """The names are those of layers.py."""
    if name in GGUF:
        return _random_blocks(name, shape)
    if name == "int8, real":
        return quantize(real_layers.inputs_and_weights(shape)[1], 8, shape[1])
    tensors = Tensors()
    values = tensors.normal(shape, "fp32", 0.05)
    if name in DTYPES:
        data = tensors.holding(values, name)
        return Weights(name, tensors.holding(data, "fp32"), data)
    return quantize(values, 8 if "int8" in name else 4, BLOCK if "blocks" in name else shape[1])
