#pragma once

// A clang from before AVX-VNNI cannot assemble it, and makes this extension's kernels plain AVX2.
#if !__has_include(<avxvnniintrin.h>)
#undef SIMD_FEATURE_VNNI
#endif

SIMD_INLINE __m128i x86_load_half(const void* address) { return _mm_loadu_si128(address); }

#define X86_REGISTER "x"
// Without this prefix, the assembler would take AVX-512's encoding.
#define X86_VNNI "%{vex%} "
#include "microkernels/simd/x86/dot.h"
