// Masks as lanes of all ones or all zeros. An ISA's core.h may include this to build on it.
#pragma once

// An ISA with a vmask of its own has all of this file.
#ifndef SIMD_NATIVE_MASKS
typedef vi32 vmask;

SIMD_INLINE vmask mask_and(vmask a, vmask b) { return a & b; }
SIMD_INLINE vmask mask_or(vmask a, vmask b) { return a | b; }
SIMD_INLINE vu32 u32_add_one(vu32 x, vmask mask) { return x - (vu32)mask; }
SIMD_INLINE vmask mask_not(vmask mask) { return ~mask; }
SIMD_INLINE vmask i32_less(vi32 a, vi32 b) { return a < b; }
SIMD_INLINE vmask i32_equal(vi32 a, vi32 b) { return a == b; }

#if SIMD_HAS_FLOAT
SIMD_INLINE vmask f32_less(vf32 a, vf32 b) { return a < b; }
SIMD_INLINE vmask f32_less_equal(vf32 a, vf32 b) { return a <= b; }
SIMD_INLINE vmask f32_equal(vf32 a, vf32 b) { return a == b; }
#endif

#ifndef SIMD_NATIVE_SELECT
SIMD_INLINE vu32 u32_select(vmask mask, vu32 yes, vu32 no) { return BLEND(vu32, mask, yes, no); }

SIMD_INLINE vf32 f32_select(vmask mask, vf32 yes, vf32 no) {
  return f32_from_bits(u32_select(mask, f32_bits(yes), f32_bits(no)));
}

SIMD_INLINE vu16 u16_select_less(vi16 a, vi16 b, vu16 yes, vu16 no) {
  return BLEND(vu16, a < b, yes, no);
}
#endif
#endif
