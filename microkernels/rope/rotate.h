// Rotates pairs of channels by their token's angles.
#pragma once

#include "microkernels/float_rows/write.h"
#include "microkernels/loops/cursor.h"
#include "microkernels/rope/kernels.h"
#include "microkernels/simd/interleave.h"

struct angles {
  vf32 cosines, sines;
};

SIMD_INLINE vf32 table_lanes(enum lutra_datatype type, bool interleaves, const float* table,
                             size_t first, size_t count) {
  vf32 x = floats_load(lutra_datatype_fp32, table, first, count);
  // A NaN's payload could carry into the exponent in the rounding to bf16.
  if (type == lutra_datatype_bf16) x = f32_select(f32_is_nan(x), f32(NAN), x);
  return interleaves ? f32_in_pair_order(x) : x;
}

// `count` pairs from `first` on, in a head that has `pairs`.
SIMD_INLINE void rotate_pairs(enum lutra_datatype type, bool interleaves, struct angles angles,
                              size_t pairs, size_t first, size_t count, const char* x, char* y) {
  const size_t low_count = interleaves ? size_min(2 * count, SIMD_LANES) : count;
  const size_t high_count = 2 * count - low_count;
  const size_t low = interleaves ? 2 * first : first;
  const size_t high = interleaves ? low + low_count : pairs + first;
  vf32 a = floats_load(type, x, low, low_count), b = floats_load(type, x, high, high_count);
  if (interleaves) f32_split_pairs(&a, &b);
  vf32 rotated_a = f32_subtract(f32_multiply(a, angles.cosines), f32_multiply(b, angles.sines));
  vf32 rotated_b = f32_add(f32_multiply(b, angles.cosines), f32_multiply(a, angles.sines));
  if (interleaves) f32_join_pairs(&rotated_a, &rotated_b);
  floats_store(type, y, low, low_count, rotated_a);
  floats_store(type, y, high, high_count, rotated_b);
}

// Up to `vectors` vectors of pairs in every head of a token, with their angles in registers.
SIMD_INLINE void rotate_heads(enum lutra_datatype type, bool interleaves,
                              const struct lutra_rope_shape* shape, size_t first, size_t vectors,
                              size_t count, const char* x, const float* cosines, const float* sines,
                              char* y) {
  struct angles angles[4];
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    angles[i].cosines = table_lanes(type, interleaves, cosines, first + i * SIMD_LANES, count);
    angles[i].sines = table_lanes(type, interleaves, sines, first + i * SIMD_LANES, count);
  }
  const size_t pitch = shape->channels * size_of(type);
  for (size_t head = 0; head < shape->heads; head++, x += pitch, y += pitch) {
    SIMD_UNROLLED
    for (size_t i = 0; i < vectors; i++)
      rotate_pairs(type, interleaves, angles[i], shape->pairs, first + i * SIMD_LANES, count, x, y);
  }
}

SIMD_INLINE void rotate(struct map_types types, bool interleaves,
                        const struct lutra_rope_shape* given, const char* x, const float* cosines,
                        const float* sines, char* y) {
  const struct lutra_rope_shape shape = *given;
  const size_t pitch = shape.heads * shape.channels * size_of(types.a);
  // 32 pairs are a whole head in many models. The angles of more than 4 vectors would spill.
  const size_t wide = SIMD_LANES == 1 ? 1 : size_min(32 / SIMD_LANES, 4);
  for (size_t token = 0; token < shape.tokens; token++) {
    size_t done = 0;
    for (; wide > 1 && shape.pairs - done >= wide * SIMD_LANES; done += wide * SIMD_LANES)
      rotate_heads(types.a, interleaves, &shape, done, wide, SIMD_LANES, x, cosines, sines, y);
    for (; shape.pairs - done >= SIMD_LANES; done += SIMD_LANES)
      rotate_heads(types.a, interleaves, &shape, done, 1, SIMD_LANES, x, cosines, sines, y);
    const size_t rest = shape.pairs % SIMD_LANES;
    if (rest != 0) rotate_heads(types.a, interleaves, &shape, done, 1, rest, x, cosines, sines, y);
    x += pitch, y += pitch, cosines += shape.pairs, sines += shape.pairs;
  }
}

#define rotate_halves(types, ...) rotate(types, false, __VA_ARGS__)
#define rotate_interleaved(types, ...) rotate(types, true, __VA_ARGS__)

#define WITH_TYPES_lutra_rope_fn(name, function, types)                                       \
  static void name(const struct lutra_rope_shape* shape, const void* x, const float* cosines, \
                   const float* sines, void* y) {                                             \
    function(types, shape, x, cosines, sines, y);                                             \
  }
