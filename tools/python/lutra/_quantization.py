"""From real values to codes, and back."""

import sys
from typing import Any

import numpy as np

from lutra import _core
from lutra._types import (
    AnyQuantization,
    Arithmetic,
    Array,
    BlockFormat,
    DType,
    Quantized,
    QuantizedRows,
)


def choose_quantization(
    x: Array,
    /,
    dtype: DType = "int8",
    *,
    symmetric: bool = False,
    full_range: bool = False,
    axis: int | None = None,
    quant_min: int | None = None,
    quant_max: int | None = None,
    arithmetic: Arithmetic | None = None,
) -> Any:
    """The Quantization whose codes span 0 and the finite values of x.

    With an axis, it is a ChannelQuantization that does so for each index along it. If symmetric,
    the zero point is the middle code, and with full_range the lowest code is used too, as in
    PyTorch. arithmetic may be "onnx" or "executorch". For a range that is known, let x be
    [lowest, highest].
    """
    return _core.choose_quantization(
        x, dtype, symmetric, full_range, axis, quant_min, quant_max, arithmetic
    )


def quantize(
    x: Array,
    /,
    quantization: AnyQuantization | None = None,
    dtype: DType = None,
    *,
    arithmetic: Arithmetic | None = None,
    saturate: bool = True,
    out: Array | None = None,
) -> Quantized:
    """The nearest codes to the values of x, which may itself be Quantized.

    The quantization is this one, or that of out, or else what choose_quantization gives. The dtype
    is this one, or that of out or of a Quantized x, or else int8. arithmetic names a framework
    whose result to give, bit for bit. saturate is as for convert.
    """
    if dtype is None and out is None and getattr(x, "quantization", None) is None:
        dtype = "int8"
    if quantization is None and not isinstance(out, Quantized):
        if isinstance(x, Quantized | _core.Value):
            raise TypeError("quantize needs a quantization, for codes or in a fused function")
        chooser = arithmetic if arithmetic in ("onnx", "executorch") else None
        codes = dtype if out is None else out.dtype
        quantization = choose_quantization(x, codes, arithmetic=chooser)
    return _core.convert(x, dtype, False, saturate, quantization, arithmetic, out)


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
    return _core.convert(x, dtype, False, True, None, arithmetic, out)


def quantize_rows(
    x: Array,
    /,
    dtype: DType = None,
    *,
    symmetric: bool = False,
    full_range: bool = False,
    quant_min: int | None = None,
    quant_max: int | None = None,
    arithmetic: Arithmetic | None = None,
    sums: bool = False,
    pad_for_xnnpack: bool = False,
    out: Array | None = None,
) -> QuantizedRows:
    """Chooses a quantization for each row along the last axis, and gives its codes, in one pass.

    The dtype is int8, which is the default, or uint8. With sums, it also adds up each row's codes.
    With pad_for_xnnpack, the scales, zero points and sums have one dimension, and end in the 15
    copies of the last row's that XNNPACK's matmuls read. The other keywords are those of
    choose_quantization.
    """
    results: tuple[Any, Any, Any] = _core.quantize_rows(
        x,
        dtype,
        symmetric,
        full_range,
        quant_min,
        quant_max,
        arithmetic,
        sums,
        pad_for_xnnpack,
        out,
    )
    codes, pairs, totals = results
    float32 = np.float32 if isinstance(pairs, np.ndarray) else sys.modules["torch"].float32
    return QuantizedRows(codes, pairs.view(float32)[..., 1], pairs[..., 0], totals)


def quantize_blocks(x: Array, /, format: BlockFormat, *, out: Array | None = None) -> Any:
    """The bytes that a GGUF file holds for x, as uint8. The last axis is a multiple of 32."""
    return _core.quantize_blocks(x, format, out)


def dequantize_blocks(
    blocks: Array, /, format: BlockFormat, dtype: DType = None, *, out: Array | None = None
) -> Any:
    """The reverse of quantize_blocks. The dtype is this one, or that of out, or else float32."""
    return _core.dequantize_blocks(blocks, format, dtype, out)
