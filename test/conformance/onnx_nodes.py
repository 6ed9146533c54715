"""How an ONNX node maps onto Lutra. Each function takes a Node and its inputs."""

import functools
import math
from typing import NamedTuple

import lutra
import numpy as np


class Node(NamedTuple):
    operator: str
    attributes: dict
    # None for one that is left out.
    inputs: list
    # As they should be. The functions use only their datatypes and shapes.
    outputs: list


FOUR_BITS = {"int4", "uint4", "float4_e2m1fn"}
UNARY = {
    "Abs": lutra.abs,
    "BitwiseNot": lutra.bitwise_not,
    "Ceil": lutra.ceil,
    "Cos": lutra.cos,
    "Erf": lutra.erf,
    "Exp": lutra.exp,
    "Expm1": lutra.expm1,
    "Floor": lutra.floor,
    "HardSwish": lutra.hardswish,
    "IsNaN": lutra.isnan,
    "Log": lutra.log,
    "Log1p": lutra.log1p,
    "Neg": lutra.negative,
    "Not": lutra.logical_not,
    "Reciprocal": lutra.reciprocal,
    "Round": lutra.rint,
    "Sigmoid": lutra.sigmoid,
    "Sign": lutra.sign,
    "Sin": lutra.sin,
    "Softplus": lutra.softplus,
    "Sqrt": lutra.sqrt,
    "Swish": lutra.silu,
    "Tanh": lutra.tanh,
}
BINARY = {
    "Add": lutra.add,
    "And": lutra.logical_and,
    "BitwiseAnd": lutra.bitwise_and,
    "BitwiseOr": lutra.bitwise_or,
    "BitwiseXor": lutra.bitwise_xor,
    "Div": lambda a, b: lutra.divide(a, b, truncate=a.dtype.kind == "i"),
    "Max": lutra.maximum,
    "Min": lutra.minimum,
    "Mul": lutra.multiply,
    "Or": lutra.logical_or,
    "Pow": lutra.pow,
    "PRelu": lutra.prelu,
    "Sub": lutra.subtract,
    "Xor": lutra.logical_xor,
}
COMPARISONS = {
    "Equal": lutra.equal,
    "Greater": lutra.greater,
    "GreaterOrEqual": lutra.greater_equal,
    "Less": lutra.less,
    "LessOrEqual": lutra.less_equal,
}
REDUCTIONS = {
    "ReduceMax": lutra.max,
    "ReduceMean": lutra.mean,
    "ReduceMin": lutra.min,
    "ReduceSum": lutra.sum,
    "ReduceSumSquare": lutra.sum_squared,
}


def unary(node, x):
    return UNARY[node.operator](x)


def binary(node, x, *others):
    return functools.reduce((BINARY | COMPARISONS)[node.operator], others or [x], x)


def is_infinite(_, x):
    return lutra.logical_not(lutra.logical_or(lutra.isfinite(x), lutra.isnan(x)))


def modulus(node, a, b):
    return (lutra.fmod if node.attributes.get("fmod") else lutra.remainder)(a, b)


def clip(_, x, low=None, high=None):
    high = np.inf if high is None else high
    # Where the bounds cross, ONNX gives the upper one.
    return lutra.clip(x, float(min(-np.inf if low is None else low, high)), float(high))


def with_alpha(function, default):
    return lambda node, x: function(x, node.attributes.get("alpha", default))


def gelu(node, x):
    return lutra.gelu(x, approximate=node.attributes.get("approximate", b"none").decode())


def packed(x):
    """ml_dtypes has a byte for each element of 4 bits."""
    if x.dtype.name not in FOUR_BITS:
        return x
    halves = np.append(x.ravel().view(np.uint8) & 15, np.zeros(x.size % 2, np.uint8))
    return lutra.Packed(halves[::2] | halves[1::2] << 4, x.dtype, x.shape)


def unpacked(x):
    if not isinstance(x, lutra.Packed):
        return x
    halves = np.column_stack([x.data & 15, x.data >> 4]).ravel()
    return halves[: math.prod(x.shape)].view(x.dtype).reshape(x.shape)


def cast(node, x):
    settings = {"saturate": node.attributes.get("saturate", 1)}
    return unpacked(lutra.convert(packed(x), node.outputs[0].dtype, **settings))


def quantize_or_dequantize(node, x, scales, zero_points=None):
    attributes, dtype = node.attributes, node.outputs[0].dtype
    axis, zeros = attributes.get("axis", 1), np.int32(0) if zero_points is None else zero_points
    if "block_size" in attributes:
        zeros = None if zero_points is None else packed(zero_points)
        side = lutra.BlockQuantization(scales, zeros, attributes["block_size"], axis)
    elif scales.size > 1:
        side = lutra.ChannelQuantization(scales, zeros.astype(np.int32), axis)
    else:
        side = lutra.Quantization(scales.item(), int(zeros.item()))
    if node.operator == "QuantizeLinear":
        return unpacked(lutra.quantize(x, side, dtype, arithmetic="onnx").codes)
    return lutra.dequantize(lutra.Quantized(packed(x), side), dtype, arithmetic="onnx")


def quantize_dynamically(_, x):
    y = lutra.quantize(x, dtype="uint8", arithmetic="onnx")
    return [y.codes, np.float32(y.quantization.scale), np.uint8(y.quantization.zero_point)]


def narrowed(x):
    """Some tests have a datatype that Lutra lacks, but values that fit one that it has."""
    fitted = x.astype({"uint64": np.int64, "float64": np.float32}.get(x.dtype.name, x.dtype))
    assert np.array_equal(fitted, x)
    return fitted


def topk(node, x, k):
    axis, is_descending = node.attributes.get("axis", -1), node.attributes.get("largest", 1)
    values, indices = lutra.topk(narrowed(x), k.item(), axis, largest=is_descending)
    return [values.astype(x.dtype), indices]


def gather(node, data, indices):
    return lutra.take(data, indices, node.attributes.get("axis", 0))


def transpose(node, x):
    return lutra.transpose(x, node.attributes.get("perm"))


def slice_(_, x, starts, ends, axes=None, steps=None):
    slices = [slice(None)] * x.ndim
    for i, bounds in enumerate(zip(starts, ends, strict=True)):
        slices[i if axes is None else axes[i]] = slice(*bounds, 1 if steps is None else steps[i])
    return lutra.copy(x[tuple(slices)])


def split(node, x, _=None):
    axis = node.attributes.get("axis", 0)
    ends = np.cumsum([y.shape[axis] for y in node.outputs])
    return [lutra.copy(view) for view in np.split(x, ends[:-1], axis)]


def expand(_, x, shape):
    return lutra.copy(np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape))))


def fill(node, shape):
    return lutra.copy(np.broadcast_to(node.attributes["value"].reshape(()), shape))


def tile(_, x, repeats):
    spread = np.expand_dims(x, tuple(range(0, 2 * x.ndim, 2)))
    shape = np.column_stack([repeats, x.shape]).ravel()
    return lutra.copy(np.broadcast_to(spread, shape)).reshape(repeats * x.shape)


def pad(_, x, pads, value=None, axes=None):
    margins = np.zeros((2, x.ndim), np.int64)
    margins[:, slice(None) if axes is None else axes] = pads.reshape(2, -1)
    y = lutra.pad(x, np.maximum(margins, 0).T.tolist(), 0 if value is None else value.item())
    # A negative margin cuts.
    cuts = zip(*np.maximum(-margins, 0), y.shape, strict=True)
    return y[tuple(slice(before, n - after) for before, after, n in cuts)]


def reduce(node, x, axes=()):
    function = REDUCTIONS[node.operator]
    if x.dtype == bool:
        function = {lutra.max: lutra.any, lutra.min: lutra.all}[function]
    if len(axes) == 0 and not node.attributes.get("noop_with_empty_axes"):
        axes = range(x.ndim)
    return function(x, list(axes), keepdims=node.attributes.get("keepdims", 1), dtype=x.dtype)


def find_extreme(node, x):
    function, attributes = getattr(lutra, node.operator.lower()), node.attributes
    return function(x, attributes.get("axis", 0), keepdims=attributes.get("keepdims", 1))


def cumsum(_, x, axis):
    return lutra.cumsum(narrowed(x), axis.item()).astype(x.dtype)


def softmax(node, x):
    function = lutra.log_softmax if node.operator == "LogSoftmax" else lutra.softmax
    return function(x, node.attributes.get("axis", -1))


def normalize(node, x, *weights):
    function = lutra.layer_norm if node.operator == "LayerNormalization" else lutra.rms_norm
    rows = x.reshape(-1, math.prod(x.shape[node.attributes.get("axis", -1) :]))
    epsilon = node.attributes.get("epsilon", 1e-5)
    return function(rows, *map(np.ravel, weights), eps=epsilon).reshape(x.shape)


def normalize_l2(node, x):
    axis, least = node.attributes.get("axis", -1), np.finfo(np.float32).smallest_normal
    return lutra.l2_norm(x.swapaxes(axis, -1), eps=least).swapaxes(axis, -1)


def rope(node, x, cosines, sines, positions=None):
    """One call for each item of the batch, as each has positions of its own."""
    if positions is not None:
        cosines, sines = cosines[positions], sines[positions]
    heads = node.attributes.get("num_heads")
    nthc = x.swapaxes(1, 2) if x.ndim == 4 else x.reshape(*x.shape[:2], heads, -1)
    interleaved = node.attributes.get("interleaved")
    items = zip(nthc[:, None], cosines, sines, strict=True)
    y = np.concatenate([lutra.rope(*item, interleaved=interleaved) for item in items])
    return y.swapaxes(1, 2) if x.ndim == 4 else y.reshape(x.shape)


def pooling(node, x):
    attributes, rank = node.attributes, x.ndim - 2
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
    size, stride, dilation, *sides = ((*field, neutral)[:2] for field, neutral in fields)
    settings = {"dilation": dilation, "ceil_mode": attributes.get("ceil_mode")}
    if attributes.get("count_include_pad"):
        settings["count_padding"] = True
    function = lutra.max_pool if "Max" in node.operator else lutra.average_pool
    image = x.reshape((*x.shape, 1)[:4]).transpose(0, 2, 3, 1)
    y = function(image, size, stride, list(zip(*sides, strict=True)), **settings)
    return y.transpose(0, 3, 1, 2) if rank == 2 else y.squeeze(2).swapaxes(1, 2)


# These only move elements, and so take any datatype.
MOVING = {
    "Concat": lambda node, *inputs: lutra.concatenate(inputs, node.attributes["axis"]),
    "ConstantOfShape": fill,
    "Expand": expand,
    "Gather": gather,
    "Pad": pad,
    "Slice": slice_,
    "Split": split,
    "Tile": tile,
    "Transpose": transpose,
    "Where": lambda _, *inputs: lutra.where(*inputs),
}
COMPUTING = {
    **dict.fromkeys(UNARY, unary),
    **dict.fromkeys(BINARY | COMPARISONS, binary),
    **dict.fromkeys(REDUCTIONS, reduce),
    **dict.fromkeys(["ArgMax", "ArgMin"], find_extreme),
    **dict.fromkeys(["AveragePool", "GlobalAveragePool", "GlobalMaxPool", "MaxPool"], pooling),
    **dict.fromkeys(["DequantizeLinear", "QuantizeLinear"], quantize_or_dequantize),
    **dict.fromkeys(["LayerNormalization", "RMSNormalization"], normalize),
    **dict.fromkeys(["LogSoftmax", "Softmax"], softmax),
    "Cast": cast,
    "Clip": clip,
    "CumSum": cumsum,
    "DynamicQuantizeLinear": quantize_dynamically,
    "Elu": with_alpha(lutra.elu, 1),
    "Gelu": gelu,
    "IsInf": is_infinite,
    "LeakyRelu": with_alpha(lutra.leaky_relu, 0.01),
    "LpNormalization": normalize_l2,
    "Mod": modulus,
    "Relu": lambda _, x: lutra.relu(x),
    "RotaryEmbedding": rope,
    "TopK": topk,
}
FUNCTIONS = MOVING | COMPUTING
