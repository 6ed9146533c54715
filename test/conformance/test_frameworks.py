"""Under each arithmetic flag, Lutra gives what the real framework gives."""

import lutra
import numpy as np
import pytest
from frameworks import ExecuTorch, LiteRt, OnnxRuntime
from lutra import ChannelQuantization, Quantization, Quantized
from numpy.testing import assert_array_equal

FRAMEWORKS = [LiteRt(), ExecuTorch(), OnnxRuntime()]
CODES = [np.int8, np.uint8]
# The scales of a, b and the output: ties, a model's, and far apart.
SCALES = [
    (1, 1, 1),
    (0.125, 0.125, 0.25),
    (0.5, 0.25, 2),
    (0.1, 0.1, 0.2),
    (0.3, 0.7, 0.1),
    (0.0156863, 0.0117647, 0.0235294),
    (1, 1e-4, 2),
    (0.01, 0.02, 100),
    (0.5, 0.3, 0.001),
    *np.exp2(np.random.default_rng(1).uniform(-8, 0, (40, 3))),
]

each_framework = pytest.mark.parametrize("framework", FRAMEWORKS, ids=lambda each: each.name)
each_dtype = pytest.mark.parametrize("dtype", CODES)


def parameter_sets(framework, *dtypes):
    random = np.random.default_rng(2)
    for trial, scales in enumerate(SCALES):
        sides = []
        for scale, codes in zip(np.float32(scales), map(np.iinfo, dtypes), strict=False):
            sides.append(Quantization(scale, int(random.integers(codes.min, codes.max + 1))))
        if framework.has_limits and trial % 3 == 2:
            sides[-1] = sides[-1]._replace(quant_min=codes.min + 20, quant_max=codes.max - 31)
        yield sides


def every_code(dtype):
    return np.arange(2 ** np.iinfo(dtype).bits).astype(dtype)


def reals_for(scale, dtype=np.int8):
    """Every tie between codes with its neighbours, and values all over the range and past it."""
    reach = 2 ** np.iinfo(dtype).bits + 44
    ties = np.float32((np.arange(-reach, reach) + 0.5) * float(scale))
    spread = np.float32(np.random.default_rng(3).normal(0, reach / 2 * scale, 20000))
    beside = [np.nextafter(ties, np.float32(side)) for side in (-np.inf, np.inf)]
    return np.concatenate([ties, *beside, spread, np.float32([0, 1e6 * scale, -1e6 * scale])])


@each_framework
@pytest.mark.parametrize("dtype", [*CODES, np.int16])
def test_quantize(framework, dtype):
    for [target] in parameter_sets(framework, dtype):
        x = reals_for(target.scale, dtype)
        ours = lutra.quantize(x, target, dtype, arithmetic=framework.arithmetic).codes
        assert_array_equal(ours, framework.convert(x, dtype, None, [target])(), str(target))


@each_framework
@pytest.mark.parametrize("dtype", [*CODES, np.int16])
def test_dequantize(framework, dtype):
    for [source] in parameter_sets(framework, dtype):
        x, source = every_code(dtype), Quantization(*source[:2])
        if dtype == np.int16 and framework.arithmetic == "tflite":
            # It takes no other.
            source = source._replace(zero_point=0)
        ours = lutra.dequantize(Quantized(x, source), arithmetic=framework.arithmetic)
        assert_array_equal(ours, framework.convert(x, np.float32, [source], None)(), str(source))


@each_framework
@each_dtype
@pytest.mark.parametrize("target_dtype", CODES)
def test_requantize(framework, dtype, target_dtype):
    for source, target in parameter_sets(framework, dtype, target_dtype):
        x = Quantized(every_code(dtype), source)
        ours = lutra.quantize(x, target, target_dtype, arithmetic=framework.arithmetic)
        theirs = framework.convert(x.codes, target_dtype, [source], [target])()
        assert_array_equal(ours.codes, theirs, f"{source} to {target}")


@each_dtype
@pytest.mark.parametrize("slope", [0, 0.01, 0.2, 0.5, 1.7, -0.3])
def test_leaky_relu(dtype, slope):
    framework, x = LiteRt(), every_code(dtype)
    for source, target in parameter_sets(framework, dtype, dtype):
        settings = {"quantization": target, "arithmetic": framework.arithmetic}
        ours = lutra.leaky_relu(Quantized(x, source), slope, **settings)
        theirs = framework.leaky_relu(x, slope, source, target)()
        assert_array_equal(ours.codes, theirs, f"{source} to {target}")


@each_framework
@each_dtype
@pytest.mark.parametrize("axis", [0, 1])
def test_per_channel(framework, dtype, axis):
    channels = [Quantization(*side[:2]) for [side] in parameter_sets(framework, dtype)]
    x = np.stack([reals_for(channel.scale) for channel in channels], axis)
    scales, zero_points, *_ = zip(*channels, strict=True)
    quantization = ChannelQuantization(scales, zero_points, axis)
    ours = lutra.quantize(x, quantization, dtype, arithmetic=framework.arithmetic)
    assert_array_equal(ours.codes, framework.convert(x, dtype, None, channels, axis)())
    reals = lutra.dequantize(ours, arithmetic=framework.arithmetic)
    assert_array_equal(reals, framework.convert(ours.codes, np.float32, channels, None, axis)())


@each_dtype
@pytest.mark.parametrize(
    ("framework", "name"),
    [(framework, name) for framework in FRAMEWORKS for name in framework.operators],
    ids=lambda each: getattr(each, "name", each),
)
def test_binary_on_every_pair(framework, name, dtype):
    a, b = np.repeat(every_code(dtype), 256), np.tile(every_code(dtype), 256)
    for sides in parameter_sets(framework, dtype, dtype, dtype):
        operands = map(Quantized, (a, b), sides)
        settings = {"quantization": sides[2], "arithmetic": framework.arithmetic}
        ours = getattr(lutra, name)(*operands, **settings).codes
        theirs = framework.binary(name, a, b, sides)()
        # Quantizing the NaN or infinity of a zero divisor is undefined in the frameworks.
        defined = (b != sides[1].zero_point) | (name not in ("divide", "fmod"))
        assert_array_equal(ours[defined], theirs[defined], str(sides))


@each_dtype
def test_average_pool_as_litert(dtype):
    random, litert = np.random.default_rng(4), LiteRt()
    for trial, [quantization] in enumerate(parameter_sets(litert, dtype)):
        size = random.integers(1, 20 if trial % 5 == 0 else 5, 2)
        stride, extent = random.integers(1, 4, 2), size + random.integers(0, 9, 2)
        x = random.choice(every_code(dtype), (2, *extent, 37))
        # LiteRT's SAME padding puts the odd pixel after the image.
        is_padded = trial % 2
        total = is_padded * np.maximum((extent - 1) // stride * stride + size - extent, 0)
        padding = tuple((each // 2, each - each // 2) for each in total.tolist())
        size, stride = tuple(size.tolist()), tuple(stride.tolist())
        ours = lutra.average_pool(
            Quantized(x, quantization), size, stride, padding, arithmetic="tflite"
        ).codes
        theirs = litert.pool("average", x, quantization, size, stride, is_padded, ours.shape)()
        assert_array_equal(ours, theirs, str((size, stride, padding)))
