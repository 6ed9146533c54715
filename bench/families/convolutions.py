"""The convolutions of three pretrained CNNs on their own inputs, and those networks whole."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import partial

import cnns
import numpy as np
from cnns import Step, Tensor

from families import c_api, convolution_peers
from families.cell import MICROSECONDS, Array, Case, Cell, Prepared, Table, Tensors
from families.convolution_peers import Memory

PEERS = "XNNPACK", "ONNX Runtime", "oneDNN"
DATATYPES = {"fp32": "fp32", "int8": "qint8"}


def _add_convolution(
    operators: c_api.Operators, step: Step, add: Step | None, memory: Memory
) -> None:
    """It also does the work of the add, if there is one."""
    last = add or step
    x, y = memory[step.inputs[0]], memory[last.output]
    residual = add.inputs[1] if add else None
    weight, bias, described = step.weight, step.bias, None
    if x.dtype == np.int8:
        weight, scales, bias = step.int8
        described = operators.struct(
            "i4,P,P,P,P", c_api.datatype(scales), 0, scales.size, scales, None
        )
    window = np.repeat([step.size, step.stride, 1, step.size // 2, step.size // 2], 2)
    shape = *window, step.groups, x.shape[3], y.shape[3], 0, 0
    packed = operators.pack(
        "pack_filter", shape, c_api.datatype(weight), weight, weight.nbytes, described
    )
    clamps = x.dtype == np.float32 and step.limit is not None
    activation = c_api.VALUES["lutra_unary_clamp"] * clamps, *step.bounds
    tensors = step.inputs[0], residual, last.output, step.output, step.output
    sides = [each and operators.quantization(each.scale, each.zero_point) for each in tensors]
    types = c_api.datatype(x), c_api.datatype(y), 0, c_api.datatype(bias)
    create = packed, operators.layer(*types, bias, *activation, *sides), 0
    addresses = x, None if residual is None else memory[residual], y
    operators.add("convolution2d_nhwc", create, (*x.shape, y.shape[3]), *addresses)


def _add_steps(steps: Sequence[Step], memory: Memory, operators: c_api.Operators) -> None:
    for step, after in zip(steps, [*steps[1:], None], strict=True):
        x, y = memory[step.inputs[0]], memory[step.output]
        datatype = c_api.datatype(y)
        codes = operators.quantization(step.output.scale, step.output.zero_point)
        if step.kind == "convolution":
            _add_convolution(
                operators, step, after if after and after.kind == "add" else None, memory
            )
        elif step.kind != "add":
            is_max = step.kind == "max_pool"
            window = np.repeat([3, 2, 1, 1, 1] if is_max else [x.shape[1], 1, 1, 0, 0], 2)
            kind = c_api.VALUES["lutra_pooling_max" if is_max else "lutra_pooling_average"]
            operators.add("pooling2d_nhwc", (kind, datatype, codes, window, 0), x.shape, x, y)
        elif step.limit is not None and y.dtype == np.float32:
            bounds = np.array(step.bounds, np.float32)
            create = c_api.VALUES["lutra_unary_clamp"], datatype, datatype, bounds, None, None, 0
            operators.add_without_workspace(
                "unary_elementwise_nc", create, (1, *[y.size] * 3), y, y
            )


def _place(steps: Sequence[Step], datatype: str) -> Memory:
    """The tensors take turns in a few buffers, as a runtime would have them do."""
    tensors, image = Tensors(), steps[0].inputs[0]
    memory = {
        image: tensors.holding(image.values if datatype == "fp32" else image.codes(), datatype)
    }
    size = max(step.output.values.size for step in steps)
    buffers: list[tuple[Array, Tensor]] = []
    for i, step in enumerate(steps):
        # An add may be done with the step before it, whose input must then last.
        needed = {x for later in steps[i - (step.kind == "add") :] for x in later.inputs}
        free = next((j for j, (_, held) in enumerate(buffers) if held not in needed), None)
        buffer = tensors.empty((size,), datatype) if free is None else buffers.pop(free)[0]
        buffers.insert(0, (buffer, step.output))
        memory[step.output] = buffer[: step.output.values.size].reshape(step.output.values.shape)
    return memory


def _cell(steps: Sequence[Step], datatype: str, threads: int) -> tuple[Cell, Array]:
    """Also gives the input. The weights are cold, as they are in a model."""
    memory, last = _place(steps, datatype), steps[-1].output
    ours = c_api.prepared(partial(_add_steps, steps, memory), True, threads)
    peers = {"XNNPACK": convolution_peers.on_xnnpack(steps, memory)}
    expected = last.values if datatype == "fp32" else last.codes()
    cell = Cell(MICROSECONDS, memory[last], expected, ours, peers, is_cold=True)
    if datatype == "fp32":
        cell.allowed = 1e-4 * abs(expected).max()
    return cell, memory[steps[0].inputs[0]]


def layer(step: Step, datatype: str) -> Cell:
    cell, x = _cell([step], datatype, 1)
    if datatype == "qint8":
        (codes, scales, bias), source = step.int8, step.inputs[0]
        image, weight, start = (np.array(each, np.float64) for each in (x, codes, bias))
        sums = cnns.convolve(image - source.zero_point, weight, start, step.stride, step.groups)
        steps = sums * scales * source.scale / step.output.scale
        cell.expected, cell.allowed = (steps + step.output.zero_point).clip(-128, 127), 0.6
    cell.peers["ONNX Runtime"] = convolution_peers.layer_on_onnx_runtime(step, x, cell.output)
    cell.peers["oneDNN"] = convolution_peers.on_onednn(step, x, cell.output)
    return cell


def network(name: str, datatype: str, threads: int = 1) -> Cell:
    steps = cnns.load(name)
    cell, x = _cell(steps, datatype, threads)
    cell.peers["ONNX Runtime"] = convolution_peers.network_on_onnx_runtime(steps, x)
    cell.is_cold = False
    if datatype == "qint8":
        # Quantizing moves a logit by up to this many steps, on every library.
        cell.allowed = 40
    return cell


def on_two_threads(name: str, datatype: str) -> Cell:
    alone = network(name, datatype).ours
    assert isinstance(alone, Prepared)
    return dataclasses.replace(network(name, datatype, 2), baselines=[alone.way])


def _kind(step: Step) -> str:
    if step.groups > 1:
        return "depthwise"
    is_large = step.size == 3 and step.stride == 1 and step.output.values.shape[1] >= 14
    return "3 x 3 of stride 1, from 14 x 14 up" if is_large else "other layers"


def layer_cases() -> Iterator[Case]:
    """Each shape counts once."""
    shapes: dict[str, Step] = {}
    for step in (step for name in cnns.MODELS for step in cnns.load(name)):
        _, side, _, channels = step.inputs[0].values.shape
        window = f"{step.size} x {step.size}" + " depthwise" * (step.groups > 1)
        if step.kind == "convolution" and side > 1:
            label = f"{window} by {step.stride}, {side} x {side} x {channels} to {len(step.weight)}"
            shapes.setdefault(label, step)
    for name, datatype in DATATYPES.items():
        for label, step in shapes.items():
            yield Case(f"{name}, {_kind(step)}", f"{name}, {label}", partial(layer, step, datatype))


def network_cases(is_threaded: bool) -> Iterator[Case]:
    for model in cnns.MODELS:
        for name, datatype in DATATYPES.items():
            label = f"{model} in {name}" + " on two threads" * is_threaded
            yield Case(
                label, label, partial(on_two_threads if is_threaded else network, model, datatype)
            )


LAYERS = Table("Convolutions", PEERS, "the limit", layer_cases(), "microseconds")
NETWORKS = [
    Table("Networks", PEERS[:2], "the limit", network_cases(False), "microseconds"),
    Table("Networks on two threads", (), "one thread", network_cases(True), "microseconds"),
]
