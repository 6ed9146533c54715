// Masks as lanes of all ones or all zeros, for the ISAs whose compilers do well with plain C.
#pragma once

typedef vi32 vmask;

SIMD_INLINE vmask mask_and(vmask a, vmask b) { return a & b; }
SIMD_INLINE vmask mask_or(vmask a, vmask b) { return a | b; }
SIMD_INLINE vu32 u32_add_one(vu32 x, vmask mask) { return x - (vu32)mask; }
SIMD_INLINE vmask mask_not(vmask mask) { return ~mask; }
SIMD_INLINE vmask i32_less(vi32 a, vi32 b) { return a < b; }
SIMD_INLINE vmask i32_equal(vi32 a, vi32 b) { return a == b; }

SIMD_INLINE vu32 u32_select(vmask mask, vu32 yes, vu32 no) {
  return (yes & (vu32)mask) | (no & ~(vu32)mask);
}

SIMD_INLINE vf32 f32_select(vmask mask, vf32 yes, vf32 no) {
  return f32_from_bits(u32_select(mask, f32_bits(yes), f32_bits(no)));
}

SIMD_INLINE vu16 u16_select_less(vi16 a, vi16 b, vu16 yes, vu16 no) {
  return (yes & (vu16)(a < b)) | (no & ~(vu16)(a < b));
}
