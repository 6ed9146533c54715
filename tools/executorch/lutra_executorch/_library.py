"""Loads the compiled library, whose functions are in src/python.cc."""

import ctypes
import functools
import importlib
import importlib.metadata
import importlib.resources

# ExecuTorch's C++ interface changes from one minor version to the next.
_EXECUTORCH = "1.6"


@functools.cache
def library() -> ctypes.PyDLL:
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
        loaded = ctypes.PyDLL(str(importlib.resources.files("lutra_executorch") / "libkernels.so"))
    except OSError as error:
        raise ImportError(
            f"Lutra's kernels do not fit this build of ExecuTorch {version} ({error}); "
            "build lutra-executorch against it, with pip install --no-build-isolation"
        ) from error
    loaded.lutra_executorch_register.restype = ctypes.c_size_t
    loaded.lutra_executorch_register_fused.restype = ctypes.c_bool
    for name in "register_backend", "retarget":
        getattr(loaded, f"lutra_executorch_{name}").restype = ctypes.c_bool
    return loaded
