"""Turns a layer norm or an RMS norm over the last axis into lutra::normalize."""

import torch
from torch.fx import Node

from lutra_executorch import _operators
from lutra_executorch._graph import (
    FLOATS,
    MAX_RANK,
    are_same,
    arguments,
    aten,
    emit,
    is_call,
    value,
)

_FP32 = torch.finfo(torch.float32)


def _is_row_of(row: object, x: Node) -> bool:
    tensor = value(row) if isinstance(row, Node) else None
    return (
        isinstance(tensor, torch.Tensor)
        and tensor.dtype == value(x).dtype
        and are_same(tensor.shape, value(x).shape[-1:])
    )


def _normalize(
    x: Node, weight: Node | None, bias: Node | None, is_centered: bool, epsilon: object
) -> Node | None:
    """None if the kernel would refuse these arguments."""
    is_supported = (
        value(x).dtype in FLOATS
        and 0 < value(x).dim() <= MAX_RANK
        and all(row is None or _is_row_of(row, x) for row in (weight, bias))
    )
    if not is_supported or not isinstance(epsilon, float | int) or not 0 <= epsilon <= _FP32.max:
        return None
    return emit(x.graph, _operators.normalize, x, None, weight, bias, is_centered, float(epsilon))


def rewrite_layer_norm(node: Node) -> Node | None:
    x, shape, weight, bias, epsilon, _ = arguments(node)
    return _normalize(x, weight, bias, True, epsilon) if len(shape) == 1 else None


def rewrite_rms_norm(node: Node) -> Node | None:
    x, shape, weight, epsilon = arguments(node)
    # PyTorch computes 16-bit norms in fp32, and so takes fp32's epsilon for those too.
    epsilon = _FP32.eps if epsilon is None else epsilon
    return _normalize(x, weight, None, False, epsilon) if len(shape) == 1 else None


def _epsilon_of(factor: object, x: Node) -> object:
    """If the factor is rsqrt(mean(x ** 2, -1, keepdim=True) + epsilon), and otherwise None."""
    if not isinstance(factor, Node) or not is_call(factor, aten.rsqrt.default):
        return None
    if not is_call(factor.args[0], aten.add.Tensor):
        return None
    mean, epsilon, alpha = arguments(factor.args[0])
    if not is_call(mean, aten.mean.dim) or alpha != 1:
        return None
    square, axes, keeps_axis, dtype = arguments(mean)
    is_square = (is_call(square, aten.pow.Tensor_Scalar) and square.args == (x, 2)) or (
        is_call(square, aten.mul.Tensor) and square.args == (x, x)
    )
    is_along_rows = keeps_axis and axes in ([-1], [value(x).dim() - 1])
    return epsilon if is_square and is_along_rows and dtype is None else None


def rewrite_product(node: Node) -> Node | None:
    """An RMS norm that is written out, and then its weight.

    Only in fp32: in 16 bits the model rounds each step, and the kernel would not.
    """
    for x, factor in (node.args, node.args[::-1]):
        if not isinstance(x, Node) or getattr(value(x), "dtype", None) != torch.float32:
            continue
        if (epsilon := _epsilon_of(factor, x)) is not None:
            return _normalize(x, None, None, False, epsilon)
        is_bare = is_call(x, _operators.normalize) and x.args[2:4] == (None, None)
        if is_bare and _is_row_of(factor, x) and factor < x:
            # In the old norm's place, since a custom operator may overwrite its input after that.
            with node.graph.inserting_before(x):
                return _normalize(x.args[0], factor, None, *x.args[4:])
    return None
