"""Comparisons, logical operators and select, on one layer's attention scores."""

from collections.abc import Iterator
from functools import partial

import lutra
import numpy as np

from families import native
from families.cell import Case, Cell, Shape, Table, Tensors, text
from families.frameworks import numpy, onnx_runtime, pytorch

SCORES, MASK, PADDING_MASK = (12, 128, 128), (128, 128), (128,)
# Lutra's names are NumPy's. These are ONNX's and PyTorch's; ONNX has no NotEqual.
COMPARISONS = {
    "equal": ("Equal", "eq"),
    "not_equal": (None, "ne"),
    "less": ("Less", "lt"),
    "less_equal": ("LessOrEqual", "le"),
    "greater": ("Greater", "gt"),
    "greater_equal": ("GreaterOrEqual", "ge"),
}
LOGICAL = {f"logical_{name}": (name.title(), f"logical_{name}") for name in ("and", "or", "xor")}
UNARY = {"logical_not": ("Not", "logical_not(a, out=y)"), "is_nan": ("IsNaN", "isnan(a)")}


def binary(name: str, datatype: str, b_shape: Shape) -> Cell:
    tensors, function = Tensors(), getattr(np, name)
    a, b = tensors.normal(SCORES, datatype), tensors.normal(b_shape, datatype)
    y = tensors.empty(SCORES, "bool")
    node, method = (COMPARISONS | LOGICAL)[name]
    peers = {
        "NumPy": numpy(lambda: function(a, b, out=y)),
        "ONNX Runtime": onnx_runtime(node, [a, b], y) if node else [],
        "PyTorch": pytorch(f"torch.{method}(a, b, out=y)", a=a, b=b, y=y),
    }
    ours = partial(getattr(lutra, name), a, b, out=y)
    return Cell(y.size, y, function(a, b), ours, peers, native.copy_loops([a, b], y))


def unary(name: str, datatype: str) -> Cell:
    tensors, function = Tensors(), np.isnan if name == "is_nan" else np.logical_not
    a, y = tensors.normal(SCORES, datatype), tensors.empty(SCORES, "bool")
    if name == "is_nan":
        a[a > 3] = np.nan
    node, call = UNARY[name]
    peers = {
        "NumPy": numpy(lambda: function(a, out=y)),
        "ONNX Runtime": onnx_runtime(node, [a], y),
        "PyTorch": pytorch(f"torch.{call}", a=a, y=y),
    }
    ours = partial(getattr(lutra, function.__name__), a, out=y)
    return Cell(y.size, y, function(a), ours, peers, native.copy_loops([a], y))


def select(datatype: str, mask_shape: Shape, b_shape: Shape) -> Cell:
    tensors = Tensors()
    mask, y = tensors.normal(mask_shape, "bool"), tensors.empty(SCORES, datatype)
    if mask_shape != SCORES:
        # Causal, or with padding at the end: the peers that branch can predict these.
        mask[...] = np.tri(len(mask)) if mask.ndim == 2 else np.arange(mask.size) < 100
    a, b = tensors.normal(SCORES, datatype), tensors.normal(b_shape, datatype)
    peers = {
        "NumPy": numpy(lambda: np.where(mask, a, b)),
        "ONNX Runtime": onnx_runtime("Where", [mask, a, b], y),
        "PyTorch": pytorch("torch.where(mask, a, b, out=y)", mask=mask, a=a, b=b, y=y),
    }
    ours, loops = partial(lutra.where, mask, a, b, out=y), native.copy_loops([mask, a, b], y)
    return Cell(y.size, y, np.where(mask, a, b), ours, peers, loops, allowed=0)


def cases() -> Iterator[Case]:
    compared: list[tuple[str, str, Shape]] = [(name, "fp32", SCORES) for name in COMPARISONS]
    compared += [("less", each, SCORES) for each in ("fp16", "bf16", "int32", "int64", "qint8")]
    compared += [("less", "fp32", MASK), ("equal", "fp32", ()), ("equal", "int64", ())]
    combined: list[tuple[str, str, Shape]] = [
        (name, "bool", shape) for name in LOGICAL for shape in (SCORES, MASK)
    ]
    combined += [("logical_and", "bool", PADDING_MASK)]
    for group, rows in ("Comparisons", compared), ("Logical operators", combined):
        for name, datatype, shape in rows:
            label = f"{name} {datatype}" + f", with {text(shape)}" * (shape != SCORES)
            yield Case(group, label, partial(binary, name, datatype, shape))
    yield Case("Logical operators", "logical_not bool", partial(unary, "logical_not", "bool"))
    yield Case("Comparisons", "is_nan fp32", partial(unary, "is_nan", "fp32"))
    for datatype in "fp32", "fp16", "qint8", "int64":
        yield Case("Select", f"select {datatype}", partial(select, datatype, SCORES, SCORES))
    for datatype in "fp32", "fp16":
        for mask, b in (MASK, SCORES), (MASK, ()), (PADDING_MASK, ()):
            label = f"select {datatype}, mask of {text(mask)}" + ", with a scalar" * (b == ())
            yield Case("Select", label, partial(select, datatype, mask, b))


TABLE = Table(
    f"Masks, on {text(SCORES)}", ("NumPy", "ONNX Runtime", "PyTorch"), "copy loop", cases()
)
