// Interpolates across an input row, and down between two of the results.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/resize/kernels.h"

_Static_assert(SIMD_LANES <= lutra_resize_slack, "a vector fits the slack");

struct blend {
  // Known at compile time: whether the second operand counts.
  bool has_two;
  vf32 first, second;
};

SIMD_INLINE struct blend blend_of(bool has_two, float weight) {
  return (struct blend){has_two, f32(1 - weight), f32(weight)};
}

SIMD_INLINE vf32 mix(struct blend blend, vf32 a, vf32 b) {
  return f32_add(f32_multiply(a, blend.first), f32_multiply(b, blend.second));
}

// Codes are taken as numbers, since interpolation commutes with their scale and zero point.
SIMD_INLINE vf32 load_channels(enum lutra_datatype type, const char* address, size_t count) {
  if (is_float(type)) {
    if (SIMD_LANES == 1 || count == SIMD_LANES) return f32_load(type, address);
    return f32_from_bits(lanes_load(type, address, count));
  }
  if (SIMD_LANES > 1 && count != SIMD_LANES)
    return f32_from_i32((vi32)lanes_load(type, address, count));
  const bool is_signed = type == lutra_datatype_qint8;
  return f32_from_i32((vi32)(is_signed ? u32_load_i8(address) : u32_load_u8(address)));
}

SIMD_INLINE void blend_channels(enum lutra_datatype type, struct blend blend, const char* address,
                                size_t pixel_size, size_t count, float* row) {
  vf32 x = load_channels(type, address, count);
  if (blend.has_two) x = mix(blend, x, load_channels(type, address + pixel_size, count));
  u32_store(row, f32_bits(x));
}

// Whole vectors spill into the next pixel, which then overwrites the excess.
SIMD_INLINE void blend_pixel(enum lutra_datatype type, struct blend blend, const char* pixel,
                             size_t pixel_size, size_t channels, bool may_spill, float* row) {
  for (size_t i = 0; i < channels; i += SIMD_LANES) {
    const size_t count = may_spill ? SIMD_LANES : size_min(channels - i, SIMD_LANES);
    blend_channels(type, blend, pixel + i * size_of(type), pixel_size, count, row + i);
  }
}

// `reach` is the channels, or a constant that takes as many vectors.
SIMD_INLINE void blend_pixels(enum lutra_datatype type, size_t count,
                              const struct lutra_resize_place* places, size_t channels,
                              size_t reach, bool may_spill, const char* input, float* row) {
  const size_t size = channels * size_of(type);
  for (size_t i = 0; i < count; i++, row += channels) {
    const struct lutra_resize_place place = places[i];
    const char* pixel = input + place.pixel * size;
    if (float_bits(place.weight) == 0) {
      blend_pixel(type, blend_of(false, 0), pixel, size, reach, may_spill, row);
    } else {
      blend_pixel(type, blend_of(true, place.weight), pixel, size, reach, may_spill, row);
    }
  }
}

SIMD_INLINE void resize_across(enum lutra_datatype type, size_t count,
                               const struct lutra_resize_place* places, size_t channels,
                               const char* input, const char* end, float* row) {
  // The pixels from this one on are too near the end for whole vectors.
  size_t near_end = count;
  const size_t room = (size_t)(end - input) / size_of(type);
  while (channels % SIMD_LANES != 0 && near_end != 0 &&
         (places[near_end - 1].pixel + 2) * channels + SIMD_LANES > room)
    near_end--;
  if (channels <= SIMD_LANES) {
    blend_pixels(type, near_end, places, channels, SIMD_LANES, true, input, row);
  } else {
    blend_pixels(type, near_end, places, channels, channels, true, input, row);
  }
  if (SIMD_LANES == 1) return;
  blend_pixels(type, count - near_end, places + near_end, channels, channels, false, input,
               row + near_end * channels);
}

SIMD_INLINE vu32 result_lanes(enum lutra_datatype type, struct blend blend, const float* upper,
                              const float* lower, size_t first) {
  vf32 x = f32_from_bits(u32_load(upper + first));
  if (blend.has_two) x = mix(blend, x, f32_from_bits(u32_load(lower + first)));
  return is_float(type) ? f32_bits(x) : (vu32)f32_to_i32_unchecked(x);
}

SIMD_INLINE void blend_rows(enum lutra_datatype type, struct blend blend, size_t count,
                            const float* upper, const float* lower, char* output) {
  const struct lutra_quantization_params codes = {0, 1, lowest_code(type), highest_code(type)};
  size_t done = 0;
  for (; count - done >= SIMD_BLOCK; done += SIMD_BLOCK) {
    vu32 block[SIMD_BLOCK_VECTORS];
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
      block[i] = result_lanes(type, blend, upper, lower, done + i * SIMD_LANES);
    block_put(type, output + done * size_of(type), block, &codes, false);
  }
  for (; SIMD_LANES > 1 && done < count; done += SIMD_LANES) {
    lanes_store(type, output + done * size_of(type), result_lanes(type, blend, upper, lower, done),
                size_min(count - done, SIMD_LANES), &codes);
  }
}

SIMD_INLINE void resize_down(enum lutra_datatype type, size_t count, const float* upper,
                             const float* lower, float weight, char* output) {
  if (float_bits(weight) == 0) {
    blend_rows(type, blend_of(false, 0), count, upper, lower, output);
  } else {
    blend_rows(type, blend_of(true, weight), count, upper, lower, output);
  }
}

#define WITH_TYPES_lutra_resize_across_fn(name, function, types)                           \
  static void name(size_t count, const struct lutra_resize_place* places, size_t channels, \
                   const char* input, const char* end, float* row) {                       \
    function((types).a, count, places, channels, input, end, row);                         \
  }

#define WITH_TYPES_lutra_resize_down_fn(name, function, types)                         \
  static void name(size_t count, const float* upper, const float* lower, float weight, \
                   char* output) {                                                     \
    function((types).a, count, upper, lower, weight, output);                          \
  }
