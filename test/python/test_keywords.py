"""The other families' keywords mean what NumPy's and PyTorch's do."""

import lutra
import numpy as np
import pytest
import torch
from support import DTYPES, FLOATS, INTEGERS, assert_near, assert_same, exact, random, to_torch
from torch.nn import functional

X = random((3, 4, 5))
each_axis = pytest.mark.parametrize("axis", [None, 0, 1, -1, -3])


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1, np.int64(1), (0, 2), (-1, 0), (), (2, 1, 0)])
def test_reductions(axis, keepdims):
    settings, wide, flags = {"axis": axis, "keepdims": keepdims}, X.astype(float), X > -2
    assert_near(lutra.sum(X, **settings), wide.sum(**settings))
    assert_near(lutra.mean(X, **settings), wide.mean(**settings))
    assert_near(lutra.sum_squared(X, **settings), (wide**2).sum(**settings))
    assert_near(lutra.mean_squared(X, **settings), (wide**2).mean(**settings))
    assert_same(lutra.max(X, **settings), X.max(**settings))
    assert_same(lutra.min(X, **settings), X.min(**settings))
    assert_same(lutra.any(~flags, **settings), (~flags).any(**settings))
    assert_same(lutra.all(flags, **settings), flags.all(**settings))
    if not isinstance(axis, tuple):
        assert_same(lutra.argmax(X, **settings), X.argmax(**settings))
        assert_same(lutra.argmin(X, **settings), X.argmin(**settings))


def test_the_dtypes_of_sums():
    large, flags, halves = np.full(4, 2**30, np.int32), X > 0, np.ones(70000, np.float16)
    assert_same(lutra.sum(large), large.sum())
    assert_same(lutra.sum(large, dtype=np.int32), large.sum(dtype=np.int32))
    assert_same(lutra.cumsum(large), large.cumsum())
    assert_same(lutra.cumsum(large, dtype=np.int32), large.cumsum(dtype=np.int32))
    assert_same(lutra.sum(flags, 1), flags.sum(1))
    assert_same(lutra.cumsum(flags, 1), flags.cumsum(1))
    assert_same(lutra.sum(halves, dtype=np.float32), np.float32(70000))
    assert_same(lutra.cumsum(halves, dtype=np.float32), halves.cumsum(dtype=np.float32))
    assert_same(lutra.argmax(X, 1, dtype=np.int32), X.argmax(1).astype(np.int32))


@pytest.mark.parametrize("axis", [None, 0, 1, 2, (0, 2), (0, 1), ()])
def test_a_large_sum_of_int32(axis):
    x = (random((5, 1003, 20), np.int32) << 21)[::-1]
    assert_same(lutra.sum(x, axis), x.sum(axis))
    squares = (x.astype(np.int64) ** 2).sum(axis, keepdims=True)
    assert_same(lutra.sum_squared(x, axis, keepdims=True), squares)


@pytest.mark.parametrize("axis", [0, -1])
def test_a_scalar_has_an_axis(axis):
    x = np.array(3, np.float32)
    for name in "argmax", "argmin", "max", "sum", "cumsum":
        assert_same(getattr(lutra, name)(x, axis), getattr(np, name)(x, axis))
    for name in "argmax", "sum", "cumsum", "argsort", "softmax":
        assert_same(
            getattr(lutra, name)(to_torch(x), axis), getattr(torch, name)(to_torch(x), axis)
        )


@each_axis
def test_along_an_axis(axis):
    ties = np.rint(X)
    assert_near(lutra.cumsum(X, axis), X.astype(float).cumsum(axis))
    assert_same(lutra.sort(X, axis), np.sort(X, axis))
    assert_same(lutra.sort(X, axis, descending=True), -np.sort(-X, axis))
    assert_same(lutra.argsort(ties, axis), np.argsort(ties, axis, stable=True))
    assert_same(
        lutra.argsort(ties, axis, descending=True, dtype=np.int32),
        np.argsort(-ties, axis, stable=True).astype(np.int32),
    )
    assert_same(lutra.concatenate([X, -X, X], axis), np.concatenate([X, -X, X], axis))


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize(("k", "axis"), [(2, -1), (3, 0), (0, 1)])
def test_topk(k, axis, largest):
    expected = to_torch(X).topk(k, axis, largest)
    for ours, theirs in zip(lutra.topk(X, k, axis, largest=largest), expected, strict=True):
        assert_same(ours, theirs)


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(side):
    rows, values = np.sort(np.rint(X)), np.rint(random((3, 4, 2), seed=1))
    row = rows[0, 0]
    assert_same(lutra.searchsorted(row, values, side), np.searchsorted(row, values, side))
    assert_same(lutra.searchsorted(row, 0, side), np.searchsorted(row, 0, side))
    expected = torch.searchsorted(to_torch(rows), to_torch(values), side=side)
    assert_same(lutra.searchsorted(rows, values, side), expected)


@each_axis
def test_take(axis):
    for indices in 2, np.int32(-1), [0, -2], np.int32([[1], [2]]), np.uint8([1, 1]):
        assert_same(lutra.take(X, indices, axis), np.take(X, indices, axis))
    for mode in "clip", "wrap":
        indices = [-70, -1, 2, 70]
        assert_same(lutra.take(X, indices, axis, mode=mode), np.take(X, indices, axis, mode=mode))


def test_take_with_batches():
    indices = random((3, 4, 2), np.int64) % 5
    assert_same(lutra.take(X, indices, 2, batch_dims=2), np.take_along_axis(X, indices, 2))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_movement(dtype):
    x = random((2, 3, 4), dtype)
    for axes in None, (1, 0, 2), [-1, 0, 1]:
        assert_same(lutra.transpose(x, axes), x.transpose(axes))
    for width in 1, (2,), (1, 2), [(0, 3)], ((1, 0), (0, 0), (2, 3)):
        assert_same(lutra.pad(x, width, 1), np.pad(x, width, constant_values=1))
    assert_same(lutra.pad(x, 1), np.pad(x, 1))
    assert_same(lutra.concatenate((x, x[:, :1], x[:, :0]), 1), np.concatenate((x, x[:, :1]), 1))
    assert_same(lutra.copy(x[0, :, :1], out=x.copy()), np.broadcast_to(x[0, :, :1], x.shape))
    assert_same(lutra.copy(1, out=x.copy()), np.ones_like(x))


def test_concatenate_takes_many():
    rows, out = [random(3, seed=seed) for seed in range(100)], np.empty(300, np.float32)
    out[:3] = rows[-1]
    assert_same(lutra.concatenate([*rows[:-1], out[:3]], out=out), np.concatenate(rows))


@pytest.mark.parametrize("ceil_mode", [False, True])
@pytest.mark.parametrize("window", [(2,), (3, 2, 1), ((3, 2), (1, 2), (1, 0))])
def test_pooling(window, ceil_mode):
    x = random((2, 9, 8, 3))
    planes, settings = exact(x).permute(0, 3, 1, 2), {"ceil_mode": ceil_mode}
    for dilation in 1, (2, 1):
        theirs = functional.max_pool2d(planes, *window, dilation=dilation, **settings)
        ours = lutra.max_pool(x, *window, dilation=dilation, **settings)
        assert_same(ours, theirs.permute(0, 2, 3, 1).float())
    for counts in False, True:
        theirs = functional.avg_pool2d(planes, *window, count_include_pad=counts, **settings)
        ours = lutra.average_pool(x, *window, count_padding=counts, **settings)
        assert_near(ours, theirs.permute(0, 2, 3, 1))


def test_pooling_with_uneven_padding():
    x = random((1, 5, 6, 2))
    padded = functional.pad(to_torch(x).permute(0, 3, 1, 2), (2, 0, 0, 1), value=-np.inf)
    expected = functional.max_pool2d(padded, 3, 1).permute(0, 2, 3, 1)
    assert_same(lutra.max_pool(x, 3, 1, ((0, 1), (2, 0))), expected)


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax(name):
    ours, theirs, x = getattr(lutra, name), getattr(torch, name), exact(X)
    bias, kept = random((4, 5), seed=1), np.tri(4, 5, 1, bool)
    assert_near(ours(X), theirs(x, -1))
    assert_near(ours(X, 0, scale=0.5, mask=bias), theirs(x * 0.5 + exact(bias), 0))
    hidden = theirs(x.masked_fill(~to_torch(kept), -np.inf), -1)
    assert_near(ours(X, mask=kept), hidden)
    assert_near(ours(X, causal=True), hidden)
    assert np.isnan(ours(X, mask=False)).all()
    assert_same(ours(X, mask=False, masked_rows_zero=True), np.zeros_like(X))
    assert_near(ours(X, dtype=np.float16), theirs(x, -1), np.float16)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_norms(dtype):
    x, residual = random((2, 3, 16), dtype), random((2, 3, 16), dtype, 1)
    weight, bias, total = random(16, dtype, 2), random(16, dtype, 3), np.empty_like(x)
    layer = functional.layer_norm(exact(x), [16], exact(weight), exact(bias))
    assert_near(lutra.layer_norm(x, weight, bias), layer, dtype)
    assert_near(lutra.l2_norm(x), functional.normalize(exact(x), dim=-1), dtype)
    rms = functional.rms_norm(exact(x + residual), [16], exact(weight), 0.5)
    assert_near(lutra.rms_norm(x, weight, eps=0.5, residual=residual, sum_out=total), rms, dtype)
    assert_same(total, x + residual)
    lutra.rms_norm(x, weight, eps=0.5, residual=residual, sum_out=residual, out=x)
    assert_near(x, rms, dtype)
    assert_same(residual, total)


def test_norms_take_weights_of_another_dtype():
    x, weight = np.float16([3, 4]), np.float32([1, 2])
    assert_same(lutra.rms_norm(x, weight), np.float16([0.8485, 2.263]))
    # Neither is a float16.
    assert_same(lutra.l2_norm(np.float16([1]), np.float32([1e5]), [-99999.5]), np.float16([0.5]))
    assert_near(lutra.l2_norm(x.astype("f4"), weight.astype("f2"), weight), np.array([1.6, 3.6]))


def test_rope_with_tables_for_each_sequence():
    x, angles = np.float32([1, 0, 1, 0]).reshape(2, 1, 1, 2), np.float32([0, 5]).reshape(2, 1, 1)
    expected = np.array([1, 0, np.cos(5), np.sin(5)]).reshape(x.shape)
    assert_near(lutra.rope(x, np.cos(angles), np.sin(angles)), expected)


def test_softmax_ignores_what_a_bool_mask_hides():
    x, mask = np.float32([0, 0, np.nan, np.inf]), np.array([True, True, False, False])
    assert_near(lutra.softmax(x, mask=mask), np.array([0.5, 0.5, 0, 0]))


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("batch", [(), (2,), (2, 3)])
def test_rope(batch, interleaved):
    x, angles = random((*batch, 5, 2, 10)), random((5, 4), seed=1)
    first, second = (np.s_[..., 0:8:2], np.s_[..., 1:8:2])
    if not interleaved:
        first, second = np.s_[..., :4], np.s_[..., 4:8]
    expected = x.astype(float)
    turned = (x[first] + 1j * x[second]) * np.exp(1j * angles.astype(float))[:, None]
    expected[first], expected[second] = turned.real, turned.imag
    assert_near(lutra.rope(x, np.cos(angles), np.sin(angles), interleaved=interleaved), expected)


def test_sample():
    logits = np.log(np.float32([0.1, 0.6, 0.3]))
    draws, rows = np.float32([0.5, 0.65, 0.8, 0.95]), np.broadcast_to(logits, (4, 3))
    assert_same(lutra.sample(rows, draws), np.int32([1, 2, 2, 0]))
    for without_the_least in {"top_k": 2}, {"top_p": 0.8}, {"min_p": 0.25}:
        assert_same(lutra.sample(rows, draws, **without_the_least), np.int32([1, 1, 2, 2]))
    assert_same(lutra.sample(rows, 0.95, temperature=0), np.int32([1] * 4))
    assert_same(lutra.sample(logits, 1 - 1e-12), np.int32(0))


@pytest.mark.parametrize("dtype", [np.float32, *INTEGERS], ids=str)
def test_reducing_nothing(dtype):
    x = np.empty((0, 3), dtype)
    assert_same(lutra.sum(x, 0), x.sum(0))
    assert_same(lutra.max(x, 1), x.max(1))
    assert_same(lutra.pad(x, 1, 7), np.pad(x, 1, constant_values=7))
