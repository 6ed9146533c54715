"""The convert kernels."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "family", "map_kernel")
load(":int64_rows.bzl", "INT64_KERNELS")

def _rows(name, inputs, outputs, function, takes, header = "convert.h", exact = True, per_channel = False, **kwargs):
    return [
        map_kernel(
            name = "%s_%s_%s" % (name, input, output),
            operation = "lutra_convert_per_channel" if per_channel else "lutra_convert_per_tensor",
            header = "convert/" + header,
            function = function,
            takes = takes,
            inputs = [input, "channel"] if per_channel else [input],
            output = output,
            exact = exact,
            unit = "per_channel" if per_channel else "per_tensor",
            **kwargs
        )
        for input in inputs
        for output in outputs
        if input != output
    ]

def _convert(*args, **kwargs):
    return _rows("convert", *args, **kwargs)

def _quantize(rounding, header, exact):
    name = "quantize_" + rounding
    return _rows(
        name,
        FLOATS,
        CODES,
        name,
        ["float_a", "params"],
        header,
        exact,
        variant = "lutra_rounding_" + rounding,
        # The quicker conversion to int32 shows by its own result where it has failed.
        common = name + "_unchecked",
        rarity = name + "_unchecked",
        rare_below = "unchecked_limit",
        is_deep = True,
        cost = 0 if exact else 16,
    )

def _channel_quantize(rounding, header, exact):
    name = "channel_quantize_" + rounding
    return _rows(name, FLOATS, CODES, name, ["float_a", "float_b", "c"], header, exact, True, variant = "lutra_rounding_" + rounding, cost = 8)

CONVERT = family(
    "convert",
    _convert(FLOATS, FLOATS, None, ["a"]) +
    _convert(FLOATS, ["int32"], "f32_to_i32", ["float_a"]) +
    _rows("truncate", FLOATS, ["int32"], "truncate_to_i32", ["float_a"], variant = "lutra_rounding_toward_zero") +
    _convert(FLOATS, ["bool"], "float_to_bool", ["float_a"]) +
    _convert(["int32"], ["bool"], "int32_to_bool", ["signed_a"]) +
    _convert(["bool"], FLOATS, "bool_to_float", ["signed_a"]) +
    _convert(["bool"], ["int32"], "bool_to_int32", ["a"]) +
    _convert(["int32"], ["fp32", "fp16"], "f32_from_i32", ["signed_a"]) +
    _convert(["int32"], ["bf16"], "i32_to_f32_for_bf16", ["signed_a"], common = "f32_from_i32", rarity = "i32_rarity") +
    _convert(CODES, ["int32"], "code_to_i32", ["a", "params"]) +
    _convert(CODES, FLOATS, "code_to_f32", ["a", "params"]) +
    _convert(["int32"], CODES, "quantize_i32", ["a", "params"], "quotient.h", False) +
    _quantize("reciprocal", "convert.h", True) +
    _quantize("reciprocal_away", "convert.h", True) +
    _quantize("quotient", "quotient.h", False) +
    _quantize("quotient_away", "quotient.h", False) +
    _channel_quantize("reciprocal", "per_channel.h", True) +
    _channel_quantize("quotient", "quotient.h", False) +
    _channel_quantize("quotient_away", "quotient.h", False) +
    _rows("channel_dequantize", CODES, FLOATS, "channel_real", ["a", "b", "c", "type"], "per_channel.h", per_channel = True) +
    INT64_KERNELS,
)
