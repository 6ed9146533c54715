"""Lutra's C calls, for the cells that time packing or need many operators at once.

LUTRA_LIBRARY is liblutra.so.
"""

import ctypes
import functools
import os
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path

import c_calls
import numpy as np

from families import native
from families.cell import NAMES, Array, Job, Prepared, Refused, Tensors, for_one_repeat

VALUES = native.enumerators(native.read_header(f"{Path(__file__).parents[2]}/include/lutra.h"))
FLAG_CAUSAL = 0x80000
# Any smaller workspace is the start of one of this size.
SHARED_WORKSPACE = 16 << 20


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(os.environ["LUTRA_LIBRARY"])
    loaded.lutra_last_error.restype = ctypes.c_char_p
    loaded.lutra_weights_size.restype = ctypes.c_size_t
    loaded.pthreadpool_create.restype = ctypes.c_void_p
    return loaded


@functools.cache
def _pool(threads: int) -> int | None:
    return None if threads == 1 else int(library().pthreadpool_create(ctypes.c_size_t(threads)))


def datatype(x: Array) -> int:
    return VALUES[f"lutra_datatype_{NAMES[x.dtype]}"]


class Operators:
    """Operators that are set up, to be run in order. It frees them, and keeps what they read."""

    def __init__(self, threads: int = 1) -> None:
        self.pool = _pool(threads)
        self.calls: list[native.Call] = []
        self._kept: list[object] = []

    def call(self, name: str, *arguments: object) -> None:
        self._kept.append(arguments)
        if c_calls.bind(getattr(library(), f"lutra_{name}"), *arguments)() != 0:
            raise Refused(library().lutra_last_error().decode())

    def struct(self, fields: str, *values: object) -> Array:
        """The fields are NumPy's codes. An array or a tuple among the values goes as a pointer."""
        arrays = [np.array(x, np.intp) if isinstance(x, tuple) else x for x in values]
        self._kept.append(arrays)
        words = tuple(x.ctypes.data if isinstance(x, np.ndarray) else x or 0 for x in arrays)
        return np.array(words, np.dtype(fields, align=True))

    def layouts(self, *views: Array, extra_words: int = 0) -> Array:
        """A lutra_layout for each, one after another."""
        values = [
            value
            for x in views
            for value in (x.ndim, x.shape, tuple(stride // x.itemsize for stride in x.strides))
        ] + [None] * extra_words
        return self.struct(",".join("P" * len(values)), *values)

    def _make(self, name: str, deleter: str, *arguments: object) -> int:
        handle = np.zeros(1, np.uintp)
        self.call(name, *arguments, handle)
        weakref.finalize(self, getattr(library(), deleter), ctypes.c_void_p(int(handle[0])))
        return int(handle[0])

    def pack(self, name: str, *arguments: object) -> int:
        """The arguments are those before the flags."""
        deleter = "lutra_delete_filter" if name == "pack_filter" else "lutra_delete_weights"
        return self._make(name, deleter, *arguments, 0, None)

    def add(
        self, family: str, create: Sequence[object], reshape: Sequence[object], *tensors: object
    ) -> None:
        op = self._make(f"create_{family}", "lutra_delete_operator", *create)
        size = np.zeros(1, np.uintp)
        self.call(f"reshape_{family}", op, *reshape, size, self.pool)
        self.call(
            f"setup_{family}", op, self._workspace(max(int(size[0]), SHARED_WORKSPACE)), *tensors
        )
        self.calls.append((library().lutra_run_operator, op, self.pool))

    def add_without_workspace(
        self, family: str, create: Sequence[object], reshape: Sequence[object], *tensors: object
    ) -> None:
        op = self._make(f"create_{family}", "lutra_delete_operator", *create)
        self.call(f"reshape_{family}", op, *reshape, self.pool)
        self.call(f"setup_{family}", op, *tensors)
        self.calls.append((library().lutra_run_operator, op, self.pool))

    def quantization(self, scale: float, zero_point: int = 0) -> Array:
        return self.struct("i4,f4,i4,i4", zero_point, scale, 0, 0)

    def layer(self, *fields: object) -> Array:
        return self.struct("i4,i4,i4,i4,P,i4,f4,f4,P,P,P,P,P", *fields)

    @staticmethod
    @functools.lru_cache(1)
    def _workspace(size: int) -> Array:
        """The operators share it, as those of a model do."""
        return Tensors().empty((size,), "quint8")


def prepared(fill: Callable[[Operators], None], is_cold: bool, threads: int = 1) -> Prepared:
    """If it is cold, each repeat has operators of its own."""

    def way(count: int) -> Job:
        operators = Operators(threads)
        for _ in range(count if is_cold else 1):
            fill(operators)
        return native.repeat(operators.calls, 1 if is_cold else count, operators)

    return Prepared(way)


def matmul(a: Array, b: Array, y: Array, operators: Operators) -> None:
    create = datatype(a), datatype(b), datatype(y), 0
    operators.add("matmul_nd", create, (operators.layouts(a), operators.layouts(b)), a, b, y)


def attention(
    q: Array, k: Array, v: Array, y: Array, is_causal: bool, operators: Operators
) -> None:
    """All four are dense, and [batch, heads, tokens, channels]."""
    k, v, scale = for_one_repeat(k), for_one_repeat(v), q.shape[3] ** -0.5
    described = operators.struct("i4,i4,i4,f4,P", datatype(q), datatype(k), 0, scale, 0)
    # No mask, and no strides for the output.
    layouts = operators.layouts(q, k, v, extra_words=4)
    create = described, FLAG_CAUSAL * is_causal
    operators.add("attention_nhtc", create, [layouts], q, k, v, None, None, y)
