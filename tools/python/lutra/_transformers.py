"""Softmax, the norms, RoPE and sampling."""

from typing import Any, Protocol

from lutra import _core
from lutra._functions import named
from lutra._types import Array, ArrayT, DType, Quantization

_SOFTMAX = """\
The mask broadcasts to x. It has floats, or bools where false stands for -inf. If causal, row i of
each [rows, n] matrix keeps the columns up to i + n - rows. A row that keeps nothing gives NaN, or
zeros with masked_rows_zero.

Floats may go to another dtype. If x is Quantized, the result needs a quantization: this keyword's,
or that of out."""
_NORM = """\
It works along the last axis, and then multiplies by the weight and adds the bias, which are as long
as that axis. With a residual it normalizes x + residual, and sum_out receives that sum. The weight
and the bias may have any float dtype that x may have, and the other arrays have that of x."""


class Softmax(Protocol):
    def __call__(
        self,
        x: ArrayT,
        /,
        axis: int = -1,
        *,
        scale: float = 1.0,
        mask: Array | None = None,
        causal: bool = False,
        masked_rows_zero: bool = False,
        dtype: DType = None,
        quantization: Quantization | None = None,
        out: Array | None = None,
    ) -> ArrayT: ...


class Norm(Protocol):
    def __call__(
        self,
        x: ArrayT,
        /,
        weight: Array | None = None,
        bias: Array | None = None,
        *,
        eps: float = ...,
        residual: Array | None = None,
        sum_out: Array | None = None,
        out: Array | None = None,
    ) -> ArrayT: ...


def _softmax(name: str, is_log: bool, summary: str) -> Softmax:
    run = _core.softmax

    def function(
        x: ArrayT,
        /,
        axis: int = -1,
        *,
        scale: float = 1.0,
        mask: Array | None = None,
        causal: bool = False,
        masked_rows_zero: bool = False,
        dtype: DType = None,
        quantization: Quantization | None = None,
        out: Array | None = None,
    ) -> ArrayT:
        return run(is_log, x, axis, scale, mask, causal, masked_rows_zero, dtype, quantization, out)

    return named(function, name, summary, _SOFTMAX)


def _norm(name: str, usual_eps: float, summary: str) -> Norm:
    number, run = _core.NORMS[name], _core.normalize

    def function(
        x: ArrayT,
        /,
        weight: Array | None = None,
        bias: Array | None = None,
        *,
        eps: float = usual_eps,
        residual: Array | None = None,
        sum_out: Array | None = None,
        out: Array | None = None,
    ) -> ArrayT:
        return run(number, x, weight, bias, eps, residual, sum_out, out)

    return named(function, f"{name}_norm", summary, _NORM)


softmax = _softmax("softmax", False, "The softmax of x * scale + mask, along the axis.")
log_softmax = _softmax("log_softmax", True, "The logarithm of the softmax of x * scale + mask.")
layer_norm = _norm("layer", 1e-5, "(x - mean) / sqrt(variance + eps).")
rms_norm = _norm("rms", 1e-5, "x / sqrt(mean of squares + eps).")
l2_norm = _norm("l2", 1e-12, "x / max(sqrt(sum of squares), eps).")


def rope(
    x: ArrayT, cos: Array, sin: Array, /, *, interleaved: bool = False, out: Array | None = None
) -> ArrayT:
    """Rotary position embedding of x, which is [..., tokens, heads, channels].

    cos and sin are float32 [tokens, pairs], or [..., tokens, pairs] where each sequence has its own
    positions. A pair (a, b) becomes (a cos - b sin, b cos + a sin).

    Pair i is channels i and i + pairs, or if interleaved 2i and 2i + 1. Later channels are copied.
    """
    return _core.rope(x, cos, sin, interleaved, out)


def sample(
    logits: Array,
    draws: Array | float,
    /,
    *,
    temperature: float = 1.0,
    top_k: int = 0,
    top_p: float = 1.0,
    min_p: float = 0.0,
    out: Array | None = None,
) -> Any:
    """One int32 token for each row of logits, which is along their last axis.

    draws has a random float32 in [0, 1) for each row, or is one number for them all. The defaults
    leave every token in, and a temperature of 0 gives the most likely one.
    """
    return _core.sample(logits, draws, temperature, top_k, top_p, min_p, out)
