workspace(name = "lutra")

load("//tools/bazel:stand_ins.bzl", "offline_stand_ins")

offline_stand_ins()

load("//tools/bazel:dependencies.bzl", "lutra_dependencies", "lutra_test_dependencies")

lutra_dependencies()

lutra_test_dependencies()

load("//tools/toolchains:cross.bzl", "cross_toolchain")

cross_toolchain(
    name = "aarch64_toolchain",
    cpu = "aarch64",
    recipe = "aarch64",
)

cross_toolchain(
    name = "hexagon_toolchain",
    cpu = "hexagon",
    recipe = "hexagon",
)

cross_toolchain(
    name = "riscv_toolchain",
    cpu = "riscv64",
    recipe = "riscv",
)

cross_toolchain(
    name = "wasm_toolchain",
    cpu = "wasm32",
    os = "none",
    recipe = "wasm",
)

cross_toolchain(
    name = "windows_toolchain",
    compiler = "gcc",
    cpu = "x86_64",
    os = "windows",
    recipe = "windows",
)
