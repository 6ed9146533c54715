"""The operators that the models use, each computed by NumPy and then recorded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Array = np.ndarray[Any, Any]


@dataclass
class Tensor:
    data: Array
    # The quantization, if the elements are 8-bit codes.
    scale: float = 1
    zero_point: int = 0

    def reals(self) -> Array:
        if self.data.itemsize != 1:
            return self.data
        reals: Array = (self.data.astype(np.float32) - self.zero_point) * np.float32(self.scale)
        return reals


@dataclass
class Operation:
    name: str
    inputs: list[Tensor]
    output: Tensor
    # The permutation, if the operator is a transpose.
    permutation: tuple[int, ...] = ()


Recorder = Callable[[Operation], None]

EPSILON = 1e-5


def _layer_norm(x: Array, weight: Array, bias: Array) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt(x.var(-1, keepdims=True) + EPSILON) * weight + bias


def _softmax(x: Array) -> Any:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def windows(x: Array, size: int, stride: int) -> Array:
    """Of an image with the channels last, which is padded with zeros."""
    padded = np.pad(x, [(size // 2,) * 2, (size // 2,) * 2, (0, 0)])
    return sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]


FUNCTIONS: dict[str, Callable[..., Array]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "convert": np.positive,
    "approxgelu": lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
    "clamp": lambda x: np.maximum(x, 0),
    "layer_norm": _layer_norm,
    "softmax": _softmax,
    # 3 x 3 with a stride of 2. It follows a ReLU, so the zeros around the image never win.
    "max_pooling": lambda x: windows(x, 3, 2).max((3, 4)),
    "global_average": lambda x: x.mean((0, 1)),
}


def quantize(reals: Array, like: Tensor | None = None) -> Tensor:
    """To qint8: as another tensor is, or else over the range of the values."""
    low, high = min(float(reals.min()), 0), max(float(reals.max()), 0)
    scale = like.scale if like else float(np.float32((high - low) / 255))
    zero_point = like.zero_point if like else round(-128 - low / scale)
    codes = np.clip(np.rint(reals / scale) + zero_point, -128, 127).astype(np.int8)
    return Tensor(codes, scale, zero_point)


class Operators:
    def __init__(self, record: Recorder) -> None:
        self.record = record

    def real(self, name: str, *inputs: Array | Tensor | float) -> Array:
        tensors = [
            x if isinstance(x, Tensor) else Tensor(np.asarray(x, np.float32)) for x in inputs
        ]
        result = FUNCTIONS[name](*(x.reals().astype(np.float64) for x in tensors))
        self.record(Operation(name, tensors, Tensor(result.astype(np.float32))))
        return result.astype(np.float32)

    def quantized(self, name: str, *inputs: Tensor) -> Tensor:
        result = FUNCTIONS[name](*(x.reals().astype(np.float64) for x in inputs))
        output = quantize(result, inputs[0] if name in ("clamp", "max_pooling") else None)
        self.record(Operation(name, list(inputs), output))
        return output

    def take(self, table: Array, indices: Array) -> Array:
        rows: Array = table[indices]
        self.record(Operation("take", [Tensor(table), Tensor(indices)], Tensor(rows)))
        return rows

    def topk(self, x: Array, k: int) -> Array:
        indices = np.argsort(-x, kind="stable")[:k].astype(np.int32)
        self.record(Operation("topk", [Tensor(x)], Tensor(indices)))
        return indices

    def transpose(self, x: Array, *permutation: int) -> Array:
        y = np.ascontiguousarray(x.transpose(permutation))
        self.record(Operation("transpose", [Tensor(x)], Tensor(y), permutation))
        return y
