"""The compiled module. tools/python/core has the arguments of its functions."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

Result = TypeVar("Result")

class _Function(Protocol):
    # The Python function that calls it declares the result's type.
    def __call__(self, *arguments: object) -> Result: ...  # type: ignore[type-var]

# The library's enumerators, by name.
UNARY: dict[str, int]
BINARY: dict[str, int]
REDUCTIONS: dict[str, int]
POOLINGS: dict[str, int]
NORMS: dict[str, int]

argsort: _Function
attention: _Function
binary: _Function
choose_quantization: _Function
clip: _Function
concatenate: _Function
convert: _Function
convolve: _Function
copy: _Function
cumsum: _Function
dequantize_blocks: _Function
elu: _Function
group_norm: _Function
leaky_relu: _Function
linear: _Function
lookup: _Function
make_convolution: _Function
make_linear: _Function
matmul: _Function
max_pool_with_indices: _Function
normalize: _Function
pad: _Function
pool2d: _Function
put_along_axis: _Function
quantize_blocks: _Function
quantize_rows: _Function
reduce: _Function
resize: _Function
rope: _Function
sample: _Function
searchsorted: _Function
softmax: _Function
sort: _Function
take: _Function
take_along_axis: _Function
topk: _Function
transpose: _Function
unary: _Function
where: _Function

def is_array(x: object, /) -> bool: ...
def isa() -> str: ...
def version() -> str: ...
def get_num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
def forget_threads() -> None: ...

class Value:
    @property
    def dtype(self) -> Any: ...
    @property
    def quantization(self) -> Any: ...

class FusedCaller:
    def __init__(self, expression_class: type[Value], /) -> None: ...
    call: _Function

class Layer:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def nbytes(self) -> int: ...

class Recording:
    def __call__(self, times: int = 1) -> None: ...
    def calls(self) -> list[tuple[int, int, int]]: ...

def record(function: Callable[[], object], /) -> Recording: ...
