#include "test/simd/probe.h"

LANEWISE(f32, 32, f32(float_from_bits((uint32_t)n[0])))
LANEWISE(f32_bits, 32, f32_bits(A(vf32)))
LANEWISE(f32_from_bits, 32, f32_from_bits(A(vu32)))
LANEWISE(f32_abs, 32, f32_abs(A(vf32)))
LANEWISE(f32_sign_bit, 32, f32_sign_bit(A(vf32)))
LANEWISE(f32_xor, 32, f32_xor(A(vf32), B(vu32)))
LANEWISE(f32_copysign, 32, f32_copysign(A(vf32), B(vf32)))

// An ISA may have a shorter way where the compiler knows that one side is zero.
SIMD_INLINE vf32 selected(vmask mask, vf32 yes, vf32 no, int32_t zero_side) {
  if (zero_side == 1) return f32_select(mask, f32(0), no);
  if (zero_side == 2) return f32_select(mask, yes, f32(0));
  return f32_select(mask, yes, no);
}
LANEWISE(f32_select, 32, selected(to_mask(A(vi32)), B(vf32), C(vf32), n[0]))

LANEWISE(f32_less, 32, from_mask(f32_less(A(vf32), B(vf32))))
LANEWISE(f32_less_equal, 32, from_mask(f32_less_equal(A(vf32), B(vf32))))
LANEWISE(f32_equal, 32, from_mask(f32_equal(A(vf32), B(vf32))))
LANEWISE(f32_is_nan, 32, from_mask(f32_is_nan(A(vf32))))
LANEWISE(f32_at_least, 32, f32_at_least(A(vf32), B(vf32)))
LANEWISE(f32_at_most, 32, f32_at_most(A(vf32), B(vf32)))
LANEWISE(f32_maximum, 32, f32_maximum(A(vf32), B(vf32)))
LANEWISE(f32_minimum, 32, f32_minimum(A(vf32), B(vf32)))
LANEWISE(f32_round, 32, f32_round(A(vf32)))
LANEWISE(f32_floor, 32, f32_floor(A(vf32)))
LANEWISE(f32_ceil, 32, f32_ceil(A(vf32)))
LANEWISE(f32_from_i32, 32, f32_from_i32(A(vi32)))
LANEWISE(f32_to_i32, 32, f32_to_i32(A(vf32)))
LANEWISE(f32_times_positive, 32, f32_times_positive(A(vf32), B(vf32)))
LANEWISE(f32_from_steps, 32, f32_from_steps(A(vi32), B(vf32)))

// A result that is not to be trusted becomes the mark.
SIMD_INLINE vu32 marked(vi32 result, int32_t mark) {
  return u32_select(i32_less(result, i32(SIMD_UNCHECKED_BELOW)), (vu32)i32(mark), (vu32)result);
}
LANEWISE(f32_to_i32_unchecked, 32, marked(f32_to_i32_unchecked(A(vf32)), n[0]))

LANEWISE(f32_negate, 32, f32_negate(A(vf32)))
LANEWISE(f32_add, 32, f32_add(A(vf32), B(vf32)))
LANEWISE(f32_subtract, 32, f32_subtract(A(vf32), B(vf32)))
LANEWISE(f32_multiply, 32, f32_multiply(A(vf32), B(vf32)))
LANEWISE(f32_divide, 32, f32_divide(A(vf32), B(vf32)))
LANEWISE(f32_fma, 32, f32_fma(A(vf32), B(vf32), C(vf32)))

#ifdef SIMD_FEATURE_FP16
LANEWISE(f16_add, 16, f16_add(A(vu16), B(vu16)))
LANEWISE(f16_subtract, 16, f16_subtract(A(vu16), B(vu16)))
LANEWISE(f16_multiply, 16, f16_multiply(A(vu16), B(vu16)))
LANEWISE(f16_divide, 16, f16_divide(A(vu16), B(vu16)))
LANEWISE(f16_maximum, 16, f16_maximum(A(vu16), B(vu16)))
LANEWISE(f16_minimum, 16, f16_minimum(A(vu16), B(vu16)))
LANEWISE(f16_sqrt, 16, f16_sqrt(A(vu16)))
LANEWISE(f16_round, 16, f16_round(A(vu16)))
LANEWISE(f16_floor, 16, f16_floor(A(vu16)))
LANEWISE(f16_ceil, 16, f16_ceil(A(vu16)))
#endif

#if SIMD_HAS_FLOAT
LANEWISE(f32_sqrt, 32, f32_sqrt(A(vf32)))
LANEWISE(f32_scale, 32, f32_scale(A(vf32), f32_from_i32(B(vi32))))
LANEWISE(f32_scale_normal, 32, f32_scale_normal(A(vf32), f32_from_i32(B(vi32)) + 0x1.8p23f))
#endif

#ifdef SIMD_HAS_RSQRT_ESTIMATE
LANEWISE(f32_estimate_rsqrt, 32, f32_estimate_rsqrt(A(vf32)))
LANEWISE(f32_sqrt_from_estimate, 32, f32_sqrt_from_estimate(A(vf32), B(vf32)))
#endif
