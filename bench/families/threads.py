"""Lutra on two of the Python package's threads, beside itself on the calling thread."""

import dataclasses
from collections.abc import Iterator
from functools import partial

from families import native
from families.cell import Case, Cell, Table
from families.pooling_and_rope import max_pooling
from families.reductions import reduce
from families.rows import normalize, softmax

CELLS = {
    "softmax fp32, 2048 x 128": partial(softmax, "fp32", (2048, 128)),
    "softmax fp32, 1 x 262144": partial(softmax, "fp32", (1, 262144)),
    "softmax fp16, 2048 x 128": partial(softmax, "fp16", (2048, 128)),
    "softmax qint8, 2048 x 128": partial(softmax, "qint8", (2048, 128)),
    "layer norm fp32, 256 x 1024": partial(normalize, "layer", "fp32", (256, 1024)),
    "RMS norm bf16, 256 x 1024": partial(normalize, "rms", "bf16", (256, 1024)),
    "sum fp32, rows of 32768 x 8": partial(reduce, "sum", "fp32", (32768, 8), 1),
    "sum fp32, rows of 1 x 1048576": partial(reduce, "sum", "fp32", (1, 1048576), 1),
    "argmax fp32, rows of 256 x 1024": partial(reduce, "argmax", "fp32", (256, 1024), 1),
    "max pooling fp32, 3 x 3 / 2 on 112 x 112 x 64": partial(
        max_pooling, "fp32", (112, 112, 64), 3
    ),
}


def on_two_threads(make: partial[Cell]) -> Cell:
    cell = make()
    assert callable(cell.ours)
    return dataclasses.replace(cell, threads=2, baselines=[native.operator(cell.ours)])


def cases() -> Iterator[Case]:
    for name, make in CELLS.items():
        yield Case("Two threads", f"{name}, two threads", partial(on_two_threads, make))


TABLE = Table("Two threads", (), "one thread", cases())
