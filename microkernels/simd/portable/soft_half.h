// fp16 conversions in integer instructions, for the ISAs that have none.
#pragma once

SIMD_INLINE vu32 soft_widen_half(vu32 half) {
  const vu32 magnitude = half & 0x7FFFu;
  // Normalizes a subnormal. Its leading one then adds 1 to the exponent, as a normal's field does.
  const vu32 shift = (vu32)i32_max((vi32)u32_leading_zeros(magnitude), i32(21)) - 8u;
  vu32 bits = (magnitude << shift) + ((125u - shift) << 23);
  bits = u32_select(i32_less(i32(0x7BFF), (vi32)magnitude), bits | F32_INFINITY, bits);
  bits = u32_select(i32_equal((vi32)magnitude, i32(0)), u32(0), bits);
  return bits | ((half ^ magnitude) << 16);
}

SIMD_INLINE vu32 soft_narrow_to_half(vu32 bits) {
  const vi32 magnitude = (vi32)(bits & ~F32_SIGN);
  const vi32 finite = i32_min(magnitude, i32(0x47800000));
  // Below exponent 113 the result is subnormal, and the significand moves further right.
  const vi32 exponent = i32_min(finite >> 23, i32(113));
  const vu32 significand = (vu32)(finite - ((exponent - 1) * (1 << 23)));
  const vu32 shift = (vu32)i32_min(126 - exponent, i32(31));
  const vu32 odd = (significand >> shift) & 1u;
  const vu32 rounded = (significand + (u32(0x3FFFFFFF) >> (31u - shift)) + odd) >> shift;
  const vmask is_nan = i32_less(i32(F32_INFINITY), magnitude);
  return u32_select(is_nan, u32(0x7E00), rounded) | ((bits & F32_SIGN) >> 16);
}
