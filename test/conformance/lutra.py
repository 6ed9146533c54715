"""Lutra's C API on NumPy arrays. LUTRA_LIBRARY is the path of liblutra.so.

Each bind_* function takes the inputs and the outputs, and returns a call that can be repeated. The
tensors are dense, unless a function says that it takes views.
"""

import ctypes
import functools
import itertools
import os
import weakref
from typing import NamedTuple

import ml_dtypes
import numpy as np

MAX_DIMS = 8
TVM, EXECUTORCH, TFLITE, ONNX = 1, 2, 4, 8
TRUNCATE, ZERO_K_IS_EMPTY = 0x10000, 0x20000
LOG, CAUSAL, MASKED_ROWS_ZERO = 0x40000, 0x80000, 0x100000
INTERLEAVED, CEIL_MODE, COUNT_PADDING = 0x200000, 0x400000, 0x800000

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
DATATYPES = {
    np.dtype(dtype): number
    for number, dtype in enumerate(
        ["float32", "float16", BFLOAT16, "int32", "int8", "uint8", "int64", "float64", "bool"], 1
    )
}
REDUCTIONS = "sum mean sum_squared mean_squared max min argmax argmin any all".split()  # noqa: SIM905
NORMS = ["layer", "rms", "l2"]
POOLINGS = ["max", "average"]

library = ctypes.CDLL(os.environ["LUTRA_LIBRARY"])
library.lutra_last_error.restype = library.lutra_isa.restype = ctypes.c_char_p


class Error(RuntimeError):
    """The library refused a call, or does not have it."""


class Quantization(NamedTuple):
    scale: float
    zero_point: int
    quant_min: int = 0
    quant_max: int = 0


# With this, an 8-bit code is its own real value.
UNIT = Quantization(1, 0)


class Window(NamedTuple):
    """Each field is a height and a width."""

    size: tuple[int, int]
    stride: tuple[int, int] = (1, 1)
    dilation: tuple[int, int] = (1, 1)
    padding_before: tuple[int, int] = (0, 0)
    padding_after: tuple[int, int] = (0, 0)


class _Enumerators(dict):
    def __init__(self, name_function):
        name_function.restype = ctypes.c_char_p
        names = (name_function(value).decode() for value in itertools.count())
        super().__init__(zip(itertools.takewhile("unknown".__ne__, names), itertools.count()))

    def __missing__(self, name):
        raise Error(f"the library lacks {name}")


UNARY = _Enumerators(library.lutra_unary_operator_name)
BINARY = _Enumerators(library.lutra_binary_operator_name)
TAKE_MODES = _Enumerators(library.lutra_take_mode_name)


def to_c(argument):
    """An array goes as its address, and a tuple or list as that of pointer-sized integers."""
    if isinstance(argument, tuple | list):
        argument = np.array(argument, np.intp)
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data_as(ctypes.c_void_p)
    if isinstance(argument, float):
        return ctypes.c_float(argument)
    return ctypes.c_ssize_t(argument) if isinstance(argument, int | np.integer) else argument


def bind(function, *arguments):
    """A call of any C function that can be repeated."""
    return functools.partial(function, *map(to_c, arguments))


def _bound(name, *arguments):
    if not hasattr(library, name):
        raise Error(f"the library lacks {name}")
    function = bind(getattr(library, name), *arguments)

    def call():
        if function() != 0:
            raise Error(library.lutra_last_error().decode())

    return call


class Operator:
    """Created, reshaped and set up with the arguments that its family adds to each call."""

    def __init__(self, family, create, reshape, setup, pool=None, has_workspace=False):
        handle, size = np.zeros((2, 1), np.uintp)
        _bound(f"lutra_create_{family}", *create, handle)()
        self.handle, self.pool = int(handle[0]), pool
        weakref.finalize(self, _bound("lutra_delete_operator", self.handle))
        _bound(f"lutra_reshape_{family}", self.handle, *reshape, *[size] * has_workspace, pool)()
        self.tensors = [np.empty(size[0], np.uint8)] * has_workspace + [*setup]
        _bound(f"lutra_setup_{family}", self.handle, *self.tensors)()
        self._run = _bound("lutra_run_operator", self.handle, pool)

    def __call__(self):
        self._run()

    def output_shape(self):
        rank, shape = np.zeros(1, np.uintp), np.zeros(MAX_DIMS, np.uintp)
        _bound("lutra_operator_output_shape", self.handle, rank, shape)()
        return tuple(shape[: rank[0]].tolist())


@functools.cache
def pool(threads):
    library.pthreadpool_create.restype = ctypes.c_void_p
    return library.pthreadpool_create(ctypes.c_size_t(threads))


def _structs(*quantizations):
    """As an array of struct lutra_quantization_params."""
    rows = [(q.zero_point, q.scale, q.quant_min, q.quant_max) for q in quantizations if q]
    return np.array(rows, "i4,f4,i4,i4") if rows else None


def _type(array):
    return 0 if array is None else DATATYPES[array.dtype]


def _shape(array):
    return array.ndim, array.shape


def _strides(view):
    return [stride // view.itemsize for stride in view.strides]


def _words(values, owners):
    """A C array of sizes and pointers, which keeps alive the arrays that it points to."""
    words = (ctypes.c_size_t * len(values))(*values)
    words.owners = owners
    return words


def _pointers(arrays):
    return _words([array.ctypes.data for array in arrays], arrays)


def _layouts(*views):
    """As an array of struct lutra_layout."""
    words, owners = [], []
    for view in views:
        owners += [np.array(view.shape, np.intp), np.array(_strides(view), np.intp)]
        strides = 0 if view.flags.c_contiguous else owners[-1].ctypes.data
        words += [view.ndim, owners[-2].ctypes.data, strides]
    return _words(words, owners)


def bind_unary(name, x, y, params=(0, 0), source=None, target=None, flags=0):
    sides = _structs(source), _structs(target)
    create = UNARY[name], _type(x), _type(y), np.float32(params), *sides, flags
    return Operator("unary_elementwise_nc", create, (1, x.size, x.size, x.size), (x, y))


def bind_binary(name, a, b, y, sides=(None, None, None), flags=0):
    create = BINARY[name], _type(a), *map(_structs, sides), flags
    return Operator("binary_elementwise_nd", create, (*_shape(a), *_shape(b)), (a, b, y))


def bind_fused(inputs, steps, y):
    """Takes views. A step is an operator's name and its operands' numbers; y gets the last one.

    Codes are quantized as UNIT.
    """
    declared = np.array([(_type(x), 0, 1, 0, 0) for x in inputs], "i4,i4,f4,i4,i4")
    structs = np.zeros((len(steps), 16), np.int32)
    for struct, (name, *operands) in zip(structs, steps, strict=True):
        struct[:5] = (
            (1, 0, BINARY[name], *operands) if operands[1:] else (0, UNARY[name], 0, *operands, 0)
        )
        struct[6:10] = _structs(UNIT).view(np.int32)
    last = np.int32([len(inputs) + len(steps) - 1])
    create = len(inputs), declared, len(steps), structs, 1, last, 0
    tensors = _pointers(inputs), _pointers([y])
    return Operator("fused_elementwise_nd", create, (_layouts(*inputs), None), tensors)


def bind_per_channel(x, y, channels, axis, flags):
    create = _type(x), _type(y), len(channels), _structs(*channels), flags
    return Operator("convert_per_channel_nd", create, (*_shape(x), axis), (x, y))


def bind_select(condition, a, b, y):
    """Takes views as inputs."""
    return Operator("select_nd", (_type(y), 0), [_layouts(condition, a, b)], (condition, a, b, y))


def bind_copy(x, y):
    """Takes views, of one shape."""
    return Operator("copy_nd", (x.itemsize, 0), (*_shape(x), _strides(x), _strides(y)), (x, y))


def bind_transpose(x, y, permutation):
    return Operator("transpose_nd", (x.itemsize, 0), (*_shape(x), permutation), (x, y))


def bind_pad(x, y, before, after, value=0):
    create = x.itemsize, np.array(value, x.dtype), 0
    return Operator("constant_pad_nd", create, (*_shape(x), before, after), (x, y))


def bind_concatenate(inputs, y, axis):
    """Takes views as inputs."""
    create, reshape = (y.itemsize, 0, len(inputs)), (_layouts(*inputs), axis)
    return Operator("concatenate_nd", create, reshape, (_pointers(inputs), y))


def bind_reduce(name, x, y, axes, source=None, target=None, pool=None):
    create = REDUCTIONS.index(name), _type(x), _type(y), _structs(source), _structs(target), 0
    reshape = *_shape(x), len(axes), np.int32(axes)
    return Operator("reduce_nd", create, reshape, (x, y), pool, has_workspace=True)


def bind_cumsum(x, y, axis):
    return Operator("cumsum_nd", (_type(x), 0), (*_shape(x), axis), (x, y))


def bind_softmax(x, y, axis=-1, mask=None, scale=1, source=None, target=None, flags=0, pool=None):
    sides = _structs(source), _structs(target)
    create = _type(x), _type(y), _type(mask), float(scale), *sides, flags
    reshape = *_shape(x), axis, None if mask is None else _layouts(mask)
    return Operator("softmax_nd", create, reshape, (x, mask, y), pool, has_workspace=True)


def bind_normalize(name, x, y, epsilon, weight=None, bias=None, residual=None, sum=None, pool=None):
    """Along the last axis."""
    channels = x.shape[-1]
    create = NORMS.index(name), _type(x), float(epsilon), 0
    reshape = x.size // channels, channels, channels, channels
    tensors = x, residual, weight, bias, sum, y
    return Operator("normalize_nc", create, reshape, tensors, pool, has_workspace=True)


def bind_rope(x, y, cosines, sines, flags=0):
    reshape = *x.shape, 2 * cosines.shape[-1]
    return Operator("rope_nthc", (_type(x), flags), reshape, (x, cosines, sines, y))


def bind_pooling(name, x, y, window, quantization=None, flags=0, pool=None):
    create = POOLINGS.index(name), _type(x), _structs(quantization), window, flags
    return Operator("pooling2d_nhwc", create, x.shape, (x, y), pool, has_workspace=True)


def bind_sample(logits, draws, tokens, temperature=1, top_k=0, top_p=1, min_p=0):
    sampling = np.array((temperature, top_p, min_p, top_k), "f4,f4,f4,u4")
    reshape, tensors = (*logits.shape, logits.shape[1]), (logits, draws, tokens)
    return Operator("sample_nc", (_type(logits), sampling, 0), reshape, tensors, has_workspace=True)


def bind_ordering(name, x, values=None, indices=None, axis=-1, is_descending=False, pool=None):
    """A sort, argsort or topk. The outputs' shape gives k."""
    outputs = {"sort": [values], "argsort": [indices], "topk": [values, indices]}[name]
    k = [(indices if values is None else values).shape[axis]] * (name == "topk")
    flags = ZERO_K_IS_EMPTY if k == [0] else 0
    create = _type(x), *[_type(indices)] * (name != "sort"), is_descending, flags
    reshape = *_shape(x), axis, *k
    return Operator(f"{name}_nd", create, reshape, (x, *outputs), pool, has_workspace=True)


def bind_searchsorted(sequence, values, indices, is_right=False):
    create = _type(values), _type(indices), is_right, 0
    reshape = *_shape(sequence), *_shape(values)
    return Operator("searchsorted_nd", create, reshape, (sequence, values, indices))


def bind_take(data, indices, y, axis, mode="checked"):
    create = _type(data), _type(indices), TAKE_MODES[mode], 0
    reshape = *_shape(data), *_shape(indices), axis, 0
    return Operator("take_nd", create, reshape, (data, indices, y))
