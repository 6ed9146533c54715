"""Lutra's operators as functions that return their results."""

import functools

import lutra
import numpy as np


def dense(x):
    return np.array(x, order="C")


def unary(name, x, dtype=None, **kwargs):
    y = np.empty(x.shape, dtype or x.dtype)
    lutra.bind_unary(name, dense(x), y, **kwargs)()
    return y


def binary(name, a, b, dtype=None, **kwargs):
    y = np.empty(np.broadcast_shapes(a.shape, b.shape), dtype or a.dtype)
    lutra.bind_binary(name, dense(a), dense(b), y, **kwargs)()
    return y


def per_channel(x, dtype, channels, axis, flags):
    y = np.empty(x.shape, dtype)
    lutra.bind_per_channel(dense(x), y, channels, axis, flags)()
    return y


def _result(bind_function, x, shape, dtype, *arguments, **kwargs):
    """Runs a family that takes x and then y, once Lutra agrees that y has this shape."""
    y = np.empty(shape, dtype)
    run = bind_function(x, y, *arguments, **kwargs)
    assert run.output_shape() == y.shape
    run()
    return y


def copy(view):
    return _result(lutra.bind_copy, view, view.shape, view.dtype)


def transpose(x, permutation):
    return _result(
        lutra.bind_transpose, dense(x), [x.shape[i] for i in permutation], x.dtype, permutation
    )


def pad(x, before, after, value):
    shape = [sum(extents) for extents in zip(before, x.shape, after, strict=True)]
    return _result(lutra.bind_pad, dense(x), shape, x.dtype, before, after, value)


def concatenate(inputs, axis):
    shape = list(inputs[0].shape)
    shape[axis] = sum(x.shape[axis] for x in inputs)
    return _result(lutra.bind_concatenate, inputs, shape, inputs[0].dtype, axis)


def select(condition, a, b):
    y = np.empty(np.broadcast_shapes(condition.shape, a.shape, b.shape), a.dtype)
    lutra.bind_select(condition, a, b, y)()
    return y


def reduce(name, x, axes, dtype=None, **kwargs):
    reduced = {axis % x.ndim for axis in axes}
    shape = [1 if i in reduced else n for i, n in enumerate(x.shape)]
    bind_function = functools.partial(lutra.bind_reduce, name)
    return _result(bind_function, dense(x), shape, dtype or x.dtype, axes, **kwargs)


def cumsum(x, axis):
    return _result(lutra.bind_cumsum, dense(x), x.shape, x.dtype, axis)


def softmax(x, axis, **kwargs):
    return _result(lutra.bind_softmax, dense(x), x.shape, x.dtype, axis, **kwargs)


def normalize(name, x, *arguments, **kwargs):
    y = np.empty(x.shape, x.dtype)
    lutra.bind_normalize(name, dense(x), y, *arguments, **kwargs)()
    return y


def rope(x, cosines, sines, flags):
    return _result(lutra.bind_rope, dense(x), x.shape, x.dtype, dense(cosines), dense(sines), flags)


def pooling_nchw(name, x, shape, *arguments, **kwargs):
    """As the frameworks have it. `shape` is the one that they give the result."""
    bind_function, last = functools.partial(lutra.bind_pooling, name), (0, 2, 3, 1)
    shape = [shape[i] for i in last]
    y = _result(bind_function, dense(x.transpose(last)), shape, x.dtype, *arguments, **kwargs)
    return y.transpose(0, 3, 1, 2)


def topk(x, k, axis, is_descending):
    shape = list(x.shape)
    shape[axis] = k
    values, indices = np.empty(shape, x.dtype), np.empty(shape, np.int64)
    lutra.bind_ordering("topk", dense(x), values, indices, axis, is_descending)()
    return values, indices
