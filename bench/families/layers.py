"""Fully connected layers, whose weights are cold, as they are in a model. None has a bias."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from functools import partial

import c_calls
import numpy as np

from families import c_api, frameworks, native, onednn, real_layers, weights, xnnpack
from families.cell import (
    FLOATS,
    KERNEL_LIBRARIES,
    MICROSECONDS,
    Array,
    Case,
    Cell,
    Cold,
    Job,
    Prepared,
    Shape,
    Table,
    Tensors,
    Unsupported,
    Way,
    text,
)
from families.frameworks import onnx_runtime, pytorch, returning, to_torch
from families.weights import BLOCK, GGUF, Weights

ROWS = 1, 4, 16, 128
# As [output channels, input channels]. The kernels were tuned on these.
SHAPES = [(1536, 576), (576, 1536), (1536, 384), (3072, 768), (49152, 576)]
OTHER_SHAPES = {
    "SmolLM2's keys": (192, 576),
    "MiniLM's queries": (384, 384),
    "BERT's output": (768, 3072),
    "GPT-2's attention": (2304, 768),
    "ResNet-18's classes": (1000, 512),
    "MobileNetV2's classes": (1000, 1280),
    "DETR's classes": (92, 256),
    "Qwen2.5 0.5B's gate": (4864, 896),
    "Llama 3.2 1B's queries": (2048, 2048),
    "TinyLlama's down": (2048, 5632),
}
# How Lutra quantizes the input. With blocks, XNNPACK does so by rows and ONNX Runtime by blocks.
FORMATS = {
    **dict.fromkeys(FLOATS, "none"),
    "int8, real": "rows",
    "int8, Gaussian": "rows",
    "4 bits by channel": "rows",
    "4 bits in blocks": "rows",
    "4 bits and input in blocks": "blocks",
    "static int8": "none",
}
MAIN_FORMATS = "fp32", "int8, Gaussian", "4 bits by channel", "4 bits in blocks"
Peers = dict[str, list[Way]]


def _add_layer(
    w: Weights, how: str, x: Array, y: Array, scales: list[float], operators: c_api.Operators
) -> None:
    """The scales are those of x and y, if they are codes."""
    sides = [operators.quantization(scale) for scale in scales]
    source, target = sides or (None, None)
    types = c_api.datatype(x), c_api.datatype(y), c_api.VALUES[f"lutra_quantize_input_{how}"]
    no_bias_or_activation = [0] * 5
    fields = *types, *no_bias_or_activation, source, None, target, None, None
    create = w.pack(operators), operators.layer(*fields), 0
    operators.add("fully_connected_nc", create, (*x.shape, y.shape[1]), x, None, y)


def _transposed(data: Array) -> Array:
    return np.ascontiguousarray(data.T).view(Cold)


def _float_peers(w: Weights, x: Array, y: Array) -> Peers:
    """All may widen 16-bit weights beforehand, or keep them and take x in their datatype."""
    widened = Weights("fp32", w.values, w.values)
    peers = {
        "XNNPACK": xnnpack.layer(*widened.for_xnnpack(), x, y, None),
        "ONNX Runtime": onnx_runtime("MatMul", [x], y, [_transposed(w.values)]),
        "oneDNN": onednn.layer(x, w.values, y),
        "PyTorch": pytorch("torch.mm(x, w[i].t(), out=y)", x=x, w=w.values.view(Cold), y=y),
    }
    if w.format == "fp32":
        return peers
    peers["oneDNN"] += onednn.layer(x, w.data, y)
    narrow = Tensors().holding(x, w.format)
    # With more rows, the arithmetic is the limit, and a 16-bit input is another job.
    if len(x) <= 4:
        result = y if w.format == "bf16" else Tensors().empty(y.shape, w.format)
        peers["XNNPACK"] += returning(result, xnnpack.layer(*w.for_xnnpack(), narrow, result, None))
        peers["oneDNN"] += onednn.layer(narrow, w.data, y)
        peers["PyTorch"] += pytorch("torch.mm(x, w[i].t())", x=narrow, w=w.data.view(Cold))
    return peers


def _pytorch_int8(w: Weights, scales: Array, x: Array) -> list[Way]:
    def pack() -> object:
        import torch

        sides = to_torch(scales).double(), torch.zeros(len(scales), dtype=torch.int64)
        codes = torch._make_per_channel_quantized_tensor(to_torch(w.data), *sides, 0)
        return torch.ops.quantized.linear_prepack(codes, None)

    packed = frameworks.Packed("__torch__.torch.classes.quantized.LinearPackedParamsBase", pack)
    return pytorch("torch.ops.quantized.linear_dynamic(x, w[i], False)", x=x, w=packed)


def _signed_and_unsigned(w: Weights) -> Iterator[tuple[Array, Array]]:
    """The codes and their zero points, for ONNX Runtime."""
    yield _transposed(w.data), np.zeros(len(w.data), np.int8)
    yield _transposed(w.data.view(np.uint8) ^ 128), np.full(len(w.data), 128, np.uint8)


def _onnx_runtime_4_bits(w: Weights, scales: Array, x: Array, y: Array) -> list[Way]:
    """It has only blocks, so a channel's scale is repeated in the longest that fit."""
    n, k = w.values.shape
    block = BLOCK if w.in_blocks else math.gcd(k, 256)
    spread = np.ascontiguousarray(np.broadcast_to(scales.reshape(n, -1), (n, k // block)))
    constants = [w.data.reshape(n, k // block, -1).view(Cold), spread.view(Cold)]
    sizes = {"K": k, "N": n, "block_size": block}
    return onnx_runtime(
        "MatMulNBits", [x], y, constants, "com.microsoft", (), bits=4, accuracy_level=4, **sizes
    )


def _dynamic_peers(w: Weights, x: Array, y: Array) -> Peers:
    assert w.scales is not None
    (kind, arguments), scales = w.for_xnnpack(), w.scales.astype(np.float32).ravel()
    peers: Peers = {"XNNPACK": [], "ONNX Runtime": []}
    for prefix, datatype in ("qd8", "qint8"), ("qdu8", "quint8"):
        codes = Tensors().empty(x.shape, datatype)
        peers["XNNPACK"] += xnnpack.layer(f"{prefix}_f32_{kind}", arguments, x, y, codes)
    if w.format == "quint4":
        return peers | {"ONNX Runtime": _onnx_runtime_4_bits(w, scales, x, y)}
    for codes, zero_points in _signed_and_unsigned(w):
        peers["ONNX Runtime"] += onnx_runtime(
            "DynamicQuantizeMatMul", [x], y, [codes, scales, zero_points], "com.microsoft"
        )
    return peers | {"PyTorch": _pytorch_int8(w, scales, x)}


def _quantized_by_tensor(w: Weights, x: Array) -> tuple[Array, Array]:
    """The result, and room for two codes that round the other way. A sum that saturates is out."""
    step = np.ptp(np.append(x, np.float32(0))) / np.float32(255)
    lowest = np.rint(min(x.min(), 0) / step)
    rounded = np.rint(x / step).clip(lowest, lowest + 255) * step
    return rounded @ w.values.T, 2 * step * abs(w.values).max(1)


def _static_layer(w: Weights, rows: int, threads: int) -> Cell:
    assert w.scales is not None
    tensors, (n, k), scales = Tensors(), w.values.shape, w.scales.ravel()
    x, y = tensors.normal((rows, k), "qint8", 32), tensors.empty((rows, n), "qint8")
    exact = x.astype(np.float32) @ w.values.T
    scale = float(np.float32(abs(exact).max() / 127))
    arguments = 0, 1.0, scales, w.data, None, 0, scale, -128, 127
    peers = {
        "XNNPACK": xnnpack.layer("qs8_qc8w", arguments, x, y, None),
        "oneDNN": onednn.layer(x, w.data, y, scales / scale),
        "ONNX Runtime": [],
    }
    unsigned_x, unsigned_y = x.view(np.uint8) ^ 128, y.view(np.uint8)
    sides: list[list[Array]] = [
        [np.array(each, np.float32), np.array(128, np.uint8)] for each in (1, scale)
    ]
    for codes, zero_points in _signed_and_unsigned(w):
        constants = [*sides[0], codes, scales, zero_points, *sides[1]]
        ways = onnx_runtime("QLinearMatMul", [unsigned_x], unsigned_y, constants)
        peers["ONNX Runtime"] += returning(unsigned_y, ways)
    ours = c_api.prepared(partial(_add_layer, w, "none", x, y, [1, scale]), True, threads)
    return Cell(MICROSECONDS, y, exact / scale, ours, peers, allowed=0.51)


def _float_layer(name: str, w: Weights, rows: int, threads: int) -> Cell:
    tensors, (n, k), how = Tensors(), w.values.shape, FORMATS.get(name, "blocks")
    # Each value is also an fp16 and a bf16.
    given = tensors.normal((rows, k), "bf16", 1) if how == "none" else None
    if name == "int8, real":
        given = real_layers.inputs_and_weights((n, k))[0][-rows:]
    x = tensors.normal((rows, k), "fp32", 1) if given is None else tensors.holding(given, "fp32")
    y, expected = tensors.empty((rows, n), "fp32"), x @ w.values.T
    ours = c_api.prepared(partial(_add_layer, w, how, x, y, []), True, threads)
    cell = Cell(MICROSECONDS, y, expected, ours)
    if how == "none":
        cell.peers = _float_peers(w, x, y)
        # Enough for one rounding to bf16, but not for sums that are kept in 16 bits.
        rounded = expected, abs(expected) / 250 + 1e-4 * abs(expected).mean()
        cell.expected_of = dict.fromkeys(["XNNPACK", "PyTorch"] * (name != "fp32"), rounded)
        return cell
    # Seven times the deviation of the error that quantizing x makes.
    cell.allowed = 2 * abs(x).max() / 127 * np.linalg.norm(w.values, axis=1)
    if name not in GGUF:
        cell.peers = _dynamic_peers(w, x, y)
    if w.format == "qint8":
        cell.expected_of = dict.fromkeys(["ONNX Runtime", "PyTorch"], _quantized_by_tensor(w, x))
    return cell


def layer(name: str, shape: Shape, rows: int, threads: int = 1) -> Cell:
    """The limit is reading the weights, up to 4 rows, and then for floats the FMA peak."""
    w = weights.make(name, shape)
    is_static = name == "static int8"
    cell = _static_layer(w, rows, threads) if is_static else _float_layer(name, w, rows, threads)
    cell.is_cold = True
    if rows <= 4:
        cell.baselines = native.four_streams(w.source.view(Cold))
    elif name in FLOATS:
        cell.baselines = native.multiply_adds(rows * w.values.size)
    return cell


def on_two_threads(name: str, shape: Shape, rows: int) -> Cell:
    alone = layer(name, shape, rows).ours
    assert isinstance(alone, Prepared)
    return dataclasses.replace(layer(name, shape, rows, 2), baselines=[alone.way])


def packing(name: str, shape: Shape) -> Cell:
    """Packs and frees the weights. The tables of layers check what that gives."""
    w, nothing = weights.make(name, shape), np.zeros(1, np.float32)

    def pack_with(build: xnnpack.Build) -> Array:
        kind, arguments = w.for_xnnpack()
        for prefix in [""] if w.scales is None else ["qdu8_f32_", "qd8_f32_"]:
            with contextlib.suppress(Unsupported):
                xnnpack.create_layer(xnnpack.Chain(build), prefix + kind, shape, arguments)
                return nothing
        raise Unsupported

    def pack() -> Array:
        w.pack(c_api.Operators())
        return nothing

    def way(build: xnnpack.Build, count: int) -> Job:
        pack_with(build)
        return frameworks.numpy(partial(pack_with, build))[0](count)

    operators = c_api.Operators()
    size = c_calls.bind(c_api.library().lutra_weights_size, w.pack(operators))()
    peers: Peers = {
        "XNNPACK": [partial(way, build) for build in xnnpack.builds if name not in GGUF]
    }
    copy, remark = native.memcpy(w.source, w.source.copy()), f", to {size / w.source.size:.3f}x"
    ours = Prepared(frameworks.numpy(pack)[0])
    return Cell(MICROSECONDS, nothing.copy(), nothing, ours, peers, [copy], remark=remark)


def _rows(count: int) -> str:
    return f"{count} row" + "s" * (count != 1)


def layer_cases() -> Iterator[Case]:
    for name in FORMATS:
        for shape in real_layers.LAYERS if name == "int8, real" else SHAPES:
            for rows in ROWS:
                label = f"{name}, {text(shape)}, {_rows(rows)}"
                yield Case(f"{name}, {_rows(rows)}", label, partial(layer, name, shape, rows))


def other_cases() -> Iterator[Case]:
    for name in MAIN_FORMATS:
        for model, shape in OTHER_SHAPES.items():
            for rows in 1, 128:
                label = f"{name}, {text(shape)} ({model}), {_rows(rows)}"
                group = f"Other shapes, {name}, {_rows(rows)}"
                yield Case(group, label, partial(layer, name, shape, rows))


def gguf_cases() -> Iterator[Case]:
    for name in GGUF:
        for shape in (3072, 768), (2048, 2048):
            yield Case("GGUF, 1 row", f"{name}, {text(shape)}", partial(layer, name, shape, 1))


def thread_cases() -> Iterator[Case]:
    for name in MAIN_FORMATS:
        for shape in (1536, 576), (3072, 768):
            make = partial(on_two_threads, name, shape, 128)
            yield Case("Layers on two threads", f"{name}, {text(shape)}, 128 rows", make)


def packing_cases() -> Iterator[Case]:
    for name in *MAIN_FORMATS, "fp16", "bf16", *GGUF:
        group, shape = "Packing GGUF" if name in GGUF else "Packing", (3072, 768)
        yield Case(group, f"{name}, {text(shape)}", partial(packing, name, shape))


TABLES = [
    Table("Layers", KERNEL_LIBRARIES, "the limit", layer_cases(), "microseconds"),
    Table("Other layers", KERNEL_LIBRARIES, "the limit", other_cases(), "microseconds"),
    Table("GGUF", (), "four streams", gguf_cases(), "microseconds"),
    Table("Layers on two threads", (), "one thread", thread_cases(), "microseconds"),
    Table("Packing", ("XNNPACK",), "memcpy", packing_cases(), "microseconds"),
]
