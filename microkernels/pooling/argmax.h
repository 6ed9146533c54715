// Max pooling that also gives the place of each maximum.
#pragma once

#include "microkernels/loops/cursor.h"
#include "microkernels/pooling/kernels.h"

SIMD_INLINE vu32 load_tap(enum lutra_datatype type, const char* address, size_t count) {
  if (SIMD_LANES == 1 || count < SIMD_LANES) return lanes_load(type, address, count);
  if (is_float(type)) return f32_bits(f32_load(type, address));
  return type == lutra_datatype_qint8 ? u32_load_i8(address) : u32_load_u8(address);
}

SIMD_INLINE vmask replaces(enum lutra_datatype type, vu32 x, vu32 best) {
  if (!is_float(type)) return i32_less((vi32)best, (vi32)x);
  return mask_or(f32_less(f32_from_bits(best), f32_from_bits(x)), f32_is_nan(f32_from_bits(x)));
}

SIMD_INLINE void store_places(size_t size, char* address, vu32 places, size_t count) {
  if (size == sizeof(int32_t)) {
    store_up_to(address, places, count * size);
    return;
  }
  vu32 halves[2];
  u32_widen(places, halves);
  const size_t bytes = count * sizeof(int64_t);
  store_up_to(address, halves[0], bytes);
  if (bytes > sizeof(vu32)) store_up_to(address + sizeof(vu32), halves[1], bytes - sizeof(vu32));
}

// Up to a vector of one pixel's channels, from `first` on.
SIMD_INLINE void argmax_channels(enum lutra_datatype type, const struct lutra_argmax_windows* at,
                                 size_t pixel, size_t first, size_t count) {
  const size_t size = size_of(type), pixel_size = at->channels * size;
  const char* channels = at->image + first * size;
  size_t left = at->first + pixel * at->stride;
  vu32 best = load_tap(type, channels + left * pixel_size, count), places = u32((uint32_t)left);
  for (size_t row = 0; row < at->rows; row++, left += at->row_step) {
    for (size_t column = row == 0; column < at->columns; column++) {
      const size_t place = left + column * at->column_step;
      const vu32 x = load_tap(type, channels + place * pixel_size, count);
      const vmask is_better = replaces(type, x, best);
      best = u32_select(is_better, x, best);
      places = u32_select(is_better, u32((uint32_t)place), places);
    }
  }
  const struct lutra_quantization_params codes = {0, 1, lowest_code(type), highest_code(type)};
  const size_t element = pixel * at->channels + first;
  lanes_store(type, at->output + element * size, best, count, &codes);
  store_places(at->index_size, at->indices + element * at->index_size, places, count);
}

SIMD_INLINE void argmax_windows(struct map_types types, const struct lutra_argmax_windows* shared) {
  const struct lutra_argmax_windows at = *shared;
  for (size_t pixel = 0; pixel < at.pixels; pixel++) {
    if (SIMD_LANES > 1 && at.channels < SIMD_LANES) {
      argmax_channels(types.a, &at, pixel, 0, at.channels);
      continue;
    }
    // The last vector overlaps the one before.
    for (size_t first = 0; first < at.channels; first += SIMD_LANES)
      argmax_channels(types.a, &at, pixel, size_min(first, at.channels - SIMD_LANES), SIMD_LANES);
  }
}

#define WITH_TYPES_lutra_argmax_windows_fn(name, function, types) \
  static void name(const struct lutra_argmax_windows* at) { function(types, at); }
