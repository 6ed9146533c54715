"""ONNX's own node tests, for the operators and datatypes that Lutra has."""

import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases
from onnx_nodes import BINARY, COMPARISONS, FUNCTIONS, MOVING, Node

# In ONNX 1.24. A case that drops out unseen would look like a pass.
CASE_COUNT = 489
CODES = {"int8", "uint8", "int16", "int4", "uint4"}
SMALL_FLOATS = {"float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"}
DTYPES = {
    "float32",
    "float16",
    "bfloat16",
    "float64",
    "int32",
    "int64",
    "bool",
    *CODES,
    *SMALL_FLOATS,
}
# The one value of each of these attributes that Lutra has.
FIXED_ATTRIBUTES = {
    "detect_negative": 1,
    "detect_positive": 1,
    "exclusive": 0,
    "mode": b"constant",
    "p": 2,
    "reverse": 0,
    "select_last_index": 0,
}
# Lutra's short integers are quantized, which makes no difference to these.
TAKING_CODES = {
    *COMPARISONS,
    "DequantizeLinear",
    "DynamicQuantizeLinear",
    "MaxPool",
    "QuantizeLinear",
}


def to_array(x):
    return onnx.numpy_helper.to_array(x) if type(x) is onnx.TensorProto else np.array(x)


def node_of(case):
    [node] = case.model.graph.node
    inputs, outputs = ([to_array(x) for x in xs] for xs in case.data_sets[0])
    attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    if "value" in attributes:
        attributes["value"] = to_array(attributes["value"])
    if node.op_type == "LayerNormalization":
        # The rest are statistics for training.
        del outputs[1:]
    inputs = [inputs.pop(0) if name else None for name in node.input]
    return Node(node.op_type, attributes, inputs, outputs)


def has_datatypes(node):
    if node.operator in ("CumSum", "TopK"):
        return True
    dtypes = {x.dtype for x in [*node.inputs, *node.outputs] if x is not None}
    names = {dtype.name for dtype in dtypes}
    return names <= DTYPES and (
        node.operator in MOVING
        or (
            "float64" not in names
            and (node.operator in TAKING_CODES or not names & CODES)
            and (node.operator not in BINARY or len(dtypes) == 1)
        )
    )


def has_form(node):
    operator, attributes, inputs, outputs = node
    if operator.endswith("Pool"):
        # Neither three dimensions nor indices.
        return inputs[0].ndim <= 4 and len(outputs) == 1
    if operator in ("ReduceMax", "ReduceMin"):
        return inputs[0].size > 0 or inputs[0].dtype == bool
    fixed = {"alpha": 1} if operator == "Swish" else FIXED_ATTRIBUTES
    return all(attributes.get(name, value) == value for name, value in fixed.items())


def lutra_has(case):
    nodes = case.model.graph.node
    if len(nodes) != 1 or nodes[0].op_type not in FUNCTIONS:
        return False
    node = node_of(case)
    return has_datatypes(node) and has_form(node)


with np.errstate(all="ignore"):
    CASES = [case for case in collect_testcases(None) if lutra_has(case)]


def test_no_case_is_lost():
    assert {node_of(case).operator for case in CASES} == FUNCTIONS.keys()
    assert len(CASES) == CASE_COUNT


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_node(case, request):
    if "logsoftmax_small_log_probability_float32" in case.name:
        reason = "near 0, the bound of log_softmax is absolute: like PyTorch, it gives 0 for -3e-8"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError))
    node = node_of(case)
    result = FUNCTIONS[node.operator](node, *node.inputs)
    for actual, expected in zip(
        result if type(result) is list else [result], node.outputs, strict=True
    ):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        if expected.dtype.name in SMALL_FLOATS | CODES:
            np.testing.assert_array_equal(actual.astype(float), expected.astype(float))
        elif expected.dtype.kind in "biu" or node.operator in (*MOVING, "MaxPool", "TopK"):
            np.testing.assert_array_equal(actual, expected)
        else:
            tolerance = {"rtol": case.rtol, "atol": case.atol}
            np.testing.assert_allclose(actual.astype(float), expected.astype(float), **tolerance)
