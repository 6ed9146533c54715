"""The binary kernels that have an int64 operand."""

load("//microkernels:rows.bzl", "kernel", "map_kernel")

def _rows(names, output = "int64"):
    return [
        map_kernel(name + "_int64", "lutra_binary_" + name, "binary/int64.h", "int64_" + name, ["a", "b", "y"], ["int64", "int64"], output, "block", variant = "lutra_method_plain", in_integers = True, unit = "int64")
        for name in names
    ]

def _in_own_loop(operator, header, method, arity, **options):
    name = operator if method == "plain" else operator + "_" + method
    return kernel(name + "_int64", "lutra_binary_" + operator, "binary/" + header, "int64_" + name, "lutra_map_fn", ["int64"] * arity, "int64", "lutra_method_" + method, takes_types = True, **options)

DIVISIONS = ["divide", "modulus", "floor_divide", "remainder"]

INT64_KERNELS = (
    _rows(["add", "subtract", "multiply", "squared_difference", "prelu", "maximum", "minimum", "copysign"]) +
    _rows(["bitwise_and", "bitwise_or", "bitwise_xor", "shift_left", "shift_right_logical", "shift_right_arithmetic"]) +
    _rows(["equal", "not_equal", "less", "less_equal"], "bool") +
    [_in_own_loop(name, "int64.h", "plain", 2, reads = "nothing", cost = 100, scalar_only = True, unit = "int64") for name in DIVISIONS + ["pow"]] +
    [_in_own_loop(name, "by_divisor.h", "by_divisor", 1, reads = "table", cost = 16, in_integers = False, unit = "by_divisor") for name in DIVISIONS]
)
