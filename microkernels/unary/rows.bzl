"""The unary operators: each one's descriptor and kernels. kernels.h explains the descriptor's fields."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "HALVES", "family", "map_kernel", "operator")
load(":int64_rows.bzl", "INT64_KERNELS")

def _on(types, function, takes, lanes = "32", **options):
    """The kernels of one function, for _operator to complete."""
    return [dict(options, type = type, function = function, takes = takes, lanes = lanes) for type in types]

# The operators that a CPU with fp16 arithmetic has an instruction for.
_NATIVE_FP16 = {
    "bankers_rounding": ("f16_round", ["a"]),
    "ceiling": ("f16_ceil", ["a"]),
    "floor": ("f16_floor", ["a"]),
    "square": ("f16_multiply", ["a", "a"]),
    "square_root": ("f16_sqrt", ["a"]),
}

def _row(name, header, type, output = None, within = None, **options):
    """With `within`, the kernel has the arithmetic for `type`, but elements of that wider datatype."""
    if within:
        return map_kernel("%s_%s_within_%s" % (name, type, within), "lutra_unary_" + name, header, inputs = [within], output = within, variant = "lutra_datatype_" + type, scalar_only = True, **options)
    if type == "fp16" and name in _NATIVE_FP16:
        function, takes = _NATIVE_FP16[name]
        options["instead"] = {"fp16": map_kernel(name + "_fp16", "lutra_unary_" + name, None, function, takes, [type], type, "16", cost = options.get("cost", 0))}
    return map_kernel("%s_%s" % (name, type), "lutra_unary_" + name, header, inputs = [type], output = output or type, **options)

def _operator(name, header, kernels, **fields):
    return operator(name, header, [_row(name, **dict({"header": header}, **each)) for each in kernels], **fields)

def _exact(name, kernels, **fields):
    """An operator that needs no float arithmetic."""
    return _operator(name, "unary/exact.h", [dict(each, in_integers = True, unit = "exact") for each in kernels], **fields)

def _rounding(name, function, real):
    return _exact(name, _on(FLOATS, function, ["float_a"]), real = real, jumps = True, keeps_integers = True)

def _predicate(name, kernels):
    return _operator(name, "unary/predicates.h", [dict(each, output = "bool", in_integers = True, unit = "exact") for each in kernels], gives_bool = True)

def _math(function, types = FLOATS, takes = ["float_a"], cost = 16, is_deep = True, unit = "math", **options):
    return _on(types, function, takes, cost = cost, is_deep = is_deep, unit = unit, **options)

def _halves(function, types = HALVES, **options):
    """Kernels that are correctly rounded, by the coefficients of halves.h."""
    kernels = _math(function, types, header = "unary/halves.h", unit = "halves", **options)
    return kernels + [dict(each, within = "fp32") for each in kernels]

def _function(name, header, stem, real, types = FLOATS, refitted = [], more = [], **options):
    """An operator that is math_<stem>, within <stem>_accuracy. `refitted` is more types, by _halves."""
    kernels = _math("math_" + stem, types, **options) + _halves("math_" + stem, refitted, **options) + more
    return _operator(name, "math/" + header, kernels, real = real, accuracy = "&%s_accuracy" % stem)

def _square_root(type, common, rarity):
    return _math("f32_sqrt", [type], common = common, rarity = rarity, any_vectors = "SIMD_SQRT_SPLIT" if type == "fp32" else "SIMD_HALF_SQRT_SPLIT")

UNARY = family("unary", INT64_KERNELS, [
    _exact("convert", [], real = "real_same"),
    _exact(
        "abs",
        _on(["fp32"], "f32_abs", ["float_a"]) + _on(HALVES, "half_abs", ["a"], "16") + _on(["int32"], "i32_abs", ["signed_a"]),
        real = "fabs",
    ),
    _exact(
        "negate",
        _on(["fp32"], "f32_negate", ["float_a"]) + _on(HALVES, "half_negate", ["a"], "16") + _on(["int32"], "int32_negate", ["a"]),
        real = "real_negate",
    ),
    _exact(
        "sign",
        _on(["fp32"], "f32_sign", ["float_a"]) + _on(HALVES, "half_sign", ["a", "type"], "16") + _on(["int32"], "int32_sign", ["signed_a"]),
        real = "real_sign",
    ),
    _exact(
        "clamp",
        _on(["fp32"], "f32_clamp", ["float_a", "params"], reads = "clamp") +
        _on(HALVES, "half_clamp", ["a", "type", "params"], "16", reads = "clamp") +
        _on(["int32"], "int32_clamp", ["signed_a", "params"], reads = "clamp") +
        _on(CODES, "code_clamp", ["a", "type", "params"], "8"),
        parameters = "lutra_parameters_bounds",
        real_with = "real_clamp",
    ),
    _rounding("bankers_rounding", "f32_round", "rint"),
    _rounding("ceiling", "f32_ceil", "ceil"),
    _rounding("floor", "f32_floor", "floor"),
    _rounding("truncate", "f32_truncate", "trunc"),
    _predicate("logical_not", _on(["bool"], "logical_not", ["a"], "8")),
    _predicate("is_nan", _on(FLOATS, "lanes_are_nan", ["float_a"])),
    _predicate("is_finite", _on(FLOATS, "lanes_are_finite", ["float_a"])),
    _exact("bitwise_not", _on(["int32"], "int32_not", ["a"])),
    _exact("count_leading_zeros", _on(["int32"], "u32_leading_zeros", ["a"])),
    _exact("popcount", _on(["int32"], "u32_popcount", ["a"])),
    _operator(
        "square",
        "math/arithmetic.h",
        _on(FLOATS, "math_square", ["float_a"], in_integers = True) + _on(["int32"], "int32_square", ["a"], header = "unary/exact.h", in_integers = True, unit = "exact"),
        real = "real_square",
    ),
    _operator("reciprocal", "math/arithmetic.h", _on(FLOATS, "math_reciprocal", ["float_a"], cost = 16, in_integers = True), real = "real_reciprocal"),
    _operator(
        "square_root",
        "math/roots.h",
        _square_root("fp32", "math_sqrt_common", "sqrt_rarity") +
        _square_root("fp16", "sqrt_for_halves", "sqrt_fp16_rarity") +
        _square_root("bf16", "sqrt_for_halves", "sqrt_rarity"),
        real = "sqrt",
    ),
    _function("reciprocal_square_root", "roots.h", "rsqrt", "real_rsqrt", common = "math_rsqrt_common", rarity = "not_normal_rarity"),
    _function("cube_root", "roots.h", "cbrt", "real_cbrt", types = ["fp32"], refitted = ["fp16"], common = "math_cbrt_common", rarity = "cbrt_rarity", rare_below = "not_normal_rarity_limit"),
    _function("exp", "exp.h", "exp", "exp", types = ["fp32"], common = "math_exp_common", rarity = "exp_rarity", more = _halves("half_exp", common = "half_exp_common", rarity = "exp_rarity")),
    _function("expm1", "exp.h", "expm1", "expm1", types = ["fp32"], common = "math_expm1_common", rarity = "exp_rarity"),
    _function("log", "log.h", "log", "log", types = ["fp32", "bf16"], refitted = ["fp16"], common = "math_log_common", rarity = "not_normal_rarity"),
    _function("log1p", "log.h", "log1p", "log1p", types = ["fp32"], common = "math_log1p_common", rarity = "log1p_rarity", rare_below = "not_normal_rarity_limit"),
    _function("sine", "trigonometry.h", "sine", "sin", common = "math_sine_common", rarity = "trig_rarity"),
    _function("cosine", "trigonometry.h", "cosine", "cos", common = "math_cosine_common", rarity = "trig_rarity"),
    _function("erf", "activations.h", "erf", "erf", types = ["fp32", "bf16"], refitted = ["fp16"]),
    _function("gelu", "activations.h", "gelu", "real_gelu", types = ["fp32"], more = _halves("fp16_gelu", ["fp16"]) + _halves("bf16_gelu", ["bf16"])),
    _function("approxgelu", "activations.h", "approxgelu", "real_approxgelu", common = "approxgelu_numerator", divisor = "approxgelu_denominator", is_deep = False),
    _function("softplus", "activations.h", "softplus", "real_softplus", types = ["fp32"], is_deep = False),
    _function("hardswish", "activations.h", "hardswish", "real_hardswish", cost = 0, is_deep = False),
    _function("tanh", "activations.h", "tanh", "tanh", types = ["fp32", "bf16"], refitted = ["fp16"], common = "tanh_numerator", divisor = "tanh_denominator", rarity = "magnitude_rarity", rare_below = "tanh_rarity_limit", is_deep = False),
    _function("sigmoid", "activations.h", "sigmoid", "real_sigmoid", common = "sigmoid_numerator", divisor = "sigmoid_denominator", rarity = "exp_rarity", is_deep = False),
    _function("silu", "activations.h", "silu", "real_silu", common = "math_silu_common", rarity = "exp_rarity", is_deep = False),
    _operator(
        "elu",
        "math/activations.h",
        _math("math_elu", takes = ["float_a", "factor"], reads = "factor"),
        parameters = "lutra_parameters_alpha",
        real_with = "real_elu",
        accuracy = "&elu_accuracy",
    ),
    _operator(
        "leaky_relu",
        "math/arithmetic.h",
        _on(FLOATS, "math_leaky_relu", ["float_a", "factor"], reads = "factor", in_integers = True),
        parameters = "lutra_parameters_negative_slope",
        real_with = "real_leaky_relu",
    ),
])
