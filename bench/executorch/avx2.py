"""With LUTRA_MAX_ISA=avx2, holds XNNPACK to AVX2 too. Import this before ExecuTorch."""

import ctypes
import importlib.metadata
import os

# XNNPACK asks cpuinfo, whose flags are bytes. These are AVX-VNNI's, and AVX-512's and AMX's.
_FLAG_COUNT, _HIDDEN = 85, (23, *range(29, 49))


def _hide_wider_instructions() -> None:
    folder = importlib.metadata.distribution("executorch").locate_file("executorch/lib")
    ctypes.CDLL(f"{folder}/libexecutorch.so")
    library = ctypes.CDLL(f"{folder}/libexecutorch_threadpool.so")
    library.cpuinfo_initialize()
    flags = (ctypes.c_bool * _FLAG_COUNT).in_dll(library, "cpuinfo_isa")
    for position in _HIDDEN:
        flags[position] = False


if os.environ.get("LUTRA_MAX_ISA") == "avx2":
    _hide_wider_instructions()
