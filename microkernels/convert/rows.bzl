"""The convert kernels."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "HALVES", "SIZED")
load("//tools/bazel:kernel_generator.bzl", "custom_kernel", "map_kernel")

def _convert(inputs, outputs, expression, lanes = "u32", header = "convert/convert.h", exact = True, **kwargs):
    return [
        map_kernel(
            name = "convert_%s_%s" % (input, output),
            family = "convert",
            slot = "convert[lutra_datatype_%s][lutra_datatype_%s]" % (input, output),
            types = (input, None, output),
            header = header,
            lanes = lanes,
            expression = expression,
            exact = exact,
            **kwargs
        )
        for input in inputs
        for output in outputs
    ]

def _quantize(rounding, steps, exact = False):
    return [
        map_kernel(
            name = "quantize_%s_%s_%s" % (rounding, input, output),
            family = "convert",
            slot = "quantize[lutra_rounding_%s][lutra_datatype_%s][lutra_datatype_%s]" % (rounding, input, output),
            types = (input, None, output),
            header = "map.h" if exact else "convert/quotient.h",
            lanes = "f32",
            expression = "f32_to_i32(%s)" % steps,
            common = "f32_to_i32_unchecked(%s)" % steps,
            rare = ("f32_to_i32_unchecked(%s)" % steps, "SIMD_UNCHECKED_BELOW"),
            is_deep = True,
            cost = 0 if exact else 16,
            exact = exact,
        )
        for input in FLOATS
        for output in CODES
    ]

def _channel_quantize(rounding, steps, exact = False):
    return [
        map_kernel(
            name = "channel_quantize_%s_%s_%s" % (rounding, input, output),
            family = "per_channel",
            slot = "channel_quantize[lutra_rounding_%s][lutra_datatype_%s][lutra_datatype_%s]" % (rounding, input, output),
            types = (input, "int64", output),
            header = "convert/per_channel.h" if exact else "convert/quotient.h",
            lanes = "f32",
            expression = "channel_code(%s, c)" % steps,
            cost = 8,
            exact = exact,
        )
        for input in FLOATS
        for output in CODES
    ]

def _channel_dequantize():
    return [
        map_kernel(
            name = "channel_dequantize_%s_%s" % (input, output),
            family = "per_channel",
            slot = "channel_dequantize[lutra_datatype_%s][lutra_datatype_%s]" % (input, output),
            types = (input, "int64", output),
            header = "convert/per_channel.h",
            lanes = "u32",
            expression = "f32_bits(channel_real(a, b, c, type))",
            exact = True,
        )
        for input in CODES
        for output in FLOATS
    ]

def _fill(index, type):
    bits = 8 << index
    expression = "u{0}((uint{0}_t)params->constant)".format(bits)
    return map_kernel("fill_" + type, "convert", "fill[%d]" % index, (type, None, type), "map.h", "u%d" % bits, expression, exact = True)

def convert_rows():
    return (
        [
            custom_kernel("copy", "convert", "convert/convert.h", "elementwise", (type, None, type), slot = "copy[%d]" % index, type = type)
            for index, type in enumerate(SIZED)
        ] +
        [_fill(index, type) for index, type in enumerate(SIZED)] +
        _convert(["fp32"], HALVES, "a") +
        _convert(["fp16"], ["fp32", "bf16"], "a") +
        _convert(["bf16"], ["fp32", "fp16"], "a") +
        _convert(FLOATS, ["int32"], "f32_to_i32(a)", lanes = "f32") +
        _convert(["int32"], ["fp32", "fp16"], "f32_bits(f32_from_i32((vi32)a))") +
        _convert(
            ["int32"],
            ["bf16"],
            "f32_bits(i32_to_f32_for_bf16(a))",
            common = "f32_bits(f32_from_i32((vi32)a))",
            rare = ("a + 0x7F000000", "0x7E000000"),
        ) +
        _convert(CODES, ["int32"], "code_to_i32(a, &params->a)") +
        _convert(CODES, FLOATS, "f32_bits(dequantize(a, &params->a))") +
        _convert(["int32"], CODES, "quantize_i32(a, params->y.scale)", header = "convert/quotient.h", exact = False) +
        _quantize("reciprocal", "f32_times_positive(a, f32(1 / params->y.scale))", exact = True) +
        _quantize("quotient", "a / params->y.scale") +
        _quantize("quotient_away", "quotient_for_ties_away(a, f32(params->y.scale))") +
        _channel_quantize("reciprocal", "f32_times_positive(a, b)", exact = True) +
        _channel_quantize("quotient", "a / b") +
        _channel_quantize("quotient_away", "quotient_for_ties_away(a, b)") +
        _channel_dequantize()
    )
