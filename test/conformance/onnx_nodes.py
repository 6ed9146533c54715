"""How an ONNX node maps onto Lutra. Each function takes a Node and its inputs."""

import math
from typing import NamedTuple

import lutra
import numpy as np
import results
from lutra import UNIT


class Node(NamedTuple):
    operator: str
    attributes: dict
    # None for one that is left out.
    inputs: list
    # As they should be. The functions use only their datatypes and shapes.
    outputs: list


UNARY = {
    "Abs": "abs",
    "BitwiseNot": "bitwise_not",
    "Ceil": "ceiling",
    "Cos": "cosine",
    "Erf": "erf",
    "Exp": "exp",
    "Expm1": "expm1",
    "Floor": "floor",
    "HardSwish": "hardswish",
    "IsNaN": "is_nan",
    "Log": "log",
    "Log1p": "log1p",
    "Neg": "negate",
    "Not": "logical_not",
    "Reciprocal": "reciprocal",
    "Round": "bankers_rounding",
    "Sigmoid": "sigmoid",
    "Sign": "sign",
    "Sin": "sine",
    "Softplus": "softplus",
    "Sqrt": "square_root",
    "Swish": "silu",
    "Tanh": "tanh",
}
BINARY = {
    "Add": "add",
    "And": "logical_and",
    "BitwiseAnd": "bitwise_and",
    "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
    "Div": "divide",
    "Max": "maximum",
    "Min": "minimum",
    "Mul": "multiply",
    "Or": "logical_or",
    "Pow": "pow",
    "PRelu": "prelu",
    "Sub": "subtract",
    "Xor": "logical_xor",
}
COMPARISONS = {
    "Equal": "equal",
    "Greater": "greater",
    "GreaterOrEqual": "greater_equal",
    "Less": "less",
    "LessOrEqual": "less_equal",
}
REDUCTIONS = {
    "ReduceMax": "max",
    "ReduceMean": "mean",
    "ReduceMin": "min",
    "ReduceSum": "sum",
    "ReduceSumSquare": "sum_squared",
}


def unary(node, x):
    return results.unary(UNARY.get(node.operator, "convert"), x, node.outputs[0].dtype)


def binary(node, x, *others):
    for other in others or [x]:
        x = results.binary(BINARY[node.operator], x, other)
    return x


def compare(node, a, b):
    return results.binary(COMPARISONS[node.operator], a, b, bool, sides=[UNIT] * 3)


def is_infinite(_, x):
    is_finite, is_nan = (results.unary(name, x, bool) for name in ("is_finite", "is_nan"))
    return results.unary("logical_not", results.binary("logical_or", is_finite, is_nan))


def modulus(node, a, b):
    return results.binary("modulus" if node.attributes.get("fmod") else "remainder", a, b)


def clip(_, x, low=None, high=None):
    high = np.inf if high is None else high
    # Where the bounds cross, ONNX gives the upper one.
    return results.unary("clamp", x, params=(min(-np.inf if low is None else low, high), high))


def with_alpha(name, default):
    return lambda node, x: results.unary(name, x, params=(node.attributes.get("alpha", default), 0))


def gelu(node, x):
    return results.unary(
        "approxgelu" if node.attributes.get("approximate") == b"tanh" else "gelu", x
    )


def quantize_or_dequantize(node, x, scales, zero_points=None):
    zero_points = np.zeros(scales.shape) if zero_points is None else zero_points
    pairs, dtype = zip(scales.flat, zero_points.flat, strict=True), node.outputs[0].dtype
    channels = [lutra.Quantization(scale, int(zero)) for scale, zero in pairs]
    if scales.ndim == 1:
        return results.per_channel(x, dtype, channels, node.attributes.get("axis", 1), lutra.ONNX)
    [side] = channels
    return results.unary("convert", x, dtype, source=side, target=side, flags=lutra.ONNX)


def narrowed(x):
    """Some tests have a datatype that Lutra lacks, but values that fit one that it has."""
    fitted = x.astype({"uint64": np.int64, "float64": np.float32}.get(x.dtype.name, x.dtype))
    assert np.array_equal(fitted, x)
    return fitted


def topk(node, x, k):
    axis, is_descending = node.attributes.get("axis", -1), node.attributes.get("largest", 1)
    values, indices = results.topk(narrowed(x), k.item(), axis, is_descending)
    return [values.astype(x.dtype), indices]


def gather(node, data, indices):
    axis = node.attributes.get("axis", 0) % data.ndim
    y = np.empty(data.shape[:axis] + indices.shape + data.shape[axis + 1 :], data.dtype)
    lutra.bind_take(data, indices, y, axis)()
    return y


def transpose(node, x):
    return results.transpose(x, node.attributes.get("perm", list(range(x.ndim))[::-1]))


def slice_(_, x, starts, ends, axes=None, steps=None):
    slices = [slice(None)] * x.ndim
    for i, bounds in enumerate(zip(starts, ends, strict=True)):
        slices[i if axes is None else axes[i]] = slice(*bounds, 1 if steps is None else steps[i])
    return results.copy(x[tuple(slices)])


def split(node, x, _=None):
    axis = node.attributes.get("axis", 0)
    ends = np.cumsum([y.shape[axis] for y in node.outputs])
    return [results.copy(view) for view in np.split(x, ends[:-1], axis)]


def expand(_, x, shape):
    return results.copy(np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape))))


def fill(node, shape):
    return results.copy(np.broadcast_to(node.attributes["value"].reshape(()), shape))


def tile(_, x, repeats):
    spread = np.expand_dims(x, tuple(range(0, 2 * x.ndim, 2)))
    shape = np.column_stack([repeats, x.shape]).ravel()
    return results.copy(np.broadcast_to(spread, shape)).reshape(repeats * x.shape)


def pad(_, x, pads, value=None, axes=None):
    margins = np.zeros((2, x.ndim), np.int64)
    margins[:, slice(None) if axes is None else axes] = pads.reshape(2, -1)
    y = results.pad(x, *np.maximum(margins, 0).tolist(), 0 if value is None else value)
    # A negative margin cuts.
    cuts = zip(*np.maximum(-margins, 0), y.shape, strict=True)
    return y[tuple(slice(before, n - after) for before, after, n in cuts)]


def reduce(node, x, axes=()):
    name = REDUCTIONS[node.operator]
    if x.dtype == bool:
        name = {"max": "any", "min": "all"}[name]
    if len(axes) == 0 and not node.attributes.get("noop_with_empty_axes"):
        axes = range(x.ndim)
    y = results.reduce(name, x, list(axes))
    return y if node.attributes.get("keepdims", 1) else y.squeeze(tuple(axes))


def find_extreme(node, x):
    axis = node.attributes.get("axis", 0)
    y = results.reduce(node.operator.lower(), x, [axis], np.int64)
    return y if node.attributes.get("keepdims", 1) else y.squeeze(axis)


def cumsum(_, x, axis):
    return results.cumsum(narrowed(x), axis.item()).astype(x.dtype)


def softmax(node, x):
    flags = lutra.LOG if node.operator == "LogSoftmax" else 0
    return results.softmax(x, node.attributes.get("axis", -1), flags=flags)


def normalize(node, x, *weights):
    name = "layer" if node.operator == "LayerNormalization" else "rms"
    rows = x.reshape(-1, math.prod(x.shape[node.attributes.get("axis", -1) :]))
    epsilon = node.attributes.get("epsilon", 1e-5)
    return results.normalize(name, rows, epsilon, *weights).reshape(x.shape)


def normalize_l2(node, x):
    axis, least = node.attributes.get("axis", -1), np.finfo(np.float32).smallest_normal
    return results.normalize("l2", x.swapaxes(axis, -1), least).swapaxes(axis, -1)


def rope(node, x, cosines, sines, positions=None):
    """One call for each item of the batch, as each has positions of its own."""
    if positions is not None:
        cosines, sines = cosines[positions], sines[positions]
    heads = node.attributes.get("num_heads")
    nthc = x.swapaxes(1, 2) if x.ndim == 4 else x.reshape(*x.shape[:2], heads, -1)
    flags = lutra.INTERLEAVED if node.attributes.get("interleaved") else 0
    items = zip(nthc[:, None], cosines, sines, strict=True)
    y = np.concatenate([results.rope(*item, flags) for item in items])
    return y.swapaxes(1, 2) if x.ndim == 4 else y.reshape(x.shape)


def pooling(node, x):
    attributes, rank, shape = node.attributes, x.ndim - 2, node.outputs[0].shape
    size = np.array(attributes.get("kernel_shape", x.shape[2:]))
    stride, dilation = (
        np.array(attributes.get(key, [1] * rank)) for key in ("strides", "dilations")
    )
    before, after = np.reshape(attributes.get("pads", [0] * 2 * rank), (2, rank))
    if (auto_pad := attributes.get("auto_pad", b"")).startswith(b"SAME"):
        extents = np.array(x.shape[2:])
        total = np.maximum(
            (extents - 1) // stride * stride + (size - 1) * dilation + 1 - extents, 0
        )
        before = (total + (auto_pad == b"SAME_LOWER")) // 2
        after = total - before
    fields = zip((size, stride, dilation, before, after), (1, 1, 1, 0, 0), strict=True)
    window = lutra.Window(*((*field, neutral)[:2] for field, neutral in fields))
    flags = lutra.CEIL_MODE * attributes.get("ceil_mode", 0)
    flags |= lutra.COUNT_PADDING * attributes.get("count_include_pad", 0)
    name, image = "max" if "Max" in node.operator else "average", x.reshape((*x.shape, 1)[:4])
    return results.pooling_nchw(name, image, (*shape, 1)[:4], window, UNIT, flags).reshape(shape)


# These only move elements, and so take any datatype.
MOVING = {
    "Concat": lambda node, *inputs: results.concatenate(inputs, node.attributes["axis"]),
    "ConstantOfShape": fill,
    "Expand": expand,
    "Gather": gather,
    "Pad": pad,
    "Slice": slice_,
    "Split": split,
    "Tile": tile,
    "Transpose": transpose,
    "Where": lambda _, *inputs: results.select(*inputs),
}
COMPUTING = {
    **dict.fromkeys([*UNARY, "Cast"], unary),
    **dict.fromkeys(BINARY, binary),
    **dict.fromkeys(COMPARISONS, compare),
    **dict.fromkeys(REDUCTIONS, reduce),
    **dict.fromkeys(["ArgMax", "ArgMin"], find_extreme),
    **dict.fromkeys(["AveragePool", "GlobalAveragePool", "GlobalMaxPool", "MaxPool"], pooling),
    **dict.fromkeys(["DequantizeLinear", "QuantizeLinear"], quantize_or_dequantize),
    **dict.fromkeys(["LayerNormalization", "RMSNormalization"], normalize),
    **dict.fromkeys(["LogSoftmax", "Softmax"], softmax),
    "Clip": clip,
    "CumSum": cumsum,
    "Elu": with_alpha("elu", 1),
    "Gelu": gelu,
    "IsInf": is_infinite,
    "LeakyRelu": with_alpha("leaky_relu", 0.01),
    "LpNormalization": normalize_l2,
    "Mod": modulus,
    "Relu": lambda node, x: clip(node, x, 0),
    "RotaryEmbedding": rope,
    "TopK": topk,
}
FUNCTIONS = MOVING | COMPUTING
