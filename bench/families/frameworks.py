"""The peers that are Python packages. Each is imported only once a cell needs it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from families.cell import Array, Job, Unsupported, Way


def numpy(run: Callable[[], Array]) -> list[Way]:
    """Repeated by Python, so only for jobs that take far longer than a call."""

    def way(count: int) -> Job:
        def job() -> Array:
            for _ in range(count - 1):
                run()
            return run()

        return job

    return [way]


def pytorch(expression: str, **arrays: Array) -> list[Way]:
    """The expression is of the named arrays, and TorchScript repeats it as it is written."""

    def way(count: int) -> Job:
        import torch

        torch.set_num_threads(1)
        # PyTorch takes the dtypes of ml_dtypes only as integers.
        tensors = [
            torch.from_numpy(x.view(f"u{x.itemsize}")).view(getattr(torch, x.dtype.name))
            for x in arrays.values()
        ]
        script = torch.jit.CompilationUnit(
            f"def run(count: int, {', '.join(arrays)}):\n"
            f"  result = {next(iter(arrays))}\n"
            "  for _ in range(count):\n"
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


def onnx_runtime(
    operator: str,
    inputs: Sequence[Array],
    y: Array,
    constants: Sequence[Array] = (),
    domain: str = "",
    **attributes: Any,
) -> list[Way]:
    """A graph with a copy of the node for each repeat, so that each costs what it does in a model.

    The constants follow the inputs.
    """

    def way(count: int) -> Job:
        import onnxruntime
        from onnx import helper, numpy_helper
        from onnxruntime.capi import onnxruntime_pybind11_state as errors

        def typed(x: Array) -> tuple[int, tuple[int, ...]]:
            return helper.np_dtype_to_tensor_dtype(x.dtype), x.shape

        fixed = [numpy_helper.from_array(x, f"constant{i}") for i, x in enumerate(constants)]
        sources: dict[str, Array] = {}
        nodes, targets = [], {f"y{copy}": y for copy in range(count)}
        for target in targets:
            # Where it widens fp16 for a node, the copies must not share that work.
            own = {f"x{i}{target * (x.dtype == np.float16)}": x for i, x in enumerate(inputs)}
            names = [*own, *(constant.name for constant in fixed)]
            nodes.append(helper.make_node(operator, names, [target], domain=domain, **attributes))
            sources |= own
        declared = [
            [helper.make_tensor_value_info(name, *typed(x)) for name, x in side.items()]
            for side in (sources, targets)
        ]
        graph = helper.make_graph(nodes, "graph", *declared, fixed)
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
        options = onnxruntime.SessionOptions()
        # Otherwise ONNX Runtime would merge the copies of the node.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        try:
            session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        except errors.NotImplemented as error:
            raise Unsupported from error
        binding = session.io_binding()
        for bind, side in (binding.bind_input, sources), (binding.bind_output, targets):
            for name, x in side.items():
                bind(name, "cpu", 0, *typed(x), x.ctypes.data)

        def job() -> None:
            session.run_with_iobinding(binding)

        return job

    return [way]
