"""What the compiled module leaves to Python: the rarer kinds of array, and the names of dtypes."""

import functools
import inspect
import sys
from typing import Any, NoReturn

import numpy as np

# NumPy knows these names only once ml_dtypes is imported, and tensors need no ml_dtypes.
_ML_DTYPES = {"bfloat16", "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "int4", "uint4"}


def _overrides(x: Any, method: str, *plain_classes: Any) -> bool:
    own = inspect.getattr_static(type(x), method)
    return all(own is not inspect.getattr_static(each, method) for each in plain_classes)


def _refuse_subclass(x: Any, name: str, method: str, advice: str) -> NoReturn:
    raise TypeError(
        f"{name} is a {type(x).__name__}, whose {method} Lutra would bypass; if its elements mean "
        f"what they say, pass {advice}"
    )


def _as_plain_tensor(torch: Any, x: Any, name: str) -> Any:
    if _overrides(x, "__torch_dispatch__", torch.Tensor):
        raise TypeError(f"{name} is a {type(x).__name__}, whose elements are not simply in memory")
    if _overrides(x, "__torch_function__", torch.Tensor, torch.nn.Parameter):
        _refuse_subclass(x, name, "__torch_function__", f"{name}.as_subclass(torch.Tensor)")
    return x.as_subclass(torch.Tensor)


def as_array(x: Any, name: str, is_written: bool) -> Any:
    """x as a plain array or tensor, which shares the memory of x where it can."""
    torch, masked = sys.modules.get("torch"), sys.modules.get("numpy.ma")
    if torch is not None and isinstance(x, torch.Tensor):
        return _as_plain_tensor(torch, x, name)
    if hasattr(type(x), "__torch_function__"):
        raise TypeError(f"{name} is a {type(x).__name__}, which stands in for a tensor")
    if masked is not None and isinstance(x, masked.MaskedArray):
        raise TypeError(f"{name} is a masked array, and Lutra would ignore its mask")
    if isinstance(x, np.ndarray) and _overrides(x, "__array_ufunc__", np.ndarray):
        _refuse_subclass(x, name, "__array_ufunc__", f"numpy.asarray({name})")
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
    """Raises for a tensor whose memory DLPack does not give."""
    if x.is_quantized:
        advice = f"wrap {name}.int_repr() in lutra.Quantized"
        raise TypeError(f"{name} is one of PyTorch's quantized tensors; {advice}")
    raise TypeError(
        f"{name} is a {x.dtype} tensor on {x.device}, with layout {x.layout}; it must be a plain, "
        "strided tensor with memory on the CPU"
    )


def refuse_torch_modes() -> None:
    """Raises if a tracer, a transform or a mode of PyTorch's should see this thread's operators."""
    torch = sys.modules["torch"]
    modes = torch.utils._python_dispatch._get_current_dispatch_mode_stack()
    modes += torch.overrides._get_current_function_mode_stack()
    # The mode behind torch.device(...) and set_default_device only picks where new tensors go.
    watchers = [type(mode).__name__ for mode in modes if type(mode).__name__ != "DeviceContext"]
    if torch._C._are_functorch_transforms_active():
        watchers.append("a torch.func transform")
    if torch._C._is_tracing():
        watchers.append("torch.jit.trace")
    if watchers:
        raise RuntimeError(
            f"{watchers[-1]} is active, and would not see what Lutra computes; wrap the call in a "
            "torch.library.custom_op"
        )


@functools.lru_cache(64)
def dtype_name(dtype: Any) -> str:
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return dtype if isinstance(dtype, str) and dtype in _ML_DTYPES else np.dtype(dtype).name
