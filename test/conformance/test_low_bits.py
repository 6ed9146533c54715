"""Small floats, 4-bit codes, blocks and chosen parameters equal those of running code."""

import gguf
import lutra
import ml_dtypes
import numpy as np
import pytest
import torch
from frameworks import ExecuTorch, OnnxRuntime
from huggingface_hub import hf_hub_download
from lutra import BlockQuantization, Quantization
from numpy.testing import assert_array_equal
from onnx_nodes import packed, unpacked
from random_tensors import BFLOAT16, to_numpy
from safetensors.torch import load_file

SMALL_FLOATS = ["float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"]
each_small_float = pytest.mark.parametrize("name", SMALL_FLOATS)


def every_value(name):
    return np.arange(2 ** ml_dtypes.finfo(name).bits).astype(np.uint8).view(name)


def around_ties(name):
    """Each value, each point halfway between two or past the last, and their neighbours in fp32."""
    values = every_value(name).astype(np.float32)
    values = np.unique(abs(values[np.isfinite(values)]))
    values = np.append(values, 2 * values[-1] - values[-2])
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2])
    bits = points.view(np.uint32)[:, None] + np.uint32([0, 1, 2, 2**32 - 1, 2**32 - 2])
    return np.concatenate([bits, bits ^ 2**31]).ravel().view(np.float32)


def assert_same_floats(ours, theirs):
    """To the bit, but NaNs are all alike."""
    is_nan = np.isnan(theirs.astype(np.float32))
    assert_array_equal(np.isnan(ours.astype(np.float32)), is_nan)
    assert_array_equal(ours[~is_nan].view(np.uint8), theirs[~is_nan].view(np.uint8))


@each_small_float
@pytest.mark.parametrize("source", [np.float16, BFLOAT16, np.float32], ids=str)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_to_a_small_float(name, source):
    x = around_ties(name) if source is np.float32 else np.arange(2**16).astype("u2").view(source)
    assert_same_floats(unpacked(lutra.convert(x, name, saturate=False)), x.astype(name))
    limit = float(ml_dtypes.finfo(name).max)
    clipped = x.astype(np.float32).clip(-limit, limit)
    is_number = ~np.isnan(clipped)
    assert_same_floats(unpacked(lutra.convert(x, name))[is_number], clipped.astype(name)[is_number])


@each_small_float
@pytest.mark.parametrize("target", [np.float16, BFLOAT16, np.float32], ids=str)
def test_from_a_small_float(name, target):
    x = every_value(name)
    assert_same_floats(lutra.convert(packed(x), target), x.astype(np.float32).astype(target))


@pytest.mark.parametrize("name", ["int4", "uint4", "float8_e4m3fn", "float8_e5m2"])
def test_onnx_runtime_per_tensor(name):
    random = np.random.default_rng(1)
    for scale in np.float32([1, 0.1, 0.3, *np.exp2(random.uniform(-8, 4, 20))]):
        side = Quantization(scale, 3 if "int" in name else 0)
        steps = np.arange(-40, 40, dtype=np.float32) / 2 if "int" in name else around_ties(name)
        x = steps[np.isfinite(steps)] * scale
        x = np.concatenate([x, np.nextafter(x, np.float32(0))])
        ours = lutra.dequantize(lutra.quantize(x, side, name, arithmetic="onnx"))
        assert_array_equal(ours, OnnxRuntime().round_trip(x, np.dtype(name), [side])(), str(side))


@pytest.mark.parametrize("name", ["int4", "uint4", "int8", "uint8", "int16"])
@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("block_size", [2, 5, 32, 128])
def test_onnx_runtime_blockwise(name, axis, block_size):
    random, shape = np.random.default_rng(2), [37, 6, 131]
    counts = [-(-n // block_size) if i == axis else n for i, n in enumerate(shape)]
    scales = np.float32(np.exp2(random.uniform(-6, 2, counts)))
    zeros = random.integers(0, 8, counts).astype(name)
    wide = scales.take(np.arange(shape[axis]) // block_size, axis)
    x = np.float32(random.integers(-40, 40, shape) / 2) * wide
    blocks = BlockQuantization(scales, packed(zeros), block_size, axis)
    ours = lutra.dequantize(lutra.quantize(x, blocks, name, arithmetic="onnx"))
    assert_array_equal(ours, OnnxRuntime().blockwise(x, scales, zeros, block_size, axis)())


def ranges():
    """On either side of 0, on one side, and at many sizes."""
    random = np.random.default_rng(3)
    for _ in range(300):
        yield np.float32(
            random.normal(random.choice([-4, 0, 1, 4]), 1, 50) * 10 ** random.uniform(-6, 4)
        )


def test_dynamic_quantize_linear():
    for x in ranges():
        ours = lutra.quantize_rows(x, "uint8", arithmetic="onnx")
        for part in range(3):
            assert_array_equal(ours[part], OnnxRuntime().quantize_dynamically(x, part)())


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_choose_qparams(dtype):
    for x in ranges():
        ours = lutra.choose_quantization(x, dtype, arithmetic="executorch")
        assert ours[:2] == ExecuTorch().choose(x, dtype)


def test_the_full_range_is_pytorchs_symmetric_scheme():
    for x in ranges():
        scheme = {"dtype": torch.qint8, "qscheme": torch.per_tensor_symmetric, "eps": 1e-30}
        observer = torch.ao.quantization.MinMaxObserver(**scheme)
        observer(torch.from_numpy(x))
        ours = lutra.choose_quantization(x, symmetric=True, full_range=True)
        assert ours[:2] == tuple(each.item() for each in observer.calculate_qparams())


@pytest.fixture(scope="module")
def weights():
    """The matrices of every fifth layer, and the start of the embedding."""
    tensors = load_file(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors"))
    layers = tuple(f"model.layers.{layer}." for layer in range(0, 30, 5))
    chosen = [x for name, x in tensors.items() if x.ndim == 2 and name.startswith(layers)]
    assert len(chosen) == 42
    return [to_numpy(x) for x in [*chosen, tensors["model.embed_tokens.weight"][:4096]]]


@pytest.mark.parametrize("name", ["q8_0", "q4_0", "mxfp4"])
def test_gguf_on_real_weights(name, weights):
    kind = gguf.GGMLQuantizationType[name.upper()]
    for x in weights:
        blocks = gguf.quants.quantize(x.astype(np.float32), kind)
        assert_array_equal(lutra.quantize_blocks(x, name), blocks)
        assert_array_equal(lutra.quantize_blocks(x.astype(np.float32), name), blocks)
        assert_array_equal(
            lutra.dequantize_blocks(blocks, name), gguf.quants.dequantize(blocks, kind)
        )
