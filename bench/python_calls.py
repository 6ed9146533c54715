"""Times what the Python package adds to a call: tools/benchmark python.

Each line has the nanoseconds of a call on 4 x 16 elements, less those of running its operator once
that is set up. So they include the library's own create, reshape and setup.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from timeit import Timer
from typing import Any

import lutra
import numpy as np
import torch
from lutra_operator import set_up
from race import Job, race

REPEATS, ROUNDS = 200, 25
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


def repeated(call: str, names: dict[str, Any]) -> Job:
    return partial(Timer(call, globals=names).timeit, REPEATS)


def jobs_of(call: str, names: dict[str, Any]) -> Iterator[Job]:
    """The run alone, the call, and the call with out."""
    names = {**names, "y": eval(call, names)}
    yield partial(set_up(lambda: eval(call, names)), REPEATS)
    yield repeated(call, names)
    yield repeated(f"{call[:-1]}, out=y)", names)


def main() -> None:
    namespaces = {"NumPy": namespace(np.asarray), "PyTorch": namespace(torch.from_numpy)}
    jobs = {
        f"{name} {call} {form}": job
        for name, names in namespaces.items()
        for call in CALLS
        for form, job in zip(("run", "call", "out"), jobs_of(call, names), strict=True)
    }
    for name, function in ("NumPy", np.add), ("PyTorch", torch.add):
        jobs[name] = repeated("add(x, x)", {**namespaces[name], "add": function})
    # A busy neighbour doubles these times for seconds on end, so each has many tries, far apart.
    rounds = [race(jobs, 1) for _ in range(ROUNDS)]
    best = {key: min(each[key] for each in rounds) / REPEATS * 1e9 for key in jobs}
    print(*__doc__.splitlines()[2:], sep="\n")
    print(f"{'':46}", *(f"{name:>8}{'out=':>8}" for name in namespaces), sep="")
    for call in CALLS:
        keys = product((f"{name} {call}" for name in namespaces), ("call", "out"))
        added = (best[f"{key} {form}"] - best[f"{key} run"] for key, form in keys)
        print(f"{call:46}", *(f"{each:8.0f}" for each in added), sep="")
    for name in namespaces:
        print(f"All of {name}'s own add(x, x) takes {best[name]:.0f}.")


if __name__ == "__main__":
    main()
