"""Lutra's C API on NumPy arrays. LUTRA_LIBRARY is the path of liblutra.so."""

import ctypes
import functools
import itertools
import os
import weakref
from typing import NamedTuple

import ml_dtypes
import numpy as np

TVM, EXECUTORCH, TFLITE, ONNX = 1, 2, 4, 8
DATATYPES = {
    np.dtype(dtype): number
    for number, dtype in enumerate(
        [np.float32, np.float16, ml_dtypes.bfloat16, np.int32, np.int8, np.uint8], start=1
    )
}
ALL_DATATYPES = {**DATATYPES, np.dtype(np.int64): 7, np.dtype(np.float64): 8}

library = ctypes.CDLL(os.environ["LUTRA_LIBRARY"])
library.lutra_last_error.restype = ctypes.c_char_p


class Quantization(NamedTuple):
    scale: float
    zero_point: int
    quant_min: int = 0
    quant_max: int = 0


def _enumerators(name_function):
    name_function.restype = ctypes.c_char_p
    names = (name_function(value).decode() for value in itertools.count())
    return {name: i for i, name in enumerate(itertools.takewhile("unknown".__ne__, names))}


UNARY = _enumerators(library.lutra_unary_operator_name)
BINARY = _enumerators(library.lutra_binary_operator_name)
TAKE_MODES = _enumerators(library.lutra_take_mode_name)


def _structs(*quantizations):
    """As an array of struct lutra_quantization_params."""
    rows = [(q.zero_point, q.scale, q.quant_min, q.quant_max) for q in quantizations if q]
    return np.array(rows, "i4,f4,i4,i4") if rows else None


def bind(function, *arguments):
    """A call that can be repeated. Each argument is an array, None or a whole number."""

    def convert(argument):
        if isinstance(argument, np.ndarray):
            return argument.ctypes.data_as(ctypes.c_void_p)
        return None if argument is None else ctypes.c_ssize_t(argument)

    return functools.partial(function, *[convert(each) for each in arguments])


def _bound(name, *arguments):
    function = bind(getattr(library, name), *arguments)

    def call():
        if function() != 0:
            raise RuntimeError(library.lutra_last_error().decode())

    return call


@functools.cache
def pool(threads):
    library.pthreadpool_create.restype = ctypes.c_void_p
    return library.pthreadpool_create(ctypes.c_size_t(threads))


def _shape(array):
    return array.ndim, np.array(array.shape, np.uintp)


def bind_unary(name, x, y, params=(0, 0), source=None, target=None, flags=0):
    types = DATATYPES[x.dtype], DATATYPES[y.dtype]
    sides = _structs(source), _structs(target)
    rows = 1, x.size, x.size, x.size
    arguments = UNARY[name], *types, np.float32(params), *sides, flags, *rows, None, x, y
    return _bound("lutra_run_unary_elementwise_nc", *arguments)


def bind_binary(name, a, b, y, sides=(None, None, None), flags=0):
    arguments = BINARY[name], DATATYPES[a.dtype], *map(_structs, sides), flags
    return _bound("lutra_run_binary_elementwise_nd", *arguments, *_shape(a), *_shape(b), a, b, y, 0)


def unary(name, x, dtype=None, **kwargs):
    y = np.empty(x.shape, dtype or x.dtype)
    bind_unary(name, np.array(x, order="C"), y, **kwargs)()
    return y


def binary(name, a, b, **kwargs):
    y = np.empty(np.broadcast_shapes(a.shape, b.shape), a.dtype)
    bind_binary(name, np.array(a, order="C"), np.array(b, order="C"), y, **kwargs)()
    return y


def per_channel(x, dtype, channels, axis, flags):
    y = np.empty(x.shape, dtype)
    arguments = DATATYPES[x.dtype], DATATYPES[y.dtype], len(channels), _structs(*channels), flags
    name = "lutra_run_convert_per_channel_nd"
    _bound(name, *arguments, *_shape(x), axis, np.array(x, order="C"), y, None)()
    return y


def bind_ordering(name, x, values=None, indices=None, axis=-1, is_descending=False, pool=None):
    """The run of a sort, argsort or topk that is set up. The outputs' shape gives k."""
    index_type = [0 if indices is None else ALL_DATATYPES[indices.dtype]] * (name != "sort")
    outputs = {"sort": [values], "argsort": [indices], "topk": [values, indices]}[name]
    k = [(indices if values is None else values).shape[axis]] * (name == "topk")
    op, size = np.zeros((2, 1), np.uintp)
    _bound(f"lutra_create_{name}_nd", ALL_DATATYPES[x.dtype], *index_type, is_descending, 0, op)()
    op = int(op[0])
    _bound(f"lutra_reshape_{name}_nd", op, *_shape(x), axis, *k, size, pool)()
    tensors = [np.empty(size[0], np.uint8), x, *outputs]
    _bound(f"lutra_setup_{name}_nd", op, *tensors)()
    run = _bound("lutra_run_operator", op, pool)
    run.tensors = tensors
    weakref.finalize(run, _bound("lutra_delete_operator", op))
    return run


def bind_searchsorted(sequence, values, indices, is_right=False):
    types = ALL_DATATYPES[values.dtype], ALL_DATATYPES[indices.dtype], is_right, 0
    shapes = *_shape(sequence), *_shape(values)
    return _bound("lutra_run_searchsorted_nd", *types, *shapes, sequence, values, indices, None)


def bind_take(data, indices, y, axis, mode="checked"):
    types = ALL_DATATYPES[data.dtype], ALL_DATATYPES[indices.dtype], TAKE_MODES[mode], 0
    shapes = *_shape(data), *_shape(indices), axis, 0
    return _bound("lutra_run_take_nd", *types, *shapes, data, indices, y, None)
