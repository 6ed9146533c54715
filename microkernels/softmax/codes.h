// The softmax of 8-bit codes. The weights are integers, so their sum is exact in any order. Wide
// vectors compute each weight or look its bytes up. Narrow ones load the weights one at a time.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/loops/cursor.h"
#include "microkernels/simd/interleave.h"
#include "microkernels/softmax/kernels.h"

// With 8 lanes, the polynomial took twice as long as the loads on Zen 1.
#define WEIGHS_IN_VECTORS (SIMD_LANES > 8)

#if SIMD_HAS_FLOAT
#include "microkernels/math/exp.h"

SIMD_INLINE vu32 code_weight(vu32 distance, vf32 slope) {
  const float bias = round_to_whole + lutra_code_weight_bits;
  const vf32 x = f32_from_i32((vi32)distance), biased = f32_fma(x, slope, f32(bias));
  const vf32 fraction = f32_fma(x, slope, bias - biased);
  const vf32 power = f32_fma(evaluate(&exp2_polynomial, fraction), fraction, f32(1));
  return (vu32)f32_to_i32_unchecked(f32_scale_normal(power, biased));
}

SIMD_INLINE void softmax_code_weights(struct lutra_softmax_codes* params) {
  for (int32_t i = 0; i < 256; i += SIMD_LANES) {
    const vi32 distance = i32_min(i32_lane_index() + i, i32(params->farthest));
    u32_store(params->weights + i, code_weight((vu32)distance, f32(params->slope)));
  }
}
#endif

SIMD_INLINE uint8_t least_key(const char* row, size_t length, vu8 flip) {
  vu8 least = u8(UINT8_MAX);
  for (size_t first = 0; first + SIMD_BLOCK <= length; first += SIMD_BLOCK)
    least = u8_min(least, u8_load(row + first) ^ flip);
#if SIMD_LANES > 1
  if (length < SIMD_BLOCK) {
    const vu8 places = (vu8)((vu32)i32_lane_index() * 0x04040404u + 0x03020100u);
    least = (u8_load_partial(row, length) ^ flip) | (vu8)(places >= u8((uint8_t)length));
  } else {
    least = u8_min(least, u8_load(row + length - SIMD_BLOCK) ^ flip);
  }
  least = u8_min(least, (vu8)((vu32)least >> 16));
  least = u8_min(least, (vu8)((vu32)least >> 8));
  return (uint8_t)i32_least((vi32)least & 0xFF);
#else
  return least;
#endif
}

#if WEIGHS_IN_VECTORS

#if SIMD_HAS_FLOAT && !defined(SIMD_HAS_CHEAP_LOOKUP)
struct code_table {
  vu8 farthest;
  vf32 slope;
};

SIMD_INLINE void load_code_table(const struct lutra_softmax_codes* params,
                                 struct code_table* table) {
  *table = (struct code_table){u8(params->farthest), f32(params->slope)};
}

SIMD_INLINE void weigh_block(const struct code_table* table, vu8 distances, vu32 weights[]) {
  distances = u8_min(distances, table->farthest);
  block_load_u8(&distances, weights);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    weights[i] = code_weight(weights[i], table->slope);
}
#else
struct code_table {
  struct byte_table bytes[4];
};

SIMD_INLINE void load_code_table(const struct lutra_softmax_codes* params,
                                 struct code_table* table) {
  for (unsigned byte = 0; byte < 4; byte++) {
    uint8_t entries[256];
    for (size_t first = 0; first < 256; first += SIMD_BLOCK) {
      vu32 words[SIMD_BLOCK_VECTORS];
      SIMD_UNROLLED
      for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
        words[i] = u32_load(params->weights + first + i * SIMD_LANES) >> 8 * byte & 0xFFu;
      u8_store(entries + first, block_narrow_u8(words, 0));
    }
    byte_table_load(&table->bytes[byte], entries);
  }
}

SIMD_INLINE void weigh_block(const struct code_table* table, vu8 distances, vu32 weights[]) {
  distances = segments_deal(distances, 4);
  vu8 bytes[4];
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) bytes[i] = u8_lookup(distances, &table->bytes[i]);
  zip_all(bytes, 4, 1);
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) weights[i] = (vu32)bytes[i];
}
#endif

// The whole sum follows from its lowest 32 bits and the sum of the addends' upper halves.
struct weight_sums {
  vu32 wrapped, upper;
};

// Writes the weights of a whole block, and adds up the first `count`.
SIMD_INLINE void add_block(const struct code_table* table, vu8 distances, size_t count,
                           uint32_t* weights, struct weight_sums* sums) {
  vu32 block[SIMD_BLOCK_VECTORS], total = u32(0);
  weigh_block(table, distances, block);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    u32_store(weights + i * SIMD_LANES, block[i]);
    total += count == SIMD_BLOCK ? block[i]
                                 : u32_select(mask_within(i * SIMD_LANES, count), block[i], u32(0));
  }
  sums->wrapped += total;
  sums->upper += total >> 16;
}

SIMD_INLINE int64_t whole_sum(struct weight_sums sums) {
  // After the first swap, the even lanes hold one sum and the odd lanes the other.
  vi32 low = (vi32)sums.wrapped, high = (vi32)sums.upper;
  SIMD_UNROLLED
  for (int lane_bit = 0; lane_bit < __builtin_ctz(SIMD_LANES); lane_bit++) {
    i32_swap_lanes(&low, &high, lane_bit);
    low = high = (vi32)((vu32)low + (vu32)high);
  }
  const int64_t most = (int64_t)(uint32_t)low[1] << 16;
  return most + (uint32_t)((uint32_t)low[0] - (uint32_t)most);
}

// Writes the weights in whole blocks, and returns their sum.
SIMD_INLINE int64_t weigh_codes(const struct code_table* table, const char* row, size_t length,
                                uint8_t flip, uint8_t least, uint32_t* weights) {
  struct weight_sums sums = {u32(0), u32(0)};
  const size_t rest = length % SIMD_BLOCK, whole = length - rest;
  for (size_t done = 0; done < whole; done += SIMD_BLOCK)
    add_block(table, (u8_load(row + done) ^ flip) - least, SIMD_BLOCK, weights + done, &sums);
  if (rest != 0) {
    add_block(table, (u8_load_partial(row + whole, rest) ^ flip) - least, rest, weights + whole,
              &sums);
  }
  return whole_sum(sums);
}

#else

struct code_table {
  const uint32_t* weights;
};

SIMD_INLINE void load_code_table(const struct lutra_softmax_codes* params,
                                 struct code_table* table) {
  table->weights = params->weights;
}

SIMD_INLINE int64_t weigh_codes(const struct code_table* table, const char* row, size_t length,
                                uint8_t flip, uint8_t least, uint32_t* weights) {
  const uint64_t bytes = 0x0101010101010101u;
  int64_t sum = 0, odd_sum = 0;
  size_t done = 0;
  // Taking the codes out of a register leaves the load ports to the weights.
  for (; done < length / 8 * 8; done += 8) {
    uint64_t distances;
    memcpy(&distances, row + done, sizeof distances);
    distances = (distances ^ flip * bytes) - least * bytes;
    SIMD_UNROLLED
    for (size_t i = 0; i < 8; i += 2) {
      const uint32_t even = table->weights[distances & 0xFF],
                     odd = table->weights[distances >> 8 & 0xFF];
      weights[done + i] = even;
      weights[done + i + 1] = odd;
      sum += even;
      odd_sum += odd;
      distances >>= 16;
      // Without this, gcc would shift a new copy for each byte.
      __asm__("" : "+r"(distances));
    }
  }
  for (; done < length; done++)
    sum += weights[done] = table->weights[((uint8_t)row[done] ^ flip) - least];
  return sum + odd_sum;
}

#endif

// The output's steps in a weight of 1. Its lowest bit is set, so no product with a weight lies
// halfway between two steps, and the ISAs need not agree on ties.
SIMD_INLINE float steps_per_weight(int64_t sum, float output_scale) {
  return float_from_bits(float_bits(1 / ((float)sum * output_scale)) | 1);
}

// weight * factor, rounded once. The factor is below 2^-12.
SIMD_INLINE vu32 steps_of(vu32 weight, float factor) {
#if SIMD_HAS_FLOAT && SIMD_LANES > 1
  const vf32 biased = f32_fma(f32_from_i32((vi32)weight), f32(factor), f32(round_to_whole));
  return f32_bits(biased) - float_bits(round_to_whole);
#else
  const int32_t significand = (int32_t)((float_bits(factor) << 8 | F32_SIGN) >> 1);
  const uint32_t to_halves = (uint32_t)size_min(124 - (float_bits(factor) >> 23), 31);
  return (((vu32)i32_multiply_high((vi32)weight, i32(significand)) >> to_halves) + 1) >> 1;
#endif
}

SIMD_INLINE vu8 codes_of(enum lutra_datatype type, const uint32_t* weights, float factor,
                         const struct lutra_quantization_params* output) {
  vu32 steps[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    steps[i] = steps_of(u32_load(weights + i * SIMD_LANES), factor);
  return clamp_codes_if_limited(block_narrow(steps, output, type), output, type);
}

SIMD_INLINE void write_codes(enum lutra_datatype type, const uint32_t* weights, size_t length,
                             float factor, const struct lutra_quantization_params* output,
                             char* row) {
  if (SIMD_LANES > 1 && length < SIMD_BLOCK) {
    u8_store_partial(row, codes_of(type, weights, factor, output), length);
    return;
  }
  const size_t last = length - SIMD_BLOCK;
  for (size_t first = 0; first < last; first += SIMD_BLOCK)
    u8_store(row + first, codes_of(type, weights + first, factor, output));
  u8_store(row + last, codes_of(type, weights + last, factor, output));
}

// A pipeline of three rows, since each stage ends in a reduction with a long latency.
SIMD_INLINE void softmax_codes(struct map_types types, const struct lutra_row_batch* batch,
                               const struct lutra_softmax_codes* params, uint32_t* scratch) {
  const struct lutra_row_batch rows = *batch;
  struct lutra_quantization_params output = params->output;
  // From here on every result is the zero point, and the factor stays a normal number.
  output.scale = output.scale < 4 ? output.scale : 4;
  const uint8_t flip = params->flip;
  struct code_table table;
  load_code_table(params, &table);
  const size_t pitch = round_up(rows.length + (rows.count - 1) * rows.growth, SIMD_BLOCK);
  uint8_t least = 0;
  float factor = 0;
  for (size_t i = 0; i < rows.count + 2; i++) {
    const uint8_t next_least = i < rows.count ? least_key(rows.a + i * rows.a_pitch,
                                                          rows.length + i * rows.growth, u8(flip))
                                              : 0;
    float next_factor = 0;
    if (i - 1 < rows.count) {
      const int64_t sum =
          weigh_codes(&table, rows.a + (i - 1) * rows.a_pitch, rows.length + (i - 1) * rows.growth,
                      flip, least, scratch + (i - 1) % 2 * pitch);
      next_factor = steps_per_weight(sum, output.scale);
    }
    if (i >= 2) {
      write_codes(types.y, scratch + i % 2 * pitch, rows.length + (i - 2) * rows.growth, factor,
                  &output, rows.y + (i - 2) * rows.y_pitch);
    }
    least = next_least;
    factor = next_factor;
  }
}

#define WITH_TYPES_lutra_softmax_codes_fn(name, function, types)                                 \
  static void name(const struct lutra_row_batch* rows, const struct lutra_softmax_codes* params, \
                   uint32_t* scratch) {                                                          \
    function(types, rows, params, scratch);                                                      \
  }
