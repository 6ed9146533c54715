"""Runs exported programs through the Python package, on the stock kernels and on Lutra's."""

import lutra_executorch
import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import ExecutorchBackendConfig, to_edge, to_edge_transform_and_lower
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from executorch.runtime import Runtime
from lutra_executorch.export import lower
from torch import nn
from torch.nn import functional

WIDTH, HEADS, VOCABULARY = 32, 4, 50
attend = functional.scaled_dot_product_attention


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
        heads = attend(*parts.chunk(3, 1), attn_mask=mask)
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
        assert fused_calls(taken) == {"attention": 1, "normalize": 2}
        assert "aten::expand_copy.out" not in taken and not left


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def export(function, *inputs):
    return torch.export.export(Function(function), inputs)


def lower_and_run(function, *inputs):
    outputs, taken, _ = run(load(lower(export(function, *inputs)).to_executorch(), True), *inputs)
    return outputs, fused_calls(taken)


def test_the_helper_rewrites_each_pattern_and_nothing_that_only_looks_like_one():
    def patterns(x, keys, mask):
        heads = x.transpose(1, 2)
        return [
            attend(x, x[:, :2], x[:, :2], is_causal=True, enable_gqa=True),
            attend(x, keys, keys, attn_mask=mask, scale=0.3),
            # This view is valid only for the strides that PyTorch's attention gives.
            attend(heads, heads, heads).transpose(1, 2).view(1, 4, -1),
            functional.rms_norm(heads, (8,)),
            functional.layer_norm(x + x[0, 0], (8,)),
        ]

    def others(x, keys, mask):
        return [
            attend(x, keys, keys, is_causal=True),
            functional.layer_norm(x, (6, 8)),
            x * (x.pow(2).mean(-2, keepdim=True) + 1).rsqrt(),
            # The kernel would refuse these two.
            x * (x.pow(2).mean(-1, keepdim=True) + -1e-3).rsqrt(),
            functional.layer_norm(x[(None,) * 5], (8,)),
        ]

    inputs = torch.randn(1, 4, 6, 8), torch.randn(1, 4, 9, 8), torch.randn(6, 9)
    for function, calls in (patterns, {"attention": 3, "normalize": 2}), (others, {}):
        actual, fused = lower_and_run(function, *inputs)
        torch.testing.assert_close(actual, function(*inputs))
        assert fused == calls


def test_a_copy_of_a_buffer_keeps_its_old_value():
    class Delay(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("a", torch.zeros(2))

        def forward(self, x):
            old = self.a.clone()
            self.a.copy_(x * 2)
            # The norm makes the helper rewrite the program.
            return old.unsqueeze(0), functional.layer_norm(x, (2,))

    edge = lower(torch.export.export(Delay(), (torch.ones(2),)))
    config = ExecutorchBackendConfig(passes=[InitializedMutableBufferPass(["b_a"])])
    method = load(edge.to_executorch(config), True)
    for x, expected in (1.0, 0.0), (2.0, 2.0), (3.0, 4.0):
        assert method.execute([torch.full([2], x)])[0].tolist() == [[expected] * 2]


def test_a_channels_last_input_that_is_made_contiguous():
    x = torch.arange(8.0).view(1, 2, 2, 2).contiguous(memory_format=torch.channels_last)
    (actual,), _ = lower_and_run(lambda x: x.contiguous().unsqueeze(1) + 1, x)
    assert actual.flatten().tolist() == [1, 2, 3, 4, 5, 6, 7, 8]


def test_a_norm_of_the_patches_of_an_hwc_image():
    class Patches(nn.Conv2d):
        def forward(self, x):
            return functional.layer_norm(super().forward(x).flatten(2).transpose(1, 2), (8,))

    model, x = (
        Patches(3, 8, 2, 2).requires_grad_(False),
        torch.randn(1, 4, 4, 3).permute(0, 3, 1, 2),
    )
    (actual,), _ = lower_and_run(model, x)
    torch.testing.assert_close(actual, model(x), rtol=0, atol=1e-6)


def test_16_bit_attention_keeps_its_scores_in_fp32():
    large = torch.full([1, 1, 2, 64], 32.0, dtype=torch.float16)
    (actual,), fused = lower_and_run(lambda x: attend(x, x, x / 32), large)
    assert actual.eq(1).all() and fused == {"attention": 1}
    # Scores in bf16 would be off by 1 or more.
    q, k, v = (torch.randn(1, 2, 16, 64).add(offset).bfloat16() for offset in (8, 8, 0))
    (actual,), fused = lower_and_run(attend, q, k, v)
    expected = attend(q.double(), k.double(), v.double())
    torch.testing.assert_close(actual.double(), expected, rtol=2**-8, atol=1e-3)
    assert fused == {"attention": 1}


def test_a_16_bit_sum_is_rounded_before_its_softmax():
    x, mask = torch.tensor([0, 1, 2, 8]).half(), torch.full([4], -65504).half()
    (actual,), _ = lower_and_run(lambda x, mask: (x + mask).softmax(-1), x, mask)
    assert actual.tolist() == [0.25] * 4


def test_the_default_epsilon_does_not_follow_the_default_dtype():
    torch.set_default_dtype(torch.bfloat16)
    try:
        (actual,), fused = lower_and_run(nn.RMSNorm(8), torch.full([8], 0.02))
    finally:
        torch.set_default_dtype(torch.float32)
    assert actual.tolist() == [1] * 8 and fused == {"normalize": 1}


def test_the_helper_takes_the_arguments_of_the_stock_lowering():
    inputs = {"prefill": torch.randn(3, 8), "decode": torch.randn(1, 8)}
    model = nn.Sequential(nn.LayerNorm(8), nn.ReLU()).requires_grad_(False)
    programs = {name: torch.export.export(model, (x,)) for name, x in inputs.items()}
    partitioners = {"prefill": [XnnpackPartitioner()], "decode": []}
    for options in {}, {"partitioner": partitioners, "constant_methods": {"width": 8}}:
        program = Runtime.get().load_program(lower(programs, **options).to_executorch().buffer)
        assert program.method_names == {*inputs, *options.get("constant_methods", [])}
        for name, x in inputs.items():
            (actual,), taken, _ = run(program.load_method(name), x)
            torch.testing.assert_close(actual, model(x))
            assert fused_calls(taken) == {"normalize": 1}
            assert ("aten::relu.out" in taken) == (name == "decode" and bool(options))


def test_a_convolutional_backbone_stays_in_one_delegate():
    layers = nn.Conv2d(3, 4, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(4, 4, 1), nn.LayerNorm(3)
    edge = lower(export(nn.Sequential(*layers), torch.randn(1, 3, 8, 8))).to_executorch()
    (plan,) = edge.executorch_program.execution_plan
    assert [delegate.id for delegate in plan.delegates] == ["LutraBackend"]
    assert [operator.name for operator in plan.operators] == ["lutra::normalize"]


def test_joining_channels_last_tensors_is_refused_as_on_the_stock_kernels():
    x = torch.arange(12.0).view(1, 3, 2, 2).contiguous(memory_format=torch.channels_last)
    edge = to_edge(export(lambda x: torch.stack([x, x * 2]).sum(0), x)).to_executorch()
    for uses_lutra in False, True:
        with pytest.raises(RuntimeError, match="0x12"):
            load(edge, uses_lutra).execute([x])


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
    assert not lutra_executorch.report()["aten::cummin.out"].is_offered


@pytest.fixture(autouse=True)
def _registered():
    torch.manual_seed(0)
    assert lutra_executorch.register() == lutra_executorch.register() >= 170
