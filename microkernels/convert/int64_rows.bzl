"""The convert kernels that have an int64 operand."""

load("//microkernels:rows.bzl", "FLOATS", "map_kernel")

def _row(input, output, function, takes = [], name = "convert", **options):
    return map_kernel("%s_%s_%s" % (name, input, output), "lutra_convert_per_tensor", "convert/int64.h", function, ["a", "y"] + takes, [input], output, "block", in_integers = True, unit = "int64", **options)

def _float_rows(type):
    return [
        _row("int64", type, "int64_to_float", ["y_type"]),
        _row(type, "int64", "round_to_int64", ["type"], cost = 24),
        _row(type, "int64", "truncate_to_int64", ["type"], "convert_toward_zero", variant = "lutra_rounding_toward_zero", cost = 24),
    ]

INT64_KERNELS = [row for type in FLOATS for row in _float_rows(type)] + [
    _row(input, output, "%s_to_%s" % (input, output))
    for other in ["int32", "bool"]
    for input, output in [("int64", other), (other, "int64")]
]
