"""Resize and group norm, with the channels last."""

from collections.abc import Sequence
from typing import Literal

from lutra import _core
from lutra._types import Array, ArrayT


def resize(
    x: ArrayT,
    /,
    size: int | Sequence[int],
    *,
    mode: Literal["bilinear", "nearest", "nearest-exact"] = "bilinear",
    align_corners: bool = False,
    out: Array | None = None,
) -> ArrayT:
    """x, which is [batch, height, width, channels], at another height and width.

    The modes are those of PyTorch's interpolate, without antialiasing. Here the nearest ones take
    align_corners too. Codes keep their quantization, and are rounded to the nearest.
    """
    return _core.resize(x, size, mode, align_corners, out)


def group_norm(
    x: ArrayT,
    /,
    groups: int,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    eps: float = 1e-5,
    out: Array | None = None,
) -> ArrayT:
    """Normalizes each group of neighbouring channels of x, which is [batch, ..., channels].

    Each channel then has a weight and a bias. With a group for each channel, this is instance norm.
    """
    return _core.group_norm(x, groups, weight, bias, eps, out)
