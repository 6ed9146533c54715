"""The kernels of take, gather and scatter. They are all scalar, since a gather instruction is no faster than loads."""

load("//microkernels:rows.bzl", "FLOATS", "family", "kernel")

def _indexed(function, index_type, type = None):
    name = "_".join([function, index_type] + ([type] if type else []))
    return kernel("take_" + name, "lutra_take_" + function, "take/along_axis.h", function, "lutra_indexed_fn", [index_type], type, takes_types = True, scalar_only = True)

TAKE = family("take", [
    kernel("%s_%s" % (function, type), "lutra_take_" + function, "take/pick.h", function, "lutra_%s_fn" % function, [type], takes_types = True, scalar_only = True)
    for function in ["find_fault", "pick"]
    for type in ["int32", "int64", "quint8"]
] + [
    _indexed(function, index_type)
    for function in ["gather", "scatter"]
    for index_type in ["int32", "int64"]
] + [
    _indexed("scatter_add", index_type, type)
    for index_type in ["int32", "int64"]
    for type in FLOATS + ["int32", "int64"]
])
