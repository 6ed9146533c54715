// Checks indices, and copies the items that they pick.
#pragma once

#include "microkernels/datatypes.h"
#include "microkernels/simd/simd.h"
#include "microkernels/take/kernels.h"

SIMD_INLINE int64_t index_at(enum lutra_datatype type, const void* indices, size_t place) {
  if (size_of(type) == 1) return ((const uint8_t*)indices)[place];
  return size_of(type) == 4 ? ((const int32_t*)indices)[place] : ((const int64_t*)indices)[place];
}

SIMD_INLINE size_t find_fault(enum lutra_datatype type, size_t count, const void* indices,
                              uint64_t length) {
  enum { block = 32 };
  size_t place = 0;
  // With no branch, the compiler makes vectors of this. A sign is set unless all are in range.
  for (; count - place >= block; place += block) {
    uint64_t signs = 0;
    for (size_t i = 0; i < block; i++) {
      const uint64_t index = (uint64_t)index_at(type, indices, place + i);
      signs |= (index + length) | (length - 1 - index);
    }
    if (signs >> 63) break;
  }
  while (place < count && (uint64_t)index_at(type, indices, place) + length < 2 * length) place++;
  return place;
}

SIMD_SHARED size_t resolve_outside(const struct lutra_items* items, int64_t index) {
  const int64_t length = (int64_t)items->length;
  if (items->mode != lutra_take_mode_clip && index < 0 && index >= -length)
    return (size_t)(index + length);
  if (items->mode != lutra_take_mode_wrap) return index < 0 ? 0 : items->length - 1;
  return (size_t)(index % length + (index % length < 0 ? length : 0));
}

// Prefetching a few lines fills the TLB for the item's pages, and starts the hardware's prefetcher.
SIMD_INLINE void prefetch_item(const struct lutra_items* items, size_t size, uint64_t index) {
  for (size_t offset = 0; index < items->length && offset < size_min(size, 4096); offset += 512)
    __builtin_prefetch(items->first + index * size + offset);
}

SIMD_INLINE void pick_sized(enum lutra_datatype type, size_t size, size_t count,
                            const void* indices, const struct lutra_items* items, char* output) {
  enum { least_prefetched_size = 256 };
  const uint64_t length = items->length;
  const char* first = items->first;
  _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {
    const int64_t index = index_at(type, indices, i);
    const size_t position =
        rarely((uint64_t)index >= length) ? resolve_outside(items, index) : (size_t)index;
    if (size >= least_prefetched_size && i + 2 < count)
      prefetch_item(items, size, (uint64_t)index_at(type, indices, i + 2));
    memcpy(output + i * size, first + position * size, size);
  }
}

SIMD_INLINE void pick(enum lutra_datatype type, size_t count, const void* indices,
                      const struct lutra_items* items, void* output) {
  if (items->size == 1) {
    pick_sized(type, 1, count, indices, items, output);
  } else if (items->size == 2) {
    pick_sized(type, 2, count, indices, items, output);
  } else if (items->size == 4) {
    pick_sized(type, 4, count, indices, items, output);
  } else if (items->size == 8) {
    pick_sized(type, 8, count, indices, items, output);
  } else {
    pick_sized(type, items->size, count, indices, items, output);
  }
}

#define WITH_TYPES_lutra_find_fault_fn(name, function, types)            \
  static size_t name(size_t count, const void* indices, size_t length) { \
    return function((types).a, count, indices, length);                  \
  }

#define WITH_TYPES_lutra_pick_fn(name, function, types)                                \
  static void name(size_t count, const void* indices, const struct lutra_items* items, \
                   void* output) {                                                     \
    function((types).a, count, indices, items, output);                                \
  }
