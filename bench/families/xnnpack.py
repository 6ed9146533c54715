"""XNNPACK's operators. Each function gives one way for each build that is loaded."""

import ctypes
import functools
import math
import re
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec

import c_calls
import lutra
import numpy as np

from families import native
from families.cell import NAMES, UNIT, Array, Job, Shape, Tensors, Unsupported, Way

P = ParamSpec("P")
SUFFIXES = {"fp32": "f32", "fp16": "f16", "bf16": "bf16", "qint8": "s8", "quint8": "u8"}
# The quantization of each tensor, the output's last.
Sides = Sequence[lutra.Quantization]
UNITS = [UNIT] * 3
EXTRA_ROWS, TRANSPOSE_B = 15, 1


class Build:
    """Enumerators and signatures differ between versions, and are read from the header."""

    def __init__(self, library: str, header: str) -> None:
        self.library = native.load_isolated(library)
        declarations = native.read_header(header)
        self.values = native.enumerators(declarations)
        self.unary_takes_table = bool(
            re.search(r"xnn_create_unary_elementwise_nc\([^)]*\blut\b", declarations)
        )
        self.reduce_gives_alignment = bool(
            re.search(r"xnn_reshape_reduce_nd\([^)]*workspace_alignment", declarations)
        )
        self.dynamic_takes_sums = bool(
            re.search(r"xnn_setup_convert_nc_f32_qd8\([^)]*row_sum", declarations)
        )
        # The version that dropped this also gave the quantized layers a workspace.
        self.takes_code_cache = "xnn_code_cache_t" in declarations
        if self.library.xnn_initialize(None) != 0:
            raise RuntimeError(f"xnn_initialize failed in {library}")


builds: list[Build] = []


def _structs(sides: Sides) -> list[Array]:
    return [np.array((side.zero_point, side.scale), "i4,f4") for side in sides]


class Chain:
    """Operators that are set up, to be run in order."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self.calls: list[native.Call] = []
        self.arguments: list[object] = []

    def value(self, name: str) -> int:
        if f"xnn_{name}" not in self.build.values:
            raise Unsupported
        return self.build.values[f"xnn_{name}"]

    def datatype(self, x: Array) -> int:
        return self.value(f"datatype_{NAMES[x.dtype]}")

    def call(self, name: str, *arguments: object) -> None:
        function = getattr(self.build.library, f"xnn_{name}", None)
        self.arguments.append(arguments)
        if function is None or c_calls.bind(function, *arguments)() != 0:
            raise Unsupported

    def create(self, family: str, *arguments: object, flags: int = 0) -> int:
        handle = np.zeros(1, np.uintp)
        is_layer = family.startswith(("fully_connected", "convolution"))
        caches = [None] * (1 + self.build.takes_code_cache) * is_layer
        self.call(f"create_{family}", *arguments, flags, *caches, handle)
        op, library = int(handle[0]), self.build.library
        weakref.finalize(self, library.xnn_delete_operator, ctypes.c_void_p(op))
        self.calls.append((library.xnn_run_operator, op, None))
        return op

    def add(
        self, family: str, create: Sequence[Any], reshape: Sequence[Any], *tensors: Array
    ) -> None:
        op = self.create(family, *create)
        self.call(f"reshape_{family}", op, *reshape, None)
        self.call(f"setup_{family}", op, *tensors)

    def unary(
        self, name: str, x: Array, y: Array, sides: Sides = UNITS, params: Sequence[float] = (0, 0)
    ) -> None:
        types = self.value(f"unary_{name}"), self.datatype(x), self.datatype(y)
        table = [None] * self.build.unary_takes_table
        create = *types, np.array(params, np.float32), *table, *_structs(sides[:2])
        self.add("unary_elementwise_nc", create, (1, x.size, x.size, x.size), x, y)

    def binary(self, name: str, a: Array, b: Array, y: Array, sides: Sides = UNITS) -> None:
        create = self.value(f"binary_{name}"), self.datatype(a), *_structs(sides)
        self.add("binary_elementwise_nd", create, (a.ndim, a.shape, b.ndim, b.shape), a, b, y)

    def reduce(self, name: str, x: Array, y: Array, axis: int, sides: Sides = UNITS) -> None:
        types = self.value(f"reduce_{name}"), self.datatype(x)
        op = self.create("reduce_nd", *types, *_structs(sides[:2]))
        size, alignment = np.zeros((2, 1), np.uintp)
        results = [size, alignment] if self.build.reduce_gives_alignment else [size]
        self.call("reshape_reduce_nd", op, 1, [axis], x.ndim, x.shape, *results, None)
        # It crashes if it is given a workspace where it accumulates in the output.
        is_widened = x.dtype != np.float32 and name != "max"
        workspace = Tensors().empty((int(size[0]),), "quint8") if is_widened else None
        self.call("setup_reduce_nd", op, workspace, x, y)

    def quantize_rows(self, x: Array, y: Array) -> Array:
        """Returns where each row's zero point and scale will be."""
        (rows, n), family = x.shape, "convert_nc_f32_" + ("qd8" if y.dtype == np.int8 else "qdu8")
        sums = [None] * self.build.dynamic_takes_sums
        chosen = Tensors().empty((rows + EXTRA_ROWS, 2), "int32")
        op = self.create(family)
        self.call(f"reshape_{family}", op, rows, n, n, n, None)
        self.call(f"setup_{family}", op, x, y, *sums, chosen)
        return chosen

    def max_pooling(self, x: Array, y: Array, size: int, stride: int, padding: int) -> None:
        limits = (
            (-math.inf, math.inf)
            if x.itemsize > 1
            else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
        )
        create = *[padding] * 4, size, size, stride, stride, 1, 1, *limits
        reshape = *x.shape, x.shape[3], x.shape[3], None, None
        self.add(f"max_pooling2d_nhwc_{SUFFIXES[NAMES[x.dtype]]}", create, reshape, x, y)

    def workspace(self, family: str, op: int, *reshape: object) -> Array:
        size = np.zeros(1, np.uintp)
        self.call(f"reshape_{family}", op, *reshape, size, None)
        return Tensors().empty((int(size[0]),), "quint8")


def in_each_build(
    fill: Callable[Concatenate[Chain, P], object], is_cold: bool = False
) -> Callable[P, list[Way]]:
    """If it is cold, each repeat has operators of its own."""

    def ways(*args: P.args, **kwargs: P.kwargs) -> list[Way]:
        def way(build: Build, count: int) -> Job:
            chain = Chain(build)
            for _ in range(count if is_cold else 1):
                fill(chain, *args, **kwargs)
            return native.repeat(chain.calls, 1 if is_cold else count, chain)

        return [functools.partial(way, build) for build in builds]

    return ways


unary = in_each_build(Chain.unary)
binary = in_each_build(Chain.binary)
reduce = in_each_build(Chain.reduce)
max_pooling = in_each_build(Chain.max_pooling)
quantize_rows = in_each_build(Chain.quantize_rows)


@in_each_build
def transpose(chain: Chain, x: Array, y: Array, permutation: Shape) -> None:
    chain.add(f"transpose_nd_x{8 * x.itemsize}", (), (x.ndim, x.shape, permutation), x, y)


@in_each_build
def slice_from(chain: Chain, x: Array, y: Array, offsets: Shape) -> None:
    chain.add(f"slice_nd_x{8 * x.itemsize}", (), (x.ndim, x.shape, offsets, y.shape), x, y)


@in_each_build
def pad(chain: Chain, x: Array, y: Array, margins: Shape) -> None:
    reshape = x.ndim, x.shape, margins, margins
    chain.add(f"constant_pad_nd_x{8 * x.itemsize}", [np.zeros(1, x.dtype)], reshape, x, y)


@in_each_build
def resize_bilinear(chain: Chain, x: Array, y: Array) -> None:
    family, channels = "resize_bilinear2d_nhwc", x.shape[3]
    op = chain.create(family, chain.datatype(x), *y.shape[1:3])
    chain.call(
        f"setup_{family}", op, chain.workspace(family, op, *x.shape, channels, channels), x, y
    )


@in_each_build
def concatenate(chain: Chain, inputs: Sequence[Array], y: Array, axis: int) -> None:
    """One strided copy for each input, which is how its graphs do it."""
    rows, start = math.prod(y.shape[:axis]), 0
    for x in inputs:
        channels = x.size // rows
        reshape = rows, channels, channels, y.size // rows
        chain.add(f"copy_nc_x{8 * x.itemsize}", (), reshape, x, y.reshape(-1)[start:])
        start += channels


@in_each_build
def softmax(chain: Chain, x: Array, y: Array) -> None:
    """Codes go from a scale of 1 to one of 1/256."""
    rows, n = x.shape
    is_code = x.dtype == np.uint8
    suffix = "qu8" if is_code else SUFFIXES[NAMES[x.dtype]]
    chain.add(f"softmax_nc_{suffix}", (1.0, 0, 1 / 256) if is_code else (), (n, n, n, rows), x, y)


@in_each_build
def normalize(
    chain: Chain, x: Array, y: Array, epsilon: float, weight: Array, bias: Array | None
) -> None:
    """It has no norm, so this is made of its operators: layer norm with a bias, or else RMS."""
    tensors, datatype = Tensors(), NAMES[x.dtype]
    column = tensors.empty((len(x), 1), datatype)
    if bias is not None:
        chain.reduce("mean", x, column, 1)
        chain.binary("subtract", x, column, y)
        x = y
    if "xnn_reduce_mean_squared" in chain.build.values:
        chain.reduce("mean_squared", x, column, 1)
    else:
        squares = tensors.empty(x.shape, datatype)
        chain.unary("square", x, squares)
        chain.reduce("mean", squares, column, 1)
    chain.binary("add", column, tensors.holding(np.array([epsilon]), datatype), column)
    chain.unary("reciprocal_square_root", column, column)
    chain.binary("multiply", x, column, y)
    chain.binary("multiply", y, weight, y)
    if bias is not None:
        chain.binary("add", y, bias, y)


@in_each_build
def rope(chain: Chain, x: Array, y: Array, cosines: Array, sines: Array) -> None:
    table = Tensors().holding(np.hstack([cosines, sines]), NAMES[x.dtype])
    chain.add(f"rope_nthc_{SUFFIXES[NAMES[x.dtype]]}", (), x.shape, x, table, y)


@in_each_build
def matmul(chain: Chain, a: Array, b: Array, y: Array) -> None:
    """Of three dimensions. It takes a transposed b, and its graphs transpose such an a first."""
    (batch, rows, k), family = a.shape, "batch_matrix_multiply_nc_f32"
    if not a.flags.c_contiguous:
        stored, a = a.mT, Tensors().empty(a.shape, "fp32")
        chain.add("transpose_nd_x32", (), (3, stored.shape, (0, 2, 1)), stored, a)
    op = chain.create(family, flags=0 if b.flags.c_contiguous else TRANSPOSE_B)
    workspace = chain.workspace(family, op, 1, [batch], [batch], rows, k, b.shape[2])
    chain.call(f"setup_{family}", op, workspace, a, b, y)


def create_layer(chain: Chain, kind: str, shape: Shape, arguments: Sequence[object]) -> int:
    """The arguments are those between the strides and the flags."""
    # The older version divides by 0 where it has no kernel. These need VNNI, which comes with VBMI.
    needs_vnni = kind in ("qdu8_f32_qc8w", "qdu8_f32_qb4w")
    if needs_vnni and chain.build.takes_code_cache and lutra.isa() != "avx512vbmi":
        raise Unsupported
    return chain.create(f"fully_connected_nc_{kind}", *shape[::-1], *shape[::-1], *arguments)


def _layer(
    chain: Chain, kind: str, arguments: Sequence[object], x: Array, y: Array, codes: Array | None
) -> None:
    """If there is an array for the codes, x is first quantized to it."""
    family = f"fully_connected_nc_{kind}"
    chosen = [] if codes is None else [chain.quantize_rows(x, codes)]
    op = create_layer(chain, kind, (y.shape[1], x.shape[1]), arguments)
    if chosen and not chain.build.takes_code_cache:
        chosen.insert(0, chain.workspace(family, op, len(x)))
    else:
        chain.call(f"reshape_{family}", op, len(x), None)
    chain.call(f"setup_{family}", op, x if codes is None else codes, y, *chosen)


layer = in_each_build(_layer, is_cold=True)
