"""The operators that lower() writes, as PyTorch knows them: their schemas, and what they compute.

.pte files store these schemas, so they must not change. See docs/executorch.md.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_library = torch.library.Library("lutra", "DEF")


def _define(arguments: str) -> Callable[[Callable[..., Tensor]], Any]:
    """ExecuTorch calls the form that takes its output as an argument."""

    def define(function: Callable[..., Tensor]) -> Any:
        name = function.__name__
        _library.define(f"{name}({arguments}) -> Tensor")
        _library.define(f"{name}.out({arguments}, *, Tensor(a!) out) -> Tensor(a!)")
        _library.impl(name, function, "CompositeExplicitAutograd")
        torch.library.register_fake(f"lutra::{name}", _like_input, lib=_library)
        return getattr(torch.ops.lutra, name).default

    return define


def _like_input(x: Tensor, *_: object) -> Tensor:
    return x.new_empty(x.shape)


@_define("Tensor input, Tensor? mask, float scale, bool is_causal, bool hidden_rows_zero")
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


@_define(
    "Tensor input, Tensor? residual, Tensor? weight, Tensor? bias, bool is_centered, float epsilon"
)
def normalize(
    x: Tensor,
    residual: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    is_centered: bool,
    epsilon: float,
) -> Tensor:
    y = (x if residual is None else x + residual).float()
    y = y - y.mean(-1, keepdim=True) if is_centered else y
    y = y * (y.square().mean(-1, keepdim=True) + epsilon).rsqrt()
    y = y if weight is None else y * weight
    return (y if bias is None else y + bias).to(x.dtype).contiguous()
