"""Compiler options. They follow the user's own on the command line, and so override them."""

WARNING_COPTS = ["-Wall", "-Wextra", "-Wshadow"]

# Every rounding in the library is written out, and the compiler may not add, drop or merge one.
EXACT_FLOAT_COPTS = ["-fno-fast-math", "-ffp-contract=off", "-fno-math-errno"]

C_COPTS = ["-std=c11"] + WARNING_COPTS

# A large frame touches each of its pages in turn, so that it cannot step over a guard page. For
# AArch64, gcc would otherwise count on a guard of 64 kB. On Windows, every frame does so anyway.
_STACK_PROBE_COPTS = select({
    "//tools/toolchains:is_aarch64": ["-fstack-clash-protection", "--param=stack-clash-protection-guard-size=12", "-Wno-unused-command-line-argument"],
    "//tools/toolchains:is_armv7": ["-fstack-clash-protection"],
    "//tools/toolchains:is_x86_32": ["-fstack-clash-protection"],
    "//tools/toolchains:is_x86_64_android": ["-fstack-clash-protection"],
    "//tools/toolchains:is_x86_64_linux": ["-fstack-clash-protection"],
    "//conditions:default": [],
})

_TARGET_COPTS = select({
    # The x87 has excess precision.
    "//tools/toolchains:is_x86_32": ["-msse2", "-mfpmath=sse"],
    # gcc spills vectors of 32 and 64 bytes as if the stack there were aligned for them.
    "//tools/toolchains:is_x86_64_windows_with_gcc": ["-Wa,-muse-unaligned-vector-move"],
    "//conditions:default": [],
})

LIBRARY_COPTS = C_COPTS + EXACT_FLOAT_COPTS + ["-fvisibility=hidden"] + _STACK_PROBE_COPTS + _TARGET_COPTS

KERNEL_COPTS = LIBRARY_COPTS + [
    # Not optimized, as in an embedder's debug build, kernels would be huge and take much stack.
    "-O2",
    # What they leave scalar, such as a gather, is slower if the compiler packs it into vectors.
    "-fno-tree-slp-vectorize",
    # Their stack arrays are mostly vectors that never reach memory.
    "-fno-stack-protector",
    # They share their signatures, and a sanitizer may keep clang from unrolling a loop.
    "-Wno-unused-parameter",
    "-Wno-pass-failed",
]

# Optimizing GoogleTest's macros takes far longer than it saves.
TEST_COPTS = WARNING_COPTS + EXACT_FLOAT_COPTS + ["-O0"]
