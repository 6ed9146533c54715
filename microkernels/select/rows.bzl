"""The kernels of select."""

load("//microkernels:rows.bzl", "SIZES", "family", "map_kernel")

SELECT = family("select", [
    map_kernel("select_" + type, "lutra_select_elements", "select/select.h", "select_block", ["a", "b", "c", "y", "y_type"], ["bool", type, type], type, "block", in_integers = True)
    for type in SIZES
])
