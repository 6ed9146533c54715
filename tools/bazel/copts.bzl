"""Compiler options. They follow the user's own on the command line, and so override them."""

WARNING_COPTS = ["-Wall", "-Wextra", "-Wshadow"]

# Every rounding in the library is written out, and the compiler may not add, drop or merge one.
EXACT_FLOAT_COPTS = ["-fno-fast-math", "-ffp-contract=off", "-fno-math-errno"]

C_COPTS = ["-std=c11"] + WARNING_COPTS

LIBRARY_COPTS = C_COPTS + EXACT_FLOAT_COPTS + ["-fvisibility=hidden"]

# Kernels share their signatures, and their stack arrays are vectors that never reach memory. What
# they leave scalar, such as a gather, is slower if the compiler packs it into vectors. Not
# optimized, as in an embedder's debug build, they would be huge and take much stack.
KERNEL_COPTS = LIBRARY_COPTS + ["-O2", "-Wno-unused-parameter", "-fno-stack-protector", "-fno-tree-slp-vectorize"]

# Optimizing GoogleTest's macros takes far longer than it saves.
TEST_COPTS = WARNING_COPTS + EXACT_FLOAT_COPTS + ["-O0"]
