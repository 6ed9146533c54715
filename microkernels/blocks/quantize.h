// From fp32 to blocks, in three passes: the scales, a lane for each block; the codes, a byte for
// each; and the packing.
#pragma once

#include "microkernels/blocks/layout.h"
#include "microkernels/math/extremes.h"

// Each array has an entry for each block.
struct block_scales {
  // What is stored: fp16 scales, or MXFP4's exponents.
  uint16_t halves[lutra_most_blocks];
  uint32_t exponents[lutra_most_blocks];
  // What the elements are multiplied by. It is NaN where the codes are a fixed filler instead.
  float factors[lutra_most_blocks];
  // For MXFP4, the greatest magnitude, in quarters of a step.
  float limits[lutra_most_blocks];
};

enum side { either_side, above_zero, below_zero };

// The bits of each block's largest magnitude on that side, or a negative number if it has none.
// The last block stands in for any that are missing.
SIMD_INLINE vi32 largest_magnitudes(enum side side, size_t count, const float* input) {
  vi32 largest[SIMD_LANES];
  SIMD_UNROLLED
  for (size_t block = 0; block < SIMD_LANES; block++) {
    const float* x = input + size_min(block, count - 1) * LUTRA_BLOCK_ELEMENTS;
    const uint32_t kept = side == either_side ? ~F32_SIGN : UINT32_MAX;
    vu32 most = u32_load(x) & kept;
    SIMD_UNROLLED
    for (size_t i = 1; i < block_vectors; i++) {
      const vu32 bits = u32_load(x + i * SIMD_LANES) & kept;
      most = side == above_zero ? (vu32)i32_max((vi32)most, (vi32)bits) : u32_max(most, bits);
    }
    largest[block] = (vi32)(side == below_zero ? most ^ F32_SIGN : most);
  }
  return greatest_of_each(largest);
}

// Where a block has its largest magnitude with both signs, the first such element counts.
SIMD_COLD void take_first_extremes(size_t count, const float* input, uint32_t extremes[]) {
  for (size_t block = 0; block < size_min(count, SIMD_LANES); block++) {
    const any32* x = (const any32*)input + block * LUTRA_BLOCK_ELEMENTS;
    while ((*x ^ extremes[block]) << 1 != 0) x++;
    extremes[block] = *x;
  }
}

// Each block's first element of the largest magnitude.
SIMD_INLINE vf32 signed_extremes(size_t count, const float* input) {
  const vi32 above = largest_magnitudes(above_zero, count, input);
  const vi32 below = largest_magnitudes(below_zero, count, input);
  uint32_t extremes[SIMD_LANES];
  u32_store(extremes, u32_select(i32_less(above, below), (vu32)below | F32_SIGN, (vu32)above));
  if (rarely(mask_any(i32_equal(above, below)))) take_first_extremes(count, input, extremes);
  return f32_from_bits(u32_load(extremes));
}

SIMD_INLINE vmask are_finite(vf32 x) { return f32_less(f32_abs(x), f32(INFINITY)); }

SIMD_INLINE void choose_half_scales(vf32 scale, struct block_scales* scales, size_t first) {
  const vf32 nan = f32_from_bits(u32(0x7FC00000));
  const vf32 inverse = f32_select(f32_equal(scale, f32(0)), f32(0), f32_divide(f32(1), scale));
  const vmask is_usable = mask_and(are_finite(scale), are_finite(inverse));
  lanes_store(lutra_datatype_fp16, scales->halves + first,
              f32_bits(f32_select(are_finite(scale), scale, nan)), SIMD_LANES, NULL);
  u32_store(scales->factors + first, f32_bits(f32_select(is_usable, inverse, nan)));
}

// The exponent is floor(log2(largest)) + 125, with the logarithm rounded to fp32. So just below a
// power of two, it is already that power's.
SIMD_INLINE void choose_exponents(vf32 largest, struct block_scales* scales, size_t first) {
  const vmask is_tiny = f32_less(largest, f32(0x1p-126f));
  const vu32 bits = f32_bits(f32_select(is_tiny, f32_multiply(largest, f32(0x1p24f)), largest));
  const vi32 field = (vi32)((bits >> 23) - u32_select(is_tiny, u32(24), u32(0)));
  const vf32 next = f32_from_i32(field - 126);
  const vf32 shortfall =
      f32_subtract(f32_from_bits((bits & (F32_MIN_NORMAL - 1)) | float_bits(0.5f)), f32(1));
  const vmask rounds_up = f32_equal(f32_fma(shortfall, f32(0x1.715476p0f), next), next);
  const vu32 exponent =
      u32_select(f32_equal(largest, f32(0)), u32(0), u32_add_one((vu32)field - 2u, rounds_up));
  // A negative exponent wraps round to a huge scale.
  const vf32 factor =
      f32_select(i32_less((vi32)exponent, i32(0)), f32(0), f32_from_bits((254u - exponent) << 23));
  u32_store(scales->exponents + first, u32_select(are_finite(largest), exponent, u32(255)));
  u32_store(scales->factors + first, f32_bits(f32_select(are_finite(largest), factor, f32(NAN))));
  // With the highest exponent, the values 4 and 6 would overflow.
  u32_store(scales->limits + first,
            f32_bits(f32_select(i32_equal((vi32)exponent, i32(253)), f32(14), f32(24))));
}

SIMD_INLINE void choose_scales(enum lutra_block_format format, size_t count, const float* input,
                               struct block_scales* scales, size_t first) {
  if (format == lutra_block_format_q4_0) {
    choose_half_scales(f32_multiply(signed_extremes(count, input), f32(-0.125f)), scales, first);
    return;
  }
  const vf32 largest = f32_from_bits((vu32)largest_magnitudes(either_side, count, input));
  if (format == lutra_block_format_q8_0)
    choose_half_scales(f32_divide(largest, f32(127)), scales, first);
  if (format == lutra_block_format_mxfp4) choose_exponents(largest, scales, first);
}

SIMD_INLINE vu32 count_steps(enum lutra_block_format format, vf32 x,
                             const struct block_scales* scales, size_t block) {
  const vf32 steps = f32_multiply(x, f32(scales->factors[block]));
  // Setting the lowest bit moves a tie away from zero, and nothing else across one.
  if (format == lutra_block_format_q8_0)
    return (vu32)f32_to_i32_unchecked(f32_from_bits(f32_bits(steps) | 1u));
  if (format == lutra_block_format_q4_0)
    return (vu32)f32_to_i32_unchecked(f32_floor(f32_add(steps, f32(8.5f))));
  const vf32 quarters =
      f32_ceil(f32_at_most(f32_multiply(f32_abs(steps), f32(4)), f32(scales->limits[block])));
  return (vu32)f32_to_i32_unchecked(f32_xor(quarters, f32_sign_bit(x)));
}

// From quarters that are rounded up, so that a tie goes to the smaller magnitude. The codes lie 2,
// then 4, then 8 quarters apart. There is no -0.
SIMD_INLINE vu8 fp4_of_quarters(vi8 quarters) {
  const vu8 magnitude = (vu8)i8_max(quarters, (vi8)-quarters);
  const vu8 code = u8_min(u8_min((vu8)(magnitude >> 1), (vu8)((vu8)(magnitude + 9) >> 2)),
                          (vu8)((vu8)(magnitude + 35) >> 3));
  return code | u8_min((vu8)((vu8)quarters >> 4 & 8), (vu8)(code << 3));
}

// Finds the codes of the stride that starts with block `first`.
SIMD_INLINE void find_codes(enum lutra_block_format format, size_t count, const float* input,
                            const struct block_scales* scales, size_t first, uint8_t* codes) {
  SIMD_UNROLLED
  for (size_t run = 0; run < stride_elements; run += SIMD_BLOCK) {
    vu32 steps[SIMD_BLOCK_VECTORS];
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
      const size_t place = run + i * SIMD_LANES;
      const size_t block = place < LUTRA_BLOCK_ELEMENTS
                               ? first
                               : size_min(first + place / LUTRA_BLOCK_ELEMENTS, count - 1);
      const vu32 x = u32_load(input + block * LUTRA_BLOCK_ELEMENTS + place % LUTRA_BLOCK_ELEMENTS);
      steps[i] = count_steps(format, f32_from_bits(x), scales, block);
    }
    vu8 bytes = (vu8)block_narrow_i8(steps, 0);
    if (format == lutra_block_format_q4_0) bytes = u8_min(bytes, u8(15));
    if (format == lutra_block_format_mxfp4) bytes = fp4_of_quarters((vi8)bytes);
    u8_store(codes + first * LUTRA_BLOCK_ELEMENTS + run, bytes);
  }
}

SIMD_INLINE void quantize_blocks(enum lutra_block_format format, size_t count, const float* input,
                                 uint8_t* output) {
  const bool is_mxfp4 = format == lutra_block_format_mxfp4;
  _Alignas(64) struct block_scales scales;
  _Alignas(64) uint8_t codes[lutra_most_blocks * LUTRA_BLOCK_ELEMENTS];
  for (size_t first = 0; first < count; first += SIMD_LANES)
    choose_scales(format, count - first, input + first * LUTRA_BLOCK_ELEMENTS, &scales, first);
  for (size_t first = 0; first < count; first += stride_blocks)
    find_codes(format, count, input, &scales, first, codes);
  for (size_t block = 0; block < count; block++, output += lutra_block_formats[format].size) {
    const uint8_t* own = codes + block * LUTRA_BLOCK_ELEMENTS;
    const size_t codes_size = LUTRA_BLOCK_ELEMENTS * lutra_block_formats[format].bits / 8;
    uint8_t* packed = output + lutra_block_formats[format].size - codes_size;
    if (is_mxfp4) *output = (uint8_t)scales.exponents[block];
    if (!is_mxfp4) memcpy(output, &scales.halves[block], sizeof(uint16_t));
    if (rarely(float_bits(scales.factors[block]) << 1 > F32_INFINITY << 1)) {
      memset(packed, is_mxfp4 ? 0x77 : 0, codes_size);
    } else if (format == lutra_block_format_q8_0) {
      memcpy(packed, own, LUTRA_BLOCK_ELEMENTS);
    } else {
      pack_block(own, packed);
    }
  }
}
