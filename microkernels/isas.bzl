"""The instruction sets that kernels are generated for."""

def _isa(header, lanes, cpu, below, copts = [], has_float = True, only = None, costs = {}):
    """One ISA.

    Args:
      header: its SIMD layer, in microkernels/simd.
      lanes: its SIMD_LANES.
      cpu: the CPU whose builds include it, or None for all.
      below: the ISA whose kernels it uses where it has none.
      copts: what the compiler needs to emit it.
      has_float: False if it can only take the kernels that need no float arithmetic.
      only: the names of its kernels, if it improves on just a few.
      costs: by name, for the kernels whose rows' cost is far off on it.
    """
    return struct(header = header, lanes = lanes, cpu = cpu, below = below, copts = copts, has_float = has_float, only = only, costs = costs)

# Skylake and its heirs decode a loop slowly if a jump touches a 32-byte boundary. And on x86, gcc
# leaves a block's vectors one after another unless told to interleave them as far as registers last.
# Aligning more than the loops only adds size.
_X86_TUNING = select({
    "//tools/toolchains:is_clang": ["-mbranches-within-32B-boundaries"],
    "//conditions:default": ["-Wa,-mbranches-within-32B-boundaries", "-fschedule-insns", "-fsched-pressure", "-fomit-frame-pointer", "-fno-align-jumps"],
})

# The unwind tables of so many kernels would be 4% of the library. A debug build has its own.
_NO_UNWIND_TABLES = select({
    "//tools/toolchains:is_x86_64_linux": ["-fno-asynchronous-unwind-tables"],
    "//conditions:default": [],
})

# On x86, nearly every CPU has AVX2, so scalar's kernels are kept small: they are not padded, and a
# debugger gets past them by their frame pointers.
_SMALL_CODE = select({
    "//tools/toolchains:is_x86_64_linux": ["-fno-asynchronous-unwind-tables", "-fno-align-functions", "-fno-align-jumps", "-fno-align-loops"],
    "//tools/toolchains:is_x86_64_linux_with_clang": [],
    "//conditions:default": [],
})

def unless_libm_is_sound(values):
    """A select() that is empty where fmaf is an instruction or is glibc's, and there is no MinGW."""
    exact = {"//tools/toolchains:is_" + target: [] for target in ["aarch64", "hexagon", "x86_64_linux"]}
    return select(dict(exact, **{"//conditions:default": values}))

_SCALAR = _SMALL_CODE + unless_libm_is_sound(["--include=microkernels/sound_libm.h"])

# After a user's -funsigned-char, gcc 12 would miscompile the intrinsics on bytes.
_AVX2 = ["-mavx2", "-mfma", "-mf16c", "-fsigned-char"] + _X86_TUNING + _NO_UNWIND_TABLES
_AVX512 = _AVX2 + ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mbmi2"]

ISAS = {
    "scalar": _isa("scalar.h", 1, None, None, _SCALAR, costs = {"affine": 10, "affine_bent": 10}),
    "avx2": _isa("avx2.h", 8, "x86_64", "scalar", _AVX2, costs = {"lut": 10}),
    "avx512": _isa("avx512.h", 16, "x86_64", "avx2", _AVX512),
    "avx512vbmi": _isa("avx512.h", 16, "x86_64", "avx512", _AVX512 + ["-mavx512vbmi"], only = ["lut", "softmax_codes_qint8", "softmax_codes_quint8"], costs = {"lut": 1}),
    "neon": _isa("neon.h", 4, "aarch64", "scalar"),
    "hvx": _isa("hvx.h", 32, "hexagon", "scalar", ["-mhvx", "-mhvx-length=128b"], has_float = False),
}

def _isas_of(cpu, without = None):
    return [name for name, isa in ISAS.items() if isa.cpu in (None, cpu) and not (without and name.startswith(without))]

def select_by_isa(values_of):
    """A select() over the ISAs of the build.

    Args:
      values_of: gives a list for an ISA's name.

    Returns:
      Those lists, joined.
    """
    builds = {"//tools/toolchains:is_" + isa.cpu: _isas_of(isa.cpu) for isa in ISAS.values() if isa.cpu}
    builds["//microkernels:without_avx512"] = _isas_of("x86_64", without = "avx512")
    builds["//conditions:default"] = _isas_of(None)
    return select({condition: [value for name in names for value in values_of(name)] for condition, names in builds.items()})
