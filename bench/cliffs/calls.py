"""Each call as Lutra, NumPy and PyTorch spell it, on the names that inputs.py draws."""

from dataclasses import dataclass

FLOATS = ("float32", "float32", "float32", "float16")
INTEGERS = ("int32", "int64")
NUMBERS = FLOATS + INTEGERS
ANY = (*NUMBERS, "uint8")
FP32 = ("float32",)


@dataclass(frozen=True)
class Call:
    lutra: str
    # None where that library has no such function.
    numpy: str | None
    torch: str | None
    dtypes: tuple[str, ...] = FLOATS
    # The number of dimensions that x must have, if any.
    rank: int | None = None
    is_positive: bool = False
    # Whether the results should agree. Ties and random draws need not.
    is_checked: bool = True


def _alike(call: str, dtypes: tuple[str, ...] = FLOATS, is_positive: bool = False) -> Call:
    return Call(call, f"np.{call}", f"torch.{call}", dtypes, is_positive=is_positive)


def _reduction(name: str, torch_name: str, dtypes: tuple[str, ...]) -> list[Call]:
    return [
        Call(f"{name}(x{axes})", f"x.{name}({axes[2:]})", f"torch.{torch_name}(x{axes})", dtypes)
        for axes in ("", ", axis")
    ]


ELEMENTWISE = [
    *(_alike(f"{name}(x)") for name in ("exp", "tanh", "sin", "floor", "isnan")),
    *(_alike(f"{name}(x)", is_positive=True) for name in ("log", "sqrt")),
    _alike("abs(x)", NUMBERS),
    _alike("clip(x, 0, 6)", ANY),
    *(Call(f"{name}(x)", None, f"F.{name}(x)") for name in ("gelu", "silu", "relu", "sigmoid")),
    Call("convert(x, 'float16')", "x.astype('float16')", "x.half()", FP32),
    Call("convert(x, 'float32')", "x.astype('float32')", "x.float()", ("float16", *INTEGERS)),
    *(_alike(f"{name}(x, y)", NUMBERS) for name in ("add", "maximum", "less")),
    _alike("multiply(x, broadcast)", NUMBERS),
    _alike("add(x, 1)", NUMBERS),
    _alike("divide(x, 3)"),
    _alike("pow(x, 3)", NUMBERS),
    *(_alike(f"pow(x, {exponent})", is_positive=True) for exponent in (-0.5, 1.7)),
    _alike("floor_divide(x, 7)", (*INTEGERS, "uint8")),
    _alike("remainder(x, 7)", ANY),
    _alike("bitwise_and(x, y)", (*INTEGERS, "uint8")),
    _alike("where(mask, x, y)", ANY),
    Call("swiglu(x, y)", None, "F.silu(x) * y"),
]

REDUCTIONS = [
    *_reduction("sum", "sum", ANY[:-1]),
    *_reduction("mean", "mean", FLOATS),
    *_reduction("max", "amax", ANY),
    *_reduction("argmax", "argmax", ANY),
    Call("any(mask, axis)", "mask.any(axis)", "mask.any(axis)", FP32),
    Call("sum(mask)", "mask.sum()", "mask.sum()", FP32),
    Call("cumsum(x, axis)", "x.cumsum(axis)", "x.cumsum(axis)", NUMBERS),
    *(
        Call(f"{name}_pool(x, 3, 2, 1)", None, f"nhwc(F.{peer}(nchw(x), 3, 2, 1{more}))", rank=4)
        for name, peer, more in [
            ("max", "max_pool2d", ""),
            ("average", "avg_pool2d", ", count_include_pad=False"),
        ]
    ),
]

ORDERING = [
    Call("sort(x, axis)", "np.sort(x, axis)", "x.sort(axis)[0]", ANY),
    Call("argsort(x, axis)", "x.argsort(axis)", "x.argsort(axis)", ANY, is_checked=False),
    Call("topk(x, k, axis)[0]", None, "x.topk(k, axis)[0]", NUMBERS),
    Call("searchsorted(edges, x)", "edges.searchsorted(x)", "torch.bucketize(x, edges)", NUMBERS),
    Call("take(x, indices, axis)", "x.take(indices, axis)", "x.index_select(axis, indices)", ANY),
]

MOVEMENT = [
    Call("copy(x)", "x.copy()", "x.clone(memory_format=torch.contiguous_format)", ANY),
    Call("transpose(x, order)", "x.transpose(order).copy()", "dense(x.permute(order))", ANY),
    Call("pad(x, 1)", "np.pad(x, 1)", "F.pad(x, (1, 1) * x.ndim)", ANY),
    Call(
        "concatenate((x, y), axis)", "np.concatenate((x, y), axis)", "torch.cat((x, y), axis)", ANY
    ),
]

MODELS = [
    Call("softmax(x, axis)", None, "x.softmax(axis)"),
    Call("log_softmax(x, axis)", None, "x.log_softmax(axis)"),
    Call("layer_norm(x, row, row)", None, "F.layer_norm(x, row.shape, row, row)"),
    Call("rms_norm(x, row, eps=1e-6)", None, "F.rms_norm(x, row.shape, row, 1e-6)"),
    Call(
        "sample(x, 0.6)",
        "draw_in_order(x, 0.6)",
        "x.softmax(-1).multinomial(1)",
        FP32,
        2,
        is_checked=False,
    ),
    Call(
        "quantize(x, Quantization(0.125), 'int8').codes",
        "np.rint(x * 8).clip(-128, 127).astype('int8')",
        "torch.fake_quantize_per_tensor_affine(x, 0.125, 0, -128, 127).mul_(8).char()",
        FP32,
    ),
    Call("matmul(x, matrix)", "x @ matrix", "x @ matrix", FP32),
    Call("attention(x, y, y)", None, "F.scaled_dot_product_attention(x, y, y)", FP32, 4),
]

CALLS = ELEMENTWISE + REDUCTIONS + ORDERING + MOVEMENT + MODELS
