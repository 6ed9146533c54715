"""Runs ExecuTorch's programs on Lutra. lutra.executorch gives the same functions."""

import ctypes
import warnings
from typing import NamedTuple

from lutra_executorch._library import library as _library
from lutra_executorch._retarget import retarget

__all__ = ["OperatorReport", "register", "report", "retarget", "unregister"]


class OperatorReport(NamedTuple):
    """What became of the calls of one operator, since the process began."""

    #: Whether a method that is loaded now offers its calls to Lutra.
    is_offered: bool
    #: The calls that Lutra ran.
    taken: int
    #: The calls that it handed on to the stock kernel.
    left: int
    #: Why it last handed one on.
    reason: str


def register() -> int:
    """Registers Lutra's backend, and puts Lutra in front of the stock kernels.

    It holds for each method that is loaded from now on, and covers the kernels that are loaded by
    now. Returns how many operators that is. Calling it again is harmless.

    Raises:
        ImportError: The installed ExecuTorch does not fit. The message says what to do.
    """
    if not _library().lutra_executorch_register_backend():
        warnings.warn(
            "ExecuTorch's table of backends is full, so retargeted programs will not load.",
            RuntimeWarning,
            stacklevel=2,
        )
    if not _library().lutra_executorch_register_fused():
        warnings.warn(
            "ExecuTorch's registry is full, so programs from lutra_executorch.export will not "
            "load. Other programs run on Lutra as usual.",
            RuntimeWarning,
            stacklevel=2,
        )
    return int(_library().lutra_executorch_register())


def unregister() -> None:
    """Puts the stock kernels back, for each method that is loaded from now on.

    The backend stays, since only a retargeted program uses it.
    """
    _library().lutra_executorch_unregister()


def report() -> dict[str, OperatorReport]:
    """What Lutra took and what it left, for each registered operator, such as "aten::add.out"."""
    entries = {}

    def receive(name: bytes, is_offered: bool, taken: int, left: int, reason: bytes) -> None:
        entries[name.decode()] = OperatorReport(is_offered, taken, left, reason.decode())

    text, count = ctypes.c_char_p, ctypes.c_uint64
    receiver = ctypes.CFUNCTYPE(None, text, ctypes.c_bool, count, count, text)
    _library().lutra_executorch_report(receiver(receive))
    return entries
