"""The kernels of sort, argsort, topk and searchsorted."""

load("//microkernels:rows.bzl", "SIZED")
load("//tools/bazel:kernel_generator.bzl", "custom_kernel", "map_kernel")

def _keys(name, slot, input, output, expression):
    return map_kernel(name, "keys", slot, (input, None, output), "sort/keys.h", "u32", expression, exact = True)

def _sized_rows(index, type):
    load_keys = "key_of(a, %s, type, &params->keys)"
    rows = [
        _keys("load_keys_" + type, "load_keys[0][%d]" % index, type, "int32", load_keys % "false"),
        custom_kernel("least_keys", "keys", "sort/keys.h", "least_keys", (type, None, None), slot = "least_keys[%d]" % index, type = type),
        custom_kernel("search", "sort", "sort/search.h", "search", (type, None, None), slot = "search[%d]" % index, type = type),
    ]
    if type != "quint8":
        rows.append(_keys("load_keys_merged_" + type, "load_keys[1][%d]" % index, type, "int32", load_keys % "true"))
    slot = "store_keys[%d]" % index
    if type == "int32":
        return rows + [_keys("store_keys_int32", slot, type, type, "element_of(a, type, &params->keys)")]
    return rows + [custom_kernel("store_narrow_keys", "keys", "sort/keys.h", "elementwise", ("int32", None, type), slot = slot, type = type)]

def sort_rows():
    return [row for index, type in enumerate(SIZED) for row in _sized_rows(index, type)] + [
        custom_kernel("widen_indices", "keys", "sort/keys.h", "elementwise", ("int32", None, "int64")),
    ] + [
        custom_kernel(function, "sort", "sort/argsort.h", function)
        for function in ["key_range", "collect", "tally", "partition", "sort_short", "argsort_short"]
    ]
