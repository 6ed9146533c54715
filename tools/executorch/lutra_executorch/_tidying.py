"""Removes the nodes that would hide a pattern, or become needless copies."""

from torch.fx import Graph, Node

from lutra_executorch._graph import (
    are_alike,
    are_same,
    arguments,
    aten,
    calls,
    emit,
    extent,
    is_call,
    value,
)


def _is_inside(node: Node) -> bool:
    return all(user.op != "output" for user in node.users)


def remove_identities(graph: Graph) -> None:
    for node in list(graph.nodes):
        if is_call(node, aten._assert_tensor_metadata.default):
            graph.erase_node(node)
    # A view is valid only for some strides, and the other passes change those.
    for node in calls(graph, aten.view.default, aten._unsafe_view.default):
        node.target = aten.reshape.default
    copies = aten.clone.default, aten._to_copy.default, aten.alias.default, aten.expand.default
    for node in calls(graph, *copies, aten.reshape.default):
        keeps_order = "channels_last" not in str(node.kwargs.get("memory_format"))
        if are_alike(node.args[0], node) and keeps_order and _is_inside(node):
            node.replace_all_uses_with(node.args[0])


def _order(node: Node) -> list[int]:
    order = list(range(value(node).dim()))
    if node.target == aten.permute.default:
        return [order[axis] for axis in node.args[1]]
    if order:
        _, a, b = node.args
        order[a], order[b] = order[b], order[a]
    return order


def merge_permutations(graph: Graph) -> None:
    permutations = aten.permute.default, aten.transpose.int
    for node in calls(graph, *permutations):
        source, order = node.args[0], _order(node)
        if is_call(source, *permutations):
            source, order = source.args[0], [_order(source)[axis] for axis in order]
            is_identity = order == sorted(order) and _is_inside(node)
            node.replace_all_uses_with(
                source if is_identity else emit(graph, aten.permute.default, source, order)
            )


def make_matmuls_batched(graph: Graph) -> None:
    """PyTorch's own way to do this expands both operands, which ExecuTorch does by copying."""
    for node in calls(graph, aten.matmul.default):
        a, b = arguments(node)
        if value(a).dim() < 3 or not are_same(value(a).shape[:-2], value(b).shape[:-2]):
            continue
        stacks = [emit(graph, aten.flatten.using_ints, x, 0, -3) for x in (a, b)]
        shape = [*(extent(a, axis) for axis in range(value(a).dim() - 1)), extent(b, -1)]
        product = emit(graph, aten.bmm.default, *stacks)
        node.replace_all_uses_with(emit(graph, aten.reshape.default, product, shape))
