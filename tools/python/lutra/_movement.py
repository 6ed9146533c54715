"""The functions that move elements of any dtype. Each result is new and dense, unless it is out."""

from collections.abc import Sequence
from typing import Literal

from lutra import _core
from lutra._types import Array, ArrayT


def copy(x: ArrayT | float, /, *, out: ArrayT | None = None) -> ArrayT:
    """The elements of x, whatever its strides. With out, x may be a number, or broadcast to it."""
    return _core.copy(x, out)


def transpose(
    x: ArrayT, /, axes: Sequence[int] | None = None, *, out: Array | None = None
) -> ArrayT:
    """A copy whose axis i is axes[i] of x. Without axes, it reverses them."""
    return _core.transpose(x, axes, out)


def pad(
    x: ArrayT,
    /,
    pad_width: int | Sequence[int] | Sequence[Sequence[int]],
    value: float = 0,
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant",
    out: Array | None = None,
) -> ArrayT:
    """x with a value round it. For a Quantized, that is a real value, and becomes the nearest code.

    As in NumPy, pad_width is a number, a pair of before and after, or such a pair for each axis.
    A negative width cuts elements off. The other modes repeat x as NumPy's do, and ignore value.
    """
    return _core.pad(x, pad_width, value, mode, out)


def concatenate(
    arrays: Sequence[ArrayT], /, axis: int | None = 0, *, out: Array | None = None
) -> ArrayT:
    """Joins arrays of one dtype and quantization along an axis. None flattens them first."""
    return _core.concatenate(arrays, axis, out)
