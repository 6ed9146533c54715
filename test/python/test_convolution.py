"""Convolution against PyTorch."""

import lutra
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

torch = pytest.importorskip("torch")
functional = torch.nn.functional


def nchw(x):
    return torch.from_numpy(x).permute(0, 3, 1, 2).double()


def normal(random, *shape):
    return np.float32(random.normal(size=shape))


@pytest.mark.parametrize("seed", range(60))
def test_random_layers(seed):
    random = np.random.default_rng(seed)
    pair = lambda low, high: tuple(int(n) for n in random.integers(low, high + 1, 2))  # noqa: E731
    groups, (inputs, outputs) = int(random.choice([1, 1, 2, 20])), pair(1, 40 if seed % 3 else 2)
    options = {
        "stride": pair(1, 3),
        "padding": pair(0, 2),
        "dilation": pair(1, 2),
        "groups": groups,
    }
    x = normal(random, 2, *pair(7, 12), groups * inputs)
    weight, bias = (
        normal(random, groups * outputs, *pair(1, 4), inputs),
        normal(random, groups * outputs),
    )
    if seed % 2:
        options["output_padding"] = tuple(int(random.integers(n)) for n in options["stride"])
        theirs = nchw(weight).unflatten(0, (groups, outputs)).transpose(1, 2).flatten(0, 1)
        layer, convolve = lutra.ConvTranspose2d, functional.conv_transpose2d
    else:
        layer, convolve, theirs = lutra.Conv2d, functional.conv2d, nchw(weight)
    expected = convolve(nchw(x), theirs, torch.from_numpy(bias).double(), **options)
    assert_allclose(layer(weight, bias, **options)(x), expected.permute(0, 2, 3, 1), atol=1e-4)


def test_activation_residual_views_and_tensors():
    random = np.random.default_rng(1)
    weight, x = normal(random, 48, 3, 3, 32), normal(random, 1, 16, 16, 40)[..., :32]
    residual = normal(random, 48)
    layer = lutra.Conv2d(weight, padding=((1, 0), 1), activation="relu")
    expected = functional.conv2d(functional.pad(nchw(x), (1, 1, 1, 0)), nchw(weight)).relu()
    y = layer(x, residual=residual)
    assert_allclose(y, expected.permute(0, 2, 3, 1).numpy() + residual, atol=2e-4)
    assert_array_equal(layer(torch.from_numpy(x), residual=residual).numpy(), y)
    assert layer.shape == weight.shape
    assert layer.nbytes > 4 * weight.nbytes


def test_quantized_weights():
    random = np.random.default_rng(2)
    codes, x = random.integers(-127, 128, (9, 3, 3, 5), np.int8), normal(random, 2, 6, 7, 5)
    scales = np.float32(random.uniform(0.005, 0.01, 9))
    weight = lutra.Quantized(codes, lutra.ChannelQuantization(scales))
    exact = lutra.Conv2d(codes * scales[:, None, None, None], direct=True)(x)
    assert_array_equal(lutra.Conv2d(weight)(x), exact)
    assert_allclose(lutra.Conv2d(weight, quantize_input="rows")(x), exact, atol=0.15)


@pytest.mark.parametrize(
    ("options", "shape", "words"),
    [
        ({"stride": 0}, (1, 5, 5, 4), "stride"),
        ({"padding": (1, 2, 3)}, (1, 5, 5, 4), "padding is"),
        ({"groups": 4}, (1, 5, 5, 16), "groups is 4"),
        ({}, (1, 4, 5, 5), "5 channels"),
        ({}, (1, 2, 5, 4), "height is 2"),
        ({}, (5, 5, 4), "dimensions"),
    ],
)
def test_errors(options, shape, words):
    with pytest.raises(ValueError, match=words):
        lutra.Conv2d(np.ones((6, 3, 3, 4), np.float32), **options)(np.ones(shape, np.float32))
