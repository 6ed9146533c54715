// Binary searches without branches, many of them in lockstep to overlap their loads.
#pragma once

#include "microkernels/ordering/keys.h"

// As block_load would give it. A gather instruction is no faster, and would read past a narrow one.
SIMD_INLINE uint32_t element_in_lane(enum lutra_datatype type, const char* elements,
                                     uint32_t index) {
  if (size_of(type) == 1) return ((const uint8_t*)elements)[index];
  return size_of(type) == 2 ? (uint32_t)((const any16*)elements)[index] << 16
                            : ((const any32*)elements)[index];
}

// Not quite half, so that a long sequence's probes do not all fall in one cache set.
SIMD_INLINE size_t search_step(size_t choices) {
  return choices / 2 - (choices > 4096 ? choices / 64 : 0);
}

SIMD_INLINE void advance(enum lutra_datatype type, size_t count, const int32_t* keys,
                         const char* sequence, uint32_t step,
                         const struct lutra_key_format* restrict format, uint32_t* probes,
                         int32_t* counts) {
  for (size_t i = 0; i < count; i += SIMD_LANES)
    u32_store(probes + i, u32_load(counts + i) + (step - 1));
  for (size_t i = 0; i < count; i += SIMD_LANES) {
    SIMD_UNROLLED
    for (size_t j = 0; j < SIMD_LANES; j++)
      probes[i + j] = element_in_lane(type, sequence, probes[i + j]);
  }
  const vu32 if_less = u32(format->flip ? 0 : step), otherwise = step - if_less;
  for (size_t i = 0; i < count; i += SIMD_LANES) {
    const vmask is_less =
        i32_less(key_of(u32_load(probes + i), true, type, format), i32_load(keys + i));
    u32_store(counts + i, u32_load(counts + i) + u32_select(is_less, if_less, otherwise));
  }
}

// The first four steps at once: every key meets the same evenly spaced elements, which takes no
// gather. Returns how many choices that leaves.
SIMD_INLINE size_t start_search(enum lutra_datatype type, size_t count, const int32_t* keys,
                                size_t choices, const char* sequence,
                                const struct lutra_key_format* restrict format, int32_t* counts) {
  enum { pivots = 15 };
  if (SIMD_LANES == 1 || count < 32 || choices < 48 || counts[count - 1] != 0) {
    for (size_t i = count; i % SIMD_LANES != 0; i++) counts[i] = 0;
    return choices;
  }
  const uint32_t step = (uint32_t)(choices / (pivots + 1) - (choices > 4096 ? choices / 1024 : 0));
  vi32 pivot_keys[pivots];
  for (uint32_t j = 0; j < pivots; j++)
    pivot_keys[j] =
        key_of(u32(element_in_lane(type, sequence, (j + 1) * step - 1)), true, type, format);
  for (size_t i = 0; i < count; i += SIMD_LANES) {
    vu32 less = u32(0);
    SIMD_UNROLLED
    for (size_t j = 0; j < pivots; j++)
      less = u32_select(i32_less(pivot_keys[j], i32_load(keys + i)), less + step, less);
    u32_store(counts + i, format->flip ? pivots * step - less : less);
  }
  return choices - (size_t)pivots * step;
}

SIMD_INLINE void search(enum lutra_datatype type, size_t count, const int32_t* keys, size_t length,
                        const char* sequence, const struct lutra_key_format* restrict format,
                        int32_t* counts) {
  enum { lockstep = 256 };
  _Alignas(vu32) uint32_t probes[lockstep];
  const size_t first_choices =
      start_search(type, count, keys, length + 1, sequence, format, counts);
  for (size_t first = 0; first < count; first += lockstep) {
    // The answer is one of `choices`, from the count so far.
    for (size_t choices = first_choices, step; choices > 1; choices -= step) {
      step = search_step(choices);
      advance(type, size_min(count - first, lockstep), keys + first, sequence, (uint32_t)step,
              format, probes, counts + first);
    }
  }
}

#define WITH_TYPES_lutra_search_fn(name, function, types)                                  \
  static void name(size_t count, const int32_t* keys, size_t length, const void* sequence, \
                   const struct lutra_key_format* restrict format, int32_t* counts) {      \
    function((types).a, count, keys, length, sequence, format, counts);                    \
  }
