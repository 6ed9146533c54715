"""Every family takes every kind of array, as an input and as out.

The other tests hold the results for dense NumPy arrays to references. These hold the rest to those.
"""

import itertools
import tracemalloc

import lutra
import numpy as np
import pytest
import torch
from support import (
    BFLOAT16,
    FORWARD_LAYOUTS,
    LAYOUTS,
    WRITABLE_LAYOUTS,
    assert_same,
    random,
    to_numpy,
    to_torch,
)

SHAPE = 2, 3, 4, 6
X, Y, ROW = random(SHAPE), random(SHAPE, seed=1), random(6, seed=2)
CHANNELS = lutra.ChannelQuantization([0.1, 0.2, 0.3], [1, 2, 3], axis=1)
swiglu = lutra.fuse(lambda gate, up: lutra.silu(gate) * up)


def codes_of(function):
    return lambda *inputs, **keywords: function(*inputs, **keywords).codes


def with_settings(function, *settings, **named):
    return lambda *inputs, **keywords: function(*inputs, *settings, **named, **keywords)


# A function of arrays, and those arrays.
CALLS = {
    "unary": (lutra.exp, X),
    "predicate": (lutra.isnan, X),
    "convert": (with_settings(lutra.convert, "float16"), X),
    "binary": (lutra.subtract, X, Y),
    "broadcast": (lutra.subtract, X, ROW),
    "number": (with_settings(lutra.subtract, 2), X),
    "comparison": (lutra.less, X, Y),
    "where": (lutra.where, Y > 0, X, ROW),
    "lookup": (lutra.lookup, random(256, np.uint8), random(SHAPE, np.int8)),
    "fused": (swiglu, X, Y),
    "quantize": (codes_of(with_settings(lutra.quantize, lutra.Quantization(0.1), "int8")), X),
    "choose and quantize": (codes_of(lutra.quantize), X),
    "per channel": (codes_of(with_settings(lutra.quantize, CHANNELS)), X),
    "sort": (lutra.sort, X),
    "argsort": (with_settings(lutra.argsort, 1), X),
    "topk": (lambda x, out=None: lutra.topk(x, 2, out=(out, None))[0], X),
    "searchsorted": (lutra.searchsorted, np.sort(X), Y),
    "take": (with_settings(lutra.take, 2), X, np.int64([3, 0, 1, 1])),
    "take_along_axis": (lutra.take_along_axis, X, np.argsort(Y)),
    "resize": (with_settings(lutra.resize, (5, 3)), X),
    "group_norm": (lambda x, weight, out=None: lutra.group_norm(x, 2, weight, out=out), X, ROW),
    "copy": (lutra.copy, X),
    "transpose": (with_settings(lutra.transpose, (0, 2, 3, 1)), X),
    "pad": (with_settings(lutra.pad, 1), X),
    "concatenate": (lambda *arrays, out=None: lutra.concatenate(arrays, 2, out=out), X, Y),
    "sum": (with_settings(lutra.sum, (0, 2)), X),
    "integer sum": (with_settings(lutra.sum, 1), random(SHAPE, np.int32)),
    "cumsum": (with_settings(lutra.cumsum, 1), X),
    "pooling": (with_settings(lutra.max_pool, 2), X),
    "softmax": (lambda x, mask, out=None: lutra.softmax(x, mask=mask, out=out), X, Y),
    "norm": (lutra.layer_norm, X, ROW, -ROW),
    "residual": (lambda x, other, out=None: lutra.rms_norm(x, residual=other, out=out), X, Y),
    "rope": (lutra.rope, X, random((3, 2)), random((3, 2), seed=1)),
    "sample": (lutra.sample, X, abs(Y[..., 0]) % 1),
}
# These give a result the layout of their largest input.
ELEMENTWISE = list(CALLS)[: list(CALLS).index("per channel")]
each_call = pytest.mark.parametrize("name", CALLS)


def dense_call(name):
    function, *inputs = CALLS[name]
    return function, inputs, function(*inputs)


@each_call
def test_layouts_of_inputs(name):
    function, inputs, expected = dense_call(name)
    for layout in LAYOUTS.values():
        views = [layout(x) for x in inputs]
        result = function(*views)
        assert type(result) is np.ndarray and result.flags.owndata
        assert result.flags.c_contiguous or name in ELEMENTWISE
        assert_same(result, expected)
        for view, x in zip(views, inputs, strict=True):
            np.testing.assert_array_equal(view, x)


def laid_out(x, order):
    """The same elements, with the axes in that order in memory."""
    return x.transpose(order).copy().transpose(np.argsort(order)) if x.shape == SHAPE else x


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_an_elementwise_result_keeps_its_inputs_layout(name):
    function, inputs, expected = dense_call(name)
    for order in itertools.permutations(range(len(SHAPE))):
        views = [laid_out(x, order) for x in inputs]
        for result in function(*views), to_numpy(function(*map(to_torch, views))):
            assert result.strides == laid_out(expected, order).strides
            assert_same(result, expected)


def test_reductions_of_every_transposition():
    integers, large = random(SHAPE, np.int32), random((50, 40, 35), np.int32).transpose(2, 0, 1)
    for order in itertools.permutations(range(len(SHAPE))):
        for axis in range(len(SHAPE)):
            view, out = laid_out(X, order), np.ones(X.sum(axis).shape[::-1], np.float32).T
            assert_same(lutra.sum(view, axis, out=out), lutra.sum(X, axis))
            assert_same(lutra.argmax(view, axis, keepdims=True), X.argmax(axis, keepdims=True))
        for axis in None, (0, 2), (3, 1, 2):
            assert_same(lutra.max(laid_out(X, order), axis), X.max(axis))
            assert_same(lutra.sum(laid_out(integers, order), axis), integers.sum(axis))
    for axis in None, (0, 1), (0, 2):
        assert_same(lutra.sum(large, axis, keepdims=True), large.sum(axis, keepdims=True))


@pytest.mark.parametrize("name", ["bitwise_and", "bitwise_or", "bitwise_xor"])
def test_bits_of_bytes_at_any_alignment_and_length(name):
    ours, theirs = getattr(lutra, name), getattr(np, name)
    for dtype, start, length in itertools.product("bBh", range(3), (0, 3, 4, 202, 1000)):
        a, b = (random(1010, np.int32, seed).astype(dtype)[start:][:length] for seed in (1, 2))
        expected = theirs(a, b)
        assert_same(ours(a, b), expected)
        assert_same(ours(a[::-1], b[::-1]), expected[::-1])
        assert_same(ours(a, b, out=np.repeat(a, 2)[::2]), expected)
        assert_same(ours(a, b, out=a), expected)


def test_the_largest_input_decides_the_layout():
    last, bias = laid_out(X, (0, 2, 3, 1)), random((3, 4, 6))
    cases = [(bias, last), (last, Y), (last[:, :, ::-1], 1), (np.broadcast_to(ROW, SHAPE), last)]
    for a, b in cases:
        assert lutra.subtract(a, b).strides == last.strides
        assert_same(lutra.subtract(a, b), a - b)
    assert lutra.subtract(Y, last).flags.c_contiguous
    # An axis that the largest input lacks is outermost, and one that it repeats keeps its place.
    assert lutra.add(X[0, 0].T, random((5, 1, 1))).strides == (96, 4, 24)
    assert lutra.add(X[0, 0].T[:, None], random((5, 1))).strides == (4, 24, 120)
    with pytest.raises(ValueError, match=r"2, 3, 4, 6"):
        lutra.add(last, random(5))


def test_random_views_with_broadcasting():
    generator = np.random.default_rng(5)

    def view(shape):
        shape = [extent if generator.random() < 0.8 else 1 for extent in shape]
        shape = np.array(shape[generator.choice([0, 0, 1, 2]) :], int)
        order, steps = (
            generator.permutation(len(shape)),
            generator.choice([1, 1, 2, -1], len(shape)),
        )
        x = random((shape * abs(steps))[order], seed=generator.integers(99))
        return x.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]

    for _ in range(300):
        shape = generator.integers(0, 6, generator.integers(3, 6))
        a, b, c = view(shape), view(shape), view(shape)
        assert_same(lutra.subtract(a, b), a - b)
        assert_same(lutra.where(c > 0, a, b), np.where(c > 0, a, b))
        assert_same(lutra.pow(a, 3), lutra.pow(a.copy(), np.full(a.shape, 3, np.float32)))


@each_call
def test_repeated_elements(name):
    function, *inputs = CALLS[name]
    views = [np.broadcast_to(x[:1], x.shape) for x in inputs]
    assert_same(function(*views), function(*(view.copy() for view in views)))


@each_call
def test_layouts_of_out(name):
    function, inputs, expected = dense_call(name)
    for layout in WRITABLE_LAYOUTS.values():
        out = layout(np.ones_like(expected))
        assert function(*inputs, out=out) is out
        assert_same(out, expected)
        # Nothing between its elements was written.
        out[...] = 1
        assert out.base is None or (out.base == 1).all()


@each_call
def test_tensors(name):
    function, inputs, expected = dense_call(name)
    for layout in FORWARD_LAYOUTS.values():
        tensors = [to_torch(layout(x)) for x in inputs]
        result, out = function(*tensors), to_torch(layout(np.ones_like(expected)))
        assert type(result) is torch.Tensor and (result.is_contiguous() or name in ELEMENTWISE)
        assert_same(result, expected)
        assert function(*tensors, out=out) is out
        assert_same(out, expected)
    assert type(function(*inputs[:-1], tensors[-1])) is torch.Tensor


@pytest.mark.parametrize("name", [name for name in CALLS if name not in ("rope", "sample")])
def test_bfloat16_in_both_frameworks(name):
    function, *inputs = CALLS[name]
    narrow = [x.astype(BFLOAT16) if x.dtype == np.float32 else x for x in inputs]
    views = [to_torch(LAYOUTS["every other"](x)) for x in narrow]
    assert_same(to_numpy(function(*views)), function(*narrow))


@each_call
@pytest.mark.parametrize("shift", [0, 8, -8])
def test_out_that_overlaps_an_input(name, shift):
    function, inputs, expected = dense_call(name)
    for i, x in enumerate(inputs):
        memory = np.zeros(x.nbytes + expected.nbytes + 16, np.uint8)
        moved = memory[8:][: x.nbytes].view(x.dtype).reshape(x.shape)
        out = memory[8 + shift :][: expected.nbytes].view(expected.dtype).reshape(expected.shape)
        moved[...] = x
        assert_same(function(*inputs[:i], moved, *inputs[i + 1 :], out=out), expected)


def test_in_place_on_views():
    x = random((6, 6))
    for ours, theirs in [
        (lambda y: lutra.add(y, y.T, out=y), x + x.T),
        (lambda y: lutra.add(y, y[0], out=y), x + x[0]),
        (lambda y: lutra.negative(y[::-1], out=y), -x[::-1]),
        (lambda y: lutra.negative(y.T, out=y.T), -x),
        (lambda y: lutra.transpose(y, out=y), x.T),
        (lambda y: lutra.copy(y[:, :3], out=y[:, 3:]), np.tile(x[:, :3], 2)),
    ]:
        ours(y := x.copy())
        assert_same(y, theirs)


@pytest.mark.parametrize("name", [name for name in CALLS if name != "lookup"])
def test_an_empty_batch(name):
    function, inputs, _ = dense_call(name)
    expected = function(*inputs).shape
    expected = expected if name == "sum" else (0, *expected[1:])
    if name == "pad":
        expected = 2, *expected[1:]
    empty = [x[:0] if x.ndim > 2 else x for x in inputs]
    assert function(*empty).shape == expected
    assert function(*map(to_torch, empty)).shape == expected


def test_reductions_of_every_transposed_view():
    for view in map(random((3, 1, 5, 40)).transpose, itertools.permutations(range(4))):
        for is_reduced in itertools.product([False, True], repeat=4):
            axes = list(itertools.compress([0, -3, 2, -1], is_reduced))
            for function in lutra.sum, lutra.argmax:
                assert_same(function(view, axes), function(view.copy(), axes))


def test_no_dimensions():
    x = np.array(4, np.float32)
    for function, expected in [
        (lutra.sqrt, 2),
        (lutra.sum, 4),
        (lutra.copy, 4),
        (lutra.transpose, 4),
        (lambda x, **out: lutra.pad(x, 1, **out), 4),
        (lambda x, **out: lutra.add(x, x, **out), 8),
        (lutra.fuse(lambda x: x * x), 16),
    ]:
        result, out = function(x), np.empty((), np.float32)
        assert type(result) is np.float32 and result == expected
        assert function(x, out=out) is out and out == expected
        assert_same(function(to_torch(x)), torch.tensor(expected, dtype=torch.float32))
    assert_same(lutra.dequantize(lutra.quantize(x, lutra.Quantization(0.5))), x)


def test_eight_dimensions():
    x = random((2,) * 8).T
    assert_same(lutra.add(x, x), x + x)


def test_what_numpy_makes_an_array_of(tmp_path):
    assert_same(lutra.abs([[-1.5, 2]]), np.float32([[1.5, 2]]))
    assert_same(lutra.sort((3, 1, 2)), np.int64([1, 2, 3]))
    assert_same(lutra.abs(memoryview(X)), abs(X))
    assert_same(lutra.sort(np.array([2, 1], np.longlong)), np.int64([1, 2]))
    mapped = np.memmap(tmp_path / "x", np.float32, "w+", shape=SHAPE)
    assert lutra.abs(X, out=mapped) is mapped
    assert_same(lutra.negative(mapped), -abs(X))


def peak_bytes(function):
    """Temporaries are NumPy's arrays, which tracemalloc sees."""
    function()
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("convert", [np.asarray, to_torch])
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16], ids=str)
def test_views_are_not_copied(dtype, convert):
    x = random((2048, 256), dtype)
    dense, flags = convert(x.copy()), convert(x > 0)
    for name, layout in FORWARD_LAYOUTS.items():
        view, out = convert(layout(x)), convert(layout(x))

        def call_each(name=name, view=view, out=out):
            lutra.exp(view, out=out)
            lutra.add(view, dense[0], out=out)
            lutra.add(out, 1, out=out)
            swiglu(view, dense, out=out)
            lutra.copy(view, out=out)
            lutra.where(flags, view, 0, out=dense)
            lutra.concatenate([view[:100], view[100:]], out=dense)
            lutra.softmax(dense, mask=view, out=dense)
            if name in ("dense", "padded rows", "outer gaps"):
                lutra.rms_norm(view, out=out)
                lutra.choose_quantization(view)

        assert peak_bytes(call_each) < x.nbytes / 4, name
    planes = convert(x.reshape(32, 32, 32, 16).transpose(0, 3, 1, 2))
    assert peak_bytes(lambda: lutra.mean(planes, (2, 3))) < x.nbytes / 4
    # A copy would be seen.
    assert peak_bytes(lambda: lutra.mean(planes)) >= x.nbytes


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_sum_of_int32_takes_little_memory(axis):
    x = random((2048, 256), np.int32)
    assert peak_bytes(lambda: lutra.sum(x, axis)) < x.nbytes / 4


@each_call
def test_nothing_is_kept(name):
    function, inputs, expected = dense_call(name)
    views = [LAYOUTS["reversed"](x) for x in inputs]

    def call_often():
        for _ in range(300):
            function(*views, out=expected)
            function(*[x.copy() for x in inputs])

    assert peak_bytes(call_often) < 20000
