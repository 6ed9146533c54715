"""Resize, group norm, the modes of pad, pooling's indices, gather and scatter, beside PyTorch."""

import tracemalloc

import lutra
import numpy as np
import pytest
import torch
from support import (
    CODES,
    DTYPES,
    FLOATS,
    INTEGERS,
    WRITABLE_LAYOUTS,
    assert_near,
    assert_same,
    exact,
    random,
    to_torch,
)
from torch.nn import functional

# An image's height and width, and the result's.
RESIZES = [((2, 3), (4, 6)), ((7, 5), (3, 11)), ((1, 9), (4, 1)), ((33, 300), (50, 1001))]


def on_planes(function, x, *arguments, **keywords):
    """PyTorch's functions have the channels second."""
    return function(x.movedim(-1, 1), *arguments, **keywords).movedim(1, -1)


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("dtype", FLOATS + CODES)
def test_bilinear_resize(dtype, align_corners):
    for image, size in RESIZES:
        x = random((2, *image, 5), dtype)
        settings = {"mode": "bilinear", "align_corners": align_corners}
        theirs = on_planes(functional.interpolate, to_torch(x).float(), size, **settings).numpy()
        ours = lutra.resize(x, size, **settings)
        if dtype in CODES:
            assert ours.dtype == dtype and abs(ours - theirs).max() <= 0.501
        else:
            assert_near(ours, theirs, dtype)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
def test_nearest_resize(mode):
    for image, size in RESIZES + [((m, 1), (n, 1)) for m in range(1, 30) for n in range(1, 30)]:
        x = torch.from_numpy(random((1, *image, 4)))
        theirs = on_planes(functional.interpolate, x, size, mode=mode)
        assert_same(lutra.resize(x, size, mode=mode), theirs)


def test_resize_keeps_a_quantization():
    x = lutra.Quantized(np.int8([0, 12]).reshape(1, 1, 2, 1), lutra.Quantization(0.5, 3))
    y = lutra.resize(x, (1, 4))
    assert (y.codes.ravel().tolist(), y.quantization) == ([0, 3, 9, 12], x.quantization)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(3, 12), (2, 50, 12), (2, 9, 7, 12), (1, 2, 3, 4, 12)])
def test_group_norm(shape, dtype):
    x, weight, bias = random(shape, dtype), random(12, dtype, 1), random(12, np.float32, 2)
    for groups in 1, 3, 12 if len(shape) > 2 else 2:
        theirs = on_planes(functional.group_norm, exact(x), groups, exact(weight), exact(bias), 0.1)
        assert_near(lutra.group_norm(x, groups, weight, bias, eps=0.1), theirs, dtype)
    assert_near(lutra.group_norm(x, 2), on_planes(functional.group_norm, exact(x), 2), dtype)


def test_group_norm_of_huge_values():
    assert lutra.group_norm(np.float32([[1e30, -1e30]]), 1).tolist() == [[1, -1]]


@pytest.mark.parametrize(
    ("mode", "their_mode"),
    [("constant",) * 2, ("reflect",) * 2, ("edge", "replicate"), ("wrap", "circular")],
)
def test_pad_with_negative_widths(mode, their_mode):
    x = torch.from_numpy(random((2, 6, 7)))
    for rows, columns in ((2, 1), (3, 0)), ((-1, 2), (2, -3)), ((-2, -1), (-1, 4)):
        theirs = functional.pad(x, (*columns, *rows), their_mode)
        assert_same(lutra.pad(x, [(0, 0), rows, columns], mode=mode), theirs)


@pytest.mark.parametrize("mode", ["reflect", "edge", "wrap"])
def test_pad_by_more_than_there_is(mode):
    x = random((3, 2), np.int8)
    assert_same(lutra.pad(x, (7, 8), mode=mode), np.pad(x, (7, 8), mode))


@pytest.mark.parametrize("window", [(2,), (3, 2, 1), ((2, 3), (1, 2), (1, 0))])
@pytest.mark.parametrize("dtype", FLOATS + CODES)
def test_max_pool_with_indices(window, dtype):
    x = (
        np.round(random((2, 9, 8, 19))).astype(dtype)
        if dtype in FLOATS
        else random((2, 9, 8, 19), dtype)
    )
    if dtype in FLOATS:
        x[random(x.shape, seed=1) > 3] = np.nan
    for settings in {}, {"ceil_mode": True, "dilation": 2}:
        planes = exact(x).movedim(-1, 1).contiguous()
        theirs = functional.max_pool2d(planes, *window, return_indices=True, **settings)
        values, indices = lutra.max_pool_with_indices(x, *window, **settings)
        assert_same(values, theirs[0].movedim(1, -1).numpy().astype(dtype))
        assert_same(indices, theirs[1].movedim(1, -1))
    assert lutra.max_pool_with_indices(x, 2, dtype="int32")[1].dtype == np.int32


def places(shape, length):
    return np.random.default_rng(3).integers(-length, length, shape)


@pytest.mark.parametrize("dtype", DTYPES)
def test_take_along_axis(dtype):
    for shape, picks, axis in [
        ((4, 5, 6), (4, 9, 6), 1),
        ((4, 5, 6), (2, 1, 1), 0),
        ((1, 5, 6), (3, 1, 2), -1),
        ((4, 5), (7,), None),
    ]:
        x, indices = random(shape, dtype), places(picks, 4)
        assert_same(lutra.take_along_axis(x, indices, axis), np.take_along_axis(x, indices, axis))


@pytest.mark.parametrize("layout", WRITABLE_LAYOUTS)
def test_put_along_axis(layout):
    for picks, axis, values in [
        ((4, 9, 6), 1, random((4, 9, 6), seed=1)),
        ((2, 1, 1), 0, random((5, 6), seed=1)),
        ((4, 5, 2), -1, 7.0),
    ]:
        expected, indices = random((4, 5, 6)), places(picks, 4)
        x = WRITABLE_LAYOUTS[layout](expected)
        np.put_along_axis(expected, indices, values, axis)
        lutra.put_along_axis(x, indices, values, axis)
        assert_same(x, expected)


@pytest.mark.parametrize("dtype", [np.float32, *INTEGERS])
def test_put_along_axis_adds_as_scatter_add_does(dtype):
    x, values = to_torch(random((4, 50), dtype)), to_torch(random((4, 200), dtype, 1))
    indices = torch.from_numpy(places((4, 200), 50) % 50)
    expected = x.scatter_add(1, indices, values)
    lutra.put_along_axis(x, indices, values, 1, add=True)
    assert_same(x, expected)


def test_put_along_axis_reads_its_values_first_and_writes_nothing_on_an_error():
    x = np.float32([1, 2, 3, 4])
    lutra.put_along_axis(x, [1, 2], x[:2], 0)
    assert x.tolist() == [1, 1, 2, 4]
    with pytest.raises(IndexError):
        lutra.put_along_axis(x, [0, 4], 9, 0)
    assert x.tolist() == [1, 1, 2, 4]


def test_take_does_not_copy_a_view():
    table, indices = random((4000, 256))[:, :128], places((2, 3), 4000)
    tracemalloc.start()
    rows = lutra.take(table, indices, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(rows, table[indices])
    assert peak < table.nbytes / 10
