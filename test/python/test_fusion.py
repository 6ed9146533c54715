"""A fused function gives the bits of the same function without fusion."""

import gc
import operator
import traceback
import types
import weakref

import lutra
import numpy as np
import pytest
import torch
from support import FLOATS, assert_near, assert_same, exact, random, to_torch
from torch.nn import functional

X, Y = random((4, 9)), random(9, seed=1)
INTS, COUNTS = random((4, 9), np.int32), random(9, np.int32, 1) % 8 + 1


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_chain(dtype):
    def chain(x, y):
        gated = lutra.multiply(lutra.silu(x), y)
        return lutra.where(lutra.greater(x, -1), lutra.clip(lutra.add(gated, 0.3), -2, 2), 0.1)

    x, y = X.astype(dtype), Y.astype(dtype)
    assert_same(lutra.fuse(chain)(x, y), chain(x, y))


def test_against_pytorch():
    swiglu = lutra.fuse(lambda gate, up: lutra.silu(gate) * up)
    assert_near(swiglu(X, Y), functional.silu(exact(X)) * exact(Y))


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "eq", "ne", "lt", "le", "gt", "ge"]
)
def test_operators_on_floats(name):
    function, x, y = getattr(operator, name), np.rint(X) + 0.5, np.rint(Y) + 0.5
    fused = lutra.fuse(function)
    for operands in (x, y), (x, 1.5), (1.5, x), (np.float32(1.5), x):
        assert_same(fused(*operands), function(*operands))


@pytest.mark.parametrize("name", ["and_", "or_", "xor", "lshift", "rshift", "pow"])
def test_operators_on_integers(name):
    function = getattr(operator, name)
    for operands in (INTS, COUNTS), (INTS, 2), (3, COUNTS):
        assert_same(lutra.fuse(function)(*operands), function(*operands))


def test_the_other_operators():
    for function, inputs in [
        (lambda x, y: ~(x > 0) & (y < 1) | (x > y) ^ True, (X, Y)),
        (lambda x: -abs(+x), (X,)),
        (lambda x: ~x, (INTS,)),
        (lambda x: x, (X,)),
    ]:
        assert_same(lutra.fuse(function)(*inputs), function(*inputs))


def test_several_results():
    both = lutra.fuse(lambda x, y: (x + y, x > y, x))
    for results in both(X, Y), both(X, Y, out=(X.T.copy().T, None, X[::-1].copy()[::-1])):
        for result, expected in zip(results, (X + Y, X > Y, X), strict=True):
            assert_same(result, expected)
    a, b = X.copy(), -X
    lutra.fuse(lambda a, b: (a + b, a - b))(a, b, out=(b, a))
    assert_same(a, 2 * X)
    assert_same(b, 0 * X)


def test_codes():
    source, target = lutra.Quantization(0.05, 3), lutra.Quantization(0.02, -100)

    def function(x, y):
        total = lutra.add(x, y, quantization=x.quantization, arithmetic="tflite")
        return lutra.quantize(lutra.gelu(lutra.dequantize(total)), target)

    a, b = (lutra.Quantized(random(300, np.int8, seed), source) for seed in (0, 1))
    result = lutra.fuse(function)(a, b)
    assert result.quantization == target
    assert_same(result.codes, function(a, b).codes)


def test_each_kind_of_arguments():
    seen = []

    @lutra.fuse
    def scaled(x, factor=1.0, *, dtype=None):
        seen.append(x.dtype)
        return lutra.convert(x * factor, dtype or x.dtype)

    for _ in range(2):
        assert_same(scaled(X), X)
        assert_same(scaled(Y.astype("f2")), Y.astype("f2"))
        assert_same(scaled(to_torch(X)), to_torch(X))
        assert_same(scaled(factor=2.0, x=X), 2 * X)
        assert_same(scaled(X, Y, dtype="float16"), (X * Y).astype("f2"))
    assert seen == [np.float32, np.float16, torch.float32, np.float32, np.float32] * 2
    assert scaled.__name__ == "scaled"
    for factor in 0.0, -0.0, *range(100), 3:
        assert scaled(X, factor).tobytes() == (X * factor).tobytes()


def test_a_changed_quantization_is_seen():
    values, codes = lutra.fuse(lutra.dequantize), np.int8([1, 2])
    for scale in 1, 2, 0.5:
        assert values(lutra.Quantized(codes, lutra.Quantization(scale))).tolist() == [
            scale,
            2 * scale,
        ]


SCALE = 2.0


def test_a_changed_number_is_seen_wherever_it_is_kept(monkeypatch):
    enclosed, settings, shifts = 1.0, types.SimpleNamespace(factor=1.0), [0.0]

    def helper(x):
        return x * SCALE

    def function(x, shifts):
        return helper(x) * enclosed * settings.factor + shifts[0]

    fused = lutra.fuse(function)
    for number in 2.0, 3.0, -0.5, 2.0:
        monkeypatch.setitem(globals(), "SCALE", number)
        assert_same(fused(X, shifts), function(X, shifts))
        enclosed = number
        assert_same(fused(X, shifts), function(X, shifts))
        settings.factor = shifts[0] = number
        assert_same(fused(X, shifts), function(X, shifts))


def test_a_changed_step_is_seen():
    fused = lutra.fuse(lambda x, step: step(x))
    for step in lutra.exp, lutra.sin, lutra.relu, lambda x: lutra.clip(x, -0.0), lutra.exp:
        assert fused(X, step).tobytes() == step(X).tobytes()


def test_an_object_that_is_its_fused_functions_constant_is_collected():
    class Layer:
        def __init__(self):
            self.factor, self.fused = 2, lutra.fuse(lambda x, layer: x * layer.factor)

    layer = Layer()
    assert_same(layer.fused(X, layer), X * 2)
    reference = weakref.ref(layer)
    del layer
    gc.collect()
    assert reference() is None


def test_a_refusal_is_raised_from_its_line():
    def function(x):
        y = lutra.exp(x)
        return -y

    with pytest.raises(TypeError, match="exp does not take int32") as caught:
        lutra.fuse(function)(INTS)
    assert "y = lutra.exp(x)" in "".join(traceback.format_tb(caught.tb))


def test_one_fused_function_in_another():
    inner = lutra.fuse(lambda x, factor: x * factor)
    assert_same(lutra.fuse(lambda x: inner(x, 2) + inner(factor=x, x=x))(X), X * 2 + X * X)


def long_chain(x):
    for _ in range(33):
        x = -x
    return x


def leaked_expression():
    kept = []
    lutra.fuse(lambda x: kept.append(x) or -x)(X)
    return kept[0]


@pytest.mark.parametrize(
    ("function", "arguments", "exception", "message"),
    [
        (lambda x: x + Y, [X], TypeError, "pass it as an argument"),
        (lambda x: x if x > 0 else -x, [X], TypeError, "use lutra.where"),
        (lambda x: lutra.softmax(x), [X], TypeError, "only elementwise operators can be fused"),
        (lambda x: np.exp(x), [X], TypeError, "does not support ufuncs"),
        (lambda x: lutra.exp(x, out=x), [X], TypeError, "takes no out"),
        (lambda x: lutra.exp(x), [INTS], TypeError, "exp does not take int32"),
        (lambda x, y: x + y, [X, INTS], TypeError, "a is float32 and b is int32"),
        (lambda x, y: x + y, [X, X.T], ValueError, "do not broadcast"),
        (lambda x, y: x + y, [X, [1.0]], TypeError, "b is a list"),
        (lambda x: 1.0, [X], TypeError, "returned a float"),
        (lambda x: (-x,) * 5, [X], TypeError, "at most 4"),
        (lambda x: x, [1.0], ValueError, "from 1 to 8"),
        (lambda *x: x[0], [X] * 9, ValueError, "from 1 to 8"),
        (long_chain, [X], ValueError, "at most 32 steps"),
        (lambda x: x + leaked_expression(), [X], ValueError, "from another call"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusal(function, arguments, exception, message):
    with pytest.raises(exception, match=message):
        lutra.fuse(function)(*arguments)


def test_out_needs_an_array_for_each_result():
    with pytest.raises(ValueError, match="out has 1 arrays; the function gives 2"):
        lutra.fuse(lambda x: (-x, +x))(X, out=X.copy())
