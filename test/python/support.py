"""Random arrays, their other forms, and the comparison of results."""

import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import torch

ROOT = Path(__file__).parents[2]
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype(np.float32), np.dtype(np.float16), BFLOAT16]
INTEGERS = [np.dtype(np.int32), np.dtype(np.int64)]
CODES = [np.dtype(np.int8), np.dtype(np.uint8)]
DTYPES = [*FLOATS, np.dtype(np.float64), *INTEGERS, *CODES, np.dtype(bool)]

torch.set_num_threads(1)


def random(shape, dtype=np.float32, seed=0):
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype in CODES:
        return generator.integers(0, 256, shape).astype(dtype)
    if dtype in INTEGERS:
        return generator.integers(-1000, 1000, shape, dtype)
    values = generator.normal(0, 2, shape)
    return values > 0 if dtype == np.bool_ else values.astype(dtype)


def to_torch(x):
    """With the same memory and strides."""
    if x.dtype == BFLOAT16:
        return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(x)


def to_numpy(x):
    if not isinstance(x, torch.Tensor):
        return np.asarray(x)
    return x.view(torch.int16).numpy().view(BFLOAT16) if x.dtype == torch.bfloat16 else x.numpy()


def exact(x):
    """As a tensor in fp64."""
    return torch.from_numpy(np.array(x, np.float64))


def assert_same(actual, expected):
    actual, expected = to_numpy(actual), to_numpy(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    wide = np.float32 if actual.dtype == BFLOAT16 else actual.dtype
    np.testing.assert_array_equal(actual.astype(wide), expected.astype(wide))


def assert_near(actual, expected, dtype=np.float32):
    """Tells a wrong operator or argument. The error bounds are for the library's own suites."""
    actual, expected = to_numpy(actual), to_numpy(expected)
    assert (actual.dtype, actual.shape) == (dtype, expected.shape)
    tolerance = float(ml_dtypes.finfo(dtype).eps) * (32 if dtype == np.float32 else 1)
    np.testing.assert_allclose(actual.astype(float), expected, tolerance, tolerance)


def _within(x, shape, pick):
    view = pick(np.ones(shape, x.dtype))
    view[...] = x
    return view


def _unaligned(x):
    view = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    view[...] = x
    return view


def _field(x):
    """Its strides are no multiple of its elements' size."""
    records = np.zeros(x.shape, [("value", x.dtype), ("tag", np.uint8)])
    records["value"] = x
    return records["value"]


def _read_only(x):
    copy = x.copy()
    copy.flags.writeable = False
    return copy


# Each gives a new array with the elements of x, which has at least one dimension.
FORWARD_LAYOUTS = {
    "dense": np.copy,
    "fortran": lambda x: np.array(x, order="F"),
    "padded rows": lambda x: _within(x, (*x.shape[:-1], x.shape[-1] + 3), lambda y: y[..., 1:-2]),
    "every other": lambda x: _within(x, (*x.shape, 2), lambda y: y[..., 1]),
    "outer gaps": lambda x: _within(x, (2 * len(x), *x.shape[1:]), lambda y: y[::2]),
}
WRITABLE_LAYOUTS = FORWARD_LAYOUTS | {"reversed": lambda x: _within(x, x.shape, np.flip)}
LAYOUTS = WRITABLE_LAYOUTS | {
    "read-only": _read_only,
    "unaligned": _unaligned,
    "field": _field,
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}


def run_python(code, **environment):
    """In a process of its own, which has not imported what the tests have."""
    settings = [f"{name}={value}" for name, value in environment.items()]
    command = ["env", *settings, sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, timeout=1200)
