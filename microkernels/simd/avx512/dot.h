#pragma once

SIMD_INLINE __m256i x86_load_half(const void* address) { return _mm256_loadu_si256(address); }

#define X86_REGISTER "v"
#define X86_VNNI ""
#include "microkernels/simd/x86/dot.h"
