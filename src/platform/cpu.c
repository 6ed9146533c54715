// The ISA comes from the CPU itself. cpuinfo cannot be asked: its cpuinfo_has_* functions read a
// struct whose layout differs between versions, and a host may have brought another version.
#include "src/platform/cpu.h"

#include <stdint.h>

#include "src/platform/cache.h"

static inline lutra_features feature_if(bool is_present, enum lutra_isa_id feature) {
  return (lutra_features)is_present << feature;
}

#if defined(__x86_64__)

#include <cpuid.h>

struct cpuid {
  uint32_t eax, ebx, ecx, edx;
};

// All zero if the CPU has no such leaf.
static struct cpuid read_cpuid(uint32_t leaf, uint32_t subleaf) {
  struct cpuid result = {0, 0, 0, 0};
  __get_cpuid_count(leaf, subleaf, &result.eax, &result.ebx, &result.ecx, &result.edx);
  return result;
}

static bool has_all(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

// The registers that the OS keeps across a context switch, as bits of XCR0. Needs OSXSAVE.
enum { ymm_registers = 0x06, zmm_and_mask_registers = 0xE0 };

static bool os_saves(uint32_t registers) {
  uint32_t low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return has_all(low, registers);
}

// -mavx2 also lets the compiler use all that came before it.
static bool runs_avx2(void) {
  return has_all(read_cpuid(1, 0).ecx, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT |
                                           bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C) &&
         os_saves(ymm_registers) && has_all(read_cpuid(7, 0).ebx, bit_AVX2);
}

static bool runs_avx512(void) {
  return os_saves(zmm_and_mask_registers) &&
         has_all(read_cpuid(7, 0).ebx,
                 bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL | bit_BMI | bit_BMI2);
}

lutra_features lutra_cpu_features(void) {
  if (!runs_avx2()) return 0;
  const uint32_t extensions = read_cpuid(7, 0).ecx;
  // Older compilers have no name for this bit.
  const uint32_t avx_vnni = read_cpuid(7, 0).eax == 0 ? 0 : read_cpuid(7, 1).eax & 1 << 4;
  return feature_if(true, lutra_isa_avx2) | feature_if(avx_vnni != 0, lutra_isa_avx2vnni) |
         feature_if(has_all(extensions, bit_AVX512VNNI), lutra_isa_avx512vnni) |
         feature_if(runs_avx512(), lutra_isa_avx512) |
         feature_if(has_all(extensions, bit_AVX512VBMI), lutra_isa_avx512vbmi);
}

static bool is_amd(void) {
  const struct cpuid vendor = read_cpuid(0, 0);
  return vendor.ebx == signature_AMD_ebx && vendor.edx == signature_AMD_edx &&
         vendor.ecx == signature_AMD_ecx;
}

enum lutra_core lutra_cpu_core(void) { return is_amd() ? lutra_core_amd : lutra_core_other; }

// AMD and Intel list their caches in one format, a subleaf for each, under different leaves.
size_t lutra_last_cache_size_from_cpu(void) {
  // The bound is for a hypervisor whose list never ends.
  enum { most_caches = 16, cache_type = 0x1F };
  const uint32_t leaf = is_amd() ? 0x8000001D : 4;
  size_t largest = 0;
  for (uint32_t subleaf = 0; subleaf < most_caches; subleaf++) {
    const struct cpuid cache = read_cpuid(leaf, subleaf);
    if ((cache.eax & cache_type) == 0) break;
    const size_t ways = (cache.ebx >> 22) + 1, partitions = (cache.ebx >> 12 & 0x3FF) + 1;
    const size_t line = (cache.ebx & 0xFFF) + 1, sets = (size_t)cache.ecx + 1;
    const size_t size = ways * partitions * line * sets;
    if (size > largest) largest = size;
  }
  return largest;
}

#else

#if defined(__aarch64__) && defined(__APPLE__)

#include <sys/sysctl.h>

static bool has_option(const char* name) {
  int value = 0;
  size_t size = sizeof value;
  return sysctlbyname(name, &value, &size, NULL, 0) == 0 && value != 0;
}

static bool has_dot_products(void) { return has_option("hw.optional.arm.FEAT_DotProd"); }
static bool has_fp16_arithmetic(void) { return has_option("hw.optional.arm.FEAT_FP16"); }

#elif defined(__aarch64__)

#include <sys/auxv.h>

static bool has_dot_products(void) { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
static bool has_fp16_arithmetic(void) { return (getauxval(AT_HWCAP) & HWCAP_ASIMDHP) != 0; }

#elif defined(LUTRA_WITH_rvv)

#include <sys/auxv.h>

// Linux has a bit for each extension whose name is one letter. It sets V's only for version 1.0,
// and only if this process may use it.
static bool has_vectors(void) { return (getauxval(AT_HWCAP) >> ('V' - 'A') & 1) != 0; }

#elif defined(LUTRA_WITH_relaxedsimd)

#include <wasm_simd128.h>

// An engine may round the product of a relaxed madd, but then it always does. Rounding this square
// would lose its last term, which is all that the sum leaves.
__attribute__((target("simd128,relaxed-simd"), noinline)) static bool fuses_madd(void) {
  volatile float root = 1 + 0x1p-12f;
  const v128_t x = wasm_f32x4_splat(root);
  const v128_t rest = wasm_f32x4_relaxed_madd(x, x, wasm_f32x4_splat(-(1 + 0x1p-11f)));
  return wasm_f32x4_extract_lane(rest, 0) == 0x1p-24f;
}

#endif

lutra_features lutra_cpu_features(void) {
#if defined(__aarch64__)
  return feature_if(true, lutra_isa_neon) | feature_if(has_dot_products(), lutra_isa_neondot) |
         feature_if(has_fp16_arithmetic(), lutra_isa_neonfp16);
#elif defined(__hexagon__)
  // A user's program cannot ask, so a build for Hexagon takes HVX for granted.
  return feature_if(true, lutra_isa_hvx);
#elif defined(LUTRA_WITH_rvv)
  return feature_if(has_vectors(), lutra_isa_rvv);
#elif defined(LUTRA_WITH_relaxedsimd)
  return feature_if(true, lutra_isa_simd128) | feature_if(fuses_madd(), lutra_isa_relaxedsimd);
#elif defined(LUTRA_WITH_simd128)
  // An engine that lacks any of a module's instructions does not load it.
  return feature_if(true, lutra_isa_simd128);
#else
  return feature_if(false, lutra_isa_scalar);
#endif
}

enum lutra_core lutra_cpu_core(void) { return lutra_core_other; }
size_t lutra_last_cache_size_from_cpu(void) { return 0; }

#endif
