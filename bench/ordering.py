"""Times the ordering operators beside vqsort, the C++ library, NumPy and PyTorch.

usage: tools/benchmark ordering [REGEX...], for only the cells whose names match one of these

Each line has Lutra's nanoseconds an element, and then its speed over each peer's.
"""

import ctypes
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

import c_calls
import lutra
import numpy as np
import torch
from lutra_operator import set_up
from race import Job, race

Array = np.ndarray[Any, Any]
# A name, the elements that a time is divided by, and a way to get the jobs.
Cell = tuple[str, int, Callable[[], dict[str, Job]]]

SIZES = [100, 6000, 122640, 1000000]
PATTERNS = ["normal", "uniform", "rising", "falling", "organ pipe", "16 values", "equal"]
# For int64 alone: numbers that need few bits, and the same with a group's number from bit 40 up.
WIDE_PATTERNS = ["ids", "grouped ids"]
PEERS = ctypes.CDLL(os.environ["LUTRA_PEERS"])
HIGHWAY = ctypes.CDLL(f"{sys.prefix}/lib/libhwy_contrib.so")
RANDOM = np.random.default_rng(1)


def make_rows(pattern: str, dtype: str, n: int) -> Array:
    """Enough different rows that no branch predictor learns them, and a call's overhead is lost."""
    shape = max(1, 120000 // n), n
    if pattern in WIDE_PATTERNS:
        groups = RANDOM.integers(0, 1 + (pattern == "grouped ids") * n // 20, shape)
        return groups << 40 | RANDOM.integers(0, 10**6, shape)
    reals = RANDOM.uniform(-4, 4, shape) if pattern == "uniform" else RANDOM.normal(0, 1, shape)
    if pattern == "16 values":
        reals = RANDOM.choice(reals[0, :16], shape)
    if pattern == "equal":
        reals[:] = 1
    if pattern in ("rising", "falling", "organ pipe"):
        reals.sort()
    if pattern == "falling":
        reals = reals[:, ::-1]
    if pattern == "organ pipe":
        reals = np.hstack([reals[:, ::2], reals[:, ::-2]])
    if np.dtype(dtype).kind == "i":
        # The greatest int64 would round up, and overflow.
        reals = np.clip(reals / 4, -1, 1) * min(np.iinfo(dtype).max, 2**63 - 1024)
    return np.ascontiguousarray(reals, dtype)


def signed_keys(x: Array) -> Array:
    bits = x.view(f"i{x.itemsize}")
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


def vqsort(keys: Array) -> Job:
    code = {"float32": "f", "int32": "i", "int16": "s", "int64": "l"}[keys.dtype.name]
    sort = HIGHWAY[f"_ZN3hwy6VQSortEP{code}mNS_13SortAscendingE"]
    address = ctypes.cast(sort, ctypes.c_void_p).value
    job: Job = c_calls.bind(
        PEERS.vqsort_rows, address, *keys.shape, keys.itemsize, keys, keys.copy()
    )
    return job


def sort_jobs(x: Array) -> dict[str, Job]:
    y, tensor = x.copy(), torch.from_numpy(x)
    narrow_keys = signed_keys(x) if x.dtype == "float16" else x.astype("int16")

    def copy_and_sort() -> None:
        y[...] = x
        y.sort()

    jobs: dict[str, Job] = {
        "Lutra": set_up(lambda: lutra.sort(x, out=y)),
        "vqsort": vqsort(x if x.itemsize >= 4 else narrow_keys),
        "NumPy": copy_and_sort,
        "PyTorch": lambda: torch.sort(tensor),
    }
    if x.dtype == "float32":
        jobs["std"] = c_calls.bind(PEERS.std_sort_rows, *x.shape, x, y)
    return jobs


def argsort_jobs(x: Array) -> dict[str, Job]:
    indices, tensor = np.empty(x.shape, "int64"), torch.from_numpy(x)
    jobs: dict[str, Job] = {
        "Lutra": set_up(lambda: lutra.argsort(x, out=indices)),
        "NumPy": lambda: np.argsort(x, kind="stable"),
        "PyTorch": lambda: torch.argsort(tensor, stable=True),
    }
    if x.itemsize <= 4:
        # It is given the pairs ready made, and does not unpack them.
        jobs["vqsort"] = vqsort(signed_keys(x).astype("int64") << 32 | np.arange(x.shape[1]))
    if x.dtype == "float32":
        jobs["std"] = c_calls.bind(PEERS.std_argsort_rows, *x.shape, x, indices)
    return jobs


def topk_jobs(x: Array, k: int) -> dict[str, Job]:
    values, indices = np.empty((len(x), k), x.dtype), np.empty((len(x), k), "int64")
    tensor = torch.from_numpy(x)
    jobs: dict[str, Job] = {
        "Lutra": set_up(lambda: lutra.topk(x, k, out=(values, indices))),
        # It does not put the k in order.
        "NumPy": lambda: np.argpartition(x, -k),
        "PyTorch": lambda: torch.topk(tensor, k),
        "max scan": c_calls.bind(PEERS.max_scan, x.nbytes // 4, x),
    }
    if x.dtype == "float32":
        # The form that leaves its input alone. It gives no indices.
        jobs["std::partial_sort"] = c_calls.bind(PEERS.std_topk_rows, *x.shape, k, x, values)
    return jobs


def searchsorted_jobs(dtype: str, n: int, count: int) -> dict[str, Job]:
    sequence = np.sort(make_rows("normal", dtype, n)[0])
    values, indices = make_rows("normal", dtype, count)[0], np.empty(count, "int64")
    tensors = torch.from_numpy(sequence), torch.from_numpy(values)
    jobs: dict[str, Job] = {
        "Lutra": set_up(lambda: lutra.searchsorted(sequence, values, out=indices)),
        "NumPy": lambda: np.searchsorted(sequence, values),
        "PyTorch": lambda: torch.searchsorted(*tensors),
    }
    if dtype == "float32":
        jobs["std"] = c_calls.bind(PEERS.std_searchsorted, n, sequence, count, values, indices)
    return jobs


def take_jobs(shape: tuple[int, ...], axis: int, count: int, mode: Any) -> dict[str, Job]:
    data, indices = RANDOM.random(shape, "float32"), RANDOM.integers(0, shape[axis], count)
    y = np.take(data, indices, axis)
    other, tensors = y.copy(), (torch.from_numpy(data), axis, torch.from_numpy(indices))
    return {
        "Lutra": set_up(lambda: lutra.take(data, indices, axis, mode=mode, out=y)),
        # With `out`, the checked mode would copy twice.
        "NumPy": lambda: np.take(data, indices, axis, None if mode == "raise" else y, mode),
        "PyTorch": lambda: torch.index_select(*tensors),
        "memcpy": lambda: np.copyto(y, other),
    }


def own_job(name: str, x: Array, axis: int = -1, threads: int = 1) -> Job:
    if name == "topk":
        return set_up(lambda: lutra.topk(x, 5, axis, largest=False), threads)
    return set_up(lambda: getattr(lutra, name)(x, axis), threads)


def inner_axis_jobs(name: str, shape: tuple[int, int, int]) -> dict[str, Job]:
    x = RANDOM.normal(0, 1, shape).astype("float32")
    return {"Lutra": own_job(name, x, 1), "last axis": own_job(name, x.swapaxes(1, 2).copy())}


def two_thread_jobs(name: str, dtype: str, shape: tuple[int, int]) -> dict[str, Job]:
    x = make_rows("normal", dtype, shape[0] * shape[1]).reshape(shape)
    return {"Lutra": own_job(name, x, threads=2), "one thread": own_job(name, x)}


def cell(name: str, elements: int, make: Callable[..., dict[str, Job]], *arguments: object) -> Cell:
    return name, elements, lambda: make(*arguments)


def row_cells(
    name: str, dtype: str, make: Callable[..., dict[str, Job]], *arguments: object
) -> Iterator[Cell]:
    def jobs(pattern: str, n: int) -> dict[str, Job]:
        return make(make_rows(pattern, dtype, n), *arguments)

    for n in SIZES:
        for pattern in PATTERNS + WIDE_PATTERNS * (dtype == "int64"):
            yield cell(f"{name} {dtype} {n} {pattern}", max(1, 120000 // n) * n, jobs, pattern, n)


def cells() -> Iterator[Cell]:
    for dtype in "float32", "int32", "int64", "float16", "int8":
        yield from row_cells("sort", dtype, sort_jobs)
    for dtype in "float32", "int64", "float16":
        yield from row_cells("argsort", dtype, argsort_jobs)
    for dtype in "float32", "int64":
        for k in 5, 50:
            yield from row_cells(f"topk {k}", dtype, topk_jobs, k)
        for n in 1000, 1000000:
            yield cell(f"searchsorted {dtype} in {n}", 10**6, searchsorted_jobs, dtype, n, 10**6)
    for mode in "raise", "clip", "wrap":
        for n in SIZES:
            yield cell(f"take {mode} from {n}", 122640, take_jobs, (n,), 0, 122640, mode)
    yield cell("take columns", 64000, take_jobs, (1000, 100), 1, 64, "raise")
    for rows, count in (128, 128), (50257, 128), (50257, 8192):
        name = f"take {count} of {rows} rows of 768"
        yield cell(name, count * 768, take_jobs, (rows, 768), 0, count, "raise")
    for name in "sort", "argsort", "topk":
        for box in (3, 6000, 6), (1, 1000, 1024):
            yield cell(f"inner axis {name} {box}", int(np.prod(box)), inner_axis_jobs, name, box)
    # Last, since a pool's worker would spin through the turns of the peers.
    for name, dtype in [
        ("sort", "float16"),
        *((n, "float32") for n in ("sort", "argsort", "topk")),
    ]:
        for shape in (200, 5000), (1, 1000000):
            yield cell(
                f"two threads {name} {dtype} {shape}", 10**6, two_thread_jobs, name, dtype, shape
            )


def main() -> None:
    torch.set_num_threads(1)
    print(__doc__.splitlines()[-1], f"NumPy {np.__version__}, PyTorch {torch.__version__}.")
    for name, elements, make_jobs in cells():
        if any(re.search(pattern, name) for pattern in sys.argv[1:] or [""]):
            times = race(make_jobs())
            ours = times.pop("Lutra")
            ratios = (f"{peer} {time / ours:6.2f}x" for peer, time in times.items())
            print(f"{name:42}{ours / elements * 1e9:7.2f}", *ratios, sep="   ", flush=True)


if __name__ == "__main__":
    main()
