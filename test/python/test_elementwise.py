"""Each elementwise function is the operator that its name says."""

import re

import lutra
import numpy as np
import pytest
import torch
from support import (
    BFLOAT16,
    CODES,
    DTYPES,
    FLOATS,
    INTEGERS,
    ROOT,
    assert_near,
    assert_same,
    exact,
    random,
    to_torch,
)
from torch.nn import functional


def unsigned(x):
    return x.view(f"u{x.itemsize}")


def leading_zeros(x):
    return np.vectorize(lambda n: 8 * x.itemsize - int(n).bit_length())(unsigned(x))


def alike(*names):
    return {name: (getattr(lutra, name), getattr(torch, name)) for name in names}


# By the names in the header: our function, and the reference.
REAL_UNARY = {
    **alike("abs", "erf", "exp", "expm1", "floor", "log", "log1p", "reciprocal", "sigmoid"),
    **alike("sign", "square", "tanh"),
    "approxgelu": (
        lambda x: lutra.gelu(x, approximate="tanh"),
        lambda x: functional.gelu(x, approximate="tanh"),
    ),
    "bankers_rounding": (lutra.rint, torch.round),
    "ceiling": (lutra.ceil, torch.ceil),
    "clamp": (lambda x: lutra.clip(x, -1, max=0.5), lambda x: x.clamp(-1, 0.5)),
    "cosine": (lutra.cos, torch.cos),
    "cube_root": (lutra.cbrt, lambda x: np.cbrt(x.numpy())),
    "elu": (lambda x: lutra.elu(x, 0.5), lambda x: functional.elu(x, 0.5)),
    "gelu": (lutra.gelu, functional.gelu),
    "hardswish": (lutra.hardswish, functional.hardswish),
    "leaky_relu": (lambda x: lutra.leaky_relu(x, 0.25), lambda x: functional.leaky_relu(x, 0.25)),
    "negate": (lutra.negative, torch.neg),
    "reciprocal_square_root": (lutra.rsqrt, torch.rsqrt),
    "silu": (lutra.silu, functional.silu),
    "sine": (lutra.sin, torch.sin),
    "softplus": (lutra.softplus, functional.softplus),
    "square_root": (lutra.sqrt, torch.sqrt),
    "truncate": (lutra.trunc, torch.trunc),
}
INTEGER_UNARY = {
    "bitwise_not": (lutra.bitwise_not, np.bitwise_not),
    "count_leading_zeros": (lutra.count_leading_zeros, leading_zeros),
    "popcount": (lutra.bitwise_count, lambda x: np.bitwise_count(unsigned(x))),
}
REAL_BINARY = {
    **alike("add", "subtract", "multiply", "divide", "maximum", "minimum", "copysign", "atan2"),
    **alike("pow", "floor_divide", "remainder"),
    "modulus": (lutra.fmod, torch.fmod),
    "prelu": (lutra.prelu, lambda a, b: torch.where(a < 0, a * b, a)),
    "squared_difference": (lutra.squared_difference, lambda a, b: (a - b) ** 2),
}
INTEGER_BINARY = {
    **alike("bitwise_and", "bitwise_or", "bitwise_xor"),
    "shift_left": (lutra.left_shift, torch.bitwise_left_shift),
    "shift_right_arithmetic": (lutra.right_shift, torch.bitwise_right_shift),
    "shift_right_logical": (
        lutra.logical_right_shift,
        lambda a, b: (unsigned(a.numpy()) >> unsigned(b.numpy())).view(a.numpy().dtype),
    ),
}
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
LOGICAL = ["logical_and", "logical_or", "logical_xor"]


def test_no_operator_of_the_header_is_left_out():
    header = (ROOT / "include/lutra.h").read_text()
    unary, binary = (
        set(re.findall(rf"lutra_{k}_(\w+) = \d+,", header)) for k in ("unary", "binary")
    )
    assert unary == {*REAL_UNARY, *INTEGER_UNARY, "convert", "is_nan", "is_finite", "logical_not"}
    assert binary == {*REAL_BINARY, *INTEGER_BINARY, *COMPARISONS, *LOGICAL}


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", REAL_UNARY)
def test_real_unary(name, dtype):
    (ours, reference), x = REAL_UNARY[name], random((7, 19), dtype)
    assert_near(ours(x), reference(exact(x)), dtype)


def test_defaults_are_pytorchs():
    x = random(100)
    for name in "elu", "leaky_relu", "relu":
        assert_near(getattr(lutra, name)(x), getattr(functional, name)(exact(x)))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
@pytest.mark.parametrize("name", INTEGER_UNARY)
def test_integer_unary(name, dtype):
    (ours, reference), x = INTEGER_UNARY[name], random(50, dtype)
    assert_same(ours(x), reference(x).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", REAL_BINARY)
def test_real_binary(name, dtype):
    ours, reference = REAL_BINARY[name]
    a, b = random((5, 1, 9), dtype), random((4, 9), dtype, 1)
    a = abs(a) + dtype.type(0.5) if name == "pow" else a
    assert_near(ours(a, b), reference(exact(a), exact(b)), dtype)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
@pytest.mark.parametrize("name", INTEGER_BINARY)
def test_integer_binary(name, dtype):
    ours, reference = INTEGER_BINARY[name]
    a, b = random((5, 1), dtype), random(9, dtype, 1) % 20
    assert_same(ours(a, b), reference(to_torch(a), to_torch(b)))


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS, *CODES], ids=str)
@pytest.mark.parametrize("name", COMPARISONS)
def test_comparison(name, dtype):
    ours, reference, x = getattr(lutra, name), getattr(np, name), random(30, dtype)
    assert_same(ours(x[:, None], x), reference(x[:, None], x))
    assert_same(ours(x, x[3].item()), reference(x, x[3]))
    assert_same(ours(2, x), reference(2, x))


def test_predicates():
    a, b = np.array([[False], [True]]), np.array([False, True])
    for name in *LOGICAL, "bitwise_and", "bitwise_or", "bitwise_xor", "maximum", "minimum":
        assert_same(getattr(lutra, name)(a, b), getattr(np, name)(a, b))
    assert_same(lutra.logical_not(b), ~b)
    assert_same(lutra.bitwise_not(b), ~b)
    x = np.float32([0, np.nan, -np.inf, 1])
    assert_same(lutra.isnan(x), np.isnan(x))
    assert_same(lutra.isfinite(x), np.isfinite(x))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_where(dtype):
    condition, a, b = random((4, 1, 1), bool), random((3, 5), dtype), random(5, dtype, 1)
    assert_same(lutra.where(condition, a, b), np.where(condition, a, b))
    assert_same(lutra.where(condition, 1, b), np.where(condition, dtype.type(1), b))


def test_convert_rounds_and_saturates():
    x = np.float32([0.5, 1.5, -2.7, 300, np.nan, 3e9])
    assert_same(lutra.convert(x, np.int32), np.int32([0, 2, -3, 300, 0, 2**31 - 1]))
    assert_same(lutra.convert(x[:4], "int64", truncate=True), x[:4].astype(np.int64))
    assert_same(lutra.convert(x, np.uint8), np.uint8([0, 2, 0, 255, 0, 255]))
    assert_same(lutra.convert(x, bool), x.astype(bool))
    assert_same(lutra.convert(x, torch.bfloat16), x.astype(BFLOAT16))
    image = random((4, 5), np.uint8)
    assert_same(lutra.convert(image, out=np.empty((4, 5), np.float16)), image.astype(np.float16))


@pytest.mark.parametrize("dtype", CODES, ids=str)
def test_lookup(dtype):
    table, x = random(256, np.uint8, 1), random((9, 40), dtype)
    assert_same(lutra.lookup(table, x), table[x])


def test_clip_takes_arrays_and_none():
    x, low, high = random((3, 4)), random(4, seed=1) - 2, random((3, 1), seed=2) + 2
    for bounds in (low, high), (low, None), (None, high), (0, high), (None, 0.5), (None, None):
        assert_same(lutra.clip(x, *bounds), np.clip(x, *bounds))


def test_clip_of_integers_takes_any_whole_bounds():
    x = np.int32([-(2**31), -5, 2**24 + 2, 2**31 - 1])
    for bounds in (-(2**40), 2**40), (np.int64(-(2**40)), 1e12), (-np.inf, None):
        assert_same(lutra.clip(x, *bounds), x)
    assert_same(lutra.clip(x, -(2**40), 2**24 + 1), x.clip(None, 2**24 + 1))
    assert_same(lutra.clip(np.uint8([0, 9, 255]), -5, 200), np.uint8([0, 9, 200]))


@pytest.mark.parametrize("dtype", [*CODES, np.dtype(np.int16)], ids=str)
def test_small_integers_without_a_quantization(dtype):
    """Every pair of 8-bit values, and for int16 a sample."""
    limits = np.iinfo(dtype)
    b = np.linspace(limits.min, limits.max, 256).astype(dtype)
    b[1:41] = np.arange(-20, 20).astype(dtype) if dtype == np.int16 else b[1:41]
    a = b[:, None]
    names = "bitwise_and bitwise_or bitwise_xor left_shift right_shift maximum minimum"
    for name in [*names.split(), "floor_divide", "remainder", "fmod"]:
        ours = getattr(lutra, name)
        with np.errstate(all="ignore"):
            assert_same(ours(a, b), getattr(np, name)(a, b))
        assert_same(lutra.fuse(ours)(b, 3), getattr(np, name)(b, 3))
    assert_same(lutra.logical_right_shift(a, b), (unsigned(a) >> unsigned(b)).view(dtype))
    for ours, theirs in *INTEGER_UNARY.values(), (lutra.abs, np.abs), (lutra.sign, np.sign):
        assert_same(ours(b), theirs(b).astype(dtype))
    assert_same(lutra.clip(b, 3, 100), b.clip(3, 100))
    assert_same(lutra.convert(b, "int64"), b.astype(np.int64))


def test_convert_truncates_to_small_integers():
    x = np.float32([0.9, 1.5, 254.9, -0.9])
    assert_same(lutra.convert(x, "uint8", truncate=True), x.astype(np.uint8))
    assert_same(lutra.convert(x * -100, "int8", truncate=True), np.int8([-90, -128, -128, 90]))
    assert_same(lutra.convert(np.int64([7, 2**40]), "uint8"), np.uint8([7, 255]))


def test_convert_rounds_float64_once():
    x = random((5, 7), np.float64)
    assert_same(lutra.convert(x.T, "float32"), x.T.astype(np.float32))
    assert_same(lutra.convert(to_torch(x), "float16"), x.astype(np.float16))
    just_above_a_tie = np.float64([1 + 2.0**-11 + 2.0**-40])
    assert_same(lutra.convert(just_above_a_tie, "float16"), np.float16([1 + 2.0**-10]))


def test_integer_division_is_asked_for():
    a, b = np.int32([7, -7, 5]), np.int32([2, 2, 0])
    assert_same(lutra.divide(a, b, truncate=True), np.int32([3, -3, 0]))
    assert_same(lutra.floor_divide(a, b), np.int32([3, -4, 0]))
    with pytest.raises(TypeError, match="floor_divide or truncate=True"):
        lutra.divide(a, b)
