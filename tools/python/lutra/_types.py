"""Quantized arrays, and the types in the functions' signatures."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar


class Array(Protocol):
    """A NumPy array, a PyTorch tensor or a Quantized, and in a fused function an Expression."""

    @property
    def dtype(self) -> Any: ...


ArrayT = TypeVar("ArrayT", bound=Array)
# NumPy's or PyTorch's, or a name such as "bfloat16".
DType: TypeAlias = Any
Arithmetic: TypeAlias = Literal["tvm", "executorch", "tflite", "onnx"]
BlockFormat: TypeAlias = Literal[
    "q8_0", "q4_0", "mxfp4", "q4_1", "q5_0", "q5_1", "q4_k", "q5_k", "q6_k", "iq4_nl", "iq4_xs"
]


class Quantization(NamedTuple):
    """What codes stand for: real = scale * (code - zero_point).

    A result's codes are clamped from quant_min to quant_max. None is the end of the dtype's range.
    """

    scale: float
    zero_point: int = 0
    quant_min: int | None = None
    quant_max: int | None = None


class ChannelQuantization(NamedTuple):
    """A Quantization for each index along an axis. Only converts and layers take it.

    scales and zero_points are arrays of one dimension, or lists. One zero point may serve them all.
    """

    scales: Any
    zero_points: Any = 0
    axis: int = 0
    quant_min: int | None = None
    quant_max: int | None = None


class BlockQuantization(NamedTuple):
    """A scale and a zero point for each block_size neighbours along an axis, as ONNX has them.

    scales has the codes' shape, but with one element for each block along the axis. zero_points has
    that shape and the codes' dtype, or is None for 0. Only converts and layers take it.
    """

    scales: Any
    zero_points: Any = None
    block_size: int = 32
    axis: int = -1


AnyQuantization: TypeAlias = Quantization | ChannelQuantization | BlockQuantization


@dataclass(slots=True, eq=False)
class Packed:
    """An array of "int4", "uint4" or "float4_e2m1fn", with two elements in each byte.

    data is a uint8 array or tensor. The elements are in C order, and a byte's low half comes first.
    """

    data: Any
    dtype: DType
    shape: tuple[int, ...]


class QuantizedRows(NamedTuple):
    """What quantize_rows gives: the codes, and for each row its scale, zero point and sum."""

    codes: Any
    scales: Any
    zero_points: Any
    sums: Any


@dataclass(slots=True, eq=False)
class Quantized:
    """An array, a tensor or a Packed of codes, with what they stand for. It copies nothing."""

    codes: Any
    quantization: AnyQuantization

    @property
    def dtype(self) -> Any:
        """The codes' dtype."""
        return self.codes.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The codes' shape."""
        return tuple(self.codes.shape)
