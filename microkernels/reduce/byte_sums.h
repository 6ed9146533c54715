// Sums of columns of bytes, and the way from any sum of codes back to a code.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/reduce/band_loop.h"
#include "microkernels/reduce/fold.h"

SIMD_INLINE void widen_bytes(vsized bytes, vu32 words[]) { block_load_u8(&bytes, words); }

SIMD_SHARED void store_some_sums(char* output, const vu32* sums, size_t columns) {
  for (size_t first = 0; first < columns; first += SIMD_LANES)
    store_up_to(output + 4 * first, *sums++, 4 * (columns - first));
}

// Adds one vector of columns' sums to their state, and writes them where they are due.
SIMD_INLINE void put_byte_sums(const struct lutra_reduce_band* band, struct strip strip, size_t i,
                               vu32 sums[]) {
  char* state = strip.state + i * 4 * SIMD_BLOCK;
  vu32 last[SIMD_BLOCK_VECTORS];
  const bool is_short = band->output != NULL && strip.columns < SIMD_BLOCK;
  char* place = is_short               ? (char*)last
                : band->output != NULL ? strip.output + i * 4 * SIMD_BLOCK
                                       : state;
  SIMD_UNROLLED
  for (size_t j = 0; j < SIMD_BLOCK_VECTORS; j++) {
    if (band->resumed != 0) sums[j] += u32_load(state + j * sizeof(vu32));
    u32_store(place + j * sizeof(vu32), sums[j]);
  }
  if (is_short) store_some_sums(strip.output, last, strip.columns);
}

// The bytes are added in pairs, as lanes of 16 bits, and the upper bytes apart. The lower bytes'
// sums are the difference.
SIMD_INLINE void byte_sum_strip(const struct lutra_reduce_band* band, struct strip strip,
                                void* context) {
  const struct fold* fold = context;
  vu16 pairs[widest_strip], uppers[widest_strip];
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++) pairs[i] = uppers[i] = u16(0);
  for (size_t row = 0; row < band->rows; row++) {
    SIMD_UNROLLED
    for (size_t i = 0; i < strip.vectors; i++) {
      vsized x = strip_load(1, band, strip, band->offsets[row], i);
      x = fold->kind == fold_byte_extreme ? sized_min_unsigned(1, x, fold->cap) : x ^ fold->flip;
      pairs[i] += SIMD_LANES > 1 ? (vu16)x : (vu16)(x & 0xFF);
      if (SIMD_LANES > 1) uppers[i] += (vu16)x >> 8;
    }
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++) {
    vu32 sums[SIMD_BLOCK_VECTORS];
    u16_interleave_to_words(pairs[i] - (vu16)(uppers[i] << 8), uppers[i], sums);
    put_byte_sums(band, strip, i, sums);
  }
}

SIMD_INLINE void byte_square_strip(const struct lutra_reduce_band* band, struct strip strip,
                                   void* context) {
  const struct fold* fold = context;
  vu32 sums[SIMD_BLOCK_VECTORS], x[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t j = 0; j < SIMD_BLOCK_VECTORS; j++) sums[j] = u32(0);
  for (size_t row = 0; row < band->rows; row++) {
    widen_bytes(byte_distance(fold, strip_load(1, band, strip, band->offsets[row], 0)), x);
    SIMD_UNROLLED
    for (size_t j = 0; j < SIMD_BLOCK_VECTORS; j++)
      sums[j] += (vu32)i32_multiply_short((vi32)x[j], (vi32)x[j]);
  }
  put_byte_sums(band, strip, 0, sums);
}

SIMD_INLINE struct strip_shape byte_sum_shape(size_t widest) {
  return (struct strip_shape){
      .lanes = SIMD_BLOCK, .size = 1, .state_size = 4, .result_size = 4, .widest = widest};
}

SIMD_SHARED void sum_bits8_band(const struct lutra_reduce_band* band,
                                const struct lutra_reduce_params* params) {
  // Each needs one instruction to make a byte ready, and the fold's kind says which.
  if (params->is_bool) {
    struct fold fold = fold_begin(fold_byte_extreme, 1, params);
    for_each_strip(band, byte_sum_shape(1), byte_sum_strip, &fold);
  } else {
    struct fold fold = fold_begin(fold_byte_sum, 1, params);
    for_each_strip(band, byte_sum_shape(widest_strip), byte_sum_strip, &fold);
  }
}

SIMD_SHARED void sum_squared_bits8_band(const struct lutra_reduce_band* band,
                                        const struct lutra_reduce_params* params) {
  struct fold fold = fold_begin(fold_byte_sum_squared, 1, params);
  for_each_strip(band, byte_sum_shape(1), byte_square_strip, &fold);
}

// The product is at most 1.25 units short or 0.25 over. So a tie lands on its half or one unit
// below, and a nudge of one unit takes it to the side that is wanted.
SIMD_INLINE vu32 rescale_to_steps(vi32 sum, const struct lutra_sum_rescale* rescale) {
  const int bits = lutra_rescale_fraction_bits;
  const vi32 clamped = i32_clamp(sum + rescale->bias, i32(-rescale->limit), i32(rescale->limit));
  const vi32 product =
      i32_multiply_high((vi32)((vu32)clamped << rescale->shift), i32(rescale->multiplier));
  // A tie goes up if it is positive, or else if the whole number below it is odd.
  const vi32 goes_up = rescale->ties_away ? ~product >> 30 : product >> (bits - 1);
  return (vu32)((product + ((1 << (bits - 1)) - 1) + (goes_up & 2)) >> bits);
}

SIMD_SHARED void rescale_sums(size_t count, const void* results, void* output,
                              const struct lutra_sum_rescale* shared) {
  const struct lutra_sum_rescale rescale = *shared;
  for (size_t first = 0; first < count; first += SIMD_BLOCK) {
    vu32 steps[SIMD_BLOCK_VECTORS];
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
      const vi32 sum = i32_load((const int32_t*)results + first + i * SIMD_LANES);
      steps[i] = rescale_to_steps(sum, &rescale);
    }
    const vu8 codes =
        u8_min(u8_max(block_narrow_u8(steps, rescale.zero_point), u8(rescale.least_code)),
               u8(rescale.greatest_code));
    sized_store(1, (char*)output + first, (vsized)(codes ^ rescale.flip), count - first);
  }
}
