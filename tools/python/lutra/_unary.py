"""The elementwise functions of one array."""

import math
import operator
from collections.abc import Callable
from typing import Any, Literal, Protocol, cast

import numpy as np

from lutra import _core
from lutra._arrays import as_array, dtype_name
from lutra._binary import maximum, minimum
from lutra._functions import named
from lutra._types import Arithmetic, Array, ArrayT, DType, Quantization

_KEYWORDS = """\
The result has the shape of x, and is written to out if that is given. If x is Quantized, the result
needs a quantization: this keyword's, or that of out."""


class Unary(Protocol):
    def __call__(
        self, x: ArrayT, /, *, quantization: Quantization | None = None, out: Array | None = None
    ) -> ArrayT: ...


class Predicate(Protocol):
    def __call__(self, x: Array, /, *, out: Array | None = None) -> Any: ...


def _unary(name: str, library_name: str, summary: str) -> Unary:
    number, run = _core.UNARY[library_name], _core.unary

    def function(
        x: ArrayT, /, *, quantization: Quantization | None = None, out: Array | None = None
    ) -> ArrayT:
        return run(number, x, quantization, out)

    return named(function, name, summary, _KEYWORDS)


def _predicate(name: str, library_name: str, summary: str) -> Predicate:
    number, run = _core.UNARY[library_name], _core.unary

    def function(x: Array, /, *, out: Array | None = None) -> Any:
        return run(number, x, None, out)

    return named(function, name, summary, "The result is bool, and goes to out if that is given.")


abs = _unary("abs", "abs", "The absolute value of each element.")
bitwise_count = _unary("bitwise_count", "popcount", "The bits that are 1, in two's complement.")
bitwise_not = _unary("bitwise_not", "bitwise_not", "~x, for integers and bools.")
cbrt = _unary("cbrt", "cube_root", "The cube root of each element.")
ceil = _unary("ceil", "ceiling", "Each element rounded up.")
cos = _unary("cos", "cosine", "The cosine of each element, in radians.")
count_leading_zeros = _unary(
    "count_leading_zeros", "count_leading_zeros", "The bits above the highest that is 1."
)
erf = _unary("erf", "erf", "The error function of each element.")
exp = _unary("exp", "exp", "e to the power of each element.")
expm1 = _unary("expm1", "expm1", "exp(x) - 1, accurate near 0.")
floor = _unary("floor", "floor", "Each element rounded down.")
hardswish = _unary("hardswish", "hardswish", "x * clip(x + 3, 0, 6) / 6.")
log = _unary("log", "log", "The natural logarithm of each element.")
log1p = _unary("log1p", "log1p", "log(1 + x), accurate near 0.")
negative = _unary("negative", "negate", "-x.")
reciprocal = _unary("reciprocal", "reciprocal", "1 / x.")
rint = _unary("rint", "bankers_rounding", "Each element rounded to the nearest, with ties to even.")
rsqrt = _unary("rsqrt", "reciprocal_square_root", "1 / sqrt(x).")
sigmoid = _unary("sigmoid", "sigmoid", "1 / (1 + exp(-x)).")
sign = _unary("sign", "sign", "-1, 0 or 1, as each element is below, at or above 0.")
silu = _unary("silu", "silu", "x * sigmoid(x).")
sin = _unary("sin", "sine", "The sine of each element, in radians.")
softplus = _unary("softplus", "softplus", "log(1 + exp(x)).")
sqrt = _unary("sqrt", "square_root", "The square root of each element.")
square = _unary("square", "square", "x * x.")
tanh = _unary("tanh", "tanh", "The hyperbolic tangent of each element.")
trunc = _unary("trunc", "truncate", "Each element rounded toward 0.")

isfinite = _predicate("isfinite", "is_finite", "Whether each element is neither infinite nor NaN.")
isnan = _predicate("isnan", "is_nan", "Whether each element is NaN.")
logical_not = _predicate("logical_not", "logical_not", "Whether each bool is false.")

_GELUS = {"none": _core.UNARY["gelu"], "tanh": _core.UNARY["approxgelu"]}
_NUMBERS: Any = int, float, np.generic
# The library's clamp takes its bounds as float32, which has every integer up to this one.
_LAST_EXACT_INTEGER = 1 << 24
_INTEGER_RANGES = {
    name: (np.iinfo(name).min, np.iinfo(name).max)
    for name in ("int8", "uint8", "int16", "int32", "int64")
}


def gelu(
    x: ArrayT,
    /,
    *,
    approximate: Literal["none", "tanh"] = "none",
    quantization: Quantization | None = None,
    out: Array | None = None,
) -> ArrayT:
    """x * (1 + erf(x / sqrt(2))) / 2, or with approximate="tanh" the form that has a tanh."""
    if approximate not in _GELUS:
        raise ValueError(f"approximate is {approximate!r}; it must be 'none' or 'tanh'")
    return _core.unary(_GELUS[approximate], x, quantization, out)


def elu(
    x: ArrayT,
    /,
    alpha: float = 1.0,
    *,
    quantization: Quantization | None = None,
    out: Array | None = None,
) -> ArrayT:
    """x where it is above 0, and elsewhere alpha * expm1(x)."""
    return _core.elu(x, alpha, quantization, out)


def leaky_relu(
    x: ArrayT,
    /,
    negative_slope: float = 0.01,
    *,
    quantization: Quantization | None = None,
    arithmetic: Arithmetic | None = None,
    out: Array | None = None,
) -> ArrayT:
    """x where it is above 0, and elsewhere negative_slope * x. Only "tflite" is an arithmetic."""
    return _core.leaky_relu(x, negative_slope, quantization, arithmetic, out)


def relu(
    x: ArrayT, /, *, quantization: Quantization | None = None, out: Array | None = None
) -> ArrayT:
    """clip(x, 0)."""
    return _core.clip(x, 0.0, math.inf, quantization, out)


def _integer_bounds(dtype: str, low: Any, high: Any) -> tuple[Any, Any]:
    """Each number among the bounds as an int, or as None if no element can be beyond it."""

    def whole(bound: Any, limit: int, is_beyond: Callable[[Any, int], bool]) -> Any:
        if not isinstance(bound, _NUMBERS):
            return bound
        value = bound.item() if isinstance(bound, np.generic) else bound
        if is_beyond(value, limit):
            return None
        if value % 1 != 0:
            raise TypeError(f"x is {dtype}, so min and max must be whole")
        return int(value)

    lowest, highest = _INTEGER_RANGES[dtype]
    return whole(low, lowest, operator.le), whole(high, highest, operator.ge)


def _suits_clamp(bound: Any, x: Any, integer_range: tuple[int, int] | None) -> bool:
    """Whether the library's clamp gives what maximum or minimum would, with this bound."""
    if not isinstance(bound, _NUMBERS):
        return bound is None
    if integer_range:
        return bool(
            integer_range[0] <= bound <= integer_range[1]
            and -_LAST_EXACT_INTEGER <= bound <= _LAST_EXACT_INTEGER
        )
    if not isinstance(bound, np.generic) or getattr(x, "quantization", None) is not None:
        return True
    # maximum and minimum decide about a scalar with which NumPy would promote x.
    return not isinstance(x.dtype, np.dtype) or np.can_cast(bound.dtype, x.dtype)


def clip(
    x: ArrayT,
    /,
    min: Array | float | None = None,
    max: Array | float | None = None,
    *,
    quantization: Quantization | None = None,
    out: Array | None = None,
) -> ArrayT:
    """Each element, brought within min and max. A bound is a real value, an array, or None.

    As numbers, min must not be above max. As arrays, they make it minimum(maximum(x, min), max).
    """
    if not _core.is_array(x) and not isinstance(x, _core.Value):
        x = as_array(x, "x", False)
    dtype = dtype_name(x.dtype) if getattr(x, "quantization", None) is None else ""
    if integer_range := _INTEGER_RANGES.get(dtype):
        min, max = _integer_bounds(dtype, min, max)
    if _suits_clamp(min, x, integer_range) and _suits_clamp(max, x, integer_range):
        low, high = -math.inf if min is None else min, math.inf if max is None else max
        return _core.clip(x, low, high, quantization, out)
    result: Any = x
    if min is not None:
        between = quantization or getattr(out, "quantization", None)
        result = maximum(result, min, quantization=between, out=out if max is None else None)
    if max is not None:
        result = minimum(result, max, quantization=quantization, out=out)
    return cast(ArrayT, result)


def convert(
    x: Array,
    /,
    dtype: DType = None,
    *,
    truncate: bool = False,
    saturate: bool = True,
    out: Array | None = None,
) -> Any:
    """The values of x in another dtype: this one, or else that of out.

    Unlike astype, it rounds to the nearest integer unless truncate is set, saturates, and takes NaN
    to 0. Plain codes are integers here, and a Quantized stands for its real values. With
    saturate=False, a value beyond the largest float8 becomes infinite or NaN, as with astype.
    """
    if dtype is None and out is None:
        raise TypeError("convert needs a dtype, or an out")
    return _core.convert(x, dtype, truncate, saturate, None, None, out)


def lookup(table: Array, x: Array, /, *, out: Array | None = None) -> Any:
    """table[x], for 256 one-byte entries and int8 or uint8 elements. A code of -1 reads entry 255.

    The result has the table's dtype, and its quantization if the table is Quantized.
    """
    return _core.lookup(table, x, out)
