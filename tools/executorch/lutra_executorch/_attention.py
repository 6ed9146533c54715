"""Turns scaled_dot_product_attention into lutra::attention."""

import torch
from torch._prims_common import is_contiguous_or_false
from torch.fx import Node

from lutra_executorch import _operators
from lutra_executorch._graph import FLOATS, are_same, arguments, aten, emit, value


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


def rewrite_attention(node: Node) -> Node | None:
    if not _is_supported(node):
        return None
    query, key, values, mask, _, is_causal, scale, _ = arguments(node)
    scale = value(query).shape[3] ** -0.5 if scale is None else float(scale)
    # A projection gives [batch, tokens, heads, channels], and ExecuTorch would copy to transpose
    # that. So it is transposed back, and the backend finds that the two cancel.
    is_token_major = not is_contiguous_or_false(value(key))

    def turned(x: Node) -> Node:
        return emit(node.graph, aten.transpose.int, x, 1, 2) if is_token_major else x

    tensors = map(turned, (query, key, values))
    return turned(
        emit(node.graph, _operators.attention, *tensors, mask, scale, is_causal, is_token_major)
    )
