"""The binary operators: each one's descriptor and kernels. kernels.h explains the descriptor's fields."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "HALVES", "family", "kernel", "map_kernel", "operator")
load(":int64_rows.bzl", "DIVISIONS", "INT64_KERNELS")

def _on(types, header, function, takes, method = "plain", **options):
    """The kernels of one function, for _operator to complete."""
    return [dict(options, type = type, header = header, function = function, takes = takes, method = method) for type in types]

# The operators that a CPU with fp16 arithmetic has an instruction for.
_NATIVE_FP16 = ["add", "subtract", "multiply", "divide", "maximum", "minimum"]

def _row(name, type, method, arity = 2, output = None, **options):
    words = [name, type] if method == "plain" else [name, method, type]
    if type == "fp16" and name in _NATIVE_FP16:
        options["instead"] = {"fp16": map_kernel("_".join(words), "lutra_binary_" + name, None, "f16_" + name, ["a", "b"], [type] * 2, type, "16", variant = "lutra_method_plain")}
    if name == "multiply" and method == "fixed_point":
        options["instead"] = {"widening": kernel("_".join(words), "lutra_binary_multiply", "binary/widening.h", "widening_product_" + type, "lutra_map_fn", [type] * 2, type, "lutra_method_fixed_point", takes_types = True, reads = "product_factor", cost = 4, unit = "fixed_point")}
    return map_kernel("_".join(words), "lutra_binary_" + name, inputs = [type] * arity, output = output or type, variant = "lutra_method_" + method, **options)

def _operator(name, kernels, header = None, **fields):
    return operator(name, header, [_row(name, **each) for each in kernels], **fields)

def _int32(name, cost = 0):
    return _on(["int32"], "binary/int32.h", "int32_" + name, ["a", "b"], cost = cost, in_integers = True, unit = "integer")

def _fixed(method, function, takes, cost, reads, lanes = "32"):
    return _on(CODES, "binary/fixed_point.h", function, ["a", "b"] + takes, method, cost = cost, reads = reads, lanes = lanes, in_integers = True, unit = "fixed_point")

def _requantized(method, header, function, takes, cost, in_integers = True):
    return _on(CODES, header, function, takes, method, then = "requantize", more_headers = ["binary/through_float.h"], reads = "rounding", cost = cost, in_integers = in_integers, unit = "through_float")

# In integer instructions, these would need more stack than a DSP has.
def _accurate(function, takes = ["params"]):
    return _requantized("accurate", None, function, ["a", "b"] + takes, 24, in_integers = False)

def _floats(header, function, takes = [], types = FLOATS, **options):
    return _on(types, header, function, ["float_a", "float_b"] + takes, unit = "float", **options)

def _floats_and_codes(header, function, **options):
    """For a function that is so quick that composing would be much slower."""
    return _floats(header, function, in_integers = True, **options) + _requantized("float", header, function, ["real_a", "real_b"], 16)

def _bitwise(name, real, kernels = []):
    """A float operator that needs no arithmetic, and so works on the stored bits of the halves."""
    halves = _on(HALVES, "binary/half.h", "half_" + name, ["a", "b", "type"], lanes = "16", in_integers = True, unit = "float")
    return _operator(name, _floats_and_codes(None, "f32_" + name, types = ["fp32"]) + halves + _int32(name) + kernels, real = real)

def _extreme(name, real):
    return _bitwise(
        name,
        real,
        _fixed("alike", "extreme_code", ["operation", "type", "params"], 0, "nothing", "8") +
        _fixed("fixed_point", "weighted_extreme", ["operation", "params"], 8, "linear"),
    )

def _arithmetic(name, kernels, cost = 0, int32_cost = 0):
    header = "math/arithmetic.h"
    function = "math_squared_difference" if name == "squared_difference" else "f32_" + name
    return _operator(name, _floats_and_codes(header, function, cost = cost) + _int32(name, int32_cost) + kernels, header, real = "real_" + name)

def _division(name):
    header = "math/modulus.h"
    return _operator(name, _floats(header, "math_" + name, types = ["fp32"], cost = 32) + _int32(name, 48), header, real = "real_" + name, jumps = True)

def _to_bool(types, function, takes, method = "plain", **options):
    return _on(types, "binary/comparisons.h", function, takes, method, output = "bool", in_integers = True, unit = "comparisons", **options)

def _comparison(name):
    return _operator(
        name,
        _to_bool(FLOATS, "compare_floats", ["float_a", "float_b", "operation"]) +
        _to_bool(["int32"], "compare_int32", ["signed_a", "signed_b", "operation"]) +
        _to_bool(["bool"], "compare_bytes", ["a", "b", "operation", "type"], lanes = "8") +
        _to_bool(CODES, "compare_bytes", ["a", "b", "operation", "type"], "alike", lanes = "8"),
        gives_bool = True,
    )

def _half_power(types, **kwargs):
    return _on(types, "math/pow.h", "math_pow_half", ["float_a"], "half_power", arity = 1, cost = 16, unit = "float", **kwargs)

_HALF_POWERS = _half_power(["fp16", "bf16"]) + _half_power(
    ["fp32"],
    common = "math_pow_half_common",
    rarity = "sqrt_rarity",
    any_vectors = "SIMD_SQRT_SPLIT",
    is_deep = True,
)

_OTHER_POWERS = [
    _on(["fp32"], "binary/powers.h", power, ["float_a"], power, arity = 1, cost = cost, unit = "float")[0]
    for power, cost in [("minus_half_power", 24), ("minus_second_power", 12), ("third_power", 1), ("fourth_power", 1)]
]

_BY_DIVISOR = [
    _row(name, "int32", "by_divisor", 1, header = "binary/by_divisor.h", function = "int32_by_divisor", takes = ["a", "operation", "params"], reads = "table", cost = 8, in_integers = True, unit = "by_divisor")
    for name in DIVISIONS
]

_SUMS = (
    _fixed("fixed_point", "weighted_sum", ["operation", "type", "params"], 4, "linear", "8") +
    _fixed("tvm", "tvm_sum", ["operation", "params"], 16, "tvm_rescale") +
    _fixed("tflite", "tflite_sum", ["operation", "params"], 32, "tflite_sum_rescale") +
    _accurate("accurate_sum", ["operation", "params"])
)

_PRODUCTS = (
    _fixed("fixed_point", "scaled_product", ["params"], 8, "product_factor") +
    _fixed("tvm", "tvm_product", ["params"], 16, "tvm_rescale") +
    _fixed("tflite", "tflite_product", ["params"], 16, "tflite_product_rescale")
)

_OPERATORS = [
    _arithmetic("add", _SUMS),
    _arithmetic("subtract", _SUMS),
    _arithmetic("multiply", _PRODUCTS),
    _arithmetic("divide", [], cost = 12, int32_cost = 48),
    _arithmetic("squared_difference", _accurate("accurate_squared_difference")),
    _extreme("maximum", "fmax"),
    _extreme("minimum", "fmin"),
    _bitwise("copysign", "copysign"),
    _operator(
        "prelu",
        _floats_and_codes("math/arithmetic.h", "math_leaky_relu") + _int32("prelu") + _fixed("fixed_point", "scaled_prelu", ["params"], 8, "product_factor"),
        "math/arithmetic.h",
        real = "real_prelu",
    ),
    _operator(
        "modulus",
        _floats("math/modulus.h", "math_modulus", cost = 16, common = "math_modulus_common", rarity = "modulus_rarity") +
        _int32("modulus", 48),
        real = "fmod",
        jumps = True,
    ),
    _operator(
        "atan2",
        _floats("math/atan2.h", "math_atan2", types = ["fp32"], cost = 32),
        "math/atan2.h",
        real = "atan2",
        accuracy = "&atan2_accuracy",
    ),
    _operator(
        "pow",
        _floats("binary/powers.h", "any_power", types = ["fp32"], cost = 64) + _int32("pow", 32) + _HALF_POWERS + _OTHER_POWERS,
        "math/pow.h",
        real = "pow",
        jumps = True,
        accuracy = "&pow_accuracy",
    ),
    _division("floor_divide"),
    _division("remainder"),
    _comparison("equal"),
    _comparison("not_equal"),
    _comparison("less"),
    _comparison("less_equal"),
    _operator("greater", [], gives_bool = True, is_mirrored = True, mirror = "lutra_binary_less"),
    _operator("greater_equal", [], gives_bool = True, is_mirrored = True, mirror = "lutra_binary_less_equal"),
] + [
    _operator(name, _to_bool(["bool"], name, ["a", "b"], lanes = "8"), gives_bool = True)
    for name in ["logical_and", "logical_or", "logical_xor"]
] + [
    _operator(name, _int32(name))
    for name in ["bitwise_and", "bitwise_or", "bitwise_xor", "shift_left", "shift_right_logical", "shift_right_arithmetic"]
]

_THROUGH_DOUBLE = _on(CODES, "binary/through_double.h", "through_double", ["a", "b", "params"], "double", reads = "real", cost = 500, scalar_only = True, unit = "through_float")

def _composed(input, output, cost):
    name = "composed_%s_%s" % (input, output)
    return kernel(name, "lutra_binary_any", "binary/composed.h", "compose", "lutra_map_fn", [input, input], output, "lutra_method_composed", reads = "composed", cost = cost, unit = "composed")

_COMPOSED = [_composed(type, type, 64) for type in HALVES + CODES + ["qint16"]] + [_composed(type, "bool", 16) for type in CODES + ["qint16"]]

BINARY = family("binary", _COMPOSED + [_row("any", **each) for each in _THROUGH_DOUBLE] + INT64_KERNELS + _BY_DIVISOR, _OPERATORS)
