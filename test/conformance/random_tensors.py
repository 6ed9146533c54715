"""Seeded random tensors, and the comparison of Lutra's results with PyTorch's."""

import math

import lutra
import ml_dtypes
import numpy as np
import pytest
import torch

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype(np.float32), np.dtype(np.float16), BFLOAT16]
INTEGERS = [np.dtype(np.int32), np.dtype(np.int64)]
CODES = [np.dtype(np.int8), np.dtype(np.uint8)]
BOOL = np.dtype(bool)
# Of fp32, at 1.
ULP = 2.0**-23
SPECIALS = [np.nan, np.inf, -np.inf, 0.0, -0.0]
# Short ones, and those on either side of the vectors' widths.
EXTENTS = [
    1,
    1,
    2,
    3,
    3,
    4,
    5,
    7,
    8,
    9,
    10,
    15,
    16,
    17,
    31,
    32,
    33,
    49,
    64,
    65,
    127,
    197,
    576,
    1031,
    5000,
]
MOST_ELEMENTS = 40000
TRIALS = 60

torch.set_num_threads(1)


def each_dtype(*dtypes):
    return pytest.mark.parametrize("dtype", dtypes, ids=str)


def ulp(values, dtype):
    """The distance between the datatype's numbers at each value."""
    limits = ml_dtypes.finfo(dtype)
    _, exponents = np.frexp(np.maximum(abs(np.asarray(values)), float(limits.smallest_normal)))
    return np.ldexp(float(limits.eps), exponents - 1)


class Trial:
    def __init__(self, seed):
        self.seed, self.random = seed, np.random.default_rng(seed)

    def below(self, bound):
        return int(self.random.integers(bound))

    def pick(self, choices):
        return choices[self.below(len(choices))]

    def shape(self, least_rank=1, most_rank=5):
        shape = []
        for _ in range(least_rank + self.below(most_rank - least_rank + 1)):
            shape.append(self.pick([n for n in EXTENTS if n * math.prod(shape) <= MOST_ELEMENTS]))
        return tuple(self.random.permutation(shape).tolist())

    def broadcastable(self, shape):
        return tuple(n if self.below(3) else 1 for n in shape)[self.below(len(shape) + 1) // 2 :]

    def axis(self, shape):
        """It may count from the end."""
        return self.below(2 * len(shape)) - len(shape)

    def tensor(self, shape, dtype, specials=0):
        """`specials` is the share of the floats that are NaN, infinite or zero."""
        if dtype == BOOL:
            return np.asarray(self.random.random(shape) < self.pick([0.02, 0.5, 0.98]))
        if dtype in FLOATS:
            # Some have many ties.
            values = np.round(self.random.normal(0, 4, shape), self.pick([0, 1, 9]))
            is_special = self.random.random(shape) < specials
            return np.where(is_special, self.random.choice(SPECIALS, shape), values).astype(dtype)
        limits = np.iinfo(dtype)
        values = self.random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        return np.asarray(
            values >> self.random.integers(0, limits.bits if dtype in INTEGERS else 1, shape, dtype)
        )

    def quantization(self, dtype):
        limits = np.iinfo(dtype)
        scale = np.float32(2 ** self.random.uniform(-7, -1))
        return lutra.Quantization(scale, limits.min + self.below(256))

    def assert_same(self, actual, expected):
        """The same values and the same signs of zero. NaNs are all alike."""
        expected = to_numpy(expected)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), self
        if actual.dtype in FLOATS:
            actual, expected = actual.astype(np.float32), expected.astype(np.float32)
            signs = (np.signbit(x) & (expected == 0) for x in (actual, expected))
            np.testing.assert_array_equal(actual, expected, str(self))
            np.testing.assert_array_equal(*signs, f"the sign of zero, {self}")
        else:
            np.testing.assert_array_equal(actual, expected, str(self))

    def assert_near(self, actual, exact, allowed):
        """Within `allowed` of the fp64 result, and for floats one rounding to the datatype more."""
        assert actual.shape == exact.shape, self
        exact, allowed = exact.numpy(), np.asarray(allowed)
        with np.errstate(all="ignore"):
            if actual.dtype in FLOATS:
                allowed = allowed + ulp(abs(exact) + allowed, actual.dtype) / 2
                # Too large for the datatype, or not finite.
                rounded = exact.astype(actual.dtype).astype(float)
                exact = np.where(np.isfinite(rounded), exact, rounded)
            actual = actual.astype(float)
            is_same = (actual == exact) | (np.isnan(actual) & np.isnan(exact))
            is_wrong = ~is_same & ~(np.isfinite(exact) & (abs(actual - exact) <= allowed))
        assert not is_wrong.any(), f"{actual[is_wrong][:4]} for {exact[is_wrong][:4]}, {self}"

    def __repr__(self):
        return f"seed {self.seed}"


def trials():
    return map(Trial, range(TRIALS))


def to_torch(x):
    x = np.array(x, order="C")
    if x.dtype == BFLOAT16:
        return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(x)


def to_numpy(tensor):
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(BFLOAT16)
    return tensor.numpy()


def torch_dtype(dtype):
    return to_torch(np.zeros(1, dtype)).dtype


def dequantized(codes, quantization):
    """In fp64, which is exact."""
    return (to_torch(codes).double() - quantization.zero_point) * float(quantization.scale)


def in_steps(reals, quantization, dtype):
    """As codes, clamped but not rounded."""
    limits = np.iinfo(dtype)
    return (reals / float(quantization.scale) + quantization.zero_point).clamp(
        limits.min, limits.max
    )
