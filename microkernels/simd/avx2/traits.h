// AVX2 with FMA and F16C.
#pragma once

#define SIMD_BYTES 32
// The first cores with AVX2 take two cycles to store a whole vector.
#define SIMD_UNALIGNED_STORE_BYTES 16
#define SIMD_TRANSPOSES_BY_LINES 1
#define SIMD_SQRT_SPLIT 0xB6
#define SIMD_HALF_SQRT_SPLIT 0xB6
