"""The fused operators as PyTorch knows them: their schemas, and what they compute."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten

# The values of lutra.h's enumerators, which never change.
UNARY_STEP, BINARY_STEP, CONSTANT_STEP = 0, 1, 2
APPROXIMATE_GELU = 2
UNARY = {
    aten.abs.default: 1,
    aten.cos.default: 7,
    aten.erf.default: 11,
    aten.exp.default: 12,
    aten.gelu.default: 14,
    aten.hardswish.default: 15,
    aten.log.default: 17,
    aten.neg.default: 18,
    aten.reciprocal.default: 20,
    aten.rsqrt.default: 21,
    aten.sigmoid.default: 22,
    aten.silu.default: 24,
    aten.sin.default: 25,
    aten.sqrt.default: 27,
    aten.tanh.default: 28,
}
BINARY = {
    aten.add.Tensor: 0,
    aten.sub.Tensor: 1,
    aten.mul.Tensor: 2,
    aten.div.Tensor: 3,
    aten.maximum.default: 4,
    aten.minimum.default: 5,
    aten.pow.Tensor_Scalar: 11,
}

_library = torch.library.Library("lutra", "DEF")


def _define(arguments: str, *outputs: str) -> Callable[[Callable[..., Any]], Any]:
    """ExecuTorch calls the form that has the outputs as arguments."""

    def define(function: Callable[..., Any]) -> Any:
        name = function.__name__
        written = [f"Tensor({letter}!)" for letter in "ab"[: len(outputs)]]
        named = ", ".join(map(" ".join, zip(written, outputs, strict=True)))
        _library.define(f"{name}({arguments}) -> ({', '.join('Tensor' for _ in outputs)})")
        _library.define(f"{name}.out({arguments}, *, {named}) -> ({', '.join(written)})")
        _library.impl(name, function, "CompositeExplicitAutograd")
        torch.library.register_fake(f"lutra::{name}", function, lib=_library)
        return getattr(torch.ops.lutra, name).default

    return define


@_define("Tensor input, Tensor? mask, float scale, bool is_causal, bool hidden_rows_zero", "out")
def softmax(
    x: Tensor, mask: Tensor | None, scale: float, is_causal: bool, hidden_rows_zero: bool
) -> Tensor:
    logits = x.float() * scale
    if mask is not None:
        logits = logits.where(mask, -torch.inf) if mask.dtype == torch.bool else logits + mask
    if is_causal:
        rows, columns = x.shape[-2:]
        kept = torch.ones(rows, columns, dtype=torch.bool).tril(columns - rows)
        logits = logits.where(kept, -torch.inf)
    result = logits.softmax(-1)
    if hidden_rows_zero:
        result = result.masked_fill(logits.isneginf().all(-1, keepdim=True), 0)
    return result.to(x.dtype).contiguous()


def _normalize(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, is_centered: bool, epsilon: float
) -> Tensor:
    y = x.float() - x.float().mean(-1, keepdim=True) if is_centered else x.float()
    y = y * (y.square().mean(-1, keepdim=True) + epsilon).rsqrt()
    y = y if weight is None else y * weight
    return (y if bias is None else y + bias).to(x.dtype).contiguous()


_NORM = "Tensor? weight, Tensor? bias, bool is_centered, float epsilon"


@_define(f"Tensor input, Tensor? residual, {_NORM}", "out")
def normalize(x: Tensor, residual: Tensor | None, *norm: Any) -> Tensor:
    return _normalize(x if residual is None else x + residual, *norm)


@_define(f"Tensor input, Tensor residual, {_NORM}", "out", "sum")
def add_and_normalize(x: Tensor, residual: Tensor, *norm: Any) -> tuple[Tensor, Tensor]:
    total = (x + residual).contiguous()
    return _normalize(total, *norm), total


@_define("Tensor[] inputs, int[] steps, float[] constants", "out")
def elementwise(inputs: Sequence[Tensor], steps: Sequence[int], constants: list[float]) -> Tensor:
    """A step is four integers: its kind, its operator, and two earlier values or a constant."""
    unary = {number: target for target, number in UNARY.items()}
    unary[APPROXIMATE_GELU] = lambda x: aten.gelu(x, approximate="tanh")
    binary = {number: target.overloadpacket for target, number in BINARY.items()}
    values: list[Any] = list(inputs)
    for first in range(0, len(steps), 4):
        kind, number, a, b = steps[first : first + 4]
        if kind == CONSTANT_STEP:
            values.append(constants[a])
        elif kind == UNARY_STEP:
            values.append(unary[number](values[a]))
        else:
            values.append(binary[number](values[a], values[b]))
    return values[-1]
