// Checks indices, and copies the items that they pick.
#pragma once

#include "microkernels/take/items.h"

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

struct picking {
  enum lutra_datatype type;
  size_t count;
  const void* indices;
  const struct lutra_items* items;
  char* output;
};

SIMD_INLINE void pick_sized(const void* context, struct item_size size) {
  enum { least_prefetched_size = 256 };
  const struct picking p = *(const struct picking*)context;
  const uint64_t length = p.items->length;
  const char* first = p.items->first;
  _Pragma("GCC unroll 4") for (size_t i = 0; i < p.count; i++) {
    const int64_t index = index_at(p.type, p.indices, i);
    const size_t position =
        rarely((uint64_t)index >= length) ? resolve_outside(p.items, index) : (size_t)index;
    if (size.bytes >= least_prefetched_size && i + 2 < p.count)
      prefetch_item(p.items, size.bytes, (uint64_t)index_at(p.type, p.indices, i + 2));
    copy_item(p.output + i * size.bytes, first + position * size.bytes, size);
  }
}

SIMD_INLINE void pick(enum lutra_datatype type, size_t count, const void* indices,
                      const struct lutra_items* items, void* output) {
  with_item_size(items->size, pick_sized, &(struct picking){type, count, indices, items, output});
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
