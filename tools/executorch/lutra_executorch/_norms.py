"""Makes one operator of a layer norm or an RMS norm, and of the addition before it."""

import operator
from typing import NamedTuple

import torch
from torch.fx import Graph, Node

from lutra_executorch import _operators
from lutra_executorch._graph import (
    FLOATS,
    are_alike,
    are_same,
    arguments,
    aten,
    calls,
    emit,
    is_call,
    is_number,
    value,
)


class Norm(NamedTuple):
    x: Node
    weight: Node | None
    bias: Node | None
    is_centered: bool
    epsilon: float


def _is_row_of(row: object, x: Node) -> bool:
    tensor = value(row) if isinstance(row, Node) else None
    return (
        isinstance(tensor, torch.Tensor)
        and tensor.dtype == value(x).dtype
        and are_same(tensor.shape, value(x).shape[-1:])
    )


def _both_ways(product: Node) -> list[tuple[Node, Node]]:
    if not is_call(product, aten.mul.Tensor) or not all(isinstance(x, Node) for x in product.args):
        return []
    return [product.args, product.args[::-1]]


def _written_rms(product: Node) -> Norm | None:
    """Finds x * rsqrt(mean(x ** 2, -1, keepdim=True) + epsilon)."""
    for x, factor in _both_ways(product):
        if not is_call(factor, aten.rsqrt.default) or not is_call(factor.args[0], aten.add.Tensor):
            continue
        mean, epsilon, alpha = arguments(factor.args[0])
        if not is_call(mean, aten.mean.dim) or not is_number(epsilon) or alpha != 1:
            continue
        square, axes, keeps_axis, dtype = arguments(mean)
        is_square = (is_call(square, aten.pow.Tensor_Scalar) and square.args == (x, 2)) or (
            is_call(square, aten.mul.Tensor) and square.args == (x, x)
        )
        if is_square and keeps_axis and dtype is None and axes in ([-1], [value(x).dim() - 1]):
            return Norm(x, None, None, False, float(epsilon))
    return None


def _find_norm(node: Node) -> Norm | None:
    if node.target == aten.layer_norm.default:
        x, shape, weight, bias, epsilon, _ = arguments(node)
        return Norm(x, weight, bias, True, epsilon) if len(shape) == 1 else None
    if node.target == aten.rms_norm.default:
        x, shape, weight, epsilon = arguments(node)
        epsilon = torch.finfo().eps if epsilon is None else epsilon
        return Norm(x, weight, None, False, epsilon) if len(shape) == 1 else None
    return _written_rms(node)


def _is_supported(norm: Norm, node: Node) -> bool:
    rows = (row for row in (norm.weight, norm.bias) if row is not None)
    return (
        value(node).dtype in FLOATS
        and value(node).dim() > 0
        and are_alike(norm.x, node)
        and norm.epsilon >= 0
        and all(_is_row_of(row, node) for row in rows)
    )


def fuse_norms(graph: Graph) -> None:
    for node in calls(graph, aten.layer_norm.default, aten.rms_norm.default, aten.mul.Tensor):
        norm = _find_norm(node)
        if norm is not None and _is_supported(norm, node):
            node.replace_all_uses_with(emit(graph, _operators.normalize, norm.x, None, *norm[1:]))
            continue
        for x, weight in _both_ways(node):
            is_bare = is_call(x, _operators.normalize) and x.args[2:4] == (None, None)
            if is_bare and len(x.users) == 1 and _is_row_of(weight, x):
                weighted = emit(graph, x.target, x.args[0], None, weight, *x.args[3:])
                node.replace_all_uses_with(weighted)


def fuse_residuals(graph: Graph) -> None:
    for node in calls(graph, _operators.normalize):
        total, _, *norm = node.args
        if not is_call(total, aten.add.Tensor):
            continue
        a, b, alpha = arguments(total)
        if alpha != 1 or not are_alike(a, total) or not are_alike(b, total):
            continue
        if len(total.users) == 1:
            node.args = a, b, *norm
        elif all(user >= node for user in total.users):
            both = emit(graph, _operators.add_and_normalize, a, b, *norm)
            node.replace_all_uses_with(emit(graph, operator.getitem, both, 0))
            total.replace_all_uses_with(emit(graph, operator.getitem, both, 1))
