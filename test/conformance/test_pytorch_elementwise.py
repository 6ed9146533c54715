"""Masks, integers and Python's division are what PyTorch gives, on random shapes."""

import lutra
import numpy as np
import pytest
import torch
from random_tensors import (
    BOOL,
    CODES,
    FLOATS,
    INTEGERS,
    dequantized,
    each_dtype,
    to_torch,
    torch_dtype,
    trials,
    ulp,
)

INT64 = np.dtype(np.int64)
INT64_BINARY = {
    "add": torch.add,
    "subtract": torch.sub,
    "multiply": torch.mul,
    "divide": lambda a, b: torch.div(a, b, rounding_mode="trunc"),
    "fmod": torch.fmod,
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "pow": torch.pow,
    "bitwise_and": torch.bitwise_and,
    "bitwise_or": torch.bitwise_or,
    "bitwise_xor": torch.bitwise_xor,
    "left_shift": torch.bitwise_left_shift,
    "right_shift": torch.bitwise_right_shift,
}


def operands(trial, dtype, specials=0.05):
    shape = trial.shape()
    return [trial.tensor(trial.broadcastable(shape), dtype, specials) for _ in range(2)]


def as_divisors(b):
    """PyTorch refuses an integer 0."""
    return np.where(b == 0, b.dtype.type(3), b)


@each_dtype(*FLOATS, *INTEGERS, *CODES, BOOL)
@pytest.mark.parametrize(
    "name", ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
)
def test_comparison(name, dtype):
    function = getattr(torch, "eq" if name == "equal" else name)
    for trial in trials():
        a, b = operands(trial, dtype)
        reals = [to_torch(a), to_torch(b)]
        if dtype in CODES:
            first = trial.quantization(dtype)
            sides = first, trial.pick([first, trial.quantization(dtype)])
            reals = [dequantized(a, sides[0]).float(), dequantized(b, sides[1]).float()]
            a, b = map(lutra.Quantized, (a, b), sides)
        trial.assert_same(getattr(lutra, name)(a, b), function(*reals))


@pytest.mark.parametrize("name", ["logical_and", "logical_or", "logical_xor"])
def test_logical(name):
    for trial in trials():
        a, b = operands(trial, BOOL)
        trial.assert_same(
            getattr(lutra, name)(a, b), getattr(torch, name)(to_torch(a), to_torch(b))
        )


@pytest.mark.parametrize(
    ("name", "function", "dtype"),
    [
        ("logical_not", torch.logical_not, BOOL),
        *(("isnan", torch.isnan, dtype) for dtype in FLOATS),
        *(("isfinite", torch.isfinite, dtype) for dtype in FLOATS),
        ("abs", torch.abs, INT64),
        ("negative", torch.neg, INT64),
        ("sign", torch.sign, INT64),
        ("square", torch.square, INT64),
        ("bitwise_not", torch.bitwise_not, INT64),
    ],
    ids=lambda each: "" if callable(each) else str(each),
)
def test_exact_unary(name, function, dtype):
    for trial in trials():
        x = trial.tensor(trial.shape(), dtype, 0.2)
        trial.assert_same(getattr(lutra, name)(x), function(to_torch(x)))


@each_dtype(*FLOATS)
@pytest.mark.parametrize("name", ["log1p", "expm1", "softplus"])
def test_function(name, dtype):
    function = torch.nn.functional.softplus if name == "softplus" else getattr(torch, name)
    for trial in trials():
        x = trial.tensor(trial.shape(), dtype, 0.05) * dtype.type(trial.pick([1e-3, 1, 3]))
        exact = function(to_torch(x).double())
        # With the rounding that assert_near allows for, this is 4 ULP in fp32, and otherwise 1.
        allowed = (3.5 if dtype == np.float32 else 0.5) * ulp(exact, dtype)
        trial.assert_near(getattr(lutra, name)(x), exact, allowed)


@each_dtype(*FLOATS, *INTEGERS, *CODES, BOOL)
def test_select(dtype):
    for trial in trials():
        shape = trial.shape()
        inputs = [
            trial.tensor(trial.broadcastable(shape), each, 0.2) for each in (BOOL, dtype, dtype)
        ]
        trial.assert_same(lutra.where(*inputs), torch.where(*map(to_torch, inputs)))


@each_dtype(*FLOATS, *INTEGERS)
@pytest.mark.parametrize("name", ["floor_divide", "remainder"])
def test_python_division(name, dtype):
    for trial in trials():
        a, b = operands(trial, dtype)
        b = as_divisors(b) if dtype in INTEGERS else b
        # In 16 bits PyTorch rounds each step of a floor division, and so may miss the floor.
        wide = (to_torch(x.astype(np.float32) if dtype in FLOATS else x) for x in (a, b))
        theirs = getattr(torch, name)(*wide).to(torch_dtype(dtype))
        trial.assert_same(getattr(lutra, name)(a, b), theirs)


@pytest.mark.parametrize("name", INT64_BINARY)
def test_int64_binary(name):
    for trial in trials():
        a, b = operands(trial, INT64)
        b = np.asarray(b % 70) if name == "pow" or "shift" in name else as_divisors(b)
        ours = lutra.divide(a, b, truncate=True) if name == "divide" else getattr(lutra, name)(a, b)
        trial.assert_same(ours, INT64_BINARY[name](to_torch(a), to_torch(b)))


@each_dtype(*FLOATS)
@pytest.mark.parametrize("integer", INTEGERS, ids=str)
def test_truncating_convert(dtype, integer):
    # Out of range, the cast is undefined.
    largest = min(np.iinfo(integer).max / 32, 2000 if dtype == np.float16 else np.inf)
    for trial in trials():
        x = (trial.tensor(trial.shape(), FLOATS[0]) * trial.pick([1, 77, largest])).astype(dtype)
        ours = lutra.convert(x, integer, truncate=True)
        trial.assert_same(ours, to_torch(x).to(torch_dtype(integer)))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (INT64, FLOATS[0]),
        (INTEGERS[0], INT64),
        *((dtype, BOOL) for dtype in (*FLOATS, *INTEGERS)),
        *((BOOL, dtype) for dtype in (*FLOATS, *INTEGERS)),
    ],
    ids=str,
)
def test_convert(source, target):
    for trial in trials():
        x = trial.tensor(trial.shape(), source, 0.2)
        trial.assert_same(lutra.convert(x, target), to_torch(x).to(torch_dtype(target)))


@each_dtype(*FLOATS[1:])
def test_int64_to_16_bits(dtype):
    """PyTorch's own cast rounds twice, by way of fp32."""
    for trial in trials():
        x = trial.tensor(trial.shape(), INT64)
        trial.assert_near(lutra.convert(x, dtype), to_torch(x).double(), 0)


def test_int64_that_fits_int32():
    for trial in trials():
        x = trial.tensor(trial.shape(), INTEGERS[0]).astype(INT64)
        trial.assert_same(lutra.convert(x, np.int32), to_torch(x).int())
