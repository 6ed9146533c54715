"""Calls of the peers' C functions, through ctypes."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np


def _to_c(argument: Any) -> Any:
    """An array goes as its address, and a tuple or list as that of pointer-sized integers."""
    if isinstance(argument, tuple | list):
        argument = np.array(argument, np.intp)
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data_as(ctypes.c_void_p)
    if isinstance(argument, float):
        return ctypes.c_float(argument)
    return ctypes.c_ssize_t(int(argument)) if isinstance(argument, int | np.integer) else argument


def bind(function: Any, *arguments: object) -> Callable[[], int]:
    """A call that can be repeated."""
    return partial(function, *map(_to_c, arguments))
