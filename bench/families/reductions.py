"""Sums, means, maxima and argmax along one axis of a matrix."""

from collections.abc import Iterator
from functools import partial

import lutra
import numpy as np

from families import native, onednn, xnnpack
from families.cell import KERNEL_LIBRARIES, Case, Cell, Shape, Table, Tensors, quantized, text
from families.frameworks import onnx_runtime, pytorch

# 384 kB of fp32: past the first cache, and within most second ones.
ELEMENTS = 98304


def reduce(name: str, datatype: str, shape: Shape, axis: int) -> Cell:
    tensors = Tensors()
    x = tensors.normal(shape, datatype, 40 if datatype == "qint8" else 2)
    expected = getattr(x.astype(np.float64), name)(axis, keepdims=True)
    y = tensors.empty(expected.shape, "int64" if name == "argmax" else datatype)
    method = "amax" if name == "max" else name
    peers = {"PyTorch": pytorch(f"torch.{method}(x, {axis}, True, out=y)", x=x, y=y)}
    if name == "argmax":
        peers["ONNX Runtime"] = onnx_runtime("ArgMax", [x], y, axis=axis)
    else:
        peers["ONNX Runtime"] = onnx_runtime(f"Reduce{name.title()}", [x], y, [np.array([axis])])
        peers |= {"XNNPACK": xnnpack.reduce(name, x, y, axis), "oneDNN": onednn.reduce(name, x, y)}
    ours = partial(getattr(lutra, name), quantized(x), axis, keepdims=True, out=quantized(y))
    return Cell(x.size, y, expected, ours, peers, native.read_loops(x))


def cases() -> Iterator[Case]:
    def case(group: str, name: str, shape: Shape, axis: int = 1, datatype: str = "fp32") -> Case:
        label = f"{name} {datatype}, {'rows' if axis else 'columns'} of {text(shape)}"
        return Case(group, label, partial(reduce, name, datatype, shape, axis))

    for name in "sum", "mean", "max":
        for n in 3, 8, 16:
            yield case("Sum, mean and max, rows of 3 to 16", name, (ELEMENTS // n, n))
        yield case("Sum, mean and max, rows of 49", name, (2048, 49))
        for shape, axis in ((128, 768), 1), ((1, ELEMENTS), 1), ((128, 768), 0), ((1536, 64), 0):
            yield case("Sum, mean and max, long rows and columns", name, shape, axis)
        for datatype in "fp16", "bf16":
            yield case("Sum, mean and max in 16 bits", name, (128, 768), datatype=datatype)
    for shape in (768, 128), (128, 768), (1, 49152):
        yield case("argmax", "argmax", shape)


TABLE = Table("Reductions", KERNEL_LIBRARIES, "read loop", cases())
