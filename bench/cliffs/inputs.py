"""Draws a call's arrays: their size, shape, dtype, layout and range of values."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cliffs.calls import Call

T = TypeVar("T")

LEAST_ELEMENTS, MOST_ELEMENTS = 10_000, 2_000_000
EXTENTS = (2, 3, 4, 7, 10, 16, 24, 50, 64, 100, 197, 256, 768, 1000)
LAYOUTS = ("dense", "dense", "dense", "transposed", "channels-last", "sliced")
# The mean and the deviation. The last two are like a language model's logits.
RANGES = ((0, 1), (0, 1), (0, 0.01), (0, 30), (-100, 5), (100, 5))


def _pick(random: np.random.Generator, choices: Sequence[T]) -> T:
    return choices[int(random.integers(len(choices)))]


def _shape(random: np.random.Generator, rank: int) -> tuple[int, ...]:
    """All but one of the extents are common ones, and that one makes up the size."""
    elements = LEAST_ELEMENTS * (MOST_ELEMENTS / LEAST_ELEMENTS) ** random.random()
    while math.prod(extents := [_pick(random, EXTENTS) for _ in range(rank - 1)]) > elements:
        pass
    extents.insert(int(random.integers(rank)), math.ceil(elements / math.prod(extents)))
    return tuple(extents)


def _laid_out(x: NDArray[Any], layout: str) -> NDArray[Any]:
    if layout == "sliced":
        return np.concatenate((x, x), -1)[..., : x.shape[-1]]
    if layout == "transposed":
        return x.swapaxes(-1, -2).copy().swapaxes(-1, -2)
    if layout == "channels-last":
        return np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1)
    return x


def draw(call: Call, random: np.random.Generator) -> tuple[str, dict[str, Any]]:
    """Words for the case, and the names that the call reads."""
    shape = _shape(random, call.rank or int(random.integers(1, 5)))
    rank, dtype = len(shape), np.dtype(_pick(random, call.dtypes))
    layout = _pick(random, LAYOUTS) if rank > 1 else "dense"
    layout = "transposed" if (layout, rank) == ("channels-last", 2) else layout
    mean, deviation = _pick(random, RANGES)
    axis = _pick(random, (rank - 1, int(random.integers(rank))))

    def values(*extents: int) -> NDArray[Any]:
        x = random.standard_normal(extents, np.float32) * deviation + mean
        if dtype.kind != "f":
            return (x * 1000).astype(np.int64).astype(dtype)
        return (abs(x) if call.is_positive else x).astype(dtype)

    makers: dict[str, Callable[[], Any]] = {
        "x": lambda: _laid_out(values(*shape), layout),
        "y": lambda: _laid_out(values(*shape), layout),
        "mask": lambda: _laid_out(random.random(shape) < 0.5, layout),
        "broadcast": lambda: values(*(n if i == axis else 1 for i, n in enumerate(shape))),
        "row": lambda: random.standard_normal(shape[-1]).astype(dtype),
        "matrix": lambda: values(shape[-1], _pick(random, EXTENTS[:9])),
        "edges": lambda: np.sort(values(_pick(random, EXTENTS))),
        "indices": lambda: random.integers(shape[axis], size=shape[axis] // 2 + 1),
        "axis": lambda: axis,
        "k": lambda: min(_pick(random, (1, 2, 5, 50)), shape[axis]),
        "order": lambda: tuple(random.permutation(rank).tolist()),
    }
    used = compile(call.lutra, "", "eval").co_names
    names = {name: make() for name, make in makers.items() if name in used}
    words = [f"{dtype} {list(shape)} {layout}, {mean} +- {deviation}"]
    for name, value in names.items():
        if name not in ("x", "y", "mask", "row"):
            words.append(f"{name} {list(value.shape) if isinstance(value, np.ndarray) else value}")
    return ", ".join(words), names
