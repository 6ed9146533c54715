"""Transposes, slices, pads and concatenations."""

from collections.abc import Iterator
from functools import partial

import lutra
import numpy as np

from families import native, xnnpack
from families.cell import Array, Case, Cell, Ours, Shape, Table, Tensors, Way, text

DATATYPES = {4: "fp32", 2: "fp16", 1: "quint8"}
TRANSPOSES = {
    "NCHW to NHWC, 3 x 224 x 224": ((1, 3, 224, 224), (0, 2, 3, 1)),
    "NHWC to NCHW, 224 x 224 x 3": ((1, 224, 224, 3), (0, 3, 1, 2)),
    "NCHW to NHWC, 64 x 56 x 56": ((1, 64, 56, 56), (0, 2, 3, 1)),
    "NHWC to NCHW, 56 x 56 x 64": ((1, 56, 56, 64), (0, 3, 1, 2)),
    "heads first, 128 x 12 x 64": ((1, 128, 12, 64), (0, 2, 1, 3)),
    "heads first and tokens last, 128 x 12 x 64": ((1, 128, 12, 64), (0, 2, 3, 1)),
    "1024 x 1024": ((1024, 1024), (1, 0)),
}
# The output's rows are copied in pieces of this many bytes, or more.
LONG_ROW = 256


def moved(y: Array, expected: Array, ours: Ours, theirs: list[Way]) -> Cell:
    copy = native.memcpy(Tensors().empty((y.nbytes,), "quint8"), y)
    return Cell(y.size, y, expected, ours, {"XNNPACK": theirs}, [copy], allowed=0)


def transpose(shape: Shape, permutation: Shape, size: int) -> Cell:
    tensors = Tensors()
    x = tensors.normal(shape, DATATYPES[size], 40)
    y = tensors.empty(x.transpose(permutation).shape, DATATYPES[size])
    ours = partial(lutra.transpose, x, permutation, out=y)
    return moved(y, x.transpose(permutation), ours, xnnpack.transpose(x, y, permutation))


def middle_third(shape: Shape, size: int) -> Cell:
    """As the keys are sliced from the product that has the queries and the values too."""
    tensors, (rows, n) = Tensors(), shape
    x, y = tensors.normal((rows, 3 * n), DATATYPES[size], 40), tensors.empty(shape, DATATYPES[size])
    view = x[:, n : 2 * n]
    return moved(y, view, partial(lutra.copy, view, out=y), xnnpack.slice_from(x, y, (0, n)))


def pad(shape: Shape, margins: Shape, size: int) -> Cell:
    tensors = Tensors()
    x = tensors.normal(shape, DATATYPES[size], 40)
    widths = [(margin, margin) for margin in margins]
    expected = np.pad(x, widths)
    y = tensors.empty(expected.shape, DATATYPES[size])
    ours = partial(lutra.pad, x, widths, out=y)
    return moved(y, expected, ours, xnnpack.pad(x, y, margins))


def concatenate(shapes: list[Shape], size: int) -> Cell:
    tensors = Tensors()
    inputs = [tensors.normal(shape, DATATYPES[size], 40) for shape in shapes]
    expected = np.concatenate(inputs, 1)
    y = tensors.empty(expected.shape, DATATYPES[size])
    ours = partial(lutra.concatenate, inputs, 1, out=y)
    return moved(y, expected, ours, xnnpack.concatenate(inputs, y, 1))


def copy_case(name: str, size: int, row: int, make: partial[Cell]) -> Case:
    length = f"{LONG_ROW} bytes or more" if row * size >= LONG_ROW else f"under {LONG_ROW} bytes"
    return Case(f"Slice, pad and concatenate, rows of {length}", f"{name}, {size}-byte", make)


def cases() -> Iterator[Case]:
    for name, (shape, permutation) in TRANSPOSES.items():
        for size in DATATYPES:
            make = partial(transpose, shape, permutation, size)
            yield Case("Transposes", f"transpose {name}, {size}-byte", make)
    for shape, size in ((128, 768), 4), ((1536, 64), 4), ((1536, 256), 1), ((1536, 32), 2):
        name = f"slice {text(shape)} from rows of {3 * shape[1]}"
        yield copy_case(name, size, shape[1], partial(middle_third, shape, size))
    for image, margins, size, row in [
        ((56, 56, 64), (1, 1, 0), 4, 56 * 64),
        ((56, 56, 64), (1, 1, 0), 1, 56 * 64),
        ((32, 64, 64), (0, 1, 1), 4, 64),
        ((64, 56, 56), (0, 1, 1), 1, 56),
    ]:
        name = f"pad {text(image)} by {margins}"
        yield copy_case(name, size, row, partial(pad, image, margins, size))
    joined: list[tuple[list[Shape], int, int]] = [
        ([(784, 64)] * 2, 4, 64),
        ([(784, 256)] * 2, 1, 256),
        ([(12, 127, 64), (12, 1, 64)], 4, 64),
        ([(1536, 32)] * 2, 4, 32),
        ([(16384, 3), (16384, 1)], 4, 1),
    ]
    for shapes, size, row in joined:
        name = "concatenate " + " and ".join(map(text, shapes))
        yield copy_case(name, size, row, partial(concatenate, shapes, size))


TABLE = Table("Data movement", ("XNNPACK",), "memcpy", cases())
