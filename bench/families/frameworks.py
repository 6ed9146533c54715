"""The peers that are Python packages. Each is imported only once a cell needs it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from families.cell import Array, Cold, Job, Unsupported, Way, for_one_repeat


def numpy(run: Callable[[], Array]) -> list[Way]:
    """Repeated by Python, so only for jobs that take far longer than a call."""

    def way(count: int) -> Job:
        def job() -> Array:
            for _ in range(count - 1):
                run()
            return run()

        return job

    return [way]


def to_torch(x: Array) -> Any:
    import torch

    # PyTorch takes the dtypes of ml_dtypes only as integers.
    return torch.from_numpy(x.view(f"u{x.itemsize}")).view(getattr(torch, x.dtype.name))


@dataclass
class Packed:
    """Cold weights in one of PyTorch's own forms."""

    script_type: str
    pack: Callable[[], object]


def pytorch(expression: str, **arrays: Array | Packed) -> list[Way]:
    """The expression is of the named arrays, and TorchScript repeats it as it is written.

    The first array is not cold. One that is cold is a list, and the repeat's copy is at [i].
    """

    def argument(name: str, x: Array | Packed, count: int) -> tuple[str, object]:
        if isinstance(x, Packed):
            return f"{name}: List[{x.script_type}]", [x.pack() for _ in range(count)]
        if isinstance(x, Cold):
            return f"{name}: List[Tensor]", [to_torch(for_one_repeat(x)) for _ in range(count)]
        return name, to_torch(x)

    def way(count: int) -> Job:
        import torch

        torch.set_num_threads(1)
        parameters, tensors = zip(*(argument(*each, count) for each in arrays.items()), strict=True)
        script = torch.jit.CompilationUnit(
            f"def run(count: int, {', '.join(parameters)}):\n"
            f"  result = {next(iter(arrays))}\n"
            "  for i in range(count):\n"
            f"    result = {expression}\n"
            "  return result\n"
        )

        def job() -> Array:
            with torch.jit.optimized_execution(False), torch.inference_mode():
                result = script.run(count, *tensors)
            array: Array = result.view(getattr(torch, f"uint{8 * result.itemsize}")).numpy()
            return array.view(str(result.dtype).removeprefix("torch."))

        return job

    return [way]


def _without_log(job: Job) -> Array | None:
    """Outside its runtime, ExecuTorch writes a line to stderr for each call."""
    stderr = os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        return job()
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def executorch(expression: str, **arrays: Array) -> list[Way]:
    """As for PyTorch, through which ExecuTorch's kernels for language models can be called."""

    def way(count: int) -> Job:
        from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401 (registers them)
        from executorch.extension.pybindings import portable_lib

        _without_log(partial(portable_lib._unsafe_reset_threadpool, 1))
        return partial(_without_log, pytorch(expression, **arrays)[0](count))

    return [way]


def _marked(x: Array, copy: int) -> Array:
    """ONNX Runtime keeps equal packed weights only once, so cold ones must differ."""
    if not isinstance(x, Cold):
        return x
    marked = np.array(x)
    marked.reshape(-1).view(np.uint16)[0] ^= copy
    return marked


def onnx_session(graph: Any, optimization: Any) -> Any:
    import onnxruntime
    from onnx import helper
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    versions = {"": 23, "com.microsoft": 1, "com.microsoft.nchwc": 1}
    opsets = [helper.make_opsetid(*each) for each in versions.items()]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.intra_op_num_threads = optimization, 1
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options)
    except errors.NotImplemented as error:
        raise Unsupported from error


def onnx_runtime(
    operator: str,
    inputs: Sequence[Array],
    y: Array,
    constants: Sequence[Array] = (),
    domain: str = "",
    updated: Sequence[int] = (),
    **attributes: Any,
) -> list[Way]:
    """A graph with a copy of the node for each repeat, so that each costs what it does in a model.

    The constants follow the inputs. The inputs whose indices are in `updated` are outputs too.
    """

    def way(count: int) -> Job:
        import onnxruntime
        from onnx import helper, numpy_helper

        def typed(x: Array) -> tuple[int, tuple[int, ...]]:
            return helper.np_dtype_to_tensor_dtype(x.dtype), x.shape

        def named(prefix: str, arrays: Sequence[Array], copy: int) -> dict[str, Array]:
            # Where it widens fp16 for a node, the copies must not share that work.
            return {
                f"{prefix}{i}_{copy * (isinstance(x, Cold) or x.dtype == np.float16)}": x
                for i, x in enumerate(arrays)
            }

        sources: dict[str, Array] = {}
        targets: dict[str, Array] = {}
        initializers: dict[str, Array] = {}
        nodes = []
        for copy in range(count):
            own = {name: for_one_repeat(x) for name, x in named("x", inputs, copy).items()}
            weights = named("constant", constants, copy)
            results = [y, *([*own.values()][index] for index in updated)]
            outputs = {f"y{i}_{copy}": x for i, x in enumerate(results)}
            names = [*own, *weights], [*outputs]
            nodes.append(helper.make_node(operator, *names, domain=domain, **attributes))
            sources |= own
            targets |= outputs
            initializers |= {name: _marked(x, copy) for name, x in weights.items()}
        fixed = [numpy_helper.from_array(x, name) for name, x in initializers.items()]
        declared = [
            [helper.make_tensor_value_info(name, *typed(x)) for name, x in side.items()]
            for side in (sources, targets)
        ]
        graph = helper.make_graph(nodes, "graph", *declared, fixed)
        # Otherwise ONNX Runtime would merge the copies of the node.
        session = onnx_session(graph, onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL)
        binding = session.io_binding()
        for bind, side in (binding.bind_input, sources), (binding.bind_output, targets):
            for name, x in side.items():
                bind(name, "cpu", 0, *typed(x), x.ctypes.data)

        def job(_: object = sources) -> None:
            session.run_with_iobinding(binding)

        return job

    return [way]


def returning(result: Array, ways: list[Way]) -> list[Way]:
    """For ways that write to another array than the cell's output."""

    def way(inner: Way, count: int) -> Job:
        job = inner(count)

        def run() -> Array:
            job()
            return result

        return run

    return [partial(way, inner) for inner in ways]
