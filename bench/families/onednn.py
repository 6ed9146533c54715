"""oneDNN's primitives, through its C API."""

import functools
from collections.abc import Callable, Sequence

import c_calls
import numpy as np

from families import native
from families.cell import NAMES, Array, Job, Tensors, Unsupported, Way

DATATYPES = {"fp32": "f32", "fp16": "f16", "bf16": "bf16", "qint8": "s8", "quint8": "u8"}
# The DNNL_ARG_* numbers.
SOURCE, DESTINATION, SCALE, SHIFT = 1, 17, 51, 52


class OneDnn:
    """It never destroys what it makes: a run of the benchmark makes a few hundred small objects."""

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

    def job(
        self, kind: str, arguments: Sequence[object], tensors: dict[int, Array], count: int
    ) -> Job:
        """An array among the arguments stands for its descriptor."""
        words = [self.describe(x) if isinstance(x, np.ndarray) else x for x in arguments]
        primitive = self.make("primitive_create", self.make(kind, self.engine, *words))
        bound = [
            (number, self.make("memory_create", self.describe(x), self.engine, x))
            for number, x in tensors.items()
        ]
        call = primitive, self.stream, len(bound), np.array(bound, np.uintp)
        return native.repeat([(self.library.dnnl_primitive_execute, *call)], count, tensors)


loaded: list[OneDnn] = []


def _ways(job: Callable[[OneDnn, int], Job]) -> list[Way]:
    return [functools.partial(job, dnn) for dnn in loaded]


def _primitive(kind: str, arguments: Sequence[object], tensors: dict[int, Array]) -> list[Way]:
    return _ways(lambda dnn, count: dnn.job(kind, arguments, tensors, count))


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

    return _ways(job)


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

    return _ways(job)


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
