#pragma once

// An ISA with these also has what it takes to check their results: f32_either_is_nan,
// quad_either_is_nan, and f32_equal_bits, whose bit i says whether lane i is equal.
#define SIMD_HAS_INEXACT_EXTREMES
SIMD_INLINE vf32 f32_fast_extreme(bool is_min, vf32 kept, vf32 x) {
  return is_min ? X86(min_ps)(x, kept) : X86(max_ps)(x, kept);
}

SIMD_INLINE vquad quad_fast_extreme(bool is_min, vquad kept, vquad x) {
  return is_min ? _mm_min_ps(x, kept) : _mm_max_ps(x, kept);
}

// All ones, which is itself a NaN, or zeros.
SIMD_INLINE vquad quad_either_is_nan(vquad a, vquad b) { return _mm_cmpunord_ps(a, b); }
