"""The unary kernels that have an int64 operand."""

load("//microkernels:rows.bzl", "map_kernel")

def _row(name, takes = [], **options):
    return map_kernel(name + "_int64", "lutra_unary_" + name, "unary/int64.h", "int64_" + name, ["a", "y"] + takes, ["int64"], "int64", "block", in_integers = True, unit = "int64", **options)

INT64_KERNELS = [
    _row(name)
    for name in ["abs", "negate", "sign", "square", "bitwise_not", "count_leading_zeros", "popcount"]
] + [_row("clamp", ["params"], reads = "clamp")]
