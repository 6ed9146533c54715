// AVX-512 F, BW, DQ and VL.
#pragma once

#define SIMD_BYTES 64
#define SIMD_REGISTERS 32
#define SIMD_FILLS_CACHE_LINE 1
// It made copies and max pooling up to a tenth slower on Zen 5.
#define SIMD_PREFETCHES_FROM_L2 0
#define SIMD_TRANSPOSES_BY_LINES 1
#define SIMD_SQRT_SPLIT 0xAA
#define SIMD_HALF_SQRT_SPLIT 0x92
