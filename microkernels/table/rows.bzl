"""The table kernels, and those that help to build or replace a table."""

load("//microkernels:rows.bzl", "CODES", "family", "kernel", "map_kernel")

def _affine(name, cost):
    return map_kernel(name, "lutra_table_" + name, "table/lut.h", name, ["a", "params"], ["bits8"], "bits8", "8", reads = "affine", cost = cost, in_integers = True)

TABLE = family("table", [
    kernel("lut", "lutra_table_lut", "table/lut.h", "lut", "lutra_map_fn", ["bits8"], "bits8", takes_types = True, reads = "table", cost = 4, features = ["vbmi"]),
    _affine("affine", 0),
    _affine("affine_bent", 3),
] + [
    map_kernel("code_bound_" + type, "lutra_table_code_bound", "table/bound.h", "code_bound", ["float_a", "float_b", "params"], ["fp32", "fp32"], type, reads = "margin")
    for type in CODES
] + [
    map_kernel("bent_line_%s_%s" % (input, output), "lutra_table_bent_line", "table/line.h", "bent_line", ["signed_a", "params"], [input], output, common = "bent_line_common", rarity = "bent_line_rarity", reads = "factor", cost = 24)
    for input in CODES
    for output in CODES
])
