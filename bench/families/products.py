"""Batched products of two fp32 tensors, in the cache if they fit."""

from collections.abc import Iterator
from functools import partial

from families import c_api, native, onednn, xnnpack
from families.cell import KERNEL_LIBRARIES, MICROSECONDS, Array, Case, Cell, Shape, Table, Tensors
from families.frameworks import onnx_runtime, pytorch

# The batch, and a's rows, a's columns and b's columns.
SHAPES = {
    "tiny": [(1024, 3, 3, 3), (1024, 4, 4, 4), (256, 8, 8, 8), (64, 16, 16, 16)],
    "attention's": [(12, 128, 32, 128), (12, 128, 128, 32), (12, 197, 64, 197), (12, 197, 197, 64)],
    "one row": [(9, 1, 64, 512), (9, 1, 512, 64)],
    "square": [(16, 64, 64, 64), (1, 256, 256, 256), (1, 1500, 1500, 1500)],
}


def product(shape: Shape, transposed: str) -> Cell:
    tensors, (batch, rows, k, columns) = Tensors(), shape

    def operand(name: str, height: int, width: int) -> tuple[Array, Array]:
        """As it is stored, and as it is multiplied."""
        if name == transposed:
            return (x := tensors.normal((batch, width, height), "fp32")), x.mT
        return (x := tensors.normal((batch, height, width), "fp32")), x

    (stored_a, a), (stored_b, b) = operand("a", rows, k), operand("b", k, columns)
    y = tensors.empty((batch, rows, columns), "fp32")
    flags = {"transA": int(transposed == "a"), "transB": int(transposed == "b")}
    peers = {
        "XNNPACK": xnnpack.matmul(a, b, y),
        "ONNX Runtime": onnx_runtime(
            "FusedMatMul", [stored_a, stored_b], y, (), "com.microsoft", (), **flags
        ),
        "oneDNN": onednn.matmul(a, b, y),
        "PyTorch": pytorch("torch.bmm(a, b, out=y)", a=a, b=b, y=y),
    }
    ours = c_api.prepared(partial(c_api.matmul, a, b, y), is_cold=False)
    return Cell(MICROSECONDS, y, a @ b, ours, peers, native.multiply_adds(y.size * k))


def cases() -> Iterator[Case]:
    for group, shapes in SHAPES.items():
        for shape in shapes:
            for transposed in "", "a", "b":
                name = "{} of {} x {} x {}".format(*shape)
                name += f", {transposed} transposed" * bool(transposed)
                yield Case(f"Products, {group}", name, partial(product, shape, transposed))


TABLE = Table("Batched products", KERNEL_LIBRARIES, "FMA peak", cases(), "microseconds")
