"""The operators that the models use, each computed by NumPy and then recorded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


@dataclass
class Tensor:
    data: Array
    # Of 8-bit codes.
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


Recorder = Callable[[Operation], None]

FUNCTIONS: dict[str, Callable[..., Array]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "convert": np.positive,
    "square": np.square,
    "exp": np.exp,
    "reciprocal_square_root": lambda x: 1 / np.sqrt(x),
    "approxgelu": lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
    "clamp": lambda x: np.maximum(x, 0),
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
        output = quantize(result, inputs[0] if name == "clamp" else None)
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

    def softmax(self, x: Array) -> Array:
        powers = self.real("exp", self.real("subtract", x, x.max(-1, keepdims=True)))
        return self.real("divide", powers, powers.sum(-1, keepdims=True))
