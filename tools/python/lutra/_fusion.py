"""Fused functions, and the expressions that they are built from."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn

from lutra import _binary, _core, _unary

Operator = Callable[[Any, Any], Any]


def _method(function: Operator) -> Operator:
    return lambda self, other: function(self, other)


def _methods(function: Operator) -> tuple[Operator, Operator]:
    """The methods for an expression on the operator's left and on its right."""
    return _method(function), lambda self, other: function(other, self)


class Expression(_core.Value):
    """What a fused function gets in place of each array.

    It has a dtype and a quantization, but no shape and no elements. Python's operators and Lutra's
    elementwise functions make new expressions of it.
    """

    __slots__ = ()
    # So that NumPy leaves `scalar * expression` to this class.
    __array_ufunc__ = None

    __add__, __radd__ = _methods(_binary.add)
    __sub__, __rsub__ = _methods(_binary.subtract)
    __mul__, __rmul__ = _methods(_binary.multiply)
    __truediv__, __rtruediv__ = _methods(_binary.divide)
    __floordiv__, __rfloordiv__ = _methods(_binary.floor_divide)
    __mod__, __rmod__ = _methods(_binary.remainder)
    __pow__, __rpow__ = _methods(_binary.pow)
    __lshift__, __rlshift__ = _methods(_binary.left_shift)
    __rshift__, __rrshift__ = _methods(_binary.right_shift)
    __and__, __rand__ = _methods(_binary.bitwise_and)
    __or__, __ror__ = _methods(_binary.bitwise_or)
    __xor__, __rxor__ = _methods(_binary.bitwise_xor)
    __eq__ = _method(_binary.equal)
    __ne__ = _method(_binary.not_equal)
    __lt__ = _method(_binary.less)
    __le__ = _method(_binary.less_equal)
    __gt__ = _method(_binary.greater)
    __ge__ = _method(_binary.greater_equal)

    def __neg__(self) -> "Expression":
        return _unary.negative(self)

    def __pos__(self) -> "Expression":
        return self

    def __abs__(self) -> "Expression":
        return _unary.abs(self)

    def __invert__(self) -> "Expression":
        return _unary.bitwise_not(self)

    def __bool__(self) -> NoReturn:
        raise TypeError("an expression has no elements to branch on; use lutra.where, &, | and ~")

    def __repr__(self) -> str:
        return f"<lutra.Expression of {self.dtype}>"


def fuse(function: Callable[..., Any], /) -> Callable[..., Any]:
    """Makes a function of elementwise steps into one operator, which passes over memory once.

    Each call passes the function an Expression for each array, and it returns one or a tuple of
    them. The fused function also takes out, and its results have the bits that the function gives
    without fusion.
    """
    run = _core.FusedCaller(Expression).call

    @functools.wraps(function)
    def fused(*arguments: Any, out: Any = None, **keywords: Any) -> Any:
        return run(function, arguments, keywords, out)

    return fused
