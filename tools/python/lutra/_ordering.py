"""Sorting and indexing. NaN is the greatest value, and an axis of None flattens the array first."""

from typing import Any, Literal

from lutra import _core
from lutra._types import Array, ArrayT, DType


def sort(
    x: ArrayT, /, axis: int | None = -1, *, descending: bool = False, out: Array | None = None
) -> ArrayT:
    """The elements in order along the axis, with NaN as the greatest."""
    return _core.sort(x, axis, descending, out)


def argsort(
    x: Array,
    /,
    axis: int | None = -1,
    *,
    descending: bool = False,
    dtype: DType = None,
    out: Array | None = None,
) -> Any:
    """The indices that sort x along the axis, as int64 unless dtype or out says otherwise.

    Among equal elements the lower index comes first, in either order.
    """
    return _core.argsort(x, axis, descending, dtype, out)


def topk(
    x: ArrayT,
    /,
    k: int,
    axis: int | None = -1,
    *,
    largest: bool = True,
    dtype: DType = None,
    out: tuple[Array | None, Array | None] | None = None,
) -> tuple[ArrayT, Any]:
    """The k largest or smallest elements along the axis, in order, and their indices.

    The indices are the first k of argsort's, and dtype is theirs.
    """
    return _core.topk(x, k, axis, largest, dtype, out)


def searchsorted(
    sequence: Array,
    values: Array | float,
    /,
    side: Literal["left", "right"] = "left",
    *,
    dtype: DType = None,
    out: Array | None = None,
) -> Any:
    """How many elements of the ascending sequence are below each value, or for "right" not above.

    A sequence of several dimensions has a row for each row of the values.
    """
    return _core.searchsorted(sequence, values, side, dtype, out)


def take(
    x: ArrayT,
    indices: Array | int | list[int],
    /,
    axis: int | None = None,
    *,
    mode: Literal["raise", "clip", "wrap"] = "raise",
    batch_dims: int = 0,
    out: Array | None = None,
) -> ArrayT:
    """The elements at the indices along an axis, as numpy.take gives them.

    The result's shape is x.shape[:axis] + indices.shape[batch_dims:] + x.shape[axis + 1:], where
    both arrays start with the same batch_dims extents. For an index out of range, "raise" writes
    nothing and raises IndexError.
    """
    return _core.take(x, indices, axis, mode, batch_dims, out)


def take_along_axis(
    x: ArrayT, indices: Array, /, axis: int | None = -1, *, out: Array | None = None
) -> ArrayT:
    """Gathers from each row along the axis at that row's indices, as numpy.take_along_axis does.

    The indices have as many dimensions as x, and the two broadcast in all but the axis. An index
    out of range raises IndexError.
    """
    return _core.take_along_axis(x, indices, axis, out)


def put_along_axis(
    x: Array, indices: Array, values: Array | float, /, axis: int, *, add: bool = False
) -> None:
    """Scatters the values into x, in place, or adds them to it: the reverse of take_along_axis.

    The indices and the values broadcast, so indices of shape [n, 1] write whole rows. Values for
    one place are applied in order. For an index out of range, it raises IndexError and writes none.
    """
    _core.put_along_axis(x, indices, values, axis, add)
