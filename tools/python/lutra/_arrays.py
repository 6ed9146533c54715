"""What the compiled module leaves to Python: the rarer kinds of array, and the names of dtypes."""

import functools
import sys
from typing import Any, NoReturn

import numpy as np

# NumPy knows these names only once ml_dtypes is imported, and tensors need no ml_dtypes.
_ML_DTYPES = {"bfloat16", "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "int4", "uint4"}


def _as_plain_tensor(torch: Any, x: Any, name: str) -> Any:
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"{name} is a {type(x).__name__}, whose elements are not simply in memory")
    return x.as_subclass(torch.Tensor)


def as_array(x: Any, name: str, is_written: bool) -> Any:
    """A plain array or tensor. It has the memory of x, if x has any."""
    torch, masked = sys.modules.get("torch"), sys.modules.get("numpy.ma")
    if torch is not None and isinstance(x, torch.Tensor):
        return _as_plain_tensor(torch, x, name)
    if masked is not None and isinstance(x, masked.MaskedArray):
        raise TypeError(f"{name} is a masked array, and Lutra would ignore its mask")
    if isinstance(x, sys.modules["lutra._core"].Value):
        raise TypeError(f"{name} is an expression, and only elementwise operators can be fused")
    if is_written and not isinstance(x, np.ndarray):
        raise TypeError(f"{name} is a {type(x).__name__}; it must be an array or a tensor")
    array = np.asarray(x)
    if array.dtype.kind in "OSU" and not isinstance(x, np.ndarray):
        raise TypeError(f"{name} is a {type(x).__name__}; it must be an array, or numbers")
    # As in PyTorch, Python's floats are float32.
    has_no_dtype = type(x) in (float, list, tuple)
    return array.astype(np.float32) if has_no_dtype and array.dtype == np.float64 else array


def refuse_tensor(x: Any, name: str) -> NoReturn:
    """For a tensor whose memory PyTorch does not show."""
    if x.is_quantized:
        advice = f"wrap {name}.int_repr() in lutra.Quantized"
        raise TypeError(f"{name} is one of PyTorch's quantized tensors; {advice}")
    raise TypeError(
        f"{name} is a {x.dtype} tensor on {x.device}, with layout {x.layout}; it must be a plain, "
        "strided tensor with memory on the CPU"
    )


@functools.lru_cache(64)
def dtype_name(dtype: Any) -> str:
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return dtype if isinstance(dtype, str) and dtype in _ML_DTYPES else np.dtype(dtype).name
