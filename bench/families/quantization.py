"""Small floats, blockwise codes, GGUF blocks and dynamic quantization, in the cache."""

from collections.abc import Iterator
from functools import partial

import gguf
import lutra
import numpy as np
from lutra._types import BlockFormat

from families import native, xnnpack
from families.cell import DTYPES, Case, Cell, Table, Tensors, text
from families.frameworks import onnx_runtime, pytorch

SHAPE, BLOCK = (128, 768), 32


def cast(source: str, target: str) -> Cell:
    from onnx.helper import np_dtype_to_tensor_dtype

    tensors = Tensors()
    x, y = tensors.holding(tensors.normal(SHAPE, "fp32"), source), tensors.empty(SHAPE, target)
    peers = {
        "ONNX Runtime": onnx_runtime("Cast", [x], y, to=np_dtype_to_tensor_dtype(y.dtype)),
        "PyTorch": pytorch("y.copy_(x)", x=x, y=y),
    }
    ours, floats = partial(lutra.convert, x, out=y), x if x.itemsize > 1 else y
    expected = x.astype(np.float32).astype(y.dtype)
    return Cell(y.size, y, expected, ours, peers, native.read_loops(floats), allowed=0)


def blockwise(quantizes: bool, axis: int) -> Cell:
    from onnx import TensorProto

    tensors, counts = Tensors(), list(SHAPE)
    counts[axis] //= BLOCK
    x = tensors.normal(SHAPE, "fp32")
    scales = tensors.holding(abs(tensors.normal(tuple(counts), "fp32")) / 8 + 0.5, "fp32")
    spread = scales.repeat(BLOCK, axis)
    steps = np.rint(x / spread).clip(-8, 7)
    halves = steps.astype(np.int8).view(np.uint8).ravel() & 15
    expected = halves[::2] | halves[1::2] << 4
    # ONNX Runtime is told this shape and dtype, and uses the first half of the bytes.
    theirs = tensors.empty(SHAPE, "qint4")
    data = theirs.view(np.uint8).ravel()[: expected.size]
    blocks = lutra.BlockQuantization(scales, None, BLOCK, axis)
    codes = lutra.Quantized(lutra.Packed(data, "int4", SHAPE), blocks)
    node = partial(onnx_runtime, constants=[scales], axis=axis, block_size=BLOCK)
    loops = native.read_loops(x)
    if quantizes:
        peers = {"ONNX Runtime": node("QuantizeLinear", [x], theirs, output_dtype=TensorProto.INT4)}
        ours = partial(lutra.quantize, x, arithmetic="onnx", out=codes)
        return Cell(x.size, data, expected, ours, peers, loops, allowed=0)
    data[...] = expected
    peers = {"ONNX Runtime": node("DequantizeLinear", [theirs], x)}
    return Cell(x.size, x, steps * spread, partial(lutra.dequantize, codes, out=x), peers, loops, 0)


def gguf_blocks(name: BlockFormat, quantizes: bool) -> Cell:
    tensors, kind = Tensors(), gguf.GGMLQuantizationType[name.upper()]
    x = tensors.normal(SHAPE, "fp32")
    expected = gguf.quants.quantize(x, kind)
    blocks, loops = tensors.holding(expected, "quint8"), native.read_loops(x)
    if quantizes:
        pack = partial(lutra.quantize_blocks, x, name, out=blocks)
        return Cell(x.size, blocks, expected, pack, {}, loops, allowed=0)
    unpack = partial(lutra.dequantize_blocks, blocks, name, out=x)
    return Cell(x.size, x, gguf.quants.dequantize(expected, kind), unpack, {}, loops, allowed=0)


def rows(shape: tuple[int, int]) -> Cell:
    tensors = Tensors()
    x, y = tensors.normal(shape, "fp32"), tensors.empty(shape, "qint8")
    lowest = x.min(1, keepdims=True)
    expected = (x - lowest) * 255 / (x.max(1, keepdims=True) - lowest) - 128
    ours, peers = partial(lutra.quantize_rows, x, out=y), {"XNNPACK": xnnpack.quantize_rows(x, y)}
    return Cell(x.size, y, expected, ours, peers, native.read_loops(x), allowed=1.01)


def cases() -> Iterator[Case]:
    for small in (name for name in DTYPES if name.startswith("fp8")):
        for wide in "fp32", "fp16":
            yield Case("To fp8", f"{wide} to {small}", partial(cast, wide, small))
            yield Case("From fp8", f"{small} to {wide}", partial(cast, small, wide))
    for verb in "quantize", "dequantize":
        for axis in 1, 0:
            label = f"{verb} qint4, blocks of {BLOCK} along axis {axis}"
            yield Case(f"Blockwise {verb}", label, partial(blockwise, verb == "quantize", axis))
        for name in "q8_0", "q4_0", "mxfp4":
            yield Case(
                "GGUF blocks", f"{verb} {name}", partial(gguf_blocks, name, verb == "quantize")
            )
    for shape in SHAPE, (1, 4096), (1024, 64):
        yield Case("Dynamic quantization", f"rows of {text(shape)}", partial(rows, shape))


TABLE = Table(
    f"Quantization, on {text(SHAPE)}", ("XNNPACK", "ONNX Runtime", "PyTorch"), "read loop", cases()
)
