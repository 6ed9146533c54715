"""The elementwise functions of two arrays, and where."""

from typing import Any, Protocol

from lutra import _core
from lutra._functions import named
from lutra._types import Arithmetic, Array, ArrayT, Quantization

_OPERANDS = """\
a and b have one dtype and broadcast together, and either may be a number. The result is written to
out if that is given."""
_CODES = """\
If they are Quantized, the result needs a quantization: this keyword's, or that of out. arithmetic
then names a framework whose result to give, bit for bit."""


class Binary(Protocol):
    def __call__(
        self,
        a: ArrayT | float,
        b: ArrayT | float,
        /,
        *,
        quantization: Quantization | None = None,
        arithmetic: Arithmetic | None = None,
        out: Array | None = None,
    ) -> ArrayT: ...


class Relation(Protocol):
    def __call__(
        self, a: Array | float, b: Array | float, /, *, out: Array | None = None
    ) -> Any: ...


def _binary(name: str, summary: str, library_name: str = "") -> Binary:
    number, run = _core.BINARY[library_name or name], _core.binary

    def function(
        a: ArrayT | float,
        b: ArrayT | float,
        /,
        *,
        quantization: Quantization | None = None,
        arithmetic: Arithmetic | None = None,
        out: Array | None = None,
    ) -> ArrayT:
        return run(number, a, b, False, quantization, arithmetic, out)

    return named(function, name, summary, _OPERANDS, _CODES)


def _relation(name: str, summary: str) -> Relation:
    number, run = _core.BINARY[name], _core.binary

    def function(a: Array | float, b: Array | float, /, *, out: Array | None = None) -> Any:
        return run(number, a, b, False, None, None, out)

    return named(function, name, f"{summary}, as bool.", _OPERANDS)


add = _binary("add", "a + b.")
atan2 = _binary("atan2", "The angle of the point whose y is a and whose x is b, in radians.")
bitwise_and = _binary("bitwise_and", "a & b, for integers and bools.")
bitwise_or = _binary("bitwise_or", "a | b, for integers and bools.")
bitwise_xor = _binary("bitwise_xor", "a ^ b, for integers and bools.")
copysign = _binary("copysign", "The magnitude of a, with the sign of b.")
floor_divide = _binary("floor_divide", "a // b. An integer divisor of 0 gives 0.")
fmod = _binary("fmod", "The remainder that has the sign of a, as in C.", "modulus")
left_shift = _binary("left_shift", "a << b, for integers.", "shift_left")
logical_right_shift = _binary(
    "logical_right_shift", "a >> b, for integers, with zeros shifted in.", "shift_right_logical"
)
maximum = _binary("maximum", "The greater of a and b, or NaN if either is.")
minimum = _binary("minimum", "The lesser of a and b, or NaN if either is.")
multiply = _binary("multiply", "a * b.")
pow = _binary("pow", "a ** b. A negative power of an integer is truncated.")
prelu = _binary("prelu", "a * b where a is below 0, and elsewhere a.")
remainder = _binary("remainder", "a % b, which has the sign of b.")
right_shift = _binary("right_shift", "a >> b, for integers.", "shift_right_arithmetic")
squared_difference = _binary("squared_difference", "(a - b) ** 2.")
subtract = _binary("subtract", "a - b.")

equal = _relation("equal", "a == b")
greater = _relation("greater", "a > b")
greater_equal = _relation("greater_equal", "a >= b")
less = _relation("less", "a < b")
less_equal = _relation("less_equal", "a <= b")
not_equal = _relation("not_equal", "a != b")
logical_and = _relation("logical_and", "Whether both bools are true")
logical_or = _relation("logical_or", "Whether either bool is true")
logical_xor = _relation("logical_xor", "Whether the bools differ")

_DIVIDE = _core.BINARY["divide"]


def divide(
    a: ArrayT | float,
    b: ArrayT | float,
    /,
    *,
    truncate: bool = False,
    quantization: Quantization | None = None,
    arithmetic: Arithmetic | None = None,
    out: Array | None = None,
) -> ArrayT:
    """a / b, with operands and keywords as for add.

    Integers need truncate=True, which rounds toward 0 and gives 0 for a divisor of 0.
    """
    return _core.binary(_DIVIDE, a, b, truncate, quantization, arithmetic, out)


def where(
    condition: Array, a: ArrayT | float, b: ArrayT | float, /, *, out: Array | None = None
) -> ArrayT:
    """a where the bool condition is true, and elsewhere b. All three broadcast together.

    a and b have one dtype and quantization, and either may be a number.
    """
    return _core.where(condition, a, b, out)
