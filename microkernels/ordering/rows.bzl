"""The kernels of sort, argsort, topk and searchsorted."""

load("//microkernels:rows.bzl", "family", "kernel", "map_kernel")

_NARROW = ["bits8", "bits16"]

def _keys(operation, type, function, takes, input, output, lanes = "32", reads = "keys"):
    return map_kernel("%s_%s" % (operation, type), "lutra_ordering_" + operation, "ordering/keys.h", function, takes, [input], output, lanes, reads = reads, in_integers = True, unit = "keys")

def _load(operation, type):
    return _keys(operation, type, operation, ["a", "type", "params"], type, "int32")

def _sized(function, header, unit):
    return [
        kernel("%s_%s" % (function, type), "lutra_ordering_" + function, "ordering/" + header, function, "lutra_%s_fn" % function, [type], takes_types = True, unit = unit)
        for type in _NARROW + ["bits32"]
    ]

ORDERING = family(
    "ordering",
    [_load("load_keys", type) for type in _NARROW + ["bits32"]] +
    [_load("load_keys_merged", type) for type in ["bits16", "bits32"]] +
    [_keys("store_keys", type, "store_narrow_keys", ["a", "y", "y_type", "params"], "int32", type, "block") for type in _NARROW] +
    [
        _keys("store_keys", "bits32", "store_keys", ["a", "params"], "int32", "bits32"),
        _keys("store_indices", "int64", "widen_indices", ["a", "y"], "int32", "int64", "block", "nothing"),
        _keys("store_indices", "fp32", "f32_from_i32", ["signed_a"], "int32", "fp32", reads = "nothing"),
    ] +
    _sized("least_keys", "keys.h", "keys") +
    _sized("search", "search.h", "sort") +
    [kernel("rank_rows", "lutra_ordering_rank_rows", "ordering/ranks.h", "rank_rows", "lutra_rank_rows_fn", unit = "ranks")] +
    [
        kernel(function, "lutra_ordering_" + function, "ordering/argsort.h", function, "lutra_%s_fn" % function, unit = "sort")
        for function in ["key_range", "collect", "tally", "partition", "sort_short", "argsort_short"]
    ] + [
        kernel(function, "lutra_ordering_" + function, "ordering/wide.h", function, "lutra_%s_fn" % function, scalar_only = function == "wide_search", unit = "wide")
        for function in ["load_wide_keys", "store_wide_keys", "wide_range", "wide_search"]
    ],
)
