"""The parts that src/ is built from. A part is a package."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":copts.bzl", "LIBRARY_COPTS")

def library_part(name, deps, visibility):
    """All the C of the package."""
    cc_library(
        name = name,
        srcs = native.glob(["*.c"], allow_empty = True),
        hdrs = native.glob(["*.h"], allow_empty = True),
        copts = LIBRARY_COPTS,
        linkstatic = True,
        visibility = visibility + ["//test:__subpackages__"],
        deps = deps,
        # The shared library would otherwise leave out the public calls, since it calls none.
        alwayslink = True,
    )

def operator_family(name, deps):
    """A package of src/operators. Only other families may use it."""
    library_part(name, deps + ["//src/engine"], ["//src:__pkg__", "//src/operators:__subpackages__"])
