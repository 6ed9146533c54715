"""The instruction sets that kernels are generated for."""

def _isa(header, lanes, cpu, copts = [], has_float = True, extends = None, costs = {}):
    """One ISA.

    Args:
      header: its SIMD layer, in microkernels/simd.
      lanes: its SIMD_LANES.
      cpu: the CPU whose builds include it, or None for all.
      copts: what the compiler needs to emit it.
      has_float: False if it can only take the kernels that need no float arithmetic.
      extends: the families to generate, if it only improves on some of a lower ISA's.
      costs: by name, for the kernels whose rows' cost is far off on it.
    """
    return struct(header = header, lanes = lanes, cpu = cpu, copts = copts, has_float = has_float, extends = extends, costs = costs)

# Skylake and its heirs decode a loop slowly if a jump touches a 32-byte boundary. And on x86, gcc
# leaves a block's vectors one after another unless told to interleave them as far as registers last.
_X86_TUNING = select({
    "//tools/toolchains:is_clang": ["-mbranches-within-32B-boundaries"],
    "//conditions:default": ["-Wa,-mbranches-within-32B-boundaries", "-fschedule-insns", "-fsched-pressure", "-fomit-frame-pointer"],
})

_AVX2 = ["-mavx2", "-mfma", "-mf16c"] + _X86_TUNING
_AVX512 = _AVX2 + ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mbmi2"]

ISAS = {
    "scalar": _isa("scalar.h", 1, None, costs = {"affine": 10, "affine_bent": 10}),
    "avx2": _isa("avx2.h", 8, "x86_64", _AVX2, costs = {"lut": 10}),
    "avx512": _isa("avx512.h", 16, "x86_64", _AVX512),
    "avx512vbmi": _isa("avx512.h", 16, "x86_64", _AVX512 + ["-mavx512vbmi"], extends = ["lut"], costs = {"lut": 1}),
    "neon": _isa("neon.h", 4, "aarch64"),
    "hvx": _isa("hvx.h", 32, "hexagon", ["-mhvx", "-mhvx-length=128b"], has_float = False),
}

# For select(): the ISAs beside scalar that each CPU's builds include.
ISAS_BY_CPU = {
    "//tools/toolchains:is_" + row.cpu if row.cpu else "//conditions:default": [
        name
        for name, isa in ISAS.items()
        if isa.cpu and isa.cpu == row.cpu
    ]
    for row in ISAS.values()
}
