"""Reading and changing the nodes of an exported program."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._prims_common import is_contiguous_or_false
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

aten = torch.ops.aten

FLOATS = (torch.float32, torch.float16, torch.bfloat16)
# LUTRA_MAX_DIMS.
MAX_RANK = 8


def value(node: Node) -> Any:
    """A fake tensor, which has the dtype, shape and strides of the node's result."""
    return node.meta.get("val")


def is_call(node: object, *targets: Any) -> bool:
    return isinstance(node, Node) and node.op == "call_function" and node.target in targets


def arguments(node: Node) -> list[Any]:
    """All of them, in the schema's order, with the defaults filled in."""
    rest = node.target._schema.arguments[len(node.args) :]
    return [*node.args, *(node.kwargs.get(each.name, each.default_value) for each in rest)]


def are_same(a: Sequence[Any], b: Sequence[Any]) -> bool:
    """Whether two lists of sizes are equal for every input of the program."""
    return len(a) == len(b) and all(
        statically_known_true(x == y) for x, y in zip(a, b, strict=True)
    )


def emit(graph: Graph, target: Any, *args: Any, **kwargs: Any) -> Node:
    node = graph.call_function(target, args, kwargs)
    node.meta["val"] = target(*torch.fx.map_arg(args, value), **kwargs)
    return node


def with_strides_of(old: Node, new: Node) -> Node:
    """Lays `new` out as `old` is, since a later view may rely on that."""
    are_dense = is_contiguous_or_false(value(old)) and is_contiguous_or_false(value(new))
    if are_dense or are_same(value(old).stride(), value(new).stride()):
        return new
    order = [int(axis) for axis in value(old).dim_order()]
    new = emit(new.graph, aten.permute.default, new, order)
    new = emit(new.graph, aten.clone.default, new, memory_format=torch.contiguous_format)
    return emit(new.graph, aten.permute.default, new, [order.index(i) for i in sorted(order)])
