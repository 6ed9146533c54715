// fp8 and fp4 to and from fp32. In a lane, a small float is its bits.
#pragma once

#include "microkernels/loops/cursor.h"

SIMD_INLINE int sign_position(enum lutra_datatype type) {
  return type == lutra_datatype_fp4_bytes ? 3 : 7;
}

SIMD_INLINE int fraction_bits(enum lutra_datatype type) {
  return sign_position(type) - lutra_datatypes[type].exponent_bits;
}

// How many more bits of fraction fp32 has.
SIMD_INLINE int dropped_bits(enum lutra_datatype type) { return 23 - fraction_bits(type); }

// The bits of the least normal number, as fp32.
SIMD_INLINE uint32_t least_normal(enum lutra_datatype type) {
  return (129u - (1u << (lutra_datatypes[type].exponent_bits - 1))) << 23;
}

// The fp32 bits of a normal magnitude.
SIMD_INLINE vu32 widen_normal(vu32 magnitude, enum lutra_datatype type) {
  return (magnitude << dropped_bits(type)) + (least_normal(type) - F32_MIN_NORMAL);
}

// From the bits of an fp32 magnitude that is in range, ties to even.
SIMD_INLINE vu32 round_magnitude(vu32 magnitude, enum lutra_datatype type) {
  const vu32 exponent = u32_max(magnitude & F32_INFINITY, u32(least_normal(type)));
  const vu32 binades = exponent - least_normal(type);
#if SIMD_HAS_FLOAT
  // In a sum with this power of two, the last place is the small float's.
  const vu32 power = exponent + ((uint32_t)dropped_bits(type) << 23);
  const vu32 significand = f32_bits(f32_from_bits(magnitude) + f32_from_bits(power)) - power;
#else
  const vu32 whole = (magnitude & (F32_MIN_NORMAL - 1)) | F32_MIN_NORMAL;
  const vu32 shift =
      u32_min((exponent >> 23) - (magnitude >> 23) + (uint32_t)dropped_bits(type), u32(31));
  const vu32 significand =
      (whole + (u32(0x3FFFFFFF) >> (31u - shift)) + (whole >> shift & 1u)) >> shift;
#endif
  return significand + (binades >> dropped_bits(type));
}

// `sign` has the sign in its top bit.
SIMD_INLINE vu32 encode_with_sign(vf32 x, vu32 sign, enum lutra_datatype type,
                                  const struct lutra_kernel_params* params) {
  const vu32 magnitude = f32_bits(f32_abs(x));
  const vu32 overflow = widen_normal(u32((uint32_t)params->y.quant_max), type);
  const vu32 rounded = round_magnitude(u32_min(magnitude, overflow), type);
  const vu32 sign_bit = sign >> 31 << sign_position(type);
  const vmask is_nan = i32_less(i32(F32_INFINITY), (vi32)magnitude);
  // As in ml_dtypes. fp4 has no NaN, and gets the zero of the other sign.
  if (type == lutra_datatype_fp4_bytes) return u32_select(is_nan, u32(8), rounded) ^ sign_bit;
  return u32_select(is_nan, u32(type == lutra_datatype_fp8_e4m3 ? 0x7F : 0x7E), rounded) | sign_bit;
}

SIMD_INLINE vu32 encode_small_float(vf32 x, enum lutra_datatype type,
                                    const struct lutra_kernel_params* params) {
  return encode_with_sign(x, f32_bits(x), type, params);
}

SIMD_INLINE vf32 decode_small_float(vu32 bits, enum lutra_datatype type) {
  const vu32 magnitude = bits & ((1u << sign_position(type)) - 1);
  const vu32 as_normal = widen_normal(magnitude, type);
#if SIMD_HAS_FLOAT
  // Read as a normal number, a subnormal one is the mean of its value and the least normal one.
  const vf32 as_subnormal =
      f32_fma(f32_from_bits(as_normal), f32(2), f32(-float_from_bits(least_normal(type))));
  vu32 wide = u32_min(as_normal, f32_bits(as_subnormal));
#else
  const vf32 unit = f32_from_bits(u32(least_normal(type) - ((uint32_t)fraction_bits(type) << 23)));
  vu32 wide = u32_select(i32_less((vi32)as_normal, i32((int32_t)least_normal(type))),
                         f32_bits(f32_from_steps((vi32)magnitude, unit)), as_normal);
#endif
  if (type != lutra_datatype_fp4_bytes)
    wide |=
        u32_select(i32_less(i32(highest_code(type)), (vi32)magnitude), u32(F32_INFINITY), u32(0));
  return f32_from_bits(wide | bits >> sign_position(type) << 31);
}

// The sign does not come from the quotient, where a NaN's would depend on the ISA.
SIMD_INLINE vu32 encode_scaled(vf32 x, vf32 scale, enum lutra_datatype type,
                               const struct lutra_kernel_params* params) {
  return encode_with_sign(f32_divide(x, scale), f32_bits(x) ^ f32_bits(scale), type, params);
}

SIMD_INLINE vf32 decode_scaled(vu32 bits, vf32 scale, enum lutra_datatype type) {
  return f32_multiply(decode_small_float(bits, type), scale);
}
