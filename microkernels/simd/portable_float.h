// Scaling by a power of two, for the ISAs that have no instruction for it.
#pragma once

// Two factors, so that each is a normal number and only the second product can round.
SIMD_INLINE vf32 f32_scale(vf32 x, vf32 exponent) {
  const vu32 whole = f32_bits(exponent + (0x1.8p23f + 254));
  const vu32 half = whole >> 1;
  return x * f32_from_bits(half << 23) * f32_from_bits((whole - half) << 23);
}

SIMD_INLINE vf32 f32_scale_normal(vf32 x, vf32 biased) {
  return f32_from_bits(f32_bits(x) + (f32_bits(biased) << 23));
}
