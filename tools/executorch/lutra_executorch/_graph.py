"""Reading and changing the nodes of an exported program."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

aten = torch.ops.aten

FLOATS = (torch.float32, torch.float16, torch.bfloat16)


def value(node: Node) -> Any:
    """A stand-in for the node's result, which has its dtype and shape."""
    return node.meta.get("val")


def is_call(node: object, *targets: Any) -> bool:
    return isinstance(node, Node) and node.op == "call_function" and node.target in targets


def calls(graph: Graph, *targets: Any) -> Iterator[Node]:
    """New nodes go before the one that this yields."""
    for node in list(graph.nodes):
        if is_call(node, *targets) and node.users:
            with graph.inserting_before(node):
                yield node


def arguments(node: Node) -> list[Any]:
    """All of them, in the schema's order, with the defaults filled in."""
    rest = node.target._schema.arguments[len(node.args) :]
    return [*node.args, *(node.kwargs.get(each.name, each.default_value) for each in rest)]


def is_number(argument: object) -> bool:
    """Whether it is a literal that is finite in fp32."""
    return isinstance(argument, int | float) and math.fabs(argument) < torch.finfo().max


def are_same(a: Any, b: Any) -> bool:
    """Whether two shapes are equal for every input of the program."""
    return len(a) == len(b) and all(
        statically_known_true(x == y) for x, y in zip(a, b, strict=True)
    )


def are_alike(a: object, b: Node) -> bool:
    """Whether `a` is a tensor with b's dtype and shape."""
    return (
        isinstance(a, Node)
        and isinstance(value(a), torch.Tensor)
        and value(a).dtype == value(b).dtype
        and are_same(value(a).shape, value(b).shape)
    )


def emit(graph: Graph, target: Any, *args: Any) -> Node:
    node = graph.call_function(target, args)
    node.meta["val"] = target(*torch.fx.map_arg(args, value))
    return node


def extent(node: Node, axis: int) -> int | Node:
    """As an argument for emit, also if it is known only when the program runs."""
    size = value(node).shape[axis]
    return size if isinstance(size, int) else emit(node.graph, aten.sym_size.int, node, axis)
