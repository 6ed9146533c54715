"""oneDNN's primitives, through its C API."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

import c_calls
import numpy as np

from families import native
from families.cell import NAMES, Array, Cold, Job, Tensors, Unsupported, Way, for_one_repeat

DATATYPES = {
    "fp32": "f32",
    "fp16": "f16",
    "bf16": "bf16",
    "qint8": "s8",
    "quint8": "u8",
    "int32": "s32",
}
# The DNNL_ARG_* numbers.
SOURCE, DESTINATION, WEIGHTS, SCALE, SHIFT, SCALES_OF = 1, 17, 33, 51, 52, 4096


class OneDnn:
    """It never destroys what it makes, which in a run is some thousands of small objects."""

    def __init__(self, prefix: str) -> None:
        self.library = native.load_isolated(f"{prefix}/lib/libdnnl.so")
        headers = (f"{prefix}/include/oneapi/dnnl/dnnl{part}_types.h" for part in ("_common", ""))
        self.values = native.enumerators("".join(map(native.read_header, headers)))
        self.engine = self.make("engine_create", "cpu", 0)
        self.stream = self.make("stream_create", self.engine, "stream_in_order")

    def call(self, name: str, *arguments: object) -> None:
        """A string among the arguments names an enumerator."""
        words = [self.values[f"dnnl_{x}"] if isinstance(x, str) else x for x in arguments]
        status = c_calls.bind(getattr(self.library, f"dnnl_{name}"), *words)()
        if status == self.values["dnnl_unimplemented"]:
            raise Unsupported
        if status != 0:
            raise RuntimeError(f"dnnl_{name} failed with status {status}")

    def make(self, name: str, *arguments: object) -> int:
        handle = np.zeros(1, np.uintp)
        self.call(name, handle, *arguments)
        return int(handle[0])

    def describe(self, view: Array) -> int:
        strides = [stride // view.itemsize for stride in view.strides]
        datatype = DATATYPES[NAMES[view.dtype]]
        return self.make(
            "memory_desc_create_with_strides", view.ndim, view.shape, datatype, strides
        )

    def memory(self, x: Array, descriptor: int | None = None) -> int:
        return self.make("memory_create", descriptor or self.describe(x), self.engine, x)

    def execution(self, primitive: int, memories: dict[int, int]) -> native.Call:
        bound = np.array([*memories.items()], np.uintp)
        return self.library.dnnl_primitive_execute, primitive, self.stream, len(bound), bound

    def query(self, name: str, result: type, *arguments: object) -> Any:
        getattr(self.library, f"dnnl_{name}").restype = result
        return c_calls.bind(getattr(self.library, f"dnnl_{name}"), *arguments)()

    def job(
        self, kind: str, arguments: Sequence[object], tensors: dict[int, Array], count: int
    ) -> Job:
        """An array among the arguments stands for its descriptor."""
        words = [self.describe(x) if isinstance(x, np.ndarray) else x for x in arguments]
        primitive = self.make("primitive_create", self.make(kind, self.engine, *words))
        memories = {number: self.memory(x) for number, x in tensors.items()}
        return native.repeat([self.execution(primitive, memories)], count, tensors)

    def any_layout(self, x: Array) -> int:
        datatype = DATATYPES[NAMES[x.dtype]]
        return self.make("memory_desc_create_with_tag", x.ndim, x.shape, datatype, "format_tag_any")

    def with_cold_weights(
        self, chosen: int, weights: Array, tensors: dict[int, Array], count: int
    ) -> Job:
        """Each repeat has its own copy of the weights, in the primitive's own layout."""
        name = np.zeros(1, np.uintp)
        self.call("primitive_desc_query", chosen, "query_impl_info_str", 0, name)
        # Its reference loops would take seconds.
        if ctypes.string_at(int(name[0])).startswith(b"ref"):
            raise Unsupported
        which = self.values["dnnl_query_weights_md"]
        layout = self.query("primitive_desc_query_md", ctypes.c_void_p, chosen, which, 0)
        size = self.query("memory_desc_get_size", ctypes.c_size_t, layout)
        packed = Tensors().empty((size,), "quint8")
        sides = self.describe(weights), self.engine, layout, self.engine, None
        reorder = self.make("primitive_create", self.make("reorder_primitive_desc_create", *sides))
        ends = {SOURCE: self.memory(weights), DESTINATION: self.memory(packed, layout)}
        native.repeat([self.execution(reorder, ends)], 1)()
        primitive = self.make("primitive_create", chosen)
        memories = {number: self.memory(x) for number, x in tensors.items()}
        copies = [for_one_repeat(packed.view(Cold)) for _ in range(count)]
        calls = [
            self.execution(primitive, memories | {WEIGHTS: self.memory(copy, layout)})
            for copy in copies
        ]
        return native.repeat(calls, 1, (copies, tensors))


loaded: list[OneDnn] = []


def ways(job: Callable[[OneDnn, int], Job]) -> list[Way]:
    return [functools.partial(job, dnn) for dnn in loaded]


def _primitive(kind: str, arguments: Sequence[object], tensors: dict[int, Array]) -> list[Way]:
    return ways(lambda dnn, count: dnn.job(kind, arguments, tensors, count))


def softmax(x: Array, y: Array) -> list[Way]:
    """Codes go from a scale of 1 to one of 1/256."""

    def job(dnn: OneDnn, count: int) -> Job:
        attributes = dnn.make("primitive_attr_create")
        if y.itemsize == 1:
            after, zero_point = dnn.make("post_ops_create"), float(np.iinfo(y.dtype).min)
            dnn.call("post_ops_append_eltwise", after, "eltwise_linear", 256.0, zero_point)
            dnn.call("primitive_attr_set_post_ops", attributes, after)
        arguments = "forward_inference", "softmax_accurate", x, y, 1, attributes
        kind = "softmax_forward_primitive_desc_create"
        return dnn.job(kind, arguments, {SOURCE: x, DESTINATION: y}, count)

    return ways(job)


def normalize(x: Array, y: Array, epsilon: float, weight: Array, bias: Array | None) -> list[Way]:
    """Layer norm with a bias, or else RMS norm. Its fast kernels take the weights in fp32."""

    def job(dnn: OneDnn, count: int) -> Job:
        tensors = {SOURCE: x, DESTINATION: y, SCALE: Tensors().holding(weight, "fp32")}
        if bias is not None:
            tensors[SHIFT] = Tensors().holding(bias, "fp32")
        flags = dnn.values["dnnl_rms_norm" if bias is None else "dnnl_use_shift"]
        flags |= dnn.values["dnnl_use_scale"]
        arguments = "forward_inference", x, y, None, "f32", epsilon, flags, None
        kind = "layer_normalization_forward_primitive_desc_create_v2"
        return dnn.job(kind, arguments, tensors, count)

    return ways(job)


def reduce(name: str, x: Array, y: Array) -> list[Way]:
    """y keeps the reduced axis."""
    arguments = f"reduction_{name}", x, y, 0.0, 0.0, None
    return _primitive("reduction_primitive_desc_create", arguments, {SOURCE: x, DESTINATION: y})


def pooling(name: str, x: Array, y: Array, size: int, stride: int, padding: int) -> list[Way]:
    """It names the dimensions as NCHW, whatever their strides."""
    x, y = x.transpose(0, 3, 1, 2), y.transpose(0, 3, 1, 2)
    algorithm = "pooling_max" if name == "max" else "pooling_avg_exclude_padding"
    window = [[each] * 2 for each in (stride, size, 0, padding, padding)]
    arguments = "forward_inference", algorithm, x, y, *window, None
    return _primitive(
        "pooling_forward_primitive_desc_create", arguments, {SOURCE: x, DESTINATION: y}
    )


def resize(mode: str, x: Array, y: Array) -> list[Way]:
    """Its nearest pixel is that of PyTorch's nearest-exact."""
    x, y = x.transpose(0, 3, 1, 2), y.transpose(0, 3, 1, 2)
    algorithm = "resampling_linear" if mode == "bilinear" else "resampling_nearest"
    arguments = "forward_inference", algorithm, None, x, y, None
    kind = "resampling_forward_primitive_desc_create"
    return _primitive(kind, arguments, {SOURCE: x, DESTINATION: y})


def group_norm(x: Array, y: Array, groups: int, weight: Array, bias: Array) -> list[Way]:
    def job(dnn: OneDnn, count: int) -> Job:
        source, destination = x.transpose(0, 3, 1, 2), y.transpose(0, 3, 1, 2)
        flags = dnn.values["dnnl_use_scale"] | dnn.values["dnnl_use_shift"]
        arguments = "forward_inference", source, destination, groups, 1e-5, flags, None
        tensors = {SOURCE: source, DESTINATION: destination, SCALE: weight, SHIFT: bias}
        kind = "group_normalization_forward_primitive_desc_create"
        return dnn.job(kind, arguments, tensors, count)

    return ways(job)


def matmul(a: Array, b: Array, y: Array) -> list[Way]:
    tensors = {SOURCE: a, WEIGHTS: b, DESTINATION: y}
    return _primitive("matmul_primitive_desc_create", (a, b, None, y, None), tensors)


def layer(x: Array, weights: Array, y: Array, scales: Array | None = None) -> list[Way]:
    def job(dnn: OneDnn, count: int) -> Job:
        given, attributes = weights.T, dnn.make("primitive_attr_create")
        tensors = {SOURCE: x, DESTINATION: y}
        if scales is not None:
            dnn.call("primitive_attr_set_scales_mask", attributes, WEIGHTS, 1 << 1)
            tensors[SCALES_OF | WEIGHTS] = scales
        operands = dnn.describe(x), dnn.any_layout(given), None, dnn.describe(y)
        chosen = dnn.make("matmul_primitive_desc_create", dnn.engine, *operands, attributes)
        return dnn.with_cold_weights(chosen, given, tensors, count)

    return ways(job)
