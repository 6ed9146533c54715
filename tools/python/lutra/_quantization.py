"""From real values to 8-bit codes, and back."""

from typing import Any

from lutra import _core
from lutra._types import Arithmetic, Array, ChannelQuantization, DType, Quantization, Quantized


def choose_quantization(
    x: Array,
    /,
    dtype: DType = "int8",
    *,
    symmetric: bool = False,
    axis: int | None = None,
    quant_min: int | None = None,
    quant_max: int | None = None,
) -> Any:
    """The Quantization whose codes span 0 and the finite values of x.

    With an axis, it is a ChannelQuantization that does so for each index along it. If symmetric,
    the zero point is the middle code. For a range that is known, let x be [lowest, highest].
    """
    return _core.choose_quantization(x, dtype, symmetric, axis, quant_min, quant_max)


def quantize(
    x: Array,
    /,
    quantization: Quantization | ChannelQuantization | None = None,
    dtype: DType = None,
    *,
    arithmetic: Arithmetic | None = None,
    out: Array | None = None,
) -> Quantized:
    """The nearest codes to the values of x, which may itself be Quantized.

    The quantization is this one, or that of out, or else what choose_quantization gives. The dtype
    is int8 or uint8: this one, or that of out or of a Quantized x, or else int8. arithmetic names a
    framework whose result to give, bit for bit.
    """
    if dtype is None and out is None and getattr(x, "quantization", None) is None:
        dtype = "int8"
    if quantization is None and not isinstance(out, Quantized):
        if isinstance(x, Quantized | _core.Value):
            raise TypeError("quantize needs a quantization, for codes or in a fused function")
        quantization = choose_quantization(x, dtype if out is None else out.dtype)
    return _core.convert(x, dtype, False, quantization, arithmetic, out)


def dequantize(
    x: Array,
    /,
    dtype: DType = None,
    *,
    arithmetic: Arithmetic | None = None,
    out: Array | None = None,
) -> Any:
    """The real values of a Quantized. The dtype is this one, or that of out, or else float32.

    Every arithmetic gives the same result.
    """
    if getattr(x, "quantization", None) is None:
        raise TypeError("x has no quantization; wrap its codes in lutra.Quantized")
    if dtype is None and out is None:
        dtype = "float32"
    return _core.convert(x, dtype, False, None, arithmetic, out)
