"""Matrix products, the fully connected layer and attention."""

import math
from collections.abc import Callable
from typing import Any, Literal

from lutra import _core
from lutra._types import Arithmetic, Array, ArrayT, BlockFormat, DType, Quantization

# A unary operator's name, and its parameters.
_ACTIVATIONS = {
    "relu": ("clamp", 0.0, math.inf),
    "relu6": ("clamp", 0.0, 6.0),
    "leaky_relu": ("leaky_relu", 0.01, 0.0),
    "elu": ("elu", 1.0, 0.0),
} | {
    name: (name, 0.0, 0.0)
    for name in ("gelu", "approxgelu", "silu", "sigmoid", "tanh", "hardswish", "softplus", "exp")
}


def activation_step(name: str | None) -> tuple[int, float, float]:
    if name is None:
        return _core.UNARY["convert"], 0.0, 0.0
    if not isinstance(name, str) or name not in _ACTIVATIONS:
        raise ValueError(f"activation is {name!r}; it must be one of {', '.join(_ACTIVATIONS)}")
    operator, first, second = _ACTIVATIONS[name]
    return _core.UNARY[operator], first, second


def matmul(a: ArrayT, b: Array, /, *, dtype: DType = None, out: Array | None = None) -> ArrayT:
    """The matrix product, by NumPy's rules for vectors and batches. It sums in float32.

    a and b are float32, float16 or bfloat16. The result has their dtype, or float32 if they differ,
    unless dtype or out says otherwise.
    """
    return _core.matmul(a, b, dtype, out)


class PackedLayer:
    """What the layers that keep packed weights share."""

    _layer: _core.Layer
    _run: Callable[..., Any]

    @property
    def shape(self) -> tuple[int, ...]:
        """The weight's."""
        return self._layer.shape

    @property
    def nbytes(self) -> int:
        """The memory that the packed weight takes."""
        return self._layer.nbytes

    def __call__(
        self,
        x: ArrayT,
        /,
        *,
        residual: Array | None = None,
        dtype: DType = None,
        quantization: Quantization | None = None,
        product_quantization: Quantization | None = None,
        out: Array | None = None,
    ) -> ArrayT:
        """x has its channels last. The result has its dtype, unless dtype or out says otherwise.

        If x is Quantized, the bias must be int32, and the result needs a quantization: this
        keyword's, or that of out. product_quantization is then that of the codes before the
        activation and the residual, if it is not the result's.
        """
        result: ArrayT = self._run(
            self._layer, x, residual, dtype, quantization, product_quantization, out
        )
        return result


class Linear(PackedLayer):
    """A fully connected layer: activation(x @ weight.T + bias) + residual.

    weight is [out, in]: floats, a Quantized of 8 or 4 bits, or with a format such as "q4_k" the
    bytes of GGUF's blocks. The layer keeps a packed copy, and any threads may call it at once.

    With quantized weights, quantize_input of "rows" or "blocks" takes a float x to 8 bits on the
    way, which is faster and loses precision. activation is a name such as "gelu" or "relu".
    """

    __module__ = "lutra"

    def __init__(
        self,
        weight: Array,
        bias: Array | None = None,
        *,
        format: BlockFormat | None = None,
        quantize_input: Literal["rows", "blocks"] | None = None,
        activation: str | None = None,
        arithmetic: Arithmetic | None = None,
    ) -> None:
        step = activation_step(activation)
        self._run = _core.linear
        self._layer = _core.make_linear(weight, bias, format, quantize_input, step, arithmetic)


def attention(
    q: ArrayT,
    k: Array,
    v: Array,
    /,
    mask: Array | None = None,
    *,
    scale: float | None = None,
    causal: bool = False,
    window: int | None = None,
    key_counts: Any = None,
    out: Array | None = None,
) -> ArrayT:
    """softmax(scale * q @ k.T + mask) @ v, for arrays of [batch, heads, tokens, channels].

    k and v may have fewer heads than q, which then share them, and another float dtype. The usual
    scale is 1 / sqrt(channels). The mask broadcasts to [batch, heads, queries, keys].

    A key is hidden by a false or -inf in the mask; if causal, by coming after the query's own key;
    by coming `window` or more before it; or by lying beyond its sequence's key count. The last
    query's own key is the last key. A hidden key changes no bit, whatever it holds, and a query
    that sees no key gives zeros.
    """
    return _core.attention(q, k, v, mask, scale, causal, window, key_counts, out)
