"""The kernels of take. They are all scalar, since a gather instruction is no faster than loads."""

load("//microkernels:rows.bzl", "family", "kernel")

TAKE = family("take", [
    kernel("%s_%s" % (function, type), "lutra_take_" + function, "take/pick.h", function, "lutra_%s_fn" % function, [type], takes_types = True, scalar_only = True)
    for function in ["find_fault", "pick"]
    for type in ["int32", "int64", "quint8"]
])
