"""Convolutions give LiteRT's codes, and whole networks give what LiteRT and PyTorch give."""

import functools
import struct
import subprocess
from pathlib import Path

import classify_image
import cnns
import lutra
import numpy as np
import pytest
from frameworks import LiteRt
from lutra import ChannelQuantization, Conv2d, ConvTranspose2d, Quantization, Quantized
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).parents[2]
KINDS = "convolution", "add", "max_pool", "mean"


@pytest.mark.parametrize("kind", ["dense", "depthwise", "transposed"])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_random_layers_in_litert(kind, dtype):
    random, codes = np.random.default_rng(1), np.iinfo(dtype)
    for trial in range(60):
        size, stride, dilation, multiplier = map(int, random.integers(1, 4, 4))
        channels = int(random.choice([2, 3, 16, 35]))
        outputs, depth = (channels * multiplier, 1) if kind == "depthwise" else (21, channels)
        x = random.integers(0, 256, (2, 17, 20, channels)).astype(dtype)
        weight = random.integers(codes.min + 1, codes.max + 1, (outputs, size, size, depth), dtype)
        bias = random.integers(-5000, 5000, outputs, np.int32)
        # Powers of two make ties.
        exponents = random.uniform(-7, -5, 2 + outputs)
        scales = np.float32(np.exp2(exponents if trial % 2 else np.rint(exponents)))
        # Further from the middle, the outputs would saturate.
        zeros = [int(zero) for zero in random.integers(codes.min + 118, codes.max - 118, 3)]
        source = Quantization(scales[0], zeros[0])
        spread = np.float32(2 ** (weight[0].size.bit_length() // 2))
        target = Quantization(scales[1] * spread, zeros[1])
        if dtype == np.int8:
            ours, theirs = ChannelQuantization(scales[2:]), [*map(Quantization, scales[2:])]
        else:
            ours = Quantization(scales[2], zeros[2])
            theirs = [ours]
        make = functools.partial(
            ConvTranspose2d if kind == "transposed" else Conv2d,
            Quantized(weight, ours),
            bias,
            stride=stride,
            arithmetic="tflite",
        )
        arguments = x, weight, bias, (source, theirs, target), stride
        if kind == "transposed":
            layer, expected = make(), LiteRt().transposed_convolution(*arguments)()
        else:
            layer = make(dilation=dilation, groups=channels // depth)
            expected = LiteRt().convolution(*arguments, dilation)()
        assert len(np.unique(expected)) > 20
        assert_array_equal(layer(Quantized(x, source), quantization=target).codes, expected)


def test_the_example_classifies_as_pytorch_does():
    steps = cnns.load("ResNet-18")
    logits = classify_image.load_resnet()(steps[0].inputs[0].values)[0]
    expected = steps[-1].output.values.ravel()
    assert_allclose(logits, expected, atol=1e-4)
    assert_array_equal(lutra.topk(logits, 5)[1], np.argsort(-expected)[:5])


def quantization(tensor):
    return Quantization(tensor.scale, tensor.zero_point)


def window(step):
    """Its size, its stride and its padding."""
    if step.kind == "convolution":
        return step.size, step.stride, step.size // 2
    return (3, 2, 1) if step.kind == "max_pool" else (step.inputs[0].values.shape[1], 1, 0)


def in_litert(step, inputs):
    sides = [quantization(each) for each in (*step.inputs, step.output)]
    if step.kind == "add":
        return LiteRt().binary("add", *inputs, sides)()
    size, stride, padding = window(step)
    fill = -128 if step.kind == "max_pool" else sides[0].zero_point
    x = np.pad(inputs[0], ((0, 0), *[(padding, padding)] * 2, (0, 0)), constant_values=fill)
    if step.kind != "convolution":
        name = "max" if step.kind == "max_pool" else "average"
        return LiteRt().pool(name, x, sides[0], (size, size), (stride, stride))()
    weight, scales, bias = step.int8
    sides.insert(1, [*map(Quantization, scales)])
    return LiteRt().convolution(x, weight, bias, sides, stride)()


@functools.cache
def litert_codes(name):
    steps = cnns.load(name)
    codes = {steps[0].inputs[0]: steps[0].inputs[0].codes()}
    for step in steps:
        codes[step.output] = in_litert(step, [codes[each] for each in step.inputs])
    return codes


def described(step, codes):
    """What run_int8_step.c reads."""
    first, last = step.inputs[0], step.output
    sizes = *first.values.shape[2:], *last.values.shape[2:], *window(step), step.groups
    parts = [struct.pack("9I", KINDS.index(step.kind), *sizes)]
    for each in (first, step.inputs[-1], last):
        parts.append(struct.pack("ifii", each.zero_point, each.scale, 0, 0))
    parts += [codes[each] for each in step.inputs]
    return b"".join(map(bytes, [*parts, *(step.int8 if step.kind == "convolution" else ())]))


def output_of(*command, **options):
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, **options).stdout


def program(architecture, cpu):
    """Builds run_int8_step, and gives the command that runs it."""
    options = ["--config=werror", *[f"--config={architecture}"] * bool(architecture)]
    output_of("bazel", "build", *options, "//test:run_int8_step")
    path = str((ROOT / "bazel-bin/test/run_int8_step").resolve())
    if not architecture:
        return [path]
    qemu, tools = (
        output_of("tools/toolchains/install", name, text=True).strip()
        for name in ("qemu", architecture)
    )
    arm = ["-L", f"{tools}/root/usr/aarch64-linux-gnu", "-cpu", cpu] if cpu else []
    return [f"{qemu}/root/usr/bin/qemu-{architecture}", *arm, path]


@pytest.mark.parametrize(
    ("architecture", "cpu", "isa"),
    [
        ("", "", lutra.isa()),
        ("aarch64", "cortex-a53", "neon"),
        ("aarch64", "cortex-a55", "neon"),
        ("hexagon", "", "hvx"),
    ],
)
@pytest.mark.parametrize("name", ["ResNet-18", "MobileNetV2"])
def test_every_code_of_an_int8_network(name, architecture, cpu, isa):
    command, codes = program(architecture, cpu), litert_codes(name)
    for step in cnns.load(name):
        expected = codes[step.output]
        assert len(np.unique(expected)) > 10
        actual = output_of(*command, input=described(step, codes))
        assert_array_equal(np.frombuffer(actual, np.int8, expected.size), expected.ravel())
        assert actual[expected.size :].decode() == isa
