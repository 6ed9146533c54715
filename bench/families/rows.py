"""Softmax and the norms, along the rows of a matrix."""

from collections.abc import Iterator
from functools import partial

import lutra
import numpy as np

from families import native, onednn, xnnpack
from families.cell import (
    FLOATS,
    KERNEL_LIBRARIES,
    UNIT,
    Case,
    Cell,
    Shape,
    Table,
    Tensors,
    quantized,
    text,
)
from families.frameworks import onnx_runtime, pytorch

ATTENTION = (1536, 128), (2364, 197)
NORMALIZED: list[Shape] = [(128, 768), (1, 576)]
EPSILON = 1e-5


def softmax(datatype: str, shape: Shape) -> Cell:
    """Codes have a scale of 1, as oneDNN takes no other, and go to a scale of 1/256."""
    tensors = Tensors()
    x, y = tensors.normal(shape, datatype), tensors.empty(shape, datatype)
    powers = np.exp(x.astype(np.float64))
    expected, target = powers / powers.sum(1, keepdims=True), UNIT
    peers = {"XNNPACK": xnnpack.softmax(x, y), "oneDNN": onednn.softmax(x, y)}
    if datatype in FLOATS:
        peers["ONNX Runtime"] = onnx_runtime("Softmax", [x], y)
        peers["PyTorch"] = pytorch("torch._softmax(x, 1, False, out=y)", x=x, y=y)
    else:
        codes = np.iinfo(y.dtype)
        target = lutra.Quantization(1 / 256, codes.min)
        expected = np.minimum(np.rint(256 * expected) + codes.min, codes.max)
        sides = [
            value
            for side in (UNIT, target)
            for value in (np.array(side.scale, np.float32), np.array(side.zero_point, y.dtype))
        ]
        peers["ONNX Runtime"] = onnx_runtime(
            "QLinearSoftmax", [x], y, sides, "com.microsoft", axis=-1, opset=13
        )
    ours = partial(lutra.softmax, quantized(x), out=quantized(y, target))
    return Cell(x.size, y, expected, ours, peers, native.copy_loops([x], y))


def normalize(name: str, datatype: str, shape: Shape) -> Cell:
    """Layer norm has a weight and a bias, and RMS norm a weight."""
    tensors, n = Tensors(), shape[1]
    x, y = tensors.normal(shape, datatype), tensors.empty(shape, datatype)
    weight = tensors.normal((n,), datatype, 1)
    bias = tensors.normal((n,), datatype, 1) if name == "layer" else None
    real = x.astype(np.float64)
    if name == "layer":
        real -= real.mean(1, keepdims=True)
    expected = real / np.sqrt((real**2).mean(1, keepdims=True) + EPSILON) * weight.astype(float)
    peers = {
        "XNNPACK": xnnpack.normalize(x, y, EPSILON, weight, bias),
        "oneDNN": onednn.normalize(x, y, EPSILON, weight, bias),
    }
    if bias is None:
        peers["ONNX Runtime"] = onnx_runtime("RMSNormalization", [x], y, [weight], epsilon=EPSILON)
        peers["PyTorch"] = pytorch(f"torch.rms_norm(x, [{n}], w, {EPSILON})", x=x, w=weight)
    else:
        expected += bias.astype(float)
        node, call = "LayerNormalization", f"torch.layer_norm(x, [{n}], w, b, {EPSILON})"
        peers["ONNX Runtime"] = onnx_runtime(node, [x], y, [weight, bias], epsilon=EPSILON)
        peers["PyTorch"] = pytorch(call, x=x, w=weight, b=bias)
    ours = partial(getattr(lutra, f"{name}_norm"), x, weight, bias, eps=EPSILON, out=y)
    return Cell(x.size, y, expected, ours, peers, [native.memcpy(x, y)])


def softmax_cases() -> Iterator[Case]:
    def case(rows: str, datatype: str, shape: Shape) -> Case:
        group = f"{datatype if datatype in FLOATS else '8-bit'} softmax, {rows}"
        return Case(group, f"softmax {datatype}, {text(shape)}", partial(softmax, datatype, shape))

    yield from (case("attention rows", "fp32", shape) for shape in ATTENTION)
    yield case("one long row", "fp32", (1, 49152))
    yield case("rows of 10", "fp32", (4096, 10))
    for datatype in "fp16", "bf16", "qint8", "quint8":
        yield from (case("attention rows", datatype, shape) for shape in ATTENTION)


def norm_cases() -> Iterator[Case]:
    for datatype in FLOATS:
        for name, title in ("layer", "layer"), ("rms", "RMS"):
            for shape in NORMALIZED:
                group = f"fp32 {title} norm" if shape[0] > 1 else "fp32 norms, one row"
                if datatype != "fp32":
                    group = "16-bit norms" + ", one row" * (shape[0] == 1)
                label = f"{title} norm {datatype}, {text(shape)}"
                yield Case(group, label, partial(normalize, name, datatype, shape))


SOFTMAX = Table("Softmax", KERNEL_LIBRARIES, "copy loop", softmax_cases())
NORMS = Table("Norms", KERNEL_LIBRARIES, "memcpy", norm_cases())
