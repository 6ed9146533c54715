// The passes over a run of keys. Each keeps the order of the keys that it moves.
#pragma once

#include "microkernels/ordering/network.h"

SIMD_SHARED struct lutra_key_range key_range(size_t count, const int32_t* keys) {
  const size_t whole = count - count % SIMD_LANES;
  vi32 low = pad(i32_load(keys + whole), 0, count - whole, i32(keys[0])), high = low;
  for (size_t i = 0; i < whole; i += SIMD_LANES) {
    const vi32 x = i32_load(keys + i);
    low = i32_min(low, x);
    high = i32_max(high, x);
  }
  return (struct lutra_key_range){i32_least(low), ~i32_least(~high)};
}

SIMD_INLINE size_t collect_with(bool has_indices, size_t count, const int32_t* keys,
                                int32_t first_index, struct lutra_key_range range,
                                struct lutra_keyed to) {
  // After this shift, one signed comparison tests both ends of the range.
  const uint32_t shift = F32_SIGN - (uint32_t)range.low;
  const vi32 bound = i32((int32_t)((uint32_t)range.high + shift));
  vu32 indices = (vu32)i32_lane_index() + (uint32_t)first_index;
  size_t kept = 0;
  for (size_t i = 0; i < count; i += SIMD_LANES, indices += SIMD_LANES) {
    const vi32 x = i32_load(keys + i);
    vmask keeps = mask_not(i32_less(bound, (vi32)((vu32)x + shift)));
    if (rarely(count - i < SIMD_LANES)) keeps = mask_and(keeps, mask_first(count - i));
    prefetch(to.keys + kept + 128);
    i32_store(to.keys + kept, i32_compress(x, keeps));
    if (has_indices) i32_store(to.indices + kept, i32_compress((vi32)indices, keeps));
    kept += mask_count(keeps);
  }
  return kept;
}

SIMD_INLINE size_t collect(size_t count, const int32_t* keys, int32_t first_index,
                           struct lutra_key_range range, struct lutra_keyed to) {
  return to.indices != NULL ? collect_with(true, count, keys, first_index, range, to)
                            : collect_with(false, count, keys, first_index, range, to);
}

SIMD_INLINE void tally(size_t count, const int32_t* keys, const int32_t* wanted, size_t* counts) {
  const size_t whole = count - count % SIMD_LANES;
  const vi32 last = i32_load(keys + whole);
  vu32 sums[lutra_tallied_keys];
  SIMD_UNROLLED
  for (size_t j = 0; j < lutra_tallied_keys; j++)
    sums[j] =
        u32_add_one(u32(0), mask_and(mask_first(count - whole), i32_equal(last, i32(wanted[j]))));
  _Pragma("GCC unroll 2") for (size_t i = 0; i < whole; i += SIMD_LANES) {
    const vi32 x = i32_load(keys + i);
    SIMD_UNROLLED
    for (size_t j = 0; j < lutra_tallied_keys; j++)
      sums[j] = u32_add_one(sums[j], i32_equal(x, i32(wanted[j])));
  }
  // Two sums share each lane.
  SIMD_UNROLLED
  for (size_t j = 0; j < lutra_tallied_keys; j += 2) {
    const uint32_t pair = u32_sum(sums[j] | sums[j + 1] << 16);
    counts[j] += pair & 0xFFFF;
    counts[j + 1] += pair >> 16;
  }
}

SIMD_INLINE void split_vector(vi32 x, vmask moves, int32_t* front, int32_t* back) {
  i32_store(front, i32_compress(x, moves));
  i32_store(back, i32_compress(x, mask_not(moves)));
}

SIMD_INLINE void partition_vector(bool has_indices, vi32 keys, const int32_t* indices, vi32 pivot,
                                  struct lutra_keyed* front, struct lutra_keyed* back) {
  const vmask moves = i32_less(keys, pivot);
  const size_t moved = mask_count(moves);
  if (has_indices) {
    split_vector(i32_load(indices), moves, front->indices, back->indices);
    front->indices += moved;
    back->indices += SIMD_LANES - moved;
  }
  split_vector(keys, moves, front->keys, back->keys);
  front->keys += moved;
  back->keys += SIMD_LANES - moved;
}

// An unaligned store stalls for long on a line that is not in L1.
SIMD_INLINE void prefetch_partition(const int32_t* next, const int32_t* front) {
  prefetch(next + 256);
  prefetch(next + 272);
  prefetch(front + 128);
}

SIMD_INLINE size_t partition_with(bool has_indices, size_t count, struct lutra_keyed run,
                                  vi32 pivot, struct lutra_keyed front) {
  const int32_t* const first_moved = front.keys;
  const bool prefetches = count >= (has_indices ? 1500 : 3000);
  struct lutra_keyed back = run;
  size_t done = 0;
  for (; count - done > 2 * (size_t)SIMD_LANES; done += 2 * (size_t)SIMD_LANES) {
    const vi32 keys[] = {i32_load(run.keys + done), i32_load(run.keys + done + SIMD_LANES)};
    if (prefetches) {
      prefetch_partition(run.keys + done, front.keys);
      if (has_indices) prefetch_partition(run.indices + done, front.indices);
    }
    SIMD_UNROLLED
    for (size_t i = 0; i < 2; i++) {
      const int32_t* indices = has_indices ? run.indices + done + i * SIMD_LANES : NULL;
      partition_vector(has_indices, keys[i], indices, pivot, &front, &back);
    }
  }
  // The padding stays behind, past the last key.
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const size_t first = done + i * SIMD_LANES;
    const vi32 keys = pad(i32_load(run.keys + first), i * SIMD_LANES, count - done, pivot);
    partition_vector(has_indices, keys, has_indices ? run.indices + first : NULL, pivot, &front,
                     &back);
  }
  return (size_t)(front.keys - first_moved);
}

SIMD_INLINE size_t partition(size_t count, struct lutra_keyed run, int32_t pivot,
                             struct lutra_keyed front) {
  return run.indices != NULL ? partition_with(true, count, run, i32(pivot), front)
                             : partition_with(false, count, run, i32(pivot), front);
}
