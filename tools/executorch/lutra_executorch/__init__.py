"""Runs ExecuTorch's operators on Lutra. lutra.executorch gives the same functions."""

import ctypes
import functools
import importlib
import importlib.metadata
import importlib.resources
import warnings
from typing import NamedTuple

__all__ = ["OperatorReport", "register", "report", "unregister"]

# ExecuTorch's C++ interface changes from one minor version to the next.
_EXECUTORCH = "1.6"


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


@functools.cache
def _library() -> ctypes.PyDLL:
    advice = f"run: pip install 'executorch=={_EXECUTORCH}.*'"
    try:
        version = importlib.metadata.version("executorch")
    except importlib.metadata.PackageNotFoundError:
        raise ImportError(f"ExecuTorch is not installed; {advice}") from None
    if version.split(".")[:2] != _EXECUTORCH.split("."):
        raise ImportError(f"Lutra's kernels do not fit ExecuTorch {version}; {advice}")
    # These load the runtime and the stock kernels, which Lutra's go in front of.
    importlib.import_module("executorch.runtime")
    importlib.import_module("executorch.kernels.quantized")
    try:
        # A PyDLL keeps the GIL, so no two threads change the registry at once.
        library = ctypes.PyDLL(str(importlib.resources.files(__name__) / "libkernels.so"))
    except OSError as error:
        raise ImportError(
            f"Lutra's kernels do not fit this build of ExecuTorch {version} ({error}); "
            "build lutra-executorch against it, with pip install --no-build-isolation"
        ) from error
    library.lutra_executorch_register.restype = ctypes.c_size_t
    library.lutra_executorch_register_fused.restype = ctypes.c_bool
    return library


def register() -> int:
    """Puts Lutra in front of the stock kernels, for each method that is loaded from now on.

    Returns how many operators that is. Calling it again is harmless.

    Raises:
        ImportError: The installed ExecuTorch does not fit. The message says what to do.
    """
    if not _library().lutra_executorch_register_fused():
        warnings.warn(
            "ExecuTorch's registry is full, so programs from lutra_executorch.export will not "
            "load. Other programs run on Lutra as usual.",
            RuntimeWarning,
            stacklevel=2,
        )
    return int(_library().lutra_executorch_register())


def unregister() -> None:
    """Puts the stock kernels back, for each method that is loaded from now on."""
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
