"""Max pooling, global average pooling and RoPE, all with the channels last."""

from collections.abc import Iterator
from functools import partial

import lutra
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from families import native, onednn, xnnpack
from families.cell import (
    FLOATS,
    KERNEL_LIBRARIES,
    Case,
    Cell,
    Shape,
    Table,
    Tensors,
    quantized,
    text,
)
from families.frameworks import onnx_runtime, pytorch

# To PyTorch an image is NCHW, whatever its strides.
NCHW, NHWC = "permute(0, 3, 1, 2)", "permute(0, 2, 3, 1)"


def max_pooling(datatype: str, image: Shape, size: int) -> Cell:
    tensors, stride, padding = Tensors(), 2, (size - 1) // 2
    x = tensors.normal((1, *image), datatype, 40)
    padded = np.pad(x, [(0, 0), (padding,) * 2, (padding,) * 2, (0, 0)], "edge").astype(np.float32)
    expected = sliding_window_view(padded, (size, size), (1, 2))[:, ::stride, ::stride].max((4, 5))
    y = tensors.empty(expected.shape, datatype)
    call = f"torch.max_pool2d(x.{NCHW}, {size}, {stride}, {padding}).{NHWC}"
    peers = {
        "XNNPACK": xnnpack.max_pooling(x, y, size, stride, padding),
        "oneDNN": onednn.pooling("max", x, y, size, stride, padding),
    }
    if datatype in FLOATS:
        peers["PyTorch"] = pytorch(call, x=x)
    else:
        # It has no float pooling with the channels last.
        geometry = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [padding] * 4}
        peers["ONNX Runtime"] = onnx_runtime("NhwcMaxPool", [x], y, (), "com.microsoft", **geometry)
    ours = partial(lutra.max_pool, x, size, stride, padding, out=y)
    return Cell(x.size, y, expected, ours, peers, native.read_loops(x), allowed=0)


def global_average(datatype: str, image: Shape, family: str) -> Cell:
    """Lutra has it both as a mean and as one window. A peer that has both may use either."""
    tensors, (side, _, channels) = Tensors(), image
    x, y = tensors.normal((1, *image), datatype, 40), tensors.empty((1, 1, 1, channels), datatype)
    matrix, row = x.reshape(-1, channels), y.reshape(1, -1)
    peers = {
        "XNNPACK": xnnpack.reduce("mean", matrix, row, 0),
        "oneDNN": onednn.pooling("average", x, y, side, 1, 0) + onednn.reduce("mean", matrix, row),
    }
    if datatype in FLOATS:
        peers["ONNX Runtime"] = onnx_runtime("ReduceMean", [matrix], row, [np.array([0])])
        peers["PyTorch"] = pytorch("torch.mean(x, 0, True, out=y)", x=matrix, y=row)
    else:
        sides = [np.array(1, np.float32), np.array(0, x.dtype)] * 2
        peers["ONNX Runtime"] = onnx_runtime(
            "QLinearGlobalAveragePool", [x], y, sides, "com.microsoft", channels_last=1
        )
    ours = {
        "mean": partial(lutra.mean, quantized(x), (1, 2), keepdims=True, out=quantized(y)),
        "pooling": partial(lutra.average_pool, quantized(x), side, 1, out=y),
    }[family]
    return Cell(x.size, y, matrix.astype(np.float64).mean(0), ours, peers, native.read_loops(x))


def rope(datatype: str, shape: Shape) -> Cell:
    """The peers' tables have the input's datatype, and Lutra's are fp32."""
    tensors, (tokens, heads, channels) = Tensors(), shape
    x, y = tensors.normal((1, *shape), datatype), tensors.empty((1, *shape), datatype)
    angles = np.outer(np.arange(1, tokens + 1), 1e4 ** (-np.arange(0, channels, 2) / channels))
    cosines, sines = (tensors.holding(each(angles), "fp32") for each in (np.cos, np.sin))
    first, second = np.split(x.astype(np.float64), 2, -1)
    turned = (first + 1j * second) * np.exp(1j * angles)[:, None]
    expected = np.concatenate([turned.real, turned.imag], -1)
    narrow = [cosines.astype(x.dtype), sines.astype(x.dtype)]
    c, s = (np.tile(table, 2)[:, None] for table in narrow)
    half, flat = channels // 2, (1, tokens, heads * channels)
    constants = [*narrow, np.arange(tokens)[None]]
    peers = {
        "XNNPACK": xnnpack.rope(x, y, cosines, sines),
        "ONNX Runtime": onnx_runtime(
            "RotaryEmbedding", [x.reshape(flat)], y.reshape(flat), constants, num_heads=heads
        ),
        # As its language models write it.
        "PyTorch": pytorch(
            f"x * c + torch.cat([-x[..., {half}:], x[..., :{half}]], -1) * s", x=x, c=c, s=s
        ),
    }
    ours = partial(lutra.rope, x, cosines, sines, out=y)
    return Cell(x.size, y, expected, ours, peers, native.read_loops(x))


def cases() -> Iterator[Case]:
    # Few peers have these 16-bit operators, whose larger ratios would swamp the mean.
    usual, rare = "Max pooling, global average and RoPE", "fp16 pooling and bf16 RoPE"
    for datatype, group in ("fp32", usual), ("qint8", usual), ("fp16", rare):
        for image, size in ((112, 112, 64), 3), ((56, 56, 128), 2):
            label = f"max pooling {datatype}, {size} x {size} / 2 on {text(image)}"
            yield Case(group, label, partial(max_pooling, datatype, image, size))
        for family in "mean", "pooling":
            label = f"global average {datatype} as {family}, 7 x 7 x 512"
            yield Case(group, label, partial(global_average, datatype, (7, 7, 512), family))
    for datatype, group in ("fp32", usual), ("fp16", usual), ("bf16", rare):
        label = f"RoPE {datatype}, 128 x 12 x 64"
        yield Case(group, label, partial(rope, datatype, (128, 12, 64)))


TABLE = Table("Pooling and RoPE", KERNEL_LIBRARIES, "read loop", cases())
