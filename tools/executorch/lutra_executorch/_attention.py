"""Makes one operator of a softmax with its scale and its mask."""

import math
from typing import Any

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

# Scores of up to this many bytes stay in the last cache from one matmul to the next.
MOST_CACHED_SCORES = 8 << 20


def _heads_at_once(query: Node, key: Node, mask: Node | None) -> int | None:
    """None for all."""
    sizes = [*value(query).shape[:-1], value(key).shape[-2]]
    mask_heads = () if mask is None else value(mask).shape[-3:-2]
    if len(sizes) < 3 or not all(isinstance(size, int) for size in sizes):
        return None
    if not are_same(mask_heads, [1] * len(mask_heads)):
        return None
    size: int = math.prod(sizes) * value(query).element_size()
    return None if size <= MOST_CACHED_SCORES else max(1, MOST_CACHED_SCORES * sizes[-3] // size)


def _attend(graph: Graph, query: Node, key: Node, values: Node, *softmax: Any) -> Node:
    scores = emit(graph, aten.matmul.default, query, emit(graph, aten.transpose.int, key, -2, -1))
    weights = emit(graph, _operators.softmax, scores, *softmax)
    return emit(graph, aten.matmul.default, weights, values)


def _repeat_heads(graph: Graph, x: Node, heads: int) -> Node:
    times = heads // value(x).shape[-3]
    if times == 1:
        return x
    groups = emit(graph, aten.unsqueeze.default, x, -3)
    groups = emit(graph, aten.expand.default, groups, [-1] * (value(x).dim() - 2) + [times, -1, -1])
    return emit(graph, aten.flatten.using_ints, groups, -4, -3)


def fuse_attention(graph: Graph) -> None:
    for node in calls(graph, aten.scaled_dot_product_attention.default):
        query, key, values, mask, dropout, is_causal, scale, has_groups = arguments(node)
        shape = value(query).shape
        # With more keys than queries, PyTorch and Lutra put the diagonal in different places.
        if is_causal and not are_same(shape[-2:-1], value(key).shape[-2:-1]):
            continue
        if dropout or value(node).dtype not in FLOATS or not isinstance(shape[-1], int):
            continue
        if has_groups:
            key, values = (_repeat_heads(graph, x, shape[-3]) for x in (key, values))
        softmax = mask, shape[-1] ** -0.5 if scale is None else scale, is_causal, True
        operands = query, key, values
        step = _heads_at_once(query, key, mask)
        if step is None or not all(are_same(value(x).shape[:-2], shape[:-2]) for x in operands):
            node.replace_all_uses_with(_attend(graph, *operands, *softmax))
            continue
        parts = []
        for first in range(0, shape[-3], step):
            q, k, v = (emit(graph, aten.slice.Tensor, x, -3, first, first + step) for x in operands)
            parts.append(_attend(graph, q, k, v, *softmax))
        node.replace_all_uses_with(emit(graph, aten.cat.default, parts, -3))


def _is_sole_step(node: Node, *targets: Any) -> bool:
    return is_call(node, *targets) and len(node.users) == 1 and are_alike(node.args[0], node)


def fuse_softmaxes(graph: Graph) -> None:
    """For attention that is written out, as softmax(scores * scale + mask)."""
    for node in calls(graph, aten.softmax.int):
        x, axis, _ = arguments(node)
        rank, mask, scale = value(node).dim(), None, 1.0
        if value(node).dtype not in FLOATS or not are_alike(x, node) or not rank:
            continue
        if axis % rank != rank - 1:
            continue
        if _is_sole_step(x, aten.add.Tensor) and arguments(x)[2] == 1:
            addend = value(x.args[1]) if isinstance(x.args[1], Node) else None
            if isinstance(addend, torch.Tensor) and addend.dtype in FLOATS:
                x, mask = x.args[:2]
        if _is_sole_step(x, aten.mul.Tensor, aten.div.Tensor) and is_number(x.args[1]):
            number = x.args[1]
            if x.target == aten.mul.Tensor:
                x, scale = x.args[0], float(number)
            elif number != 0 and is_number(1 / number):
                x, scale = x.args[0], 1 / number
        node.replace_all_uses_with(emit(graph, _operators.softmax, x, mask, scale, False, False))
