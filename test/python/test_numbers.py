"""A number beside an array follows the rules of the array's framework."""

import lutra
import numpy as np
import pytest
import torch
from support import BFLOAT16, FLOATS, assert_same, random, to_torch


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("number", [2, 0.3, True, np.int8(3), np.True_])
def test_a_number_takes_the_arrays_dtype(number, dtype):
    x = random(20, dtype)
    assert_same(lutra.multiply(x, number), x * dtype.type(number))
    assert_same(lutra.subtract(number, x), dtype.type(number) - x)


def test_a_number_is_rounded_once():
    just_above_a_tie = 1 + 2.0**-11 + 2.0**-40
    assert_same(lutra.add(np.zeros(1, np.float16), just_above_a_tie), np.float16([1 + 2.0**-10]))


def test_a_large_integer_is_exact():
    x = np.int64([1, 2**60 + 3, -(2**60)])
    assert_same(lutra.add(x, 2**60 + 1), x + (2**60 + 1))
    assert_same(lutra.clip(x, -(2**40) - 1, 2**60 + 1), x.clip(-(2**40) - 1, 2**60 + 1))


def test_numbers_alone():
    assert_same(lutra.add(1, 2.5), np.float32(3.5))
    assert_same(lutra.add(1, 2), np.int64(3))
    assert_same(lutra.add(2.5, np.float16(1)), np.float16(3.5))
    assert_same(lutra.add(np.int32(2**31 - 1), np.int64(1)), np.int64(2**31))
    assert_same(lutra.sqrt(np.float16(4)), np.float16(2))
    assert_same(lutra.where([True, False], 1, 0.5), np.float32([1, 0.5]))


@pytest.mark.parametrize(
    ("function", "x", "scalar"),
    [
        (lutra.add, np.int32([2**31 - 1]), np.int64(1)),
        (lutra.fuse(lambda x, scalar: scalar + x), np.int32([2**31 - 1]), np.int64(1)),
        (lutra.left_shift, np.uint8([255]), np.int32(1)),
        (lutra.multiply, np.float16([1000]), np.float32(100)),
        (lutra.subtract, np.float32([1]), np.float64(1 + 1e-10)),
        (lutra.greater, np.float32([0.1]), np.float64(0.1)),
        (lutra.clip, np.float16([0]), np.float32(1e-8)),
        (lambda x, scalar: lutra.where(False, x, scalar), np.float32([0]), np.int64(2**24 + 1)),
    ],
)
def test_a_wider_scalar_is_not_narrowed(function, x, scalar):
    with pytest.raises(TypeError, match=f"NumPy would widen {x.dtype}"):
        function(x, scalar)


def test_a_wider_scalar_is_taken_where_no_value_changes():
    x = np.float32([0.1, 0.5, 3])
    assert_same(lutra.less(x, np.float64(0.5)), x < 0.5)
    assert_same(lutra.clip(x, np.float64(0.25), np.int64(2)), x.clip(0.25, 2))
    assert_same(lutra.maximum(np.int32([1, 5]), np.int64(3)), np.int32([3, 5]))


def test_to_pytorch_a_scalar_is_a_number():
    x = to_torch(random(9))
    assert_same(lutra.multiply(x, np.float64(0.3)), x * np.float64(0.3))


@pytest.mark.parametrize("dtype", [np.dtype(np.float16), BFLOAT16], ids=str)
@pytest.mark.parametrize("number", [1e-8, 0.3, 2, 1e5, 2049, np.float32(0.3)])
def test_a_factor_of_a_16_bit_tensor_stays_in_float32(number, dtype):
    x = to_torch(np.append(random(99, dtype), dtype.type(1000)))
    for name in "multiply", "divide", "floor_divide":
        ours, expected = getattr(lutra, name), getattr(torch, name)(x, float(number))
        assert_same(ours(x, number), expected)
        assert_same(ours(x[::2], number, out=x.clone()[::2]), expected[::2])
        assert_same(lutra.fuse(ours)(x, number), expected)
    assert_same(lutra.multiply(number, x), float(number) * x)


def test_the_frameworks_differ_on_a_small_factor():
    x = np.float16([1000])
    assert_same(lutra.multiply(to_torch(x), 1e-8), np.float16([1e-5]))
    assert_same(lutra.multiply(x, 1e-8), x * 1e-8)


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_compares_with_the_number_itself(side):
    row = np.float32([0.1, 0.7])
    for number in 0.1, 0.7, np.float64(0.1), row[0]:
        assert_same(lutra.searchsorted(row, number, side), np.searchsorted(row, number, side))


def test_a_fraction_equals_no_small_integer():
    assert lutra.less(np.uint8([1, 2]), 1 + 1e-10).tolist() == [True, False]
