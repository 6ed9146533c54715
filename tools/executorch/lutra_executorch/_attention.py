"""Turns scaled_dot_product_attention into two matmuls with lutra::softmax between them.

As in PyTorch's kernel, all three are in fp32, and a 16-bit result is rounded once.
"""

import torch
from torch.fx import Node

from lutra_executorch import _operators
from lutra_executorch._graph import FLOATS, are_same, arguments, aten, emit, size_of, value


def _is_supported(node: Node) -> bool:
    query, key, values, mask, dropout, is_causal, scale, _ = arguments(node)
    q, k, v = (value(x).shape for x in (query, key, values))
    if value(node).dtype not in FLOATS or dropout != 0 or not len(q) == len(k) == len(v) == 4:
        return False
    # Sizes are [batch, heads, tokens, channels]. Only the batch and the tokens may be dynamic.
    if not all(isinstance(size, int) and size > 0 for size in (*q[1::2], *k[1::2], *v[1::2])):
        return False
    if not are_same(k[:3], v[:3]) or not are_same(q[:1], k[:1]) or q[1] % k[1] != 0:
        return False
    # With more keys than queries, PyTorch and Lutra put the diagonal in different places.
    if is_causal and not are_same(q[2:3], k[2:3]):
        return False
    if mask is not None:
        sizes = zip(reversed(value(mask).shape), (k[2], q[2], q[1], q[0]), strict=False)
        broadcasts = all(are_same([size], [1]) or are_same([size], [to]) for size, to in sizes)
        if (
            value(mask).dtype not in (torch.bool, *FLOATS)
            or value(mask).dim() > 4
            or not broadcasts
        ):
            return False
    return scale is None or (isinstance(scale, float | int) and 0 < scale <= 1)


def _as_type(x: Node, dtype: torch.dtype) -> Node:
    return x if value(x).dtype == dtype else emit(x.graph, aten._to_copy.default, x, dtype=dtype)


def rewrite_attention(node: Node) -> Node | None:
    if not _is_supported(node):
        return None
    graph = node.graph
    query, key, values, mask, _, is_causal, scale, _ = arguments(node)
    batch, heads, queries, channels = (size_of(query, axis) for axis in range(4))
    key_heads = value(key).shape[1]

    def stack(x: Node) -> Node:
        """One matrix for each key head. The query heads that share it become more rows."""
        groups = emit(graph, aten.unflatten.int, _as_type(x, torch.float32), 1, [key_heads, -1])
        matrices = emit(graph, aten.flatten.using_ints, groups, 2, 3)
        return emit(graph, aten.flatten.using_ints, matrices, 0, 1)

    def multiply(a: Node, b: Node, columns: int | Node) -> Node:
        product = emit(graph, aten.bmm.default, stack(a), stack(b))
        return emit(graph, aten.view.default, product, [batch, heads, queries, columns])

    scores = multiply(query, emit(graph, aten.transpose.int, key, 2, 3), size_of(key, 2))
    scale = channels**-0.5 if scale is None else float(scale)
    weights = emit(graph, _operators.softmax, scores, mask, scale, is_causal, True)
    return _as_type(multiply(weights, values, size_of(values, 3)), value(node).dtype)
