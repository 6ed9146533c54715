"""Resize, group norm, reflect padding, max pooling's indices, gather and scatter."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

import lutra
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from families import native, onednn, xnnpack
from families.cell import (
    KERNEL_LIBRARIES,
    NAMES,
    Array,
    Case,
    Cell,
    Shape,
    Table,
    Tensors,
    Way,
    text,
)
from families.frameworks import onnx_runtime, pytorch
from families.pooling_and_rope import NCHW, NHWC

Mode = Literal["bilinear", "nearest-exact"]


def _copy_of(y: Array) -> list[Way]:
    return native.copy_loops([Tensors().empty(y.shape, NAMES[y.dtype])], y)


def _resampled(x: Array, axis: int, count: int, mode: str) -> Array:
    length = x.shape[axis]
    centers = (np.arange(count) + 0.5) * length / count
    if mode != "bilinear":
        return np.asarray(x.take(centers.astype(int), axis))
    places = np.clip(centers - 0.5, 0, length - 1)
    before, weights = places.astype(int), (places % 1).reshape(-1, *[1] * (3 - axis))
    first, second = x.take(before, axis), x.take(before + 1, axis, mode="clip")
    return np.asarray(first * (1 - weights) + second * weights)


def resize(mode: Mode, datatype: str, image: Shape, size: Shape) -> Cell:
    tensors = Tensors()
    x = tensors.normal((1, *image), datatype, 40)
    y = tensors.empty((1, *size, image[2]), datatype)
    expected = _resampled(_resampled(x.astype(np.float64), 1, size[0], mode), 2, size[1], mode)
    is_bilinear = mode == "bilinear"
    function = "upsample_bilinear2d" if is_bilinear else "_upsample_nearest_exact2d"
    call = f"torch._C._nn.{function}(x.{NCHW}, {[*size]}{', False' * is_bilinear}).{NHWC}"
    constants = [np.empty(0, np.float32), np.empty(0, np.float32), np.array(y.shape)]
    onnx_mode = "linear" if is_bilinear else "nearest"
    peers = {
        "XNNPACK": xnnpack.resize_bilinear(x, y) if is_bilinear else [],
        "ONNX Runtime": onnx_runtime(
            "Resize", [x], y, constants, mode=onnx_mode, nearest_mode="round_prefer_ceil"
        ),
        "oneDNN": onednn.resize(mode, x, y),
        "PyTorch": pytorch(call, x=x),
    }
    ours = partial(lutra.resize, x, size, mode=mode, out=y)
    # The places are rounded to fp32, and some peers' weights for codes to 8 bits.
    allowed = {"fp32": 0.02, "fp16": 0.5, "quint8": 1.5}[datatype]
    return Cell(y.size, y, expected, ours, peers, _copy_of(y), allowed=allowed)


def group_norm(image: Shape, groups: int) -> Cell:
    tensors = Tensors()
    x, y = tensors.normal((1, *image), "fp32"), tensors.empty((1, *image), "fp32")
    weight, bias = tensors.normal(image[2:], "fp32"), tensors.normal(image[2:], "fp32")
    grouped = x.astype(np.float64).reshape(-1, groups, image[2] // groups)
    deviations = np.sqrt(grouped.var((0, 2), keepdims=True) + 1e-5)
    normalized = (grouped - grouped.mean((0, 2), keepdims=True)) / deviations
    call = f"torch.group_norm(x.{NCHW}, {groups}, w, b).{NHWC}"
    peers = {
        "oneDNN": onednn.group_norm(x, y, groups, weight, bias),
        "PyTorch": pytorch(call, x=x, w=weight, b=bias),
    }
    ours = partial(lutra.group_norm, x, groups, weight, bias, out=y)
    expected = normalized.reshape(x.shape) * weight + bias
    return Cell(x.size, y, expected, ours, peers, native.copy_loops([x], y))


def reflect(image: Shape, width: int) -> Cell:
    tensors, widths = Tensors(), [(0, 0), (width, width), (width, width), (0, 0)]
    x = tensors.normal((1, *image), "fp32")
    expected = np.pad(x, widths, "reflect")
    y = tensors.empty(expected.shape, "fp32")
    peers = {
        "ONNX Runtime": onnx_runtime("Pad", [x], y, [np.array(widths).T.ravel()], mode="reflect"),
        "PyTorch": pytorch(f"torch._C._nn.reflection_pad2d(x.{NCHW}, {[width] * 4}).{NHWC}", x=x),
    }
    ours = partial(lutra.pad, x, widths, mode="reflect", out=y)
    return Cell(y.size, y, expected, ours, peers, _copy_of(y), allowed=0)


def pooling_with_indices(image: Shape) -> Cell:
    tensors = Tensors()
    x = tensors.normal((1, *image), "fp32")
    expected = sliding_window_view(x, (3, 3), (1, 2))[:, ::2, ::2].max((4, 5))
    y, places = tensors.empty(expected.shape, "fp32"), tensors.empty(expected.shape, "int64")
    call = f"torch._C._nn.max_pool2d_with_indices(x.{NCHW}, 3, 2)[0].{NHWC}"
    ours = partial(lutra.max_pool_with_indices, x, 3, 2, out=(y, places))
    peers = {"PyTorch": pytorch(call, x=x)}
    return Cell(x.size, y, expected, ours, peers, native.read_loops(x), allowed=0)


def along_rows(shape: Shape, scatters: bool) -> Cell:
    tensors = Tensors()
    x, y = tensors.normal(shape, "fp32"), tensors.empty(shape, "fp32")
    order = tensors.holding(tensors.normal(shape, "fp32").argsort(), "int64")
    if scatters:
        expected = np.take_along_axis(x, order.argsort(), 1)
        peers = {"PyTorch": pytorch("y.scatter_(1, order, x)", x=x, order=order, y=y)}
        put = partial(lutra.put_along_axis, y, order, x, 1)
        return Cell(x.size, y, expected, put, peers, native.copy_loops([x], y), allowed=0)
    peers = {
        "ONNX Runtime": onnx_runtime("GatherElements", [x, order], y, axis=1),
        "PyTorch": pytorch("torch.gather(x, 1, order, out=y)", x=x, order=order, y=y),
    }
    take = partial(lutra.take_along_axis, x, order, 1, out=y)
    expected = np.take_along_axis(x, order, 1)
    return Cell(x.size, y, expected, take, peers, native.copy_loops([x], y), allowed=0)


# A decoder's features, a segmentation's logits, and a photo on its way into a classifier.
RESIZES: list[tuple[Mode, str, Shape, Shape]] = [
    ("bilinear", "fp32", (28, 28, 128), (56, 56)),
    ("bilinear", "fp32", (65, 65, 21), (260, 260)),
    ("bilinear", "fp32", (480, 640, 3), (224, 224)),
    ("bilinear", "fp16", (28, 28, 128), (56, 56)),
    ("bilinear", "quint8", (28, 28, 128), (56, 56)),
    ("bilinear", "quint8", (480, 640, 3), (224, 224)),
    ("nearest-exact", "fp32", (20, 20, 256), (40, 40)),
    ("nearest-exact", "quint8", (240, 320, 3), (480, 640)),
]


def cases() -> Iterator[Case]:
    for mode, datatype, image, size in RESIZES:
        label = f"resize {mode} {datatype}, {text(image)} to {text(size)}"
        yield Case("Resize", label, partial(resize, mode, datatype, image, size))
    others = "Other image operators"
    for image, groups in ((32, 32, 320), 32), ((128, 128, 32), 32):
        label = f"group norm fp32, {groups} groups of {text(image)}"
        yield Case(others, label, partial(group_norm, image, groups))
    for image, width in ((56, 56, 64), 1), ((224, 224, 3), 4):
        label = f"reflect fp32, {text(image)} by {width}"
        yield Case(others, label, partial(reflect, image, width))
    label = "max pooling with indices fp32, 3 x 3 / 2 on 113 x 113 x 64"
    yield Case(others, label, partial(pooling_with_indices, (113, 113, 64)))
    for name in "gather", "scatter":
        label = f"{name} fp32, along rows of 128 x 1000"
        yield Case(others, label, partial(along_rows, (128, 1000), name == "scatter"))


TABLE = Table("Images", KERNEL_LIBRARIES, "copy loop", cases())
