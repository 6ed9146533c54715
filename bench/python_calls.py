"""Times what the Python package adds to a call: tools/benchmark python.

Each line has the nanoseconds of a call on 4 x 16 elements, less those of running its operator once
that is set up. So they include the library's own create, reshape and setup.
"""

from collections.abc import Callable
from functools import partial
from timeit import Timer
from typing import Any

import lutra
import numpy as np
import torch
from lutra_operator import set_up
from race import race

REPEATS = 200
# Each also takes out=, and is timed with and without it.
CALLS = [
    "exp(x)",
    "exp(view)",
    "clip(x, 0, 6)",
    "convert(x, 'float16')",
    "add(x, x)",
    "add(x, 1)",
    "less(x, x)",
    "where(mask, x, x)",
    "swiglu(x, x)",
    "quantize(x, quantization, 'int8')",
    "add(codes, codes, quantization=quantization)",
    "sort(x)",
    "topk(x, 2)",
    "take(x, indices, 0)",
    "transpose(x)",
    "pad(x, 1)",
    "concatenate((x, x))",
    "sum(x, 1)",
    "max_pool(image, 2)",
    "softmax(x)",
    "rms_norm(x, row)",
    "layer_norm(x, row, row)",
]


def namespace(convert: Callable[[Any], Any]) -> dict[str, Any]:
    x = np.random.default_rng(1).standard_normal((4, 16), np.float32)
    arrays = {"x": x, "view": x.T, "mask": x > 0, "row": x[0], "image": x.reshape(1, 2, 2, 16)}
    names = {name: convert(array) for name, array in arrays.items()}
    codes = lutra.quantize(names["x"])
    return {
        **vars(lutra),
        **names,
        "indices": convert(np.arange(4)),
        "codes": codes,
        "quantization": codes.quantization,
        "swiglu": lutra.fuse(lambda gate, up: lutra.silu(gate) * up),
    }


def added_nanoseconds(call: str, names: dict[str, Any]) -> float:
    operator = set_up(lambda: eval(call, names))
    whole = partial(Timer(call, globals=names).timeit, REPEATS)
    seconds = race({"call": whole, "run": partial(operator, REPEATS)})
    return (seconds["call"] - seconds["run"]) / REPEATS * 1e9


def main() -> None:
    print(*__doc__.splitlines()[2:], sep="\n")
    print(f"{'':46}{'NumPy':>8}{'out=':>8}{'PyTorch':>8}{'out=':>8}")
    namespaces = [namespace(np.asarray), namespace(torch.from_numpy)]
    for call in CALLS:
        times = [
            added_nanoseconds(form, {**names, "y": eval(call, names)})
            for names in namespaces
            for form in (call, f"{call[:-1]}, out=y)")
        ]
        print(f"{call:46}", *(f"{each:8.0f}" for each in times), sep="", flush=True)
    x = namespaces[0]["x"]
    peers = {
        "numpy.add": partial(np.add, x, x),
        "torch.add": partial(torch.add, *[namespaces[1]["x"]] * 2),
    }
    seconds = race({name: partial(Timer(job).timeit, REPEATS) for name, job in peers.items()})
    for name, each in seconds.items():
        print(f"All of {name}(x, x) takes {each / REPEATS * 1e9:.0f}.")


if __name__ == "__main__":
    main()
