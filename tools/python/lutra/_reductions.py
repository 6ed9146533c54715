"""Reductions, cumsum and pooling."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

from lutra import _core
from lutra._functions import named
from lutra._types import Array, ArrayT, DType, Quantization

Axes: TypeAlias = int | Sequence[int] | None
# One number, or the height's and the width's.
Pair: TypeAlias = int | Sequence[int]
Padding: TypeAlias = Pair | Sequence[Sequence[int]]

_AXES = """\
It reduces an axis, several, or with None all of them. keepdims leaves each with an extent of 1. The
result is written to out if that is given."""
_SUMS = """\
Floats are added pairwise in float32, and the result has their dtype unless dtype or out is float32.
If x is Quantized, the result needs a quantization: this keyword's, or that of out."""
_INTEGER_SUMS = "Integers and bools give int64, unless dtype or out is int32."
_EXTREMES = "Codes keep their quantization, unless another is given."
_INDICES = """\
Over several axes, it counts their elements in row-major order. It is int64, unless dtype or out is
int32."""


class Reduction(Protocol):
    def __call__(
        self,
        x: Array,
        /,
        axis: Axes = None,
        *,
        keepdims: bool = False,
        dtype: DType = None,
        quantization: Quantization | None = None,
        out: Array | None = None,
    ) -> Any: ...


def _reduction(name: str, summary: str, *notes: str) -> Reduction:
    number, run = _core.REDUCTIONS[name], _core.reduce

    def function(
        x: Array,
        /,
        axis: Axes = None,
        *,
        keepdims: bool = False,
        dtype: DType = None,
        quantization: Quantization | None = None,
        out: Array | None = None,
    ) -> Any:
        return run(number, x, axis, keepdims, dtype, quantization, out)

    return named(function, name, summary, _AXES, *notes)


sum = _reduction("sum", "The sum of the elements.", _SUMS, _INTEGER_SUMS)
sum_squared = _reduction("sum_squared", "The sum of their squares.", _SUMS, _INTEGER_SUMS)
mean = _reduction("mean", "The mean of the elements.", _SUMS)
mean_squared = _reduction("mean_squared", "The mean of their squares.", _SUMS)
max = _reduction("max", "The greatest element, or NaN if there is one.", _EXTREMES)
min = _reduction("min", "The least element, or NaN if there is one.", _EXTREMES)
argmax = _reduction("argmax", "The index of the first NaN, or else greatest element.", _INDICES)
argmin = _reduction("argmin", "The index of the first NaN, or else least element.", _INDICES)
any = _reduction("any", "Whether any of the bools is true.")
all = _reduction("all", "Whether all of the bools are true.")

_MAX, _AVERAGE = _core.POOLINGS["max"], _core.POOLINGS["average"]


def cumsum(
    x: Array, /, axis: int | None = None, *, dtype: DType = None, out: Array | None = None
) -> Any:
    """The running sum along an axis. None flattens x first.

    Floats are added in order in float64. Integers and bools give int64, unless dtype or out says
    otherwise.
    """
    return _core.cumsum(x, axis, dtype, out)


def max_pool(
    x: ArrayT,
    /,
    size: Pair,
    stride: Pair | None = None,
    padding: Padding = 0,
    *,
    dilation: Pair = 1,
    ceil_mode: bool = False,
    out: Array | None = None,
) -> ArrayT:
    """The greatest element of each window of x, which is [batch, height, width, channels].

    Each setting is a number, or a pair for the height and the width. The stride is the size unless
    it is given. padding may also be ((top, bottom), (left, right)). ceil_mode rounds the result's
    extents up, as in PyTorch. Codes keep their quantization.
    """
    return _core.pool2d(_MAX, x, size, stride, padding, dilation, ceil_mode, False, None, out)


def max_pool_with_indices(
    x: ArrayT,
    /,
    size: Pair,
    stride: Pair | None = None,
    padding: Padding = 0,
    *,
    dilation: Pair = 1,
    ceil_mode: bool = False,
    dtype: DType = None,
    out: tuple[Array | None, Array | None] | None = None,
) -> tuple[ArrayT, Any]:
    """max_pool, and where each maximum is in its image, as row * width + column.

    As in PyTorch, that is the first of equal elements or the last NaN. dtype is the indices'.
    """
    return _core.max_pool_with_indices(x, size, stride, padding, dilation, ceil_mode, dtype, out)


def average_pool(
    x: ArrayT,
    /,
    size: Pair,
    stride: Pair | None = None,
    padding: Padding = 0,
    *,
    dilation: Pair = 1,
    ceil_mode: bool = False,
    count_padding: bool = False,
    arithmetic: Literal["tflite"] | None = None,
    out: Array | None = None,
) -> ArrayT:
    """The mean of each window, with settings as for max_pool.

    The padding is left out of the divisor, unless count_padding is set. For 8-bit codes,
    arithmetic="tflite" gives LiteRT's result, bit for bit.
    """
    return _core.pool2d(
        _AVERAGE, x, size, stride, padding, dilation, ceil_mode, count_padding, arithmetic, out
    )
