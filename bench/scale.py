"""How each family's time and memory grow with its input: tools/benchmark scale.

Each call runs on one thread, on 4 million fp32 elements and on 40 million, in a process of its own.
Its memory is the most that the first call adds, less its result.
"""

import multiprocessing
import re
from pathlib import Path
from timeit import Timer
from typing import Any

import lutra
import numpy as np

SIZE, WIDTH = 4 << 20, 256
CALLS = [
    "gelu(x)",
    "add(x, row)",
    "where(mask, x, row)",
    "swiglu(x, x)",
    "quantize_rows(x)",
    "quantize_blocks(x, 'q4_0')",
    "sort(flat)",
    "argsort(flat)",
    "topk(flat, 50)",
    "searchsorted(ordered, flat)",
    "take(x, indices, 0)",
    "transpose(x)",
    "pad(x, 1)",
    "concatenate((x, x))",
    "sum(x, 0)",
    "cumsum(flat)",
    "max_pool(image, 3)",
    "softmax(flat)",
    "layer_norm(x, row, row)",
    "rope(cache, angles, angles)",
    "sample(flat[None], draw, top_p=0.9)",
    "linear(x)",
    "Linear(x)(row)",
    "matmul(x, square)",
    "attention(query, cache, cache)",
    "convolution(image)",
    "depthwise(image)",
    "resize(image, (len(image[0]) // 2, 100))",
    "group_norm(image, 8)",
]


def namespace(size: int) -> dict[str, Any]:
    random = np.random.default_rng(1)
    flat = random.standard_normal(size, np.float32)
    x = flat.reshape(-1, WIDTH)
    return {
        **vars(lutra),
        "flat": flat,
        "x": x,
        "row": x[0],
        "square": x[:WIDTH],
        "mask": x > 0,
        "ordered": np.sort(x[0]),
        "indices": random.permutation(len(x)),
        "draw": np.array([0.5], np.float32),
        "image": flat.reshape(1, -1, 128, 64),
        "cache": flat.reshape(1, 4, -1, 64),
        "query": flat[: 4 * 16 * 64].reshape(1, 4, 16, 64),
        "angles": flat[: 4 * 32].reshape(4, 32),
        "linear": lutra.Linear(x[:WIDTH]),
        "convolution": lutra.Conv2d(flat[: 64 * 9 * 64].reshape(64, 3, 3, 64)),
        "depthwise": lutra.Conv2d(flat[: 64 * 9].reshape(64, 3, 3, 1), groups=64),
        "swiglu": lutra.fuse(lambda gate, up: lutra.silu(gate) * up),
    }


def status_bytes(field: str) -> int:
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(kilobytes)


def result_bytes(result: Any) -> int:
    if isinstance(result, tuple):
        return sum(map(result_bytes, result))
    return int(getattr(getattr(result, "codes", result), "nbytes", 0))


def measure(call: str, size: int) -> tuple[float, float]:
    """The seconds, and the memory as a share of the input's bytes."""
    lutra.set_num_threads(1)
    names = namespace(size)
    # This resets the peak.
    Path("/proc/self/clear_refs").write_text("5")
    before = status_bytes("VmRSS")
    kept = result_bytes(eval(call, names))
    added = max(status_bytes("VmHWM") - before - kept, 0)
    return min(Timer(call, globals=names).repeat(3, 1)), added / (4 * size)


def main() -> None:
    print("| Call | ms | At ten times | Growth | Memory over the input's | At ten times |")
    print("|---" * 6 + "|")
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        for call in CALLS:
            small, large = (pool.apply(measure, (call, size)) for size in (SIZE, 10 * SIZE))
            times = f"{1e3 * small[0]:.1f} | {1e3 * large[0]:.1f} | {large[0] / small[0]:.1f}x"
            print(f"| {call} | {times} | {small[1]:.2f} | {large[1]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
