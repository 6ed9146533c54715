"""Seeded small programs, full of what a graph rewrite or a kernel can get wrong."""

import copy
import random
import string
from dataclasses import dataclass

import torch
from torch.nn import functional

# A step is a line of Python. $a and $b are earlier values, and $y is the new one. Every program has
# the inputs x and mask and the buffer self.state. The other names with a $ are new constants.
VIEWS = [
    "$y = $a.clone()",
    "$y = $a.contiguous()",
    "$y = $a.unsqueeze(1)",
    "$y = $a.transpose(-1, -2)",
    "$y = $a.transpose(1, 2)",
    "$y = $a.transpose(1, 2).contiguous()",
    "$y = $a.permute(0, 3, 1, 2)",
    "$y = $a.permute(0, 2, 3, 1)",
    "$y = $a.flatten(2).transpose(1, 2)",
    "$y = $a.transpose(1, 2).view($a.shape[0], $a.shape[2], -1)",
    "$y = $a.reshape($a.shape[0], -1)",
    "$y = $a[:, :1]",
    "$y = $a[..., ::2]",
    "$y = $a[0]",
    "$y = $a[:, :1].expand_as($a)",
    "$y = $a.flip(1)",
    "$y = torch.cat([$a, $b], 1)",
    "$y = torch.stack([$a, $a * 2]).sum(0)",
    "$y = $a.contiguous(memory_format=torch.channels_last)",
    "$y = $a.float()",
    "$y = $a.to(x.dtype)",
]
ARITHMETIC = [
    "$y = $a + $b",
    "$y = $a * $b.tanh()",
    "$y = $a * 0.5 + 1",
    "$y = F.silu($a) * $b",
    "$y = F.gelu($a).relu()",
    "$y = $a.mean(1, keepdim=True)",
    "$y = $a.amax(-1, keepdim=True)",
    "$y = torch.where(mask[..., :1], $a, $b)",
    "$y = ($a * 0.25).softmax(-1)",
    "$y = (x + $large_negative).softmax(-1)",
    "$y = (x @ x.mT / 4).masked_fill(~mask, -1e4).softmax(-1)",
    "$y = F.linear($a, $matrix, $row)",
    "$y = F.conv2d($a, $filters)",
    "$y = F.conv2d($a, $windows, padding=1).relu() + $a",
    "$y = F.conv2d($a, $windows[:, :1], stride=2, padding=1, groups=$a.shape[1])",
    "$y = F.conv_transpose2d($a, $windows, stride=2)",
    "$y = F.gelu(F.linear($a, $matrix)) + $b",
    "$y = $a @ $b.mT / 4",
    "$y = F.pad($a, (1, 2), value=0.5)",
    "$y = F.group_norm($a, 1)",
    "$y = F.interpolate($a, (3, 6), mode='bilinear')",
    "$y = F.max_pool2d($a, 2)",
    "$y = F.avg_pool2d($a, 2)",
    "$y = F.interpolate($a, scale_factor=2)",
]
MUTATIONS = [
    "$y = self.state.clone(); self.state.copy_(x[:, :, :2] * 2)",
    "self.state.add_($a[:, :, :2]); $y = self.state",
    "self.state[:, :, 0] = $a[:, :, 1]; $y = self.state * 1",
    "$y = x.clone(); x.mul_(2)",
    "$y = $a.clone(); $y[:, 0] += 1",
    "$y = $a + 1; $a.neg_()",
]
NORMS = [
    "$y = F.layer_norm($a, $row.shape)",
    "$y = F.layer_norm($a + $b, $row.shape, $row, $bias)",
    "$y = F.layer_norm($a, $row.shape, None, $bias, eps=0.5)",
    "$y = F.layer_norm($a, $a.shape[-2:])",
    "$y = F.rms_norm($a * 2**-6, $row.shape)",
    "$y = F.rms_norm($a, $row.shape, $row, 1e-5)",
    "$y = F.rms_norm($a, $row.shape, $row.float())",
    "$y = $a * torch.rsqrt($a.pow(2).mean(-1, keepdim=True) + 1e-3)",
    "$y = $row * (($a * $a).mean(-1, keepdim=True).add(0.1).rsqrt() * $a)",
    "$y = $a * ($a.pow(2).mean(-2, keepdim=True) + 1).rsqrt()",
    "$y = $a * ($b.pow(2).mean(-1, keepdim=True) + 1).rsqrt()",
]
ATTENTION = [
    "$y = attend($a, $b, $b)",
    "$y = attend($a, $b, $b, mask)",
    "$y = attend($a, $a, $b, mask[0, 0], scale=0.3)",
    "$y = attend($a, $b, $a, mask[:, :, :1])",
    "$y = attend($a, $b, $b, torch.where(mask, 0.5, -torch.inf).to($a.dtype))",
    "$y = attend($a, $b, $b, is_causal=True)",
    "$y = attend($a, $b[:, :1], $b[:, :1], mask, enable_gqa=True)",
    "$y = attend($a, $b[:, :2], $b[:, :2], is_causal=True, enable_gqa=True)",
    "$y = attend($a, self.state, self.state, scale=1.0)",
    "$y = attend(x * 128, x * 128, $a)",
    "$y = attend(*[$a.transpose(1, 2)] * 3)",
]
KINDS = VIEWS, VIEWS, ARITHMETIC, ARITHMETIC, MUTATIONS, NORMS, ATTENTION


class Model(torch.nn.Module):
    def __init__(self, state):
        super().__init__()
        self.register_buffer("state", state)
        self.source = ""

    def forward(self, x, mask):
        names = {"torch": torch, "F": functional, "self": self, "x": x, "mask": mask}
        names["attend"] = functional.scaled_dot_product_attention
        exec(self.source, names)
        return names["outputs"]


@dataclass
class Program:
    model: Model
    # The inputs of several calls in a row, which share the model's state.
    calls: list
    dynamic_shapes: tuple | None
    has_norm_or_attention: bool = False

    def __str__(self):
        x = self.calls[0][0]
        kind = "dynamic" if self.dynamic_shapes else "static"
        return f"x: {x.dtype}, {kind} shape {[*x.shape]}, strides {x.stride()}\n{self.model.source}"

    def export(self):
        model, inputs = copy.deepcopy((self.model, self.calls[0]))
        return torch.export.export(model, inputs, dynamic_shapes=self.dynamic_shapes)

    def run_eagerly(self):
        """For each call: x as the call leaves it, and then the outputs."""
        model, calls = copy.deepcopy((self.model, self.calls))
        results = []
        for x, mask in calls:
            outputs = model(x, mask)
            results.append([tensor.clone() for tensor in (x, *outputs)])
        return results


def _inputs(shape, dtype, layout):
    x = torch.randn(shape).to(dtype).contiguous(memory_format=layout)
    mask = torch.rand(shape[0], 1, shape[2], shape[2]) < 0.7
    # One query sees no key.
    mask[0, 0, 1] = False
    return x, mask


def _constants(like):
    channels, width = like.shape[min(1, like.dim() - 1)], like.shape[-1]
    constants = {
        "row": torch.randn(width),
        "bias": torch.randn(width),
        "matrix": torch.randn(width, width) / width**0.5,
        "filters": torch.randn(channels, channels, 1, 1) / channels**0.5,
        "windows": torch.randn(channels, channels, 3, 3) / (3 * channels**0.5),
        # In 16 bits, adding it rounds the other addend away.
        "large_negative": torch.tensor([-65504.0]),
    }
    return {name: tensor.to(like.dtype) for name, tensor in constants.items()}


def generate(seed):
    choices = random.Random(seed)
    torch.manual_seed(seed)
    dtype = choices.choice([torch.float32, torch.float32, torch.float16, torch.bfloat16])
    layout = torch.channels_last if choices.random() < 0.25 else torch.contiguous_format
    batch, heads, width = (choices.choice(sizes) for sizes in ([1, 2], [1, 2, 3, 4], [4, 8]))
    # No length equals another size, which would let a step fit only by chance.
    lengths, dynamic_shapes = [5, 5, 5], None
    if choices.random() < 0.25:
        length = torch.export.Dim.DYNAMIC(min=5, max=11)
        lengths, dynamic_shapes = [7, 11, 5], ({2: length}, {2: length, 3: length})
    calls = [_inputs((batch, heads, each, width), dtype, layout) for each in lengths]
    model = Model(_inputs((batch, heads, 2, width), dtype, layout)[0])
    program = Program(model, calls, dynamic_shapes)

    lines, values, step_count = [], {"x": calls[0][0]}, choices.randint(2, 4)
    while len(lines) < step_count:
        # Mostly a chain, so that each step's layout reaches the next.
        a = list(values)[-1] if choices.random() < 0.8 else choices.choice(list(values))
        y, step = f"v{len(lines)}", choices.choice(choices.choice(KINDS))
        names = {"a": a, "b": choices.choice(list(values)), "y": y}
        for name, tensor in _constants(values[a]).items():
            if f"${name}" in step:
                model.register_buffer(f"{name}{len(lines)}", tensor)
                names[name] = f"self.{name}{len(lines)}"
        line = string.Template(step).substitute(names)
        # An earlier value is an output too, so that no rewrite may take it for dead.
        other = f"{choices.choice(list(values))} * 1, " if choices.random() < 0.3 else ""
        model.source = "\n".join([*lines, line, f"outputs = [{other}{y}.unsqueeze(0)]"])
        try:
            values[y] = program.run_eagerly()[0][-1][0]
        except (RuntimeError, IndexError, ValueError):
            continue  # The step does not fit these shapes or dtypes.
        lines.append(line)
        program.has_norm_or_attention |= step in NORMS + ATTENTION
    return program
