"""The real frameworks, behind one interface.

Each method builds one operator for the given arrays, and returns a function that runs it on one
thread and returns the result. A quantization is a list with one entry, or one for each channel.
"""

from importlib.metadata import version
from itertools import zip_longest

import executorch.extension.pybindings.portable_lib  # The kernels below link against it.
import executorch.kernels.quantized  # noqa: F401
import flatbuffers
import numpy as np
import onnxruntime
import torch
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx import helper, numpy_helper


class LiteRt:
    arithmetic = "tflite"
    operators = ("add", "subtract", "multiply")
    has_limits = False

    def __init__(self, resolver=OpResolverType.BUILTIN_REF):
        self.resolver = resolver
        self.name = f"LiteRT {version('ai-edge-litert')} ({resolver.name})"

    @staticmethod
    def _tensor(shape, dtype, quantization, axis):
        tensor = schema.TensorT()
        tensor.shape = list(shape)
        tensor.type = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        if quantization:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = [each.scale for each in quantization]
            tensor.quantization.zeroPoint = [each.zero_point for each in quantization]
            tensor.quantization.quantizedDimension = axis
        return tensor

    def _build(self, builtin, options, inputs, dtype, quantizations, axes=(), shape=(), **settings):
        """`axes` has the quantized dimension of each of the first tensors. The others' is 0."""
        code = schema.OperatorCodeT()
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, builtin)
        operator = schema.OperatorT()
        graph = schema.SubGraphT()
        graph.inputs = operator.inputs = list(range(len(inputs)))
        graph.outputs = operator.outputs = [len(inputs)]
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = getattr(schema, options + "T")()
            vars(operator.builtinOptions).update(settings)
        graph.operators = [operator]
        layouts = [(x.shape, x.dtype) for x in inputs]
        layouts.append((shape or np.broadcast_shapes(*(x.shape for x in inputs)), dtype))
        graph.tensors = [
            self._tensor(*layout, quantization, axis)
            for layout, quantization, axis in zip_longest(layouts, quantizations, axes, fillvalue=0)
        ]
        model = schema.ModelT()
        model.version, model.operatorCodes, model.subgraphs = 3, [code], [graph]
        model.buffers = [schema.BufferT()]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        interpreter = Interpreter(
            model_content=bytes(builder.Output()),
            experimental_op_resolver_type=self.resolver,
            num_threads=1,
        )
        interpreter.allocate_tensors()
        for index, x in enumerate(inputs):
            interpreter.set_tensor(index, x)

        def run():
            interpreter.invoke()
            return interpreter.get_tensor(len(inputs))

        return run

    def convert(self, x, dtype, source, target, axis=0):
        builtin = "QUANTIZE" if target else "DEQUANTIZE"
        return self._build(builtin, None, [x], dtype, [source, target], [axis] * 2)

    def binary(self, name, a, b, sides):
        builtin = name[:3].upper()
        options = builtin.capitalize() + "Options"
        return self._build(builtin, options, [a, b], a.dtype, [[side] for side in sides])

    def leaky_relu(self, x, slope, source, target):
        sides = [[source], [target]]
        return self._build("LEAKY_RELU", "LeakyReluOptions", [x], x.dtype, sides, alpha=slope)

    @staticmethod
    def _layer_sides(source, channels, target):
        products = [
            each._replace(scale=each.scale * source.scale, zero_point=0) for each in channels
        ]
        return [[source], channels, products, [target]]

    def fully_connected(self, x, weight, bias, *sides):
        sides, shape = self._layer_sides(*sides), (len(x), len(weight))
        inputs = [x, weight, bias]
        return self._build(
            "FULLY_CONNECTED", "FullyConnectedOptions", inputs, x.dtype, sides, shape=shape
        )

    def convolution(self, x, weight, bias, sides, stride, dilation=1):
        """Without padding. It is depthwise if the weight has fewer input channels than x."""
        names, axes, settings = ("CONV_2D", "Conv2DOptions"), (), {}
        if weight.shape[3] != x.shape[3]:
            names, axes = ("DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions"), (0, 3)
            settings["depthMultiplier"] = len(weight) // x.shape[3]
            weight = weight.transpose(3, 1, 2, 0).copy()
        settings |= {"strideH": stride, "strideW": stride, "padding": schema.Padding.VALID}
        settings |= {"dilationHFactor": dilation, "dilationWFactor": dilation}
        sides = self._layer_sides(*sides)
        return self._build(*names, [x, weight, bias], x.dtype, sides, axes, (1,) * 4, **settings)

    def transposed_convolution(self, x, weight, bias, sides, stride):
        """Without padding."""
        sizes = (np.array(x.shape[1:3]) - 1) * stride + weight.shape[1:3]
        shape = np.int32([len(x), *sizes, len(weight)])
        source, channels, products, target = self._layer_sides(*sides)
        return self._build(
            "TRANSPOSE_CONV",
            "TransposeConvOptions",
            [shape, weight, x, bias],
            x.dtype,
            [None, channels, source, products, target],
            shape=shape.tolist(),
            strideH=stride,
            strideW=stride,
            padding=schema.Padding.VALID,
        )

    def pool(self, name, x, quantization, size, stride, is_padded=False, shape=(1,) * 4):
        settings = {
            "shape": shape,
            "padding": schema.Padding.SAME if is_padded else schema.Padding.VALID,
            **dict(zip(("filterHeight", "filterWidth"), size, strict=True)),
            **dict(zip(("strideH", "strideW"), stride, strict=True)),
        }
        builtin, sides = f"{name.upper()}_POOL_2D", [[quantization]] * 2
        return self._build(builtin, "Pool2DOptions", [x], x.dtype, sides, **settings)


class OnnxRuntime:
    arithmetic = "onnx"
    name = f"ONNX Runtime {onnxruntime.__version__} (no graph optimization)"
    has_limits = False
    NODES = (
        ("add", "Add", {}),
        ("subtract", "Sub", {}),
        ("multiply", "Mul", {}),
        ("divide", "Div", {}),
        ("maximum", "Max", {}),
        ("minimum", "Min", {}),
        ("prelu", "PRelu", {}),
        ("fmod", "Mod", {"fmod": 1}),
    )
    operators = tuple(name for name, _, _ in NODES)

    @staticmethod
    def _linear(kind, source, target, quantization, dtype, axis=0):
        """The nodes of one QuantizeLinear or DequantizeLinear, with its constants."""
        scales = np.float32([each.scale for each in quantization]).squeeze()
        zeros = np.array([each.zero_point for each in quantization], dtype).squeeze()
        names = [target + "_scale", target + "_zero"]
        constants = [
            helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value))
            for name, value in zip(names, [scales, zeros], strict=True)
        ]
        return [*constants, helper.make_node(kind, [source, *names], [target], axis=axis)]

    @staticmethod
    def _build(nodes, inputs):
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in inputs.items()
        ]
        output = helper.make_empty_tensor_value_info(nodes[-1].output[0])
        graph = helper.make_graph(nodes, "graph", declared, [output])
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return lambda: session.run(None, inputs)[0]

    def convert(self, x, dtype, source, target, axis=0):
        nodes = self._linear("DequantizeLinear", "x", "r", source, x.dtype, axis) if source else []
        if target:
            nodes += self._linear(
                "QuantizeLinear", "r" if source else "x", "y", target, dtype, axis
            )
        return self._build(nodes, {"x": x})

    def blockwise(self, x, scales, zero_points, block_size, axis):
        """Gives the reals that the codes stand for: NumPy cannot take codes of 4 bits from it."""
        zeros = helper.make_node("Constant", [], ["z"], value=numpy_helper.from_array(zero_points))
        blocks = {"axis": axis, "block_size": block_size}
        nodes = [
            zeros,
            helper.make_node("QuantizeLinear", ["x", "s", "z"], ["q"], **blocks),
            helper.make_node("DequantizeLinear", ["q", "s", "z"], ["y"], **blocks),
        ]
        return self._build(nodes, {"x": x, "s": scales})

    def matmul_nbits(self, x, codes, scales, block_size):
        sizes = {"K": x.shape[1], "N": len(scales), "bits": 4, "block_size": block_size}
        node = helper.make_node(
            "MatMulNBits", ["x", "w", "s"], ["y"], domain="com.microsoft", **sizes
        )
        return self._build([node], {"x": x, "w": codes.reshape(*scales.shape, -1), "s": scales})

    def round_trip(self, x, dtype, quantization):
        nodes = [
            *self._linear("QuantizeLinear", "x", "q", quantization, dtype),
            *self._linear("DequantizeLinear", "q", "y", quantization, dtype),
        ]
        return self._build(nodes, {"x": x})

    def quantize_dynamically(self, x, part):
        """`part` is 0 for the codes, 1 for the scale and 2 for the zero point."""
        parts = ["q", "s", "z"]
        nodes = [
            helper.make_node("DynamicQuantizeLinear", ["x"], parts),
            helper.make_node("Identity", [parts[part]], ["y"]),
        ]
        return self._build(nodes, {"x": x})

    def binary(self, name, a, b, sides):
        kind, attributes = next(node[1:] for node in self.NODES if node[0] == name)
        nodes = [
            *self._linear("DequantizeLinear", "a", "real_a", [sides[0]], a.dtype),
            *self._linear("DequantizeLinear", "b", "real_b", [sides[1]], a.dtype),
            helper.make_node(kind, ["real_a", "real_b"], ["real"], **attributes),
            *self._linear("QuantizeLinear", "real", "y", [sides[2]], a.dtype),
        ]
        return self._build(nodes, {"a": a, "b": b})


class ExecuTorch:
    """Its own kernels, which its wheel registers as the out variants of PyTorch's operators.

    It has a quantized add for uint8. The rest are its dequantize and quantize round a PyTorch
    operator, whose fp32 result IEEE 754 fixes.
    """

    arithmetic = "executorch"
    name = f"ExecuTorch {version('executorch')}"
    operators = ("add", "subtract", "multiply", "divide", "maximum", "minimum", "copysign")
    has_limits = True
    kernels = torch.ops.quantized_decomposed

    def __init__(self):
        torch.set_num_threads(1)

    @staticmethod
    def _arguments(quantization, dtype, axis=0):
        first, codes = quantization[0], np.iinfo(dtype)
        limits = first[2:] if any(first[2:]) else (codes.min, codes.max)
        if len(quantization) == 1:
            return float(first.scale), first.zero_point, *limits
        scales = torch.tensor([float(each.scale) for each in quantization], dtype=torch.float64)
        return scales, torch.tensor([each.zero_point for each in quantization]), axis, *limits

    def _step(self, kind, x, y, quantization, axis):
        codes = y if kind == "quantize" else x
        kernel = getattr(self.kernels, f"{kind}_per_{'channel' if quantization[1:] else 'tensor'}")
        arguments = self._arguments(quantization, codes.dtype, axis)
        source, target, dtype = *map(torch.from_numpy, (x, y)), torch.from_numpy(codes).dtype
        return lambda: kernel.out(source, *arguments, dtype, out=target)

    @staticmethod
    def _chain(steps, y):
        def run():
            for step in steps:
                step()
            return y

        return run

    def convert(self, x, dtype, source, target, axis=0):
        real = np.empty(x.shape, np.float32) if source else x
        y = np.empty(x.shape, dtype) if target else real
        steps = [self._step("dequantize", x, real, source, axis)] if source else []
        if target:
            steps.append(self._step("quantize", real, y, target, axis))
        return self._chain(steps, y)

    def choose(self, x, dtype):
        scale, zero_point = torch.empty(1, dtype=torch.float64), torch.empty(1, dtype=torch.int64)
        codes, kernel = np.iinfo(dtype), self.kernels.choose_qparams.Tensor_out
        arguments = codes.min, codes.max, 0.0, getattr(torch, np.dtype(dtype).name)
        kernel(torch.from_numpy(x), *arguments, scale_out=scale, zero_point_out=zero_point)
        return np.float32(scale.item()), zero_point.item()

    def binary(self, name, a, b, sides):
        y = np.empty_like(a)
        if name == "add" and a.dtype == np.uint8:
            left, right, out = map(torch.from_numpy, (a, b, y))
            first, second, third = (self._arguments([side], a.dtype) for side in sides)
            kernel = self.kernels.add.out
            return self._chain([lambda: kernel(left, *first, right, *second, *third, out=out)], y)
        reals = np.empty((3, *a.shape), np.float32)
        left, right, out = map(torch.from_numpy, reals)
        steps = [
            self._step("dequantize", a, reals[0], [sides[0]], 0),
            self._step("dequantize", b, reals[1], [sides[1]], 0),
            lambda: getattr(torch, name)(left, right, out=out),
            self._step("quantize", reals[2], y, [sides[2]], 0),
        ]
        return self._chain(steps, y)
