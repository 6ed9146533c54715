"""ONNX's own node tests, for the operators and datatypes that Lutra has."""

import lutra
import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases

UNARY = {
    "Abs": "abs",
    "BitwiseNot": "bitwise_not",
    "Ceil": "ceiling",
    "Cos": "cosine",
    "Erf": "erf",
    "Exp": "exp",
    "Floor": "floor",
    "HardSwish": "hardswish",
    "Log": "log",
    "Neg": "negate",
    "Reciprocal": "reciprocal",
    "Round": "bankers_rounding",
    "Sigmoid": "sigmoid",
    "Sign": "sign",
    "Sin": "sine",
    "Sqrt": "square_root",
    "Swish": "silu",
    "Tanh": "tanh",
}
BINARY = {
    "Add": "add",
    "BitwiseAnd": "bitwise_and",
    "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
    "Div": "divide",
    "Max": "maximum",
    "Min": "minimum",
    "Mod": "modulus",
    "Mul": "multiply",
    "Pow": "pow",
    "PRelu": "prelu",
    "Sub": "subtract",
}
QUANTIZING = {"QuantizeLinear", "DequantizeLinear"}
OTHERS = {"Cast", "Clip", "Elu", "Gelu", "LeakyRelu", "Relu"}
OPERATORS = {*UNARY, *BINARY, *QUANTIZING, *OTHERS, "Gather", "TopK"}


def parts(case):
    """The node's operator, attributes, inputs (None for those left out) and outputs."""
    [node] = case.model.graph.node
    inputs, outputs = (
        [onnx.numpy_helper.to_array(x) if type(x) is onnx.TensorProto else np.array(x) for x in xs]
        for xs in case.data_sets[0]
    )
    attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    return node.op_type, attributes, [inputs.pop(0) if n else None for n in node.input], outputs


def lutra_has(case):
    if len(case.model.graph.node) != 1 or case.model.graph.node[0].op_type not in OPERATORS:
        return False
    operator, attributes, inputs, outputs = parts(case)
    if operator == "Gather":
        return inputs[0].dtype in lutra.ALL_DATATYPES
    if operator == "TopK":
        # ONNX's tests of ties have 64-bit keys, whose values fit Lutra's 32.
        return True
    dtypes = {x.dtype for x in [*inputs, *outputs] if x is not None}
    if not dtypes <= lutra.DATATYPES.keys():
        return False
    if operator in QUANTIZING:
        return not attributes.get("block_size")
    # Lutra's 8-bit types are quantized, its modulus is fmod, and its silu has no alpha.
    return (
        all(dtype.itemsize > 1 for dtype in dtypes)
        and (operator == "Cast" or len(dtypes) == 1)
        and (operator != "Mod" or attributes.get("fmod") == 1)
        and (operator != "Swish" or attributes.get("alpha", 1) == 1)
    )


def quantize_or_dequantize(attributes, dtype, x, scales, zero_points=None):
    zero_points = np.zeros(scales.shape) if zero_points is None else zero_points
    pairs = zip(scales.flat, zero_points.flat, strict=True)
    channels = [lutra.Quantization(scale, int(zero)) for scale, zero in pairs]
    if scales.ndim == 1:
        return lutra.per_channel(x, dtype, channels, attributes.get("axis", 1), lutra.ONNX)
    [side] = channels
    return lutra.unary("convert", x, dtype, source=side, target=side, flags=lutra.ONNX)


def clip(x, low=None, high=None):
    high = np.inf if high is None else high
    # Where the bounds cross, ONNX gives the upper one.
    return lutra.unary("clamp", x, params=(min(-np.inf if low is None else low, high), high))


def topk(attributes, x, k):
    keys, axis = x.astype(np.int32) if x.itemsize == 8 else x, attributes.get("axis", -1)
    assert np.array_equal(keys, x)
    shape = list(x.shape)
    [shape[axis]] = k
    values, indices = np.empty(shape, keys.dtype), np.empty(shape, np.int64)
    lutra.bind_ordering("topk", keys, values, indices, axis, attributes.get("largest", 1))()
    return values.astype(x.dtype), indices


def gather(axis, data, indices):
    axis %= data.ndim
    y = np.empty(data.shape[:axis] + indices.shape + data.shape[axis + 1 :], data.dtype)
    lutra.bind_take(data, indices, y, axis)()
    return y


def run(operator, attributes, inputs, dtype):
    x = inputs[0]
    if operator in UNARY:
        return lutra.unary(UNARY[operator], x)
    if operator in BINARY:
        for other in inputs[1:] or [x]:
            x = lutra.binary(BINARY[operator], x, other)
        return x
    if operator in QUANTIZING:
        return quantize_or_dequantize(attributes, dtype, *inputs)
    alpha = attributes.get("alpha", 1 if operator == "Elu" else 0.01)
    is_tanh_form = attributes.get("approximate") == b"tanh"
    return {
        "Cast": lambda: lutra.unary("convert", x, dtype),
        "Clip": lambda: clip(*inputs),
        "Elu": lambda: lutra.unary("elu", x, params=(alpha, 0)),
        "Gather": lambda: gather(attributes.get("axis", 0), *inputs),
        "Gelu": lambda: lutra.unary("approxgelu" if is_tanh_form else "gelu", x),
        "LeakyRelu": lambda: lutra.unary("leaky_relu", x, params=(alpha, 0)),
        "Relu": lambda: clip(x, 0),
    }[operator]()


with np.errstate(all="ignore"):
    CASES = [case for case in collect_testcases(None) if lutra_has(case)]


def test_every_operator_has_a_case():
    assert {parts(case)[0] for case in CASES} == OPERATORS


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_node(case):
    operator, attributes, inputs, outputs = parts(case)
    if operator == "TopK":
        results = topk(attributes, *inputs)
    else:
        results = [run(operator, attributes, inputs, outputs[0].dtype)]
    for actual, expected in zip(results, outputs, strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        is_exact = expected.dtype.kind in "iu" or operator in ("Gather", "TopK")
        tolerance = {"rtol": 0} if is_exact else {"rtol": case.rtol, "atol": case.atol}
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), **tolerance)
