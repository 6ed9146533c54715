"""What cannot give the right result raises, names its cause, and writes nothing."""

import lutra
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from support import LAYOUTS, random

X, INTS, BYTES = random((2, 3)), random((2, 3), np.int32), random((2, 3), np.int8)
IMAGE, TABLE = random((1, 4, 4, 2)), random((4, 1))
Q = lutra.Quantization(0.5, 1)
CODES, OTHER_CODES = lutra.Quantized(BYTES, Q), lutra.Quantized(BYTES, lutra.Quantization(2))
BY_ROW = lutra.ChannelQuantization([1, 2])
HUGE = np.broadcast_to(X[0, 0], (1 << 30, 1 << 30))


class WithUnits(np.ndarray):
    def __array_ufunc__(self, *arguments, **keywords):
        return NotImplemented


FROM_THE_LIBRARY = [
    (lambda: lutra.exp(INTS), TypeError, "exp does not take int32 to int32; it takes fp32"),
    (lambda: lutra.exp(X.astype(float)), TypeError, "fp64; it must be fp32"),
    (lambda: lutra.exp(X, out=X.astype("f2")), TypeError, "exp does not take fp32 to fp16"),
    (lambda: lutra.add(X, X.T.copy()), ValueError, r"\[2, 3\] and b_shape \[3, 2\] do not broad"),
    (lambda: lutra.add(X, X.T), ValueError, "do not broadcast"),
    (lambda: lutra.sum(X, 2), ValueError, r"is 2; for shape \[2, 3\] it must be at least -2"),
    (lambda: lutra.sum(X, (1, -1)), ValueError, "the axes must be distinct"),
    (lambda: lutra.max(X[:0], 0), ValueError, "max needs an element"),
    (lambda: lutra.topk(X, 4), ValueError, "k is 4"),
    (lambda: lutra.sort(X[0, 0], 1), ValueError, "axis is 1"),
    (lambda: lutra.clip(X, 2, 1), ValueError, "min <= max"),
    (lambda: lutra.take(X, [6]), IndexError, "6"),
    (lambda: lutra.take(X, [1.0]), TypeError, "index_datatype is fp32"),
    (lambda: lutra.sample(X, 1.0), ValueError, "draws"),
    (lambda: lutra.quantize(X, lutra.Quantization(0)), ValueError, "scale is 0"),
    (lambda: lutra.quantize(X, lutra.Quantization(1, 200)), ValueError, "zero_point is 200"),
    (lambda: lutra.quantize(X.T, BY_ROW), ValueError, "it must be channels, 2"),
    (lambda: lutra.exp(X, out=as_strided(X.copy(), X.shape, (4, 4))), ValueError, "overlap"),
    (lambda: lutra.sort(X, out=as_strided(X.copy(), X.shape, (0, 4))), ValueError, "overlap"),
]
OF_ARRAYS = [
    (lambda: lutra.exp(None), TypeError, "x is a NoneType"),
    (lambda: lutra.exp("1"), TypeError, "x is a str"),
    (lambda: lutra.copy(X.astype(np.uint16)), TypeError, "x is uint16; the dtypes that Lutra has"),
    (lambda: lutra.copy(X.astype(np.complex64)), TypeError, "x is complex64"),
    (lambda: lutra.copy(np.zeros(1, "int4")), TypeError, "x is int4; .* in a lutra.Packed"),
    (lambda: lutra.exp(np.ma.masked_less(X, 0)), TypeError, "would ignore its mask"),
    (lambda: lutra.exp(np.ones((1,) * 9, "f")), ValueError, "9 dimensions; it must have at most 8"),
    (lambda: lutra.add(X, INTS), TypeError, "a is float32 and b is int32"),
    (lambda: lutra.concatenate([X, INTS]), TypeError, "must have one dtype"),
    (lambda: lutra.concatenate([]), ValueError, "arrays is empty"),
    (lambda: lutra.where(INTS, X, X), TypeError, "condition is int32"),
    (lambda: lutra.layer_norm(X, X[0, :2]), ValueError, r"weight has shape \(2,\).*\(3,\)"),
    (lambda: lutra.layer_norm(X, bias=INTS[0]), TypeError, "bias is int32; it must be float32"),
    (lambda: lutra.rms_norm(X, residual=X[0]), ValueError, "residual has shape"),
    (lambda: lutra.rms_norm(X[0, 0]), ValueError, "at least 1 dimension"),
    (lambda: lutra.rope(IMAGE, TABLE[:3], TABLE[:3]), ValueError, "cos has shape"),
    (lambda: lutra.rope(IMAGE, *[np.stack([TABLE] * 2)] * 2), ValueError, "cos .* not broadcast"),
    (lambda: lutra.rms_norm(X, residual=X.astype("f2")), TypeError, "residual is float16"),
    (lambda: lutra.exp(X.view(WithUnits)), TypeError, "__array_ufunc__ Lutra would bypass"),
    (lambda: lutra.rope(IMAGE, TABLE, TABLE[:3]), ValueError, "sin has shape"),
    (lambda: lutra.rope(IMAGE, TABLE, TABLE.astype("f2")), TypeError, "sin is float16"),
    (lambda: lutra.sample(X, np.zeros(3, "f")), ValueError, "draws has shape"),
    (lambda: lutra.sample(X, np.zeros(2)), TypeError, "draws is float64"),
    (lambda: lutra.max_pool(X, 2), ValueError, "must have 4 dimensions"),
    (lambda: lutra.lookup(BYTES[0], BYTES), ValueError, r"must have shape \(256,\)"),
    (lambda: lutra.lookup(np.zeros(256, "u1"), INTS), TypeError, "elements of one byte"),
    (lambda: lutra.cumsum(X, dtype=np.int32), TypeError, "convert x first"),
    (lambda: lutra.exp(HUGE), MemoryError, "allocate"),
]
OF_OUT = [
    (lambda: lutra.exp(X, out=X.T.copy()), ValueError, r"out has shape \(3, 2\).*\(2, 3\)"),
    (lambda: lutra.add(X, X, out=INTS), TypeError, "out is int32; the result is float32"),
    (lambda: lutra.less(X, X, out=BYTES), TypeError, "out is int8; the result is bool"),
    (lambda: lutra.sum(X, 0, dtype="f2", out=X[0]), TypeError, "fp16"),
    (lambda: lutra.exp(X, out=LAYOUTS["read-only"](X)), ValueError, "out is read-only"),
    (lambda: lutra.exp(X, out=LAYOUTS["unaligned"](X)), ValueError, "out must be aligned"),
    (lambda: lutra.exp(X, out=LAYOUTS["byte-swapped"](X)), ValueError, "byte order"),
    (lambda: lutra.exp(X, out=X.tolist()), TypeError, "out is a list"),
    (lambda: lutra.copy(X, out=X[0]), ValueError, "does not broadcast"),
    (lambda: lutra.topk(INTS, 3, out=INTS), TypeError, "out must be a pair"),
    (lambda: lutra.topk(INTS, 3, out=(INTS, INTS)), ValueError, "overlap"),
]
OF_NUMBERS = [
    (lambda: lutra.add(INTS, 1.5), TypeError, "b is 1.5; beside int32 it must be an integer"),
    (lambda: lutra.add(INTS, 2**31), OverflowError, "out of the range of int32"),
    (lambda: lutra.add(X.astype("f2"), -1e9), OverflowError, "out of the range of float16"),
    (lambda: lutra.add(X, 1e39), OverflowError, "out of the range of float32"),
    (lambda: lutra.add(X, np.complex64(1j)), TypeError, "b is complex64"),
    (lambda: lutra.pad(BYTES, 1, 200), OverflowError, "out of the range of int8"),
    (lambda: lutra.clip(INTS, 0.5), TypeError, "must be whole"),
    (lambda: lutra.clip(INTS, 1 + 1e-9), TypeError, "must be whole"),
    (lambda: lutra.clip(INTS, 2**40), OverflowError, "out of the range of int32"),
    (lambda: lutra.maximum(BYTES, 200), OverflowError, "out of the range of int8"),
    (lambda: lutra.divide(X, X, truncate=True), TypeError, "only for integers"),
]
OF_SETTINGS = [
    (lambda: lutra.sum(X, 1.0), TypeError, "axis is a float; it must be an integer"),
    (lambda: lutra.sum(X, 2**32), ValueError, "axis is 4294967296"),
    (lambda: lutra.sum(X, (0,) * 20), ValueError, "x has 2 dimensions"),
    (lambda: lutra.topk(X, -1), ValueError, "k is -1"),
    (lambda: lutra.softmax(X, scale="1"), TypeError, "scale is a str; it must be a number"),
    (lambda: lutra.take(X, 0, mode="reflect"), ValueError, "one of 'raise', 'clip', 'wrap'"),
    (lambda: lutra.gelu(X, approximate=True), ValueError, "approximate is True"),
    (lambda: lutra.transpose(X, (0, 0)), ValueError, "each of the 2 axes once"),
    (lambda: lutra.transpose(X, (0,)), ValueError, "each of the 2 axes once"),
    (lambda: lutra.transpose(X, (0, 2)), ValueError, "is 2; it must be from -2 to 1"),
    (lambda: lutra.pad(X, -9), ValueError, "must cut off at most"),
    (lambda: lutra.pad(X, 1, mode="mean"), ValueError, "one of 'constant', 'reflect'"),
    (lambda: lutra.resize(X, 2), ValueError, "must have 4 dimensions"),
    (lambda: lutra.resize(IMAGE, 2, mode="bicubic"), ValueError, "one of 'bilinear'"),
    (lambda: lutra.group_norm(X, 5), ValueError, "multiple of groups"),
    (lambda: lutra.take_along_axis(X, [0]), ValueError, "indices"),
    (lambda: lutra.take_along_axis(X, [[6]]), IndexError, "6"),
    (lambda: lutra.put_along_axis(X.copy(), [[0]], INTS, 0), TypeError, "values"),
    (lambda: lutra.pad(X, [(1, 1)] * 3), ValueError, "it must have 2 items"),
    (lambda: lutra.pad(X, 2**61), ValueError, "overflows"),
    (lambda: lutra.max_pool(IMAGE, (1, 2, 3)), ValueError, "it must have 2 items"),
    (lambda: lutra.convert(X, np.uint16), TypeError, "the result is uint16"),
    (lambda: lutra.convert(X), TypeError, "needs a dtype"),
    (lambda: lutra.set_num_threads(0), ValueError, "count is 0"),
]
OF_CODES = [
    (lambda: lutra.add(BYTES, BYTES), TypeError, "a is plain int8"),
    (lambda: lutra.maximum(BYTES, CODES, quantization=Q), TypeError, "a is plain int8"),
    (lambda: lutra.sum(BYTES), TypeError, "x is plain int8"),
    (lambda: lutra.add(CODES, CODES), TypeError, "give their `quantization`"),
    (lambda: lutra.softmax(CODES), TypeError, "give their `quantization`"),
    (lambda: lutra.exp(X, quantization=Q), TypeError, "has a quantization, but is float32"),
    (lambda: lutra.exp(lutra.Quantized(X, Q)), TypeError, "has a quantization, but is float32"),
    (lambda: lutra.quantize(X, (0.5, 1)), TypeError, "must be a lutra.Quantization"),
    (lambda: lutra.quantize(X, Q._replace(quant_min=0, quant_max=0)), ValueError, "both 0"),
    (lambda: lutra.quantize(X, Q, arithmetic="caffe"), ValueError, "arithmetic is 'caffe'"),
    (lambda: lutra.quantize(X, BY_ROW._replace(zero_points=[0])), ValueError, "zero_points has"),
    (lambda: lutra.quantize(X, BY_ROW._replace(zero_points=[0.5] * 2)), TypeError, "integers"),
    (lambda: lutra.quantize(CODES), TypeError, "needs a quantization"),
    (lambda: lutra.dequantize(BYTES), TypeError, "x has no quantization"),
    (lambda: lutra.sort(lutra.Quantized(BYTES, BY_ROW)), TypeError, "ChannelQuantization"),
    (lambda: lutra.exp(CODES, quantization=BY_ROW), TypeError, "ChannelQuantization"),
    (lambda: lutra.concatenate([CODES, OTHER_CODES]), ValueError, "quantized alike"),
    (lambda: lutra.where(X > 0, CODES, BYTES), ValueError, "quantized alike"),
    (lambda: lutra.sort(CODES, out=OTHER_CODES), ValueError, "the quantization of out"),
    (lambda: lutra.exp(CODES, quantization=Q, out=OTHER_CODES), ValueError, "quantization of out"),
    (lambda: lutra.searchsorted(CODES, 0.7), TypeError, "between two codes"),
    (lambda: lutra.add(CODES, np.inf, quantization=Q), ValueError, "finite"),
]


@pytest.mark.parametrize(
    ("call", "exception", "message"),
    FROM_THE_LIBRARY + OF_ARRAYS + OF_OUT + OF_NUMBERS + OF_SETTINGS + OF_CODES,
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusal(call, exception, message):
    before = [x.tobytes() for x in (X, INTS, BYTES)]
    with pytest.raises(exception, match=message):
        call()
    assert [x.tobytes() for x in (X, INTS, BYTES)] == before


@pytest.mark.parametrize("layout", ["dense", "reversed"])
def test_a_failing_run_writes_nothing(layout):
    out = LAYOUTS[layout](np.zeros(3, np.float32))
    with pytest.raises(IndexError):
        lutra.take(X, [0, 1, 6], out=out)
    assert not out.any()
