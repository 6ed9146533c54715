"""The instruction sets that kernels are generated for, and their optional extensions.

Each entry but scalar is also a CPU feature, which src/platform/cpu.c detects.
"""

def _isa(folder, lanes, cpu, copts = [], needs = [], has_float = True, has = [], costs = {}):
    """An ISA, which has a version of every kernel.

    Args:
      folder: its part of the SIMD layer, in microkernels/simd.
      lanes: its SIMD_LANES.
      cpu: the CPU whose builds include it, or None for all.
      copts: what the compiler needs to emit it.
      needs: the other entries whose instructions it may use.
      has_float: its SIMD_HAS_FLOAT. Without it, scalar runs the kernels that need float arithmetic.
      has: the features that it always has, which a row may name in `instead` or `only_with`.
      costs: by name, for the kernels whose rows' cost is far off on it.
    """
    return struct(folder = "microkernels/simd/" + folder, lanes = lanes, cpu = cpu, copts = copts, needs = needs, has_float = has_float, has = has, costs = costs, feature = None, is_public = True)

def _extension(isas, base, feature, copts, has = [], costs = {}, is_public = False):
    """An ISA with one more feature. It has a version of the kernels whose rows name that feature.

    Args:
      isas: the entries so far.
      base: the name of the ISA that it extends.
      feature: its name in the rows. The SIMD layer sees it as SIMD_FEATURE_<FEATURE>.
      copts: what the compiler needs beyond the base's.
      has: as for _isa, beyond the base's and the feature.
      costs: as for _isa.
      is_public: whether lutra_isa() and LUTRA_MAX_ISA know its name.

    Returns:
      The entry.
    """
    isa = isas[base]
    copts = isa.copts + copts + ["-DSIMD_FEATURE_" + feature.upper()]
    return struct(folder = isa.folder, lanes = isa.lanes, cpu = isa.cpu, copts = copts, needs = isa.needs + [base], has_float = isa.has_float, has = isa.has + [feature] + has, costs = costs, feature = feature, is_public = is_public)

# Skylake and its heirs decode a loop slowly if a jump touches a 32-byte boundary. And on x86, gcc
# leaves a block's vectors one after another unless told to interleave them as far as registers last.
# Aligning jumps as well as loops gains nothing.
_X86_TUNING = select({
    "//tools/toolchains:is_clang": ["-mbranches-within-32B-boundaries"],
    "//conditions:default": ["-Wa,-mbranches-within-32B-boundaries", "-fschedule-insns", "-fsched-pressure", "-fomit-frame-pointer", "-fno-align-jumps"],
})

def unless_libm_is_sound(values):
    """A select() that is empty where fmaf is an instruction or is glibc's, and there is no MinGW."""
    exact = {"//tools/toolchains:is_" + target: [] for target in ["aarch64", "hexagon", "riscv64", "x86_64_linux"]}
    return select(dict(exact, **{"//conditions:default": values}))

_SCALAR = unless_libm_is_sound(["--include=microkernels/simd/scalar/sound_libm.h"])

# After a user's -funsigned-char, gcc 12 would miscompile the intrinsics on bytes.
_AVX2 = ["-mavx2", "-mfma", "-mf16c", "-fsigned-char"] + _X86_TUNING
_AVX512 = _AVX2 + ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mbmi2"]

def _all_isas():
    """Of the versions of a kernel that a CPU can run, the one that comes last here is taken."""
    isas = {"scalar": _isa("scalar", 1, None, _SCALAR, costs = {"affine": 10, "affine_bent": 10})}
    isas["avx2"] = _isa("avx2", 8, "x86_64", _AVX2, has = ["pairs", "stacks"], costs = {"lut": 10})
    isas["avx2vnni"] = _extension(isas, "avx2", "vnni", [])
    isas["avx512"] = _isa("avx512", 16, "x86_64", _AVX512, needs = ["avx2"], has = ["pairs", "stacks"])
    isas["avx512vnni"] = _extension(isas, "avx512", "vnni", [])
    isas["avx512vbmi"] = _extension(isas, "avx512", "vbmi", ["-mavx512vbmi"], costs = {"lut": 1}, is_public = True)
    isas["neon"] = _isa("neon", 4, "aarch64", has = ["widening"])
    isas["neondot"] = _extension(isas, "neon", "dot", ["-march=armv8.2-a+dotprod"], has = ["stacks"])
    isas["neonfp16"] = _extension(isas, "neon", "fp16", ["-march=armv8.2-a+fp16"])
    isas["hvx"] = _isa("hvx", 32, "hexagon", ["-mhvx", "-mhvx-length=128b"], has_float = False)
    isas["rvv"] = _isa("rvv", 8, "riscv64", ["-march=rv64gcv"])
    isas["simd128"] = _isa("wasm", 4, "wasm32", ["-msimd128"] + _SCALAR)
    isas["relaxedsimd"] = _isa("wasm", 4, "wasm32", ["-msimd128", "-mrelaxed-simd", "-DSIMD_FEATURE_RELAXED"], needs = ["simd128"])
    return isas

ISAS = _all_isas()

def _isas_of(cpu, without = None):
    return [name for name, isa in ISAS.items() if isa.cpu in (None, cpu) and without not in [name] + isa.needs]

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

def select_by_most_lanes(value_of):
    """A select() of what value_of gives for the most lanes that an ISA of the build's CPU has."""
    cpus = {"//tools/toolchains:is_" + isa.cpu: isa.cpu for isa in ISAS.values() if isa.cpu}
    cpus["//conditions:default"] = None
    return select({condition: value_of(max([ISAS[name].lanes for name in _isas_of(cpu)])) for condition, cpu in cpus.items()})
