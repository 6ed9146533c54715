"""Times each arithmetic flag beside its framework's own kernel: tools/conformance --speed."""

from functools import partial
from typing import Any

import lutra
import numpy as np
from ai_edge_litert.interpreter import OpResolverType
from frameworks import ExecuTorch, LiteRt, OnnxRuntime
from lutra_operator import set_up
from race import Job, race

SIDES = [lutra.Quantization(*side) for side in [(0.0437, 117), (0.0289, 101), (0.0713, 103)]]


def ratio(ours: Job, theirs: Job) -> float:
    """How many times faster ours is."""
    times = race({"ours": ours, "theirs": theirs})
    return times["theirs"] / times["ours"]


def ratios(framework: Any, dtype: Any, size: int) -> list[float]:
    random = np.random.default_rng(1)
    a, b, y = random.integers(0, 256, (3, size)).astype(dtype)
    reals, scratch = random.normal(0, 3, (2, size)).astype(np.float32)
    source, _, target = SIDES
    first, second, result = map(lutra.Quantized, (a, b, y), SIDES)
    pairs = [
        (
            partial(getattr(lutra, name), first, second, out=result),
            framework.binary(name, a, b, SIDES),
        )
        for name in ("add", "subtract", "multiply")
    ] + [
        (
            partial(lutra.quantize, reals, out=result),
            framework.convert(reals, dtype, None, [target]),
        ),
        (
            partial(lutra.dequantize, first, out=scratch),
            framework.convert(a, scratch.dtype, [source], None),
        ),
        (
            partial(lutra.quantize, first, out=result),
            framework.convert(a, dtype, [source], [target]),
        ),
    ]
    return [
        ratio(set_up(partial(ours, arithmetic=framework.arithmetic)), theirs)
        for ours, theirs in pairs
    ]


def main() -> None:
    optimized = LiteRt(OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    columns = ["add", "subtract", "multiply", "quantize", "dequantize", "requantize"]
    # Both sides pay for a Python call, which counts for little at the larger size.
    for size in 16384, 262144:
        print(
            f"\n{f'Lutra over the framework, {size} elements':60}", *(f"{c:>10}" for c in columns)
        )
        for framework in LiteRt(), optimized, ExecuTorch(), OnnxRuntime():
            for dtype in "int8", "uint8":
                cells = (f"{each:9.2f}x" for each in ratios(framework, dtype, size))
                print(f"{framework.name:54}{dtype:6}", *cells, flush=True)


if __name__ == "__main__":
    main()
