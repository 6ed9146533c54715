// Elements to and from the integers that they are ordered by: see struct lutra_key_format. Only an
// element's size matters here.
#pragma once

#include "microkernels/loops/cursor.h"
#include "microkernels/ordering/kernels.h"

SIMD_INLINE int spare_bits(enum lutra_datatype type) { return 32 - 8 * (int)size_of(type); }

SIMD_INLINE vu32 fold_negatives(vu32 x, const struct lutra_key_format* format) {
  return x ^ ((vu32)((vi32)x >> 31) & format->fold);
}

SIMD_INLINE vi32 ascending_key(vu32 lanes, enum lutra_datatype type,
                               const struct lutra_key_format* format) {
  const vu32 x = size_of(type) == 1 ? lanes << 24 : fold_negatives(lanes, format);
  return (vi32)(x - format->offset) >> spare_bits(type);
}

// Gives all NaNs one key, and both zeros another.
SIMD_INLINE vi32 merge_equals(vi32 key, const struct lutra_key_format* format) {
  const vmask is_zero = i32_equal(key, i32(format->zero_keys[0]));
  return (vi32)u32_select(is_zero, (vu32)i32(format->zero_keys[1]),
                          (vu32)i32_min(key, i32(format->nan_key)));
}

SIMD_INLINE vi32 key_of(vu32 lanes, bool merges, enum lutra_datatype type,
                        const struct lutra_key_format* format) {
  const vi32 key = ascending_key(lanes, type, format);
  return (merges ? merge_equals(key, format) : key) ^ format->flip;
}

// The element that has this key, in the lanes' top bits.
SIMD_INLINE vu32 element_of(vu32 key, enum lutra_datatype type,
                            const struct lutra_key_format* format) {
  const vu32 ascending = key ^ (uint32_t)format->flip;
  return fold_negatives((ascending << spare_bits(type)) + format->offset, format);
}

SIMD_INLINE vi32 load_keys(vu32 lanes, enum lutra_datatype type,
                           const struct lutra_kernel_params* params) {
  return key_of(lanes, false, type, &params->keys);
}

SIMD_INLINE vi32 load_keys_merged(vu32 lanes, enum lutra_datatype type,
                                  const struct lutra_kernel_params* params) {
  return key_of(lanes, true, type, &params->keys);
}

SIMD_INLINE vu32 store_keys(vu32 key, const struct lutra_kernel_params* params) {
  return element_of(key, lutra_datatype_bits32, &params->keys);
}

// A block at a time, since map32 would round or saturate them.
SIMD_INLINE void store_narrow_keys(const char* keys, vu32 y[], enum lutra_datatype type,
                                   const struct lutra_kernel_params* params) {
  vu32 x[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    x[i] = element_of(u32_load(keys + i * sizeof(vu32)), type, &params->keys);
    if (size_of(type) == 1) x[i] >>= 24;
  }
  if (size_of(type) == 1) {
    u8_store(y, block_narrow_u8(x, 0));
  } else {
    block_store_upper16(y, x);
  }
}

// Indices are not negative.
SIMD_INLINE void widen_indices(const char* indices, vu32 y[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    u32_widen(u32_load(indices + i * sizeof(vu32)), y + 2 * i);
}

SIMD_INLINE vi32 least_of_group(enum lutra_datatype type, const char* x,
                                const struct lutra_key_format* format) {
  vi32 least = i32(INT32_MAX);
  SIMD_UNROLLED
  for (size_t i = 0; i < lutra_group_vectors; i += SIMD_BLOCK_VECTORS) {
    vu32 block[SIMD_BLOCK_VECTORS];
    block_load(type, x + i * SIMD_LANES * size_of(type), block);
    SIMD_UNROLLED
    for (size_t j = 0; j < SIMD_BLOCK_VECTORS; j++)
      least = i32_min(least, key_of(block[j], false, type, format));
  }
  return least;
}

// The same for fp32, in a third of the steps. Returns false if the group may have a NaN, which
// shows in its sum.
SIMD_INLINE bool least_of_floats(const char* x, bool is_descending,
                                 const struct lutra_key_format* format, vi32* least) {
#if SIMD_HAS_FLOAT && SIMD_LANES > 1
  vf32 sums[2], best[2];
  SIMD_UNROLLED
  for (size_t i = 0; i < lutra_group_vectors; i++) {
    const vf32 next = f32_from_bits(u32_load(x + i * sizeof(vf32)));
    sums[i % 2] = i < 2 ? next : sums[i % 2] + next;
    best[i % 2] = i < 2           ? next
                  : is_descending ? f32_at_least(next, best[i % 2])
                                  : f32_at_most(next, best[i % 2]);
  }
  best[0] = is_descending ? f32_at_least(best[0], best[1]) : f32_at_most(best[0], best[1]);
  *least = key_of(f32_bits(best[0]), false, lutra_datatype_bits32, format);
  return !mask_any(f32_is_nan(sums[0] + sums[1]));
#else
  return false;
#endif
}

SIMD_INLINE void least_keys(enum lutra_datatype type, size_t groups, const char* x,
                            const struct lutra_key_format* restrict format, int32_t* minima) {
  const bool is_fp32 = size_of(type) == 4 && format->fold != 0;
  for (size_t group = 0; group < groups; group++) {
    const char* start = x + group * lutra_group_vectors * SIMD_LANES * size_of(type);
    vi32 least;
    if (!is_fp32 || !(format->flip ? least_of_floats(start, true, format, &least)
                                   : least_of_floats(start, false, format, &least)))
      least = least_of_group(type, start, format);
    // Merging keeps order, so it can wait until here.
    i32_store(minima + group * SIMD_LANES,
              merge_equals(least ^ format->flip, format) ^ format->flip);
  }
}

#define WITH_TYPES_lutra_least_keys_fn(name, function, types)                                    \
  static void name(size_t groups, const void* x, const struct lutra_key_format* restrict format, \
                   int32_t* minima) {                                                            \
    function((types).a, groups, x, format, minima);                                              \
  }
