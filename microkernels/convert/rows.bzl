"""The convert kernels."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "family", "kernel", "map_kernel")
load(":int64_rows.bzl", "INT64_KERNELS")

def _rows(name, inputs, outputs, function, takes, header = "convert.h", **kwargs):
    return [
        map_kernel(
            name = "%s_%s_%s" % (name, input, output),
            operation = "lutra_convert_per_tensor",
            header = "convert/" + header,
            function = function,
            takes = takes,
            inputs = [input],
            output = output,
            in_integers = True,
            unit = "per_tensor",
            **kwargs
        )
        for input in inputs
        for output in outputs
        if input != output
    ]

def _convert(*args, **kwargs):
    return _rows("convert", *args, **kwargs)

_SMALL_FLOATS = ["fp8_e4m3", "fp8_e5m2", "fp4_bytes"]

def _widen_fp8(input, outputs):
    return _convert([input], outputs, "widen_fp8", ["a", "y", "type", "y_type"], "fp8.h", lanes = "block")

def _dequantize(input, output):
    widening = _convert([input], [output], "dequantize_block", ["a", "y", "types", "params"], "widening.h", lanes = "block")
    return _convert([input], [output], "code_to_f32", ["a", "params"], instead = {"widening": widening[0]})[0]

def _quantize(rounding, header, floats = FLOATS):
    name = "quantize_" + rounding
    options = dict(
        variant = "lutra_rounding_" + rounding,
        # The fast conversion to int32 gives a telltale result where its input is out of range.
        common = name + "_unchecked",
        rarity = name + "_unchecked",
        rare_below = "unchecked_limit",
        is_deep = True,
        cost = 16 if rounding.startswith("quotient") else 0,
    )
    return [
        row
        for inputs, outputs in [(floats, CODES), (["fp32"], ["qint16"])]
        for row in _rows(name, inputs, outputs, name, ["float_a", "params"], header, **options)
    ]

def _scaled(name, operation, header, function, takes, inputs, output, cost = 4, **kwargs):
    return map_kernel(name, "lutra_convert_" + operation, "convert/" + header, function, takes, inputs, output, cost = cost, in_integers = True, unit = "scaled", **kwargs)

def _from_code(type, function):
    return _scaled("dequantize_scaled_" + type, "scaled", "scaled.h", function, ["signed_a", "float_b", "signed_c"], [type, "fp32", type], "fp32")

def _to_code(type, operation, function, takes = [], **kwargs):
    return _scaled("quantize_%s_%s" % (operation, type), operation, "scaled.h", function, ["float_a", "float_b", "signed_c"] + takes, ["fp32", "fp32", type], type, **kwargs)

_SCALED = [
    row
    for type in CODES + ["qint16"]
    for row in [
        _from_code(type, "scaled_code"),
        _to_code(type, "by_inverse", "code_by_inverse"),
        _to_code(type, "scaled", "code_by_quotient", ["params"], reads = "rounding", cost = 16),
    ]
] + [
    _from_code("qint32", "scaled_qint32"),
    _to_code("qint32", "scaled", "quantize_qint32", ["params"], reads = "rounding", cost = 100, scalar_only = True),
] + [
    row
    for type in _SMALL_FLOATS
    for row in [
        _scaled("dequantize_scaled_" + type, "scaled", "small_floats.h", "decode_scaled", ["a", "float_b", "type"], [type, "fp32"], "fp32"),
        _scaled("quantize_scaled_" + type, "scaled", "small_floats.h", "encode_scaled", ["float_a", "float_b", "y_type", "params"], ["fp32", "fp32"], type, 16),
    ]
]

_RUNS = [
    kernel("quantize_runs_%s_%s" % (way, type), "lutra_convert_runs", "convert/runs.h", "runs_" + way, "lutra_runs_fn", ["fp32"], type, "lutra_convert_" + way, takes_types = True, unit = "scaled")
    for way in ["scaled", "by_inverse"]
    for type in CODES
]

def _packing(name, function, takes, input, output):
    # `reads` is None, since the generic tests of map kernels take only elements of whole bytes.
    return map_kernel(name, "lutra_convert_packing", "convert/packing.h", function, takes, [input], output, "block", reads = None, in_integers = True, unit = "scaled")

_PACKING = [_packing("pack", "pack_nibbles", ["a", "y"], "bits8", "bits4")] + [
    _packing("unpack_" + type, "unpack_nibbles", ["a", "y", "y_type"], "bits4", type)
    for type in CODES
]

_COMPOSED = [
    kernel("composed_%s_%s" % (input, output), "lutra_convert_composed", "convert/composed.h", "compose_unary", "lutra_map_fn", [input], output, reads = "composed", cost = 24, unit = "scaled")
    for input in ["bits8", "bits16", "bits32"]
    for output in ["bits8", "bits16", "bits32"]
]

CONVERT = family(
    "convert",
    _convert(FLOATS, FLOATS, None, ["a"]) +
    _convert(["fp64"], FLOATS, "fp64_to_float", ["a", "y", "y_type"], "fp64.h", lanes = "block", cost = 8) +
    _convert(FLOATS, ["int32"], "f32_to_i32", ["float_a"]) +
    _rows("truncate", FLOATS, ["int32"], "truncate_to_i32", ["float_a"], variant = "lutra_rounding_toward_zero") +
    _convert(FLOATS, ["bool"], "float_to_bool", ["float_a"]) +
    _convert(["int32"], ["bool"], "int32_to_bool", ["signed_a"]) +
    _convert(["bool"], FLOATS, "bool_to_float", ["signed_a"]) +
    _convert(["bool"], ["int32"], "bool_to_int32", ["a"]) +
    _convert(["int32"], ["fp32", "fp16"], "f32_from_i32", ["signed_a"]) +
    _convert(["int32"], ["bf16"], "i32_to_f32_for_bf16", ["signed_a"], common = "f32_from_i32", rarity = "i32_rarity") +
    _convert(CODES, ["int32"], "code_to_i32", ["a", "params"]) +
    [_dequantize(input, output) for input in CODES for output in FLOATS] +
    _convert(["int32"], CODES, "quantize_i32", ["a", "params"], "quotient.h") +
    _quantize("reciprocal", "convert.h") +
    _quantize("reciprocal_away", "convert.h", ["fp32"]) +
    _quantize("quotient", "quotient.h") +
    _quantize("quotient_away", "quotient.h", ["fp32"]) +
    _convert(["qint16"], ["fp32"], "wide_code_to_f32", ["signed_a", "params"]) +
    _convert(["fp32"], _SMALL_FLOATS, "encode_small_float", ["float_a", "y_type", "params"], "small_floats.h", cost = 8) +
    _convert(["fp4_bytes"], ["fp32"], "decode_small_float", ["a", "type"], "small_floats.h", cost = 4) +
    _widen_fp8("fp8_e5m2", FLOATS) +
    # To fp16, a kernel of its own is no quicker than going through fp32.
    _widen_fp8("fp8_e4m3", ["fp32", "bf16"]) +
    _SCALED +
    _RUNS +
    _PACKING +
    _COMPOSED +
    INT64_KERNELS,
)
