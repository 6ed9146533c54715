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

SIMD_INLINE struct blend blend_of(bool has_two, const struct lutra_resize_place* place) {
  return (struct blend){has_two, f32(place->weights[0]), f32(place->weights[1])};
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

// What is the same for all the pixels of a row.
struct row_source {
  enum lutra_datatype type;
  const char* input;
  size_t channels, pitch;
  struct blend down;
  // Whether to load whole vectors. They spill into the next pixel, which overwrites the excess.
  bool may_spill;
};

SIMD_INLINE vf32 blend_across(const struct row_source* source, struct blend across,
                              const char* address, size_t count) {
  const vf32 x = load_channels(source->type, address, count);
  if (!across.has_two) return x;
  return mix(
      across, x,
      load_channels(source->type, address + source->channels * size_of(source->type), count));
}

// `reach` is the channels, or a constant that takes as many vectors.
SIMD_INLINE void blend_pixel(const struct row_source* source, struct blend across, size_t pixel,
                             size_t reach, float* row) {
  const char* address = source->input + pixel * source->channels * size_of(source->type);
  for (size_t i = 0; i < reach; i += SIMD_LANES, address += SIMD_LANES * size_of(source->type)) {
    const size_t count = source->may_spill ? SIMD_LANES : size_min(reach - i, SIMD_LANES);
    vf32 x = blend_across(source, across, address, count);
    if (source->down.has_two)
      x = mix(source->down, x, blend_across(source, across, address + source->pitch, count));
    u32_store(row + i, f32_bits(x));
  }
}

SIMD_INLINE void blend_pixels(const struct row_source* source, size_t count,
                              const struct lutra_resize_place* places, size_t reach, float* row) {
  for (const struct lutra_resize_place* place = places; place != places + count;
       place++, row += source->channels) {
    if (place->is_between) {
      blend_pixel(source, blend_of(true, place), place->pixel, reach, row);
    } else {
      blend_pixel(source, blend_of(false, place), place->pixel, reach, row);
    }
  }
}

SIMD_INLINE void blend_row(enum lutra_datatype type, bool has_two,
                           const struct lutra_resize_row* from, float* row) {
  const size_t channels = from->channels;
  const struct lutra_resize_place* places = from->places;
  struct row_source source = {
      type, from->input, channels, from->pitch, blend_of(has_two, &from->down), true};
  // The pixels from this one on are too near the end for whole vectors.
  size_t near_end = from->count;
  const size_t room = ((size_t)(from->end - from->input) - has_two * from->pitch) / size_of(type);
  while (channels % SIMD_LANES != 0 && near_end != 0 &&
         (places[near_end - 1].pixel + 2) * channels + SIMD_LANES > room)
    near_end--;
  if (channels <= SIMD_LANES) {
    blend_pixels(&source, near_end, places, SIMD_LANES, row);
  } else {
    blend_pixels(&source, near_end, places, channels, row);
  }
  if (SIMD_LANES == 1) return;
  source.may_spill = false;
  blend_pixels(&source, from->count - near_end, places + near_end, channels,
               row + near_end * channels);
}

SIMD_INLINE void resize_across(enum lutra_datatype type, const struct lutra_resize_row* from,
                               float* row) {
  if (from->down.is_between) {
    blend_row(type, true, from, row);
  } else {
    blend_row(type, false, from, row);
  }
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
  // In integer instructions, a block would spill too much for a small stack.
  for (; SIMD_HAS_FLOAT && count - done >= SIMD_BLOCK; done += SIMD_BLOCK) {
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
                             const float* lower, const struct lutra_resize_place* place,
                             char* output) {
  if (!place->is_between) {
    blend_rows(type, blend_of(false, place), count, upper, lower, output);
  } else {
    blend_rows(type, blend_of(true, place), count, upper, lower, output);
  }
}

#define WITH_TYPES_lutra_resize_across_fn(name, function, types)      \
  static void name(const struct lutra_resize_row* from, float* row) { \
    function((types).a, from, row);                                   \
  }

#define WITH_TYPES_lutra_resize_down_fn(name, function, types)             \
  static void name(size_t count, const float* upper, const float* lower,   \
                   const struct lutra_resize_place* place, char* output) { \
    function((types).a, count, upper, lower, place, output);               \
  }
