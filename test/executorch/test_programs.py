"""Runs exported programs through the Python package, on the stock kernels and on Lutra's."""

import lutra_executorch
import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge, to_edge_transform_and_lower
from executorch.runtime import Runtime
from lutra_executorch import _attention
from lutra_executorch.export import lower
from torch import nn
from torch.nn import functional

WIDTH, HEADS, VOCABULARY = 32, 4, 50


class Transformer(nn.Module):
    """One layer, written as the transformers library writes one."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.project, self.gate = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, 2 * WIDTH)
        self.weight = nn.Parameter(torch.randn(WIDTH))
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, tokens):
        x = self.embedding(tokens)
        parts = self.project(x).view(2, -1, 3 * HEADS, WIDTH // HEADS).transpose(1, 2)
        # Token 0 is padding. Its own row is hidden whole.
        mask = (tokens != 0)[:, None, None, :] & (tokens != 0)[:, None, :, None]
        heads = functional.scaled_dot_product_attention(*parts.chunk(3, 1), attn_mask=mask)
        x = x + heads.transpose(1, 2).reshape(2, -1, WIDTH)
        normed = self.weight * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-5))
        gate, up = self.gate(normed).chunk(2, -1)
        return self.norm(x + functional.silu(gate) * up * 0.5)


def export_transformer():
    torch.manual_seed(0)
    model = Transformer().eval().requires_grad_(False)
    length = torch.export.Dim("length", min=2, max=40)
    return model, torch.export.export(model, (tokens(9),), dynamic_shapes=({1: length},))


def tokens(length):
    return torch.randint(1, VOCABULARY, (2, length)) * (torch.arange(length) < length - 1)


def load(edge, uses_lutra):
    (lutra_executorch.register if uses_lutra else lutra_executorch.unregister)()
    return Runtime.get().load_program(edge.buffer).load_method("forward")


def run(method, *inputs):
    """The outputs, and how many calls of each operator Lutra took and left."""
    before = lutra_executorch.report()
    outputs = method.execute(inputs)
    after = lutra_executorch.report()
    taken = {name: after[name].taken - before[name].taken for name in after}
    left = {name: after[name].left - before[name].left for name in after}
    return outputs, *({name: n for name, n in counts.items() if n} for counts in (taken, left))


def fused_calls(taken):
    return {name[7:-4]: count for name, count in taken.items() if name.startswith("lutra::")}


def test_an_unchanged_program_runs_on_lutra_at_any_length():
    _, program = export_transformer()
    edge = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).to_executorch()
    stock, ours = load(edge, False), load(edge, True)
    for length in (40, 2, 17):
        x = tokens(length)
        expected, taken, left = run(stock, x)
        assert not taken and not left
        actual, taken, left = run(ours, x)
        torch.testing.assert_close(actual, expected)
        names = "embedding.out", "where.self_out", "eq.Scalar_out", "native_layer_norm.out"
        assert {f"aten::{name}" for name in names} <= taken.keys()
        assert not left


def test_the_helper_fuses_a_transformer_of_any_length():
    model, program = export_transformer()
    nodes = str(program.graph)
    method = load(lower(program).to_executorch(), True)
    assert str(program.graph) == nodes
    for length in (40, 2, 17):
        x = tokens(length)
        (actual,), taken, left = run(method, x)
        torch.testing.assert_close(actual, model(x))
        fused = {"softmax": 1, "add_and_normalize": 1, "normalize": 1, "elementwise": 1}
        assert fused_calls(taken) == fused
        assert "aten::expand_copy.out" not in taken and not left


class Patterns(nn.Module):
    """What the helper fuses, and what only looks like it."""

    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(8, 8).requires_grad_(False)

    def forward(self, x, keys, mask):
        attend = functional.scaled_dot_product_attention
        shared = x.exp()
        return (
            attend(x, x[:, :2], x[:, :2], is_causal=True, enable_gqa=True),
            attend(x, keys, keys, attn_mask=mask, scale=0.3),
            attend(x, keys, keys, is_causal=True),
            (x @ keys.mT / 4 + mask).softmax(-1),
            (x * 2).softmax(1),
            functional.rms_norm(x.transpose(1, 2), (8,)),
            functional.layer_norm(x + x[0, 0], (8,)),
            functional.layer_norm(x, (6, 8)),
            x * (x.pow(2).mean(-2, keepdim=True) + 1).rsqrt(),
            functional.gelu(x - 1, approximate="tanh") ** 2 / torch.add(x.abs(), shared, alpha=2),
            shared,
            self.linear(self.linear(x).relu()),
            x.clone(),
        )


def test_the_helper_keeps_the_meaning_of_each_pattern(monkeypatch):
    # So that the first two attentions are split in two, and in four.
    monkeypatch.setattr(_attention, "MOST_CACHED_SCORES", 2 * 6 * 6 * 4)
    torch.manual_seed(0)
    inputs = torch.randn(1, 4, 6, 8), torch.randn(1, 4, 9, 8), torch.randn(6, 9)
    model = Patterns()
    method = load(lower(torch.export.export(model, inputs)).to_executorch(), True)
    actual, taken, _ = run(method, *inputs)
    torch.testing.assert_close(actual, list(model(*inputs)))
    assert fused_calls(taken) == {"softmax": 2 + 4 + 1, "normalize": 2, "elementwise": 2}


class Quantizes(nn.Module):
    def forward(self, x):
        limits = 0.05, 3, -128, 127, torch.int8
        codes = torch.ops.quantized_decomposed.quantize_per_tensor(x, *limits)
        y = torch.ops.quantized_decomposed.dequantize_per_tensor(codes, *limits)
        return *y.topk(2), *y.split(4, 1), y.double().neg()


def test_the_report_says_what_was_left_and_why():
    x = torch.linspace(-7, 5, 21).view(3, 7)
    edge = to_edge(torch.export.export(Quantizes(), (x,))).to_executorch()
    expected = run(load(edge, False), x)[0]
    actual, taken, left = run(load(edge, True), x)
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)
    assert taken.keys() == {
        "quantized_decomposed::quantize_per_tensor.out",
        "quantized_decomposed::dequantize_per_tensor.out",
        "aten::topk.values",
        "aten::split_with_sizes_copy.out",
    }
    assert left == {"dim_order_ops::_to_dim_order_copy.out": 1, "aten::neg.out": 1}
    assert "dtype" in lutra_executorch.report()["aten::neg.out"].reason
    assert not lutra_executorch.report()["aten::convolution.out"].is_offered


@pytest.fixture(autouse=True)
def _registered():
    assert lutra_executorch.register() == lutra_executorch.register() == 159
