"""ExecuTorch's lowering to XNNPACK, retargeted to Lutra, with attention and the norms kept whole.

A rewrite only ever replaces one node's result with a new tensor of the same dtype, shape and
strides. It removes no copy and moves no read, so aliasing and mutation stay as they were.
"""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, EdgeProgramManager, to_edge_transform_and_lower
from executorch.exir.lowered_backend_module import LoweredBackendModule
from torch._prims_common import is_contiguous_or_false
from torch.export import ExportedProgram
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols

from lutra_executorch import _attention, _norms
from lutra_executorch._graph import are_same, aten, is_call, value, with_strides_of
from lutra_executorch._retarget import LUTRA, XNNPACK, why_not_runnable

__all__ = ["lower"]

# Each gives the node's replacement, or None to leave it.
_REWRITES: dict[Any, Callable[[Node], Node | None]] = {
    aten.scaled_dot_product_attention.default: _attention.rewrite_attention,
    aten.layer_norm.default: _norms.rewrite_layer_norm,
    aten.rms_norm.default: _norms.rewrite_rms_norm,
    aten.mul.Tensor: _norms.rewrite_product,
}


def _starts_another_layout(node: Node) -> bool:
    """Whether ExecuTorch may store this result in another order than row-major, such as NHWC.

    A view's result is always row-major there, and a pointwise operator follows its inputs.
    """
    tensors = [x for x in torch.utils._pytree.tree_leaves(value(node)) if torch.is_tensor(x)]
    if node.op == "placeholder":
        return not all(x.is_contiguous() for x in tensors)
    if node.kwargs.get("memory_format") in (torch.channels_last, torch.channels_last_3d):
        return True
    if not isinstance(node.target, torch._ops.OpOverload):
        return False
    if node.target.is_view or torch.Tag.pointwise in node.target.tags:
        return False
    images = [x for x in tensors if x.dim() > 3 and are_same([x.stride(1)], [1])]
    return not all(is_contiguous_or_false(x) for x in images)


def _has_known_sizes(node: Node) -> bool:
    """Whether it reads only tensors that are not empty, and whose sizes do not depend on data."""
    tensors = [value(each) for each in node.all_input_nodes]
    if not all(torch.is_tensor(x) for x in tensors) or has_free_unbacked_symbols(tensors):
        return False
    return not any(are_same([x.numel()], [0]) for x in tensors)


def _rewrite(program: ExportedProgram, preserved: list[Any]) -> ExportedProgram:
    # A written-out RMS norm has an rsqrt. Without any of these, tracing again would be wasted.
    signs = {*_REWRITES, aten.rsqrt.default} - {aten.mul.Tensor}
    if not any(is_call(node, *signs) for node in program.graph.nodes):
        return program
    # This gives a new program, in which no operator changes its arguments.
    result = program.run_decompositions({})
    module = result.graph_module
    graphs = [each.graph for each in module.modules() if isinstance(each, GraphModule)]
    # ExecuTorch's views misread such tensors unless XNNPACK runs them, which a rewrite can change.
    if any(_starts_another_layout(node) for graph in graphs for node in graph.nodes):
        return program
    with module._set_replace_hook(result.graph_signature.get_replace_hook()):
        for node in list(module.graph.nodes):
            if (
                not is_call(node, *_REWRITES)
                or node.target in preserved
                or not _has_known_sizes(node)
            ):
                continue
            with module.graph.inserting_before(node):
                if (new := _REWRITES[node.target](node)) is not None:
                    node.replace_all_uses_with(with_strides_of(node, new))
    module.graph.eliminate_dead_code()
    module.recompile()
    return result


def _retarget(module: GraphModule) -> None:
    for each in module.modules():
        if not isinstance(each, LoweredBackendModule) or each.backend_id != XNNPACK:
            continue
        if reason := why_not_runnable(each.processed_bytes):
            warnings.warn(
                f"a delegate stays with {XNNPACK}: {reason}", RuntimeWarning, stacklevel=3
            )
        else:
            each._backend_id = LUTRA


def lower(
    programs: ExportedProgram | dict[str, ExportedProgram],
    transform_passes: Any = None,
    partitioner: Any = None,
    constant_methods: dict[str, Any] | None = None,
    compile_config: EdgeCompileConfig | None = None,
    generate_etrecord: bool = False,
) -> EdgeProgramManager:
    """Takes the place of to_edge_transform_and_lower. The default partitioner is XNNPACK's.

    Each of XNNPACK's delegates goes to Lutra's backend, or else gives a warning that says why not.
    """
    preserved = compile_config.preserve_ops if compile_config else []
    if isinstance(programs, dict):
        programs = {name: _rewrite(program, preserved) for name, program in programs.items()}
    else:
        programs = _rewrite(programs, preserved)
    if partitioner is None:
        partitioner = [XnnpackPartitioner()]
    edge = to_edge_transform_and_lower(
        programs, transform_passes, partitioner, constant_methods, compile_config, generate_etrecord
    )
    for method in edge.methods:
        _retarget(edge.exported_program(method).graph_module)
    return edge
