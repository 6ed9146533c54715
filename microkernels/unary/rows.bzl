"""The unary kernels."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "HALVES", "rare_beyond")
load("//tools/bazel:kernel_generator.bzl", "map_kernel")

def _unary(operator, types, lanes, expression, header = "map.h", family = "unary", **kwargs):
    return [
        map_kernel(
            name = "%s_%s" % (operator, type),
            family = family,
            slot = "unary[lutra_unary_%s][lutra_datatype_%s]" % (operator, type),
            types = (type, None, type),
            header = header,
            lanes = lanes,
            expression = expression,
            **kwargs
        )
        for type in types
    ]

def _exact(operator, types, lanes, expression):
    return _unary(operator, types, lanes, expression, "unary/exact.h", exact = True)

def _math(operator, header, expression, cost = 16, is_deep = True, **kwargs):
    return _unary(operator, FLOATS, "f32", expression, "math/" + header, "math", cost = cost, is_deep = is_deep, **kwargs)

def _unless_positive_normal(x):
    return ("f32_bits(%s) + F32_MIN_NORMAL" % x, "2 * F32_MIN_NORMAL")

def _logistic(operator, numerator):
    return _math(
        operator,
        "activations.h",
        "math_%s(a, precision)" % operator,
        common = numerator,
        divisor = "one_plus_exp_of_negative(a, precision)",
        rare = rare_beyond("logistic_common_limit"),
        is_deep = False,
    )

def _wave(operator):
    return _math(
        operator,
        "trigonometry.h",
        "math_wave(a, wave_%s, precision)" % operator,
        common = "math_wave_common(a, wave_%s, precision)" % operator,
        rare = rare_beyond("wave_common_limit"),
    )

def unary_rows():
    return (
        _exact("abs", ["fp32"], "f32", "f32_abs(a)") +
        _exact("abs", HALVES, "u16", "a & 0x7FFF") +
        _exact("abs", ["int32"], "u32", "i32_abs((vi32)a)") +
        _exact("negate", ["fp32"], "u32", "a ^ F32_SIGN") +
        _exact("negate", HALVES, "u16", "a ^ 0x8000") +
        _exact("negate", ["int32"], "u32", "-a") +
        _exact("sign", ["fp32"], "f32", "f32_sign(a)") +
        _exact("sign", HALVES, "u16", "half_sign(a, type)") +
        _exact("sign", ["int32"], "u32", "i32_clamp((vi32)a, i32(-1), i32(1))") +
        _exact("clamp", ["fp32"], "f32", "f32_clamp(a, params->clamp.bits32)") +
        _exact("clamp", HALVES, "u16", "half_clamp(a, params->clamp.bits16, type)") +
        _exact("clamp", ["int32"], "u32", "i32_clamp_to(a, params->clamp.bits32)") +
        _unary("clamp", CODES, "u8", "clamp_codes(a, &params->y, type)", exact = True) +
        _exact("bankers_rounding", FLOATS, "f32", "f32_round(a)") +
        _exact("ceiling", FLOATS, "f32", "f32_ceil(a)") +
        _exact("floor", FLOATS, "f32", "f32_floor(a)") +
        _exact("bitwise_not", ["int32"], "u32", "~a") +
        _exact("count_leading_zeros", ["int32"], "u32", "u32_leading_zeros(a)") +
        _exact("popcount", ["int32"], "u32", "u32_popcount(a)") +
        _exact("square", ["int32"], "u32", "a * a") +
        _unary("square", FLOATS, "f32", "a * a") +
        _unary("reciprocal", FLOATS, "f32", "1 / a", cost = 16) +
        _math(
            "square_root",
            "roots.h",
            "f32_sqrt(a)",
            common = "math_sqrt_common(a, precision)",
            rare = ("sqrt_rarity(a, type == lutra_datatype_fp16)", "sqrt_rare_below(type == lutra_datatype_fp16)"),
            any_period = "type == lutra_datatype_fp32 ? 2 : 3",
        ) +
        _math("approxgelu", "activations.h", "math_approxgelu(a, precision)") +
        _math("elu", "activations.h", "math_elu(a, params->factor, precision)") +
        _math("erf", "activations.h", "math_erf(a, precision)") +
        _math("gelu", "activations.h", "math_gelu(a, precision)") +
        _math("hardswish", "activations.h", "math_hardswish(a)", cost = 0, is_deep = False) +
        _math("leaky_relu", "activations.h", "math_leaky_relu(a, f32(params->factor))", cost = 0, is_deep = False) +
        _logistic("sigmoid", "f32(1)") +
        _logistic("silu", "a") +
        _math(
            "tanh",
            "activations.h",
            "tanh_fraction(a, precision).numerator / tanh_fraction(a, precision).denominator",
            common = "tanh_fraction(a, precision).numerator",
            divisor = "tanh_fraction(a, precision).denominator",
            is_deep = False,
        ) +
        _math("exp", "exp.h", "math_exp(a, precision)") +
        _math(
            "log",
            "log.h",
            "math_log(a, precision)",
            common = "math_log_common(a, precision)",
            rare = _unless_positive_normal("a"),
        ) +
        _math(
            "reciprocal_square_root",
            "roots.h",
            "math_rsqrt(a, precision)",
            common = "math_rsqrt_common(a, precision)",
            rare = _unless_positive_normal("a"),
        ) +
        _math(
            "cube_root",
            "roots.h",
            "math_cbrt(a, precision)",
            common = "math_cbrt_common(a, precision)",
            rare = _unless_positive_normal("f32_abs(a)"),
        ) +
        _wave("sine") +
        _wave("cosine")
    )
