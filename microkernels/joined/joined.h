// The chains that transformers spend their time in. The activation hides the others' memory
// traffic.
#pragma once

#include "microkernels/math/activations.h"

SIMD_INLINE vf32 gated_silu(vf32 a, vf32 b) { return math_silu(a) * b; }
SIMD_INLINE vf32 gated_silu_common(vf32 a, vf32 b) { return math_silu_common(a) * b; }

SIMD_INLINE vu32 gated_rarity(vf32 a, vf32 b) {
  (void)b;
  return exp_rarity(a);
}

SIMD_INLINE vf32 gated_gelu(vf32 a, vf32 b) { return math_gelu(a) * b; }
SIMD_INLINE vf32 gated_approxgelu(vf32 a, vf32 b) { return math_approxgelu(a) * b; }

SIMD_INLINE vf32 gated_twice_sigmoid(vf32 a, vf32 b, vf32 c) { return math_sigmoid(a) * b * c; }

SIMD_INLINE vf32 gated_twice_sigmoid_common(vf32 a, vf32 b, vf32 c) {
  return sigmoid_numerator(a) / sigmoid_denominator(a) * b * c;
}

SIMD_INLINE vu32 gated_twice_rarity(vf32 a, vf32 b, vf32 c) {
  (void)c;
  return gated_rarity(a, b);
}

SIMD_INLINE vf32 biased_gelu(vf32 a, vf32 b) { return math_gelu(a + b); }
SIMD_INLINE vf32 biased_approxgelu(vf32 a, vf32 b) { return math_approxgelu(a + b); }
SIMD_INLINE vf32 residual_gelu(vf32 a, vf32 b, vf32 c) { return math_gelu(a + b) + c; }
