"""Random calls give what NumPy or PyTorch gives, or a clear error, and never another value.

test/python/differential runs any number of them. A case depends on its seed alone.
"""

import collections
import sys
import warnings

import lutra
import ml_dtypes
import numpy as np
import pytest
import torch
from random_calls import MAKERS
from random_operands import Source, is_float
from support import FORWARD_LAYOUTS, WRITABLE_LAYOUTS, to_numpy, to_torch

NAMES = sorted(MAKERS)
CLEAR_ERRORS = TypeError, ValueError, OverflowError, IndexError


def as_arrays(result):
    results = result if isinstance(result, tuple) else (result,)
    results = [getattr(each, "codes", each) for each in results]
    return [to_numpy(each.resolve_neg() if torch.is_tensor(each) else each) for each in results]


def assert_agrees(call, actual, expected):
    assert actual.shape == expected.shape
    dtype = call.dtype or expected.dtype
    # A number never changes the dtype in Lutra. Where it does in NumPy, only the values must agree.
    has_number = any(np.isscalar(each) for each in call.arguments) or call.function
    assert actual.dtype == dtype or (has_number and call.dtype is None)
    if not is_float(actual.dtype):
        np.testing.assert_array_equal(actual.astype(object), expected.astype(object))
        return
    if call.dtype is not None and (call.epsilons or actual.dtype.name == "bfloat16"):
        expected = expected.astype(dtype)
    limits = ml_dtypes.finfo(actual.dtype)
    slack = call.slack() if callable(call.slack) else call.slack
    slack = np.nan_to_num(slack) + call.epsilons * float(limits.smallest_subnormal)
    actual, expected = actual.astype(float), expected.astype(float)
    is_near = np.isclose(actual, expected, call.epsilons * float(limits.eps), 0, equal_nan=True)
    is_near |= abs(actual - expected) <= slack
    assert is_near.all(), f"{actual[~is_near][:4]} instead of {expected[~is_near][:4]}"


def assert_unchanged(source):
    for view, values in source.given:
        (now,) = as_arrays(view)
        assert now.astype(values.dtype).tobytes() == values.tobytes() or np.array_equal(
            now.astype(float), values.astype(float), equal_nan=True
        )


def check_out(source, function, call, result):
    """With `out` in some layout, the call gives the same."""
    layouts = FORWARD_LAYOUTS if source.is_torch else WRITABLE_LAYOUTS
    out = source.choice(list(layouts.values()))(np.ones_like(result))
    function(*call.arguments, **call.keywords, out=to_torch(out) if source.is_torch else out)
    assert out.tobytes() == result.tobytes() or np.array_equal(
        out.astype(float), result.astype(float), equal_nan=True
    )


def run_case(seed):
    """Returns "agreed", "refused", or "unjudged" if only Lutra has a result."""
    # A function's cases stay the same when others are added.
    name, source = NAMES[seed % len(NAMES)], Source(seed // len(NAMES))
    call = MAKERS[name](source)
    function = call.function or getattr(lutra, name)
    try:
        result = function(*call.arguments, **call.keywords)
    except CLEAR_ERRORS as error:
        assert str(error)
        assert_unchanged(source)
        return "refused"
    actual = as_arrays(result)
    if len(actual) == 1 and actual[0].ndim > 0 and actual[0].size > 0 and source.chance(0.3):
        check_out(source, function, call, actual[0])
    assert_unchanged(source)
    try:
        expected = as_arrays(call.reference())
    except (*CLEAR_ERRORS, RuntimeError):
        return "unjudged"
    for ours, theirs in zip(actual, expected, strict=True):
        assert_agrees(call, ours, theirs)
    return "agreed"


def run_cases(seeds):
    """Counts the outcomes, and prints each case that is wrong."""
    outcomes = collections.Counter()
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for seed in seeds:
            try:
                outcomes[run_case(seed)] += 1
            except Exception as error:
                outcomes["wrong"] += 1
                print(f"seed {seed}, {NAMES[seed % len(NAMES)]}: {error!r}")
    return outcomes


def test_every_function_has_random_calls():
    settings = {"get_num_threads", "set_num_threads", "isa"}
    assert {name for name in lutra.__all__ if name.islower()} == {*NAMES, *settings}


@pytest.mark.parametrize("name", NAMES)
def test_random_calls(name):
    count = 100
    outcomes = run_cases(range(NAMES.index(name), count * len(NAMES), len(NAMES)))
    assert outcomes["wrong"] == 0
    # Refusing everything would not do.
    assert outcomes["agreed"] >= 0.4 * count


if __name__ == "__main__":
    count, first = (int(word) for word in [*sys.argv[1:], "0"][:2])
    outcomes = run_cases(range(first, first + count))
    print(", ".join(f"{outcomes[key]} {key}" for key in ("agreed", "refused", "unjudged", "wrong")))
    sys.exit(outcomes["wrong"] != 0)
