"""The binary kernels that have an int64 operand."""

load("//microkernels:rows.bzl", "map_kernel")

def _rows(names, output = "int64", **options):
    return [
        map_kernel(name + "_int64", "lutra_binary_" + name, "binary/int64.h", "int64_" + name, ["a", "b", "y"], ["int64", "int64"], output, "block", variant = "lutra_method_plain", in_integers = True, unit = "int64", **options)
        for name in names
    ]

INT64_KERNELS = (
    _rows(["add", "subtract", "multiply", "squared_difference", "prelu", "maximum", "minimum", "copysign"]) +
    _rows(["bitwise_and", "bitwise_or", "bitwise_xor", "shift_left", "shift_right_logical", "shift_right_arithmetic"]) +
    _rows(["equal", "not_equal", "less", "less_equal"], "bool") +
    _rows(["divide", "modulus", "floor_divide", "remainder", "pow"], cost = 200, scalar_only = True)
)
