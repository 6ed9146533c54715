load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

# Built from source, so that it serves every toolchain and sanitizer.
cc_library(
    name = "gtest",
    srcs = ["sources/src/gtest-all.cc"],
    hdrs = glob(["sources/include/**/*.h"]),
    copts = ["-O0"],
    includes = [
        "sources",
        "sources/include",
    ],
    linkopts = select({
        "@lutra//tools/toolchains:is_wasm32": [],
        "//conditions:default": ["-pthread"],
    }),
    linkstatic = True,
    textual_hdrs = glob(["sources/src/*"]),
)
