"""Convolution, on images of [batch, height, width, channels]."""

from collections.abc import Sequence
from typing import Any, Literal

from lutra import _core
from lutra._products import PackedLayer, activation_step
from lutra._types import Arithmetic, Array

# One number, or one for the height and one for the width.
Sizes = int | Sequence[int]
# Either of the two may also be a pair: before and after.
Padding = int | Sequence[int | Sequence[int]]


def _pair(value: Any, name: str) -> Sequence[Any]:
    if not isinstance(value, tuple | list):
        return value, value
    if len(value) != 2:
        raise ValueError(f"{name} is {value!r}; it must be a number or a pair")
    return value


def _sizes(
    groups: int, stride: Sizes, dilation: Sizes, padding: Padding, output_padding: Sizes
) -> tuple[Any, ...]:
    sizes = [groups]
    for axis in range(2):
        sizes += _pair(stride, "stride")[axis], _pair(dilation, "dilation")[axis]
        sizes += _pair(_pair(padding, "padding")[axis], "padding")
        sizes.append(_pair(output_padding, "output_padding")[axis])
    return tuple(sizes)


class Conv2d(PackedLayer):
    """A convolution: activation(conv2d(x, weight) + bias) + residual, with PyTorch's sizes.

    Images are [batch, height, width, channels]. weight is [out, height, width, in / groups]:
    floats, or a Quantized of 8 bits. The layer keeps a packed copy, and any threads may call it at
    once. padding may be ((top, bottom), (left, right)).

    With quantized weights, quantize_input="rows" takes each float image to 8 bits on the way.
    direct=True rules out Winograd's method, which is faster for 3 x 3 and rounds differently.
    """

    __module__ = "lutra"

    def __init__(
        self,
        weight: Array,
        bias: Array | None = None,
        *,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        activation: str | None = None,
        quantize_input: Literal["rows"] | None = None,
        arithmetic: Arithmetic | None = None,
        direct: bool = False,
    ) -> None:
        sizes, step = _sizes(groups, stride, dilation, padding, 0), activation_step(activation)
        self._run = _core.convolve
        self._layer = _core.make_convolution(
            weight, bias, sizes, False, quantize_input, step, arithmetic, direct
        )


class ConvTranspose2d(PackedLayer):
    """A transposed convolution, with PyTorch's sizes. The rest is as for Conv2d.

    weight is [out, height, width, in / groups] here too.
    """

    __module__ = "lutra"

    def __init__(
        self,
        weight: Array,
        bias: Array | None = None,
        *,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        activation: str | None = None,
        quantize_input: Literal["rows"] | None = None,
        arithmetic: Arithmetic | None = None,
    ) -> None:
        sizes = _sizes(groups, stride, dilation, padding, output_padding)
        self._run = _core.convolve
        self._layer = _core.make_convolution(
            weight,
            bias,
            sizes,
            True,
            quantize_input,
            activation_step(activation),
            arithmetic,
            False,
        )
