"""The steps of networks.py on XNNPACK, oneDNN and ONNX Runtime."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import lutra
import numpy as np
from cnns import Step, Tensor

from families import frameworks, onednn, xnnpack
from families.cell import Array, Cold, Job, Tensors, Way
from families.onednn import DESTINATION, SCALES_OF, SOURCE, WEIGHTS

# Where each tensor is. The arrays are all fp32, or all qint8.
Memory = Mapping[Tensor, Array]
BIAS, ZERO_POINTS_OF = 41, 8192


def _xnnpack_convolution(chain: xnnpack.Chain, step: Step, x: Array, y: Array) -> None:
    source, target, size = step.inputs[0], step.output, step.size
    geometry = *[size // 2] * 4, size, size, step.stride, step.stride, 1, 1, step.groups
    channels = step.weight.shape[3], y.shape[3] // step.groups, x.shape[3], y.shape[3]
    family, rest = "convolution2d_nhwc_f32", [step.weight, step.bias, *step.bounds]
    if x.dtype == np.int8:
        codes, scales, bias = step.int8
        family, rest = "convolution2d_nhwc_qs8_qc8w", [source.zero_point, source.scale, scales]
        rest += codes, bias, target.zero_point, target.scale, -128, 127
    op = chain.create(family, *geometry, *channels, *rest)
    size_and_alignment = np.zeros((1 + chain.build.takes_code_cache, 1), np.uintp)
    chain.call(f"reshape_{family}", op, *x.shape[:3], *size_and_alignment, None, None, None)
    workspace = Tensors().empty((int(size_and_alignment[0, 0]),), "quint8")
    chain.call(f"setup_{family}", op, workspace, x, y)


def _xnnpack_steps(chain: xnnpack.Chain, steps: Sequence[Step], memory: Memory) -> None:
    for step in steps:
        x, y, tensors = memory[step.inputs[0]], memory[step.output], [*step.inputs, step.output]
        sides = [lutra.Quantization(each.scale, each.zero_point) for each in tensors]
        if step.kind == "convolution":
            _xnnpack_convolution(chain, step, x, y)
        elif step.kind == "max_pool":
            chain.max_pooling(x, y, 3, 2, 1)
        elif step.kind == "mean":
            chain.reduce("mean", x.reshape(-1, x.shape[3]), y, 0, sides)
        else:
            chain.binary("add", x, memory[step.inputs[1]], y, sides)
            if step.limit is not None and y.dtype == np.float32:
                chain.unary("clamp", y, y, params=step.bounds)


on_xnnpack = xnnpack.in_each_build(_xnnpack_steps, is_cold=True)


def _onednn_attributes(
    dnn: onednn.OneDnn, step: Step, is_int8: bool
) -> tuple[int, dict[int, Array]]:
    """Also gives the tensors that they need."""
    attributes = dnn.make("primitive_attr_create")
    if not is_int8:
        if step.limit is not None:
            after = dnn.make("post_ops_create")
            how = (
                ("eltwise_relu", 0.0, 0.0)
                if math.isinf(step.limit)
                else ("eltwise_clip", *step.bounds)
            )
            dnn.call("post_ops_append_eltwise", after, *how)
            dnn.call("primitive_attr_set_post_ops", attributes, after)
        return attributes, {BIAS: step.bias}
    source, target, (_, scales, bias) = step.inputs[0], step.output, step.int8
    steps = np.array(scales * source.scale / target.scale, np.float32)
    dnn.call("primitive_attr_set_scales_mask", attributes, WEIGHTS, 3 if step.groups > 1 else 1)
    tensors = {
        SCALES_OF | WEIGHTS: steps,
        BIAS: np.array(bias * steps + target.zero_point, np.float32),
    }
    if source.zero_point != -128:
        dnn.call("primitive_attr_set_zero_points_mask", attributes, SOURCE, 0)
        tensors[ZERO_POINTS_OF | SOURCE] = np.array([source.zero_point + 128], np.int32)
    return attributes, tensors


def on_onednn(step: Step, x: Array, y: Array) -> list[Way]:
    """It takes the weights in the layout that it likes best, and its input of codes unsigned."""
    is_int8 = x.dtype == np.int8
    weight = (step.int8[0] if is_int8 else step.weight).transpose(0, 3, 1, 2)
    if step.groups > 1:
        weight = weight.reshape(step.groups, -1, *weight.shape[1:])
    source = Tensors().holding(x.view(np.uint8) ^ 128, "quint8") if is_int8 else x
    images = {SOURCE: source.transpose(0, 3, 1, 2), DESTINATION: y.transpose(0, 3, 1, 2)}

    def job(dnn: onednn.OneDnn, count: int) -> Job:
        attributes, tensors = _onednn_attributes(dnn, step, is_int8)
        operands = dnn.describe(images[SOURCE]), dnn.any_layout(weight), dnn.describe(tensors[BIAS])
        window = [[each] * 2 for each in (step.stride, 0, step.size // 2, step.size // 2)]
        kind = "convolution_forward_primitive_desc_create", dnn.engine, "forward_inference"
        rest = dnn.describe(images[DESTINATION]), *window, attributes
        chosen = dnn.make(*kind, "convolution_direct", *operands, *rest)
        return dnn.with_cold_weights(chosen, weight, images | tensors, count)

    return onednn.ways(job)


def _in_blocks(x: Array, block: int) -> Array:
    """ONNX Runtime's own layout for fp32 images. Its shape is that of NCHW."""
    _, height, width, channels = x.shape
    blocked = x.reshape(height, width, -1, block).transpose(2, 0, 1, 3)
    return Tensors().holding(blocked.reshape(1, channels, height, width), "fp32")


def _onnx_runtime_in_blocks(step: Step, x: Array, y: Array, window: dict[str, Any]) -> list[Way]:
    """The operator that its optimizer makes of a convolution, without the reorders round it."""
    block = 16 if lutra.isa().startswith("avx512") else 8
    outputs, size, _, inputs = step.weight.shape
    if outputs % block != 0 or (inputs > 3 and inputs % block != 0):
        return []
    inner = block if inputs % block == 0 else 1
    weight = step.weight.reshape(-1, block, size, size, inputs // inner, inner)
    weight = weight.transpose(0, 4, 2, 3, 5, 1).reshape(outputs, inputs, size, size)
    source = _in_blocks(x, 1 if inputs == 3 else block)
    result = _in_blocks(y, block)
    if step.limit is not None:
        clip = {"activation": "Clip", "activation_params": step.bounds}
        window = window | ({"activation": "Relu"} if math.isinf(step.limit) else clip)
    constants = [np.ascontiguousarray(weight).view(Cold), step.bias]
    ways = frameworks.onnx_runtime(
        "Conv", [source], result, constants, "com.microsoft.nchwc", (), **window
    )
    return frameworks.returning(
        result.reshape(-1, *y.shape[1:3], block).transpose(1, 2, 0, 3), ways
    )


def _unsigned(tensor: Tensor) -> list[Array]:
    return [np.array(tensor.scale, np.float32), np.array(tensor.zero_point + 128, np.uint8)]


def _int8_constants(step: Step, is_signed: bool) -> list[Array]:
    """QLinearConv's. Signed weights are faster, but without VNNI their sums saturate."""
    codes, scales, bias = step.int8
    codes = np.ascontiguousarray(codes.transpose(0, 3, 1, 2))
    weight = codes if is_signed else codes.view(np.uint8) ^ 128
    zero_points = np.full(len(scales), 0 if is_signed else 128, weight.dtype)
    sides = _unsigned(step.inputs[0]), _unsigned(step.output)
    return [*sides[0], weight.view(Cold), scales, zero_points, *sides[1], bias]


def _window(step: Step) -> dict[str, Any]:
    return {"strides": [step.stride] * 2, "pads": [step.size // 2] * 4, "group": step.groups}


def layer_on_onnx_runtime(step: Step, x: Array, y: Array) -> list[Way]:
    if x.dtype == np.float32:
        return _onnx_runtime_in_blocks(step, x, y, _window(step))
    source, result = [x.view(np.uint8) ^ 128], y.view(np.uint8)
    ways = [
        frameworks.onnx_runtime(
            "QLinearConv",
            source,
            result,
            constants,
            "com.microsoft",
            (),
            channels_last=1,
            **_window(step),
        )
        for constants in (_int8_constants(step, True), _int8_constants(step, False))
    ]
    return frameworks.returning(result, ways[0] + ways[1])


def _onnx_nodes(step: Step, is_int8: bool) -> list[tuple[str, list[Any], dict[str, Any]]]:
    """Each has a type, inputs and attributes. None stands for the result of the node before."""
    x, ours = step.inputs[0], {"domain": "com.microsoft"}
    if step.kind == "max_pool":
        return [("MaxPool", [x], {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4})]
    if is_int8 and step.kind == "convolution":
        is_signed = lutra.isa() != "avx2"
        return [("QLinearConv", [x, *_int8_constants(step, is_signed)], _window(step))]
    if is_int8:
        inputs = [part for each in step.inputs for part in (each, *_unsigned(each))]
        kind = "QLinearAdd" if step.kind == "add" else "QLinearGlobalAveragePool"
        return [(kind, [*inputs, *_unsigned(step.output)], ours)]
    nodes: list[tuple[str, list[Any], dict[str, Any]]] = [
        ("Conv", [x, step.weight.transpose(0, 3, 1, 2), step.bias], _window(step))
        if step.kind == "convolution"
        else ("Add" if step.kind == "add" else "GlobalAveragePool", [*step.inputs], {})
    ]
    if step.limit is not None:
        bounds = [np.array(bound, np.float32) for bound in step.bounds]
        nodes.append(
            ("Relu", [None], {}) if math.isinf(step.limit) else ("Clip", [None, *bounds], {})
        )
    return nodes


def network_on_onnx_runtime(steps: Sequence[Step], x: Array) -> list[Way]:
    """With all its optimizations."""

    def way(count: int) -> Job:
        import onnxruntime
        from onnx import helper, numpy_helper

        is_int8 = x.dtype == np.int8
        image = np.ascontiguousarray(
            (x.view(np.uint8) ^ 128 if is_int8 else x).transpose(0, 3, 1, 2)
        )
        names = {steps[0].inputs[0]: "x"}
        nodes: list[Any] = []
        constants: list[Any] = []

        def name(value: Any) -> str:
            if not isinstance(value, np.ndarray):
                return f"y{len(nodes) - 1}" if value is None else names[value]
            constants.append(numpy_helper.from_array(np.array(value), f"c{len(constants)}"))
            return f"c{len(constants) - 1}"

        for step in steps:
            for kind, inputs, attributes in _onnx_nodes(step, is_int8):
                names[step.output] = f"y{len(nodes)}"
                nodes.append(
                    helper.make_node(kind, [*map(name, inputs)], [names[step.output]], **attributes)
                )
        element = helper.np_dtype_to_tensor_dtype(image.dtype)
        ends = [
            [helper.make_tensor_value_info(*end)]
            for end in (("x", element, image.shape), (name(None), element, None))
        ]
        graph = helper.make_graph(nodes, "network", *ends, constants)
        session = frameworks.onnx_session(graph, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL)
        return frameworks.numpy(lambda: np.asarray(session.run(None, {"x": image})[0]))[0](count)

    return [way]
