"""ISAs for tests, which have nothing but a vector width. Every primitive is then a fallback."""

load("//microkernels:isas.bzl", "ISAS")

def _bare(*defines):
    return struct(folder = "test/simd/bare", cpu = None, copts = ISAS["scalar"].copts + ["-Wno-psabi"] + list(defines))

BARE_ISAS = {
    "bare16": _bare("-DBARE_BYTES=16"),
    "bare32_without_float": _bare("-DBARE_BYTES=32", "-DSIMD_HAS_FLOAT=0"),
    "bare64": _bare("-DBARE_BYTES=64"),
}
