load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "cpuinfo",
    linkopts = select({
        "@lutra//tools/toolchains:is_hexagon": [],
        "@lutra//tools/toolchains:is_riscv64": [],
        "@lutra//tools/toolchains:is_wasm32": [],
        "@lutra//tools/toolchains:is_x86_64_without_dependencies": [],
        "//conditions:default": ["-lcpuinfo"],
    }),
    visibility = ["//visibility:public"],
)
