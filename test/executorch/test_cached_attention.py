"""Compares Lutra's kernel for llama::custom_sdpa with the stock one and with PyTorch."""

import lutra_executorch
import pytest
import torch
from executorch.exir import EdgeCompileConfig, to_edge
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401 (registers custom_sdpa)
from executorch.runtime import Runtime

CACHE = 40


class Attention(torch.nn.Module):
    def forward(self, query, keys, values, position, mask):
        start = position.item()
        torch._check(start >= 0)
        return (
            torch.ops.llama.custom_sdpa(query, keys, values, start, None, 0, True),
            torch.ops.llama.custom_sdpa(query, keys, values, 0, mask, 0, False, 0.3),
        )


def inputs_at(start, tokens, dtype):
    query, keys, values = (
        torch.randn(2, *shape, 16).to(dtype) for shape in [(tokens, 6), (CACHE, 2), (CACHE, 2)]
    )
    mask = torch.randn(tokens, CACHE).masked_fill(torch.rand(tokens, CACHE) < 0.3, -torch.inf)
    return query, keys, values, torch.tensor([start]), mask


def in_pytorch(query, keys, values, position, mask):
    heads = [x.transpose(1, 2).double() for x in (query, keys, values)]
    causal = torch.ones(mask.shape, dtype=torch.bool).tril(int(position))
    attend = torch.nn.functional.scaled_dot_product_attention
    return [
        attend(*heads, each, scale=scale, enable_gqa=True).transpose(1, 2).to(query.dtype)
        for each, scale in [(causal, None), (mask.double(), 0.3)]
    ]


@pytest.mark.parametrize(("dtype", "bound"), [(torch.float32, 1e-5), (torch.bfloat16, 2**-5)])
def test_any_tokens_at_any_position(dtype, bound):
    torch.manual_seed(0)
    length = torch.export.Dim("tokens", max=CACHE - 1)
    shapes = {1: length}, None, None, None, {0: length}
    program = torch.export.export(Attention(), inputs_at(0, 5, dtype), dynamic_shapes=shapes)
    edge = to_edge(program, compile_config=EdgeCompileConfig(_check_ir_validity=False))
    file, methods = edge.to_executorch().buffer, []
    for choose in lutra_executorch.unregister, lutra_executorch.register:
        choose()
        methods.append(Runtime.get().load_program(file).load_method("forward"))
    before = lutra_executorch.report()["llama::custom_sdpa.out"].taken
    cases = (0, 39), (0, 1), (7, 12), (39, 1)
    for start, tokens in cases:
        inputs = inputs_at(start, tokens, dtype)
        stock, actual = (method.execute(inputs) for method in methods)
        for expected in stock, in_pytorch(*inputs):
            torch.testing.assert_close(actual, expected, rtol=0, atol=bound)
    assert lutra_executorch.report()["llama::custom_sdpa.out"].taken == before + 2 * len(cases)
