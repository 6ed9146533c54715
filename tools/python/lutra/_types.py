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


class Quantization(NamedTuple):
    """What 8-bit codes stand for: real = scale * (code - zero_point).

    A result's codes are clamped from quant_min to quant_max. None is the end of the dtype's range.
    """

    scale: float
    zero_point: int = 0
    quant_min: int | None = None
    quant_max: int | None = None


class ChannelQuantization(NamedTuple):
    """A Quantization for each index along an axis. Only quantize and dequantize take it.

    scales and zero_points are arrays of one dimension, or lists. One zero point may serve them all.
    """

    scales: Any
    zero_points: Any = 0
    axis: int = 0
    quant_min: int | None = None
    quant_max: int | None = None


@dataclass(slots=True, eq=False)
class Quantized:
    """An int8 or uint8 array or tensor of codes, with what they stand for. It copies nothing."""

    codes: Any
    quantization: Quantization | ChannelQuantization

    @property
    def dtype(self) -> Any:
        """That of the codes."""
        return self.codes.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the codes."""
        return tuple(self.codes.shape)
