"""A cell is one job, and the ways in which Lutra and its peers can do it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import lutra
import ml_dtypes
import numpy as np

Array = np.ndarray[Any, Any]
Shape = tuple[int, ...]
# A call of one of Lutra's functions, which writes to the cell's output.
Ours = Callable[[], object]
# Returns its result only if it cannot write to the cell's output.
Job = Callable[[], Array | None]
# Given a count, prepares a job that runs so many times in one call from Python.
Way = Callable[[int], Job]

DTYPES = {
    "fp32": np.dtype(np.float32),
    "fp16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "int32": np.dtype(np.int32),
    "int64": np.dtype(np.int64),
    "qint8": np.dtype(np.int8),
    "quint8": np.dtype(np.uint8),
    "bool": np.dtype(np.bool_),
    "fp8_e4m3": np.dtype(ml_dtypes.float8_e4m3fn),
    "fp8_e5m2": np.dtype(ml_dtypes.float8_e5m2),
    "qint4": np.dtype(ml_dtypes.int4),
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
FLOATS, CODES = ("fp32", "fp16", "bf16"), ("qint8", "quint8")
# Loose enough for the peers, some of which round to 16 bits between their steps.
TOLERANCES = {"fp32": 1e-4, "fp16": 2e-2, "bf16": 3e-2}
# With this, a code is its own real value.
UNIT = lutra.Quantization(1)
PAGE, LINE = 4096, 64
# A cell of so many elements has its time in microseconds.
MICROSECONDS = 1000
KERNEL_LIBRARIES = "XNNPACK", "ONNX Runtime", "oneDNN", "PyTorch"


class Unsupported(Exception):
    """The peer does not have this operator or datatype."""


class Refused(Exception):
    """Lutra does not have the operator or datatype, which is a fault."""


class Cold(np.ndarray[Any, Any]):
    """A tensor that is not in any cache: each repeat of a job reads a copy of its own."""


def for_one_repeat(x: Array) -> Array:
    if not isinstance(x, Cold):
        return x
    # NumPy would ask for huge pages, which the libraries' packed weights do not get.
    memory = np.frombuffer(bytearray(x.nbytes + 2 * LINE), np.uint8)
    copy: Array = memory[-memory.ctypes.data % LINE :][: x.nbytes].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


@dataclass
class Prepared:
    """A way of Lutra's that does not go through the Python package."""

    way: Way


def quantized(x: Array, quantization: lutra.Quantization = UNIT) -> Any:
    """The tensor as Lutra takes it: codes have a quantization."""
    return lutra.Quantized(x, quantization) if NAMES[x.dtype] in CODES else x


@dataclass
class Cell:
    # The count of elements, by which a time is divided.
    elements: int
    output: Array
    # NumPy computes it, in fp64 where rounding matters.
    expected: Array
    ours: Ours | Prepared
    # A list holds one function for each build of XNNPACK.
    peers: dict[str, list[Way]] = field(default_factory=dict)
    # The fastest of these is what the table calls its baseline. Their results are not checked.
    baselines: list[Way] = field(default_factory=list)
    # How far a result may be from the expected one, if not what is usual for its datatype.
    allowed: Array | float | None = None
    # The threads that Lutra runs on.
    threads: int = 1
    # Whether the caches are emptied before each turn.
    is_cold: bool = False
    # For a peer whose result is known more exactly: what it is, and how far from it it may be.
    expected_of: dict[str, tuple[Array, Array | float]] = field(default_factory=dict)
    # It follows the cell's name.
    remark: str = ""

    def agrees(self, name: str, result: Array) -> bool:
        expected, allowed = self.expected_of.get(name, (self.expected, self.allowed))
        expected, datatype = expected.astype(np.float64), NAMES[self.output.dtype]
        if (datatype, result.dtype) == ("qint8", np.uint8):
            # The same real values, for a peer that is faster or safer on unsigned codes.
            expected += 128
        if allowed is None and datatype in FLOATS:
            allowed = TOLERANCES[datatype] * (abs(expected) + abs(expected).mean())
        if allowed is None:
            allowed = 1 if datatype in CODES else 0
        errors = abs(result.astype(np.float64).reshape(expected.shape) - expected)
        return bool((errors <= allowed).all())


@dataclass
class Case:
    """A cell that is not made yet. Cases of one group share a target, and a line of the summary."""

    group: str
    name: str
    make: Callable[[], Cell]


@dataclass
class Table:
    title: str
    peers: tuple[str, ...]
    baseline: str
    cases: Iterable[Case]
    unit: str = "ns an element"


class Tensors:
    """The tensors of one cell, whose values do not depend on the cells before it."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(1)
        self._count = 0

    def empty(self, shape: Shape, datatype: str, offset: int = 0) -> Array:
        """`offset` bytes into a line, each at its own place in a page, and padded for XNNPACK."""
        size = int(np.prod(shape)) * DTYPES[datatype].itemsize
        memory = np.zeros(size + 2 * PAGE, np.uint8)
        self._count += 1
        start = (self._count * 13 * LINE + offset - memory.ctypes.data) % PAGE
        tensor: Array = memory[start : start + size].view(DTYPES[datatype])
        return tensor.reshape(shape)

    def holding(self, values: Array, datatype: str) -> Array:
        tensor = self.empty(values.shape, datatype)
        tensor[...] = values
        return tensor

    def bytes(self, shape: Shape) -> Array:
        return self.holding(self._random.integers(0, 256, shape, np.uint8), "quint8")

    def normal(self, shape: Shape, datatype: str, deviation: float = 2) -> Array:
        """Half of the bools are true, and the quint8 codes lie around 128."""
        values: Array = self._random.standard_normal(shape, np.float32) * deviation
        if datatype == "bool":
            values = values > 0
        elif datatype not in FLOATS:
            values = np.clip(np.rint(values), -128, 127) + 128 * (datatype == "quint8")
        return self.holding(np.asarray(values), datatype)


def text(shape: Shape) -> str:
    return " x ".join(map(str, shape)) or "a scalar"
