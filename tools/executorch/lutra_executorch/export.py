"""Exports a program that leaves XNNPACK the matmuls and convolutions, and gives Lutra the rest."""

from typing import Any

from executorch.backends.xnnpack.partition.config import ALL_PARTITIONER_CONFIGS
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeProgramManager, to_edge_transform_and_lower
from torch.export import ExportedProgram

from lutra_executorch import _attention, _chains, _norms, _tidying

__all__ = ["lower"]

_PASSES = (
    _tidying.remove_identities,
    _attention.fuse_attention,
    _attention.fuse_softmaxes,
    _tidying.merge_permutations,
    _tidying.make_matmuls_batched,
    _norms.fuse_norms,
    _norms.fuse_residuals,
    _chains.fuse_chains,
)

_FOR_XNNPACK = {
    "addmm.default",
    "bmm.default",
    "convolution.default",
    "linear.default",
    "mm.default",
}


def _fuse(program: ExportedProgram) -> ExportedProgram:
    # This gives a new program, in which no operator changes its arguments.
    program = program.run_decompositions({})
    module = program.graph_module
    with module._set_replace_hook(program.graph_signature.get_replace_hook()):
        for rewrite in _PASSES:
            rewrite(module.graph)
            module.graph.eliminate_dead_code()
    module.recompile()
    return program


def lower(program: ExportedProgram, **options: Any) -> EdgeProgramManager:
    """Does what to_edge_transform_and_lower does, and takes its options but for the partitioner."""
    configs = [each for each in ALL_PARTITIONER_CONFIGS if each.target_name in _FOR_XNNPACK]
    partitioner = XnnpackPartitioner(configs, per_op_mode=True)
    return to_edge_transform_and_lower(_fuse(program), partitioner=[partitioner], **options)
