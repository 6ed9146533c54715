"""The operators that lower() writes, as PyTorch knows them: their schemas, and what they compute.

.pte files store these schemas, so they must not change. See docs/executorch.md.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_library = torch.library.Library("lutra", "DEF")


def _define(arguments: str, fake: Callable[..., Tensor]) -> Callable[[Callable[..., Tensor]], Any]:
    """ExecuTorch calls the form that takes its output as an argument."""

    def define(function: Callable[..., Tensor]) -> Any:
        name = function.__name__
        _library.define(f"{name}({arguments}) -> Tensor")
        _library.define(f"{name}.out({arguments}, *, Tensor(a!) out) -> Tensor(a!)")
        _library.impl(name, function, "CompositeExplicitAutograd")
        torch.library.register_fake(f"lutra::{name}", fake, lib=_library)
        return getattr(torch.ops.lutra, name).default

    return define


def _like_input(x: Tensor, *_: object) -> Tensor:
    return x.new_empty(x.shape)


def _like_query(query: Tensor, _key: Tensor, value: Tensor, *_: object) -> Tensor:
    return query.new_empty((*query.shape[:3], value.shape[3]))


@_define(
    "Tensor query, Tensor key, Tensor value, Tensor? mask, float scale, bool is_causal, "
    "bool is_token_major",
    _like_query,
)
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    scale: float,
    is_causal: bool,
    is_token_major: bool,
) -> Tensor:
    axis = 1 if is_token_major else 2
    heads = (x.transpose(axis, 2) for x in (query, key, value))
    result = torch.nn.functional.scaled_dot_product_attention(
        *heads, mask, is_causal=is_causal, scale=scale, enable_gqa=True
    )
    return result.transpose(axis, 2).contiguous()


@_define(
    "Tensor input, Tensor? residual, Tensor? weight, Tensor? bias, bool is_centered, float epsilon",
    _like_input,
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
