// A stable sort of a few keys. Each is packed into one lane with its position, which breaks ties.
#pragma once

#include "microkernels/ordering/network.h"
#include "microkernels/ordering/partition.h"

// ((key - least) >> dropped_bits) : position. Bits that do not fit are lost at the top.
SIMD_INLINE void sort_packed(size_t count, const int32_t* keys, int32_t least,
                             unsigned dropped_bits, unsigned position_bits, int32_t* packed) {
  size_t i = 0;
  do {
    const vu32 digits = (u32_load(keys + i) - (uint32_t)least) >> dropped_bits;
    u32_store(packed + i,
              (digits << position_bits) + (vu32)i32_lane_index() + ((uint32_t)i + F32_SIGN));
  } while ((i += SIMD_LANES) < count);
  sort_short(count, packed, NULL, packed, NULL);
}

// `ordered` may be `packed`. Gather instructions are slower than this on several CPUs.
SIMD_SHARED void reorder(size_t count, const int32_t* packed, unsigned position_bits,
                         const int32_t* values, int32_t* ordered) {
  for (size_t i = 0; i < count; i += SIMD_LANES) {
    const vi32 positions = i32_load(packed + i) & ((1 << position_bits) - 1);
    i32_store(ordered + i, pad(positions, i, count, i32(0)));
  }
  for (size_t i = 0; values != NULL && i < count; i += SIMD_LANES) {
    SIMD_UNROLLED
    for (size_t j = 0; j < SIMD_LANES; j++) ordered[i + j] = values[(uint32_t)ordered[i + j]];
  }
}

SIMD_INLINE bool has_equal_digits(size_t count, const int32_t* packed, unsigned position_bits) {
  vu32 least = u32(UINT32_MAX);
  for (size_t i = 0; i + 1 < count; i += SIMD_LANES) {
    const vi32 here = i32_load(packed + i);
    least = u32_min(least, (vu32)(here ^ pad(i32_load(packed + i + 1), i, count - 1, ~here)));
  }
  return mask_any(i32_equal((vi32)(least >> position_bits), i32(0)));
}

// Equal digits mostly come from equal keys, and then the order is right after all.
SIMD_INLINE bool is_out_of_order(size_t count, const int32_t* packed, unsigned position_bits,
                                 const int32_t* keys, int32_t* scratch) {
  reorder(count, packed, position_bits, keys, scratch);
  vmask falls = mask_first(0);
  for (size_t i = 0; i + 1 < count; i += SIMD_LANES) {
    const vi32 here = i32_load(scratch + i);
    falls = mask_or(falls, i32_less(pad(i32_load(scratch + i + 1), i, count - 1, here), here));
  }
  return mask_any(falls);
}

SIMD_INLINE void argsort_short(size_t count, int32_t* keys, const int32_t* indices) {
  enum { capacity = (lutra_network_vectors + 1) * SIMD_LANES };
  _Alignas(vi32) int32_t packed[capacity], partly_sorted[capacity];
  const struct lutra_key_range range = key_range(count, keys);
  const unsigned position_bits = bit_width(count - 1);
  const unsigned width = bit_width((uint32_t)range.high - (uint32_t)range.low) + position_bits;
  const unsigned dropped_bits = width > 32 ? width - 32 : 0;
  sort_packed(count, keys, range.low, dropped_bits, position_bits, packed);
  if (rarely(dropped_bits != 0 && has_equal_digits(count, packed, position_bits)) &&
      is_out_of_order(count, packed, position_bits, keys, partly_sorted)) {
    // As in a radix sort: by the low bits, and then stably by the high ones.
    sort_packed(count, keys, range.low, 0, position_bits, packed);
    reorder(count, packed, position_bits, indices, partly_sorted);
    reorder(count, packed, position_bits, keys, packed);
    sort_packed(count, packed, range.low, 32 - position_bits, position_bits, packed);
    indices = partly_sorted;
  }
  reorder(count, packed, position_bits, indices, keys);
}
