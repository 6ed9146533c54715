#include "test/simd/probe.h"

LANEWISE(i32, 32, i32(n[0]))
LANEWISE(u32, 32, u32((uint32_t)n[0]))
LANEWISE(i16, 16, i16((int16_t)n[0]))
LANEWISE(u16, 16, u16((uint16_t)n[0]))
LANEWISE(i8, 8, i8((int8_t)n[0]))
LANEWISE(u8, 8, u8((uint8_t)n[0]))

LANEWISE(mask_and, 32, from_mask(mask_and(to_mask(A(vi32)), to_mask(B(vi32)))))
LANEWISE(mask_or, 32, from_mask(mask_or(to_mask(A(vi32)), to_mask(B(vi32)))))
LANEWISE(mask_not, 32, from_mask(mask_not(to_mask(A(vi32)))))
LANEWISE(u32_add_one, 32, u32_add_one(A(vu32), to_mask(B(vi32))))
LANEWISE(u32_select, 32, u32_select(to_mask(A(vi32)), B(vu32), C(vu32)))

LANEWISE(i32_less, 32, from_mask(i32_less(A(vi32), B(vi32))))
LANEWISE(i32_equal, 32, from_mask(i32_equal(A(vi32), B(vi32))))
LANEWISE(i32_min, 32, i32_min(A(vi32), B(vi32)))
LANEWISE(i32_max, 32, i32_max(A(vi32), B(vi32)))
LANEWISE(u32_min, 32, u32_min(A(vu32), B(vu32)))
LANEWISE(u32_max, 32, u32_max(A(vu32), B(vu32)))
LANEWISE(i32_clamp, 32, i32_clamp(A(vi32), B(vi32), C(vi32)))
LANEWISE(i32_abs, 32, i32_abs(A(vi32)))
LANEWISE(u32_leading_zeros, 32, u32_leading_zeros(A(vu32)))
LANEWISE(u32_popcount, 32, u32_popcount(A(vu32)))
LANEWISE(i32_multiply_high, 32, i32_multiply_high(A(vi32), B(vi32)))
LANEWISE(i32_multiply_short, 32, i32_multiply_short(A(vi32), B(vi32)))
LANEWISE(i32_divide, 32, i32_divide(A(vi32), B(vi32)))

SIMD_INLINE vi32 ordered(vi32 low, vi32 high, bool gives_high) {
  i32_order(&low, &high);
  return gives_high ? high : low;
}
LANEWISE(i32_order, 32, ordered(A(vi32), B(vi32), n[0]))

#if !SIMD_HAS_FLOAT
SIMD_INLINE vu32 product_half(vi32 a, vi32 b, bool gives_high) {
  vu32 low;
  const vu32 high = (vu32)i32_multiply_wide(a, b, &low);
  return gives_high ? high : low;
}
LANEWISE(i32_multiply_wide, 32, product_half(A(vi32), B(vi32), n[0]))
#endif

LANEWISE(i16_min, 16, i16_min(A(vi16), B(vi16)))
LANEWISE(i16_max, 16, i16_max(A(vi16), B(vi16)))
LANEWISE(u16_min, 16, u16_min(A(vu16), B(vu16)))
LANEWISE(u16_max, 16, u16_max(A(vu16), B(vu16)))
LANEWISE(u16_select_less, 16, u16_select_less(A(vi16), B(vi16), C(vu16), D(vu16)))
LANEWISE(i8_min, 8, i8_min(A(vi8), B(vi8)))
LANEWISE(i8_max, 8, i8_max(A(vi8), B(vi8)))
LANEWISE(u8_min, 8, u8_min(A(vu8), B(vu8)))
LANEWISE(u8_max, 8, u8_max(A(vu8), B(vu8)))

PROBE(rarely) { PUT(y, 0, (uint32_t)rarely(n[0])); }
