"""The kernels of the layer, RMS, L2 and group norms."""

load("//microkernels:rows.bzl", "FLOATS", "HALVES", "family", "kernel")

def _row(name, operation, header, types, variant = None):
    return kernel("_".join(["norm", name] + types), "lutra_norm_" + operation, "norm/" + header, "norm_" + name, "lutra_norm_%s_fn" % operation, types, variant = variant, takes_types = True)

NORM = family("norm", [
    _row(variant, "moments", "moments.h", [type], "lutra_norm_" + variant)
    for type in FLOATS
    for variant in ["squares", "both", "shifted"]
] + [
    _row("add", "add", "results.h", [type])
    for type in FLOATS
] + [
    _row("results", "results", "results.h", types)
    for types in [[type, type] for type in FLOATS] + [[type, "fp32"] for type in HALVES]
] + [
    kernel("norm_%s_%s" % (name, type), "lutra_norm_" + name, "norm/groups.h", "norm_" + name, "lutra_norm_%s_fn" % name, [type], takes_types = True, in_integers = name != "sum_columns", unit = "groups")
    for name in ["sum_columns", "transform_columns"]
    for type in FLOATS
] + [kernel("norm_merge", "lutra_norm_merge", "norm/moments.h", "merge_chunks", "lutra_merge_chunks_fn")])
