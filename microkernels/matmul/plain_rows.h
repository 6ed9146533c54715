// Copies and sums rows of codes, for an ISA whose dot product has 32 bits.
#pragma once

#include "microkernels/matmul/halves.h"

_Static_assert(sizeof(struct lutra_row_terms) == 16, "a row's terms are four lanes");

// A vector holds the terms of this many rows.
enum { batch_rows = SIMD_LANES == 1 ? 1 : SIMD_LANES / 4 };

// Some rows of `size` codes, of which `count` exist. The others are zeros.
struct code_batch {
  size_t rows, size, count;
  const char* codes;
  size_t code_stride;
  // Where to write them, or NULL.
  char* copies;
  size_t copy_stride;
  // A vector in memory. Only codes that are copied are flipped.
  const void* flips;
};

SIMD_INLINE void add_code_vectors(struct code_batch batch, size_t first, size_t count, size_t size,
                                  vi32 sums[]) {
  SIMD_UNROLLED
  for (size_t row = 0; row < batch.rows; row++) {
    vu32 x =
        load_bytes(batch.codes + row * batch.code_stride + size_min(first, batch.count), count);
    if (batch.copies != NULL) {
      x ^= load_bytes(batch.flips, count);
      store_up_to(batch.copies + row * batch.copy_stride + first, x, size);
    }
    sums[row] = dot_add_lanes(sums[row], u32(EACH_BYTE(1)), x);
  }
}

// Leaves each row's sum spread over the lanes of a vector.
SIMD_INLINE void copy_and_sum(struct code_batch batch, vi32 sums[]) {
  SIMD_UNROLLED
  for (size_t row = 0; row < batch.rows; row++) sums[row] = i32(0);
  if (batch.size <= sizeof(vu32)) {
    add_code_vectors(batch, 0, batch.count, batch.size, sums);
    return;
  }
  size_t first = 0;
  for (; batch.count - first >= sizeof(vu32); first += sizeof(vu32))
    add_code_vectors(batch, first, sizeof(vu32), sizeof(vu32), sums);
  for (; first < batch.size; first += sizeof(vu32))
    add_code_vectors(batch, first, batch.count - size_min(first, batch.count), batch.size - first,
                     sums);
}

// What takes a sum of codes to its start. The tiles may flip the weights' sign bits, which
// subtracts as much.
SIMD_INLINE int32_t start_factor(const struct lutra_grouping* grouping) {
  return grouping->has_large_weights * SIMD_DOT_SIGN_BIT - grouping->center;
}

#if SIMD_LANES > 1
// Lanes 4 * i to 4 * i + 3 each get the total of sums[i]. `rows` is 1 or batch_rows.
SIMD_INLINE vu32 total_each_row(vi32 sums[], size_t rows) {
  enum { lane_bits = __builtin_ctz(SIMD_LANES) };
  SIMD_UNROLLED
  for (int step = 0; step < lane_bits; step++) {
    const size_t left = size_max(rows >> step, 1);
    SIMD_UNROLLED
    for (size_t i = 0; i < left; i += 2) {
      vi32 low = sums[i], high = sums[i + (left > 1)];
      i32_swap_lanes(&low, &high, (step + 2) % lane_bits);
      sums[i / 2] = (vi32)((vu32)low + (vu32)high);
    }
  }
  return (vu32)sums[0];
}
#endif

// Takes the rows from `first` on, `height` at a time, and returns the first that is left.
SIMD_INLINE size_t write_plain_batches(const struct lutra_grouping* grouping,
                                       const struct lutra_code_rows* rows, bool copies,
                                       size_t first, size_t height, const void* flips) {
  const size_t size = copies ? round_up(rows->count, lutra_run_depth) : rows->count;
  // The fields of lutra_row_terms are these, plus these times the sum of the codes.
  const uint32_t bases[] = {(uint32_t)rows->zero_point, float_bits(rows->scale),
                            (uint32_t)-rows->zero_point * (uint32_t)rows->count, 0};
  const uint32_t factors[] = {0, 0, 1, (uint32_t)start_factor(grouping)};
#if SIMD_LANES > 1
  const vu32 all_bases = BY_LANE(vu32, bases[i % 4]), all_factors = BY_LANE(vu32, factors[i % 4]);
#endif
  for (; rows->rows - first >= height; first += height) {
    vi32 sums[batch_rows];
    const size_t offset = first * rows->group_stride;
    copy_and_sum(
        (struct code_batch){height, size, rows->count, rows->codes + first * rows->code_stride,
                            rows->code_stride, copies ? rows->groups + offset : NULL,
                            rows->group_stride, flips},
        sums);
#if SIMD_LANES > 1
    const vu32 terms = all_bases + all_factors * total_each_row(sums, height);
#else
    uint32_t terms[4];
    for (size_t i = 0; i < 4; i++) terms[i] = bases[i] + factors[i] * (uint32_t)sums[0];
#endif
    SIMD_UNROLLED
    for (size_t i = 0; i < height; i++) {
      memcpy(rows->terms + offset + i * rows->group_stride, (const char*)&terms + i * sizeof bases,
             sizeof bases);
    }
  }
  return first;
}

SIMD_SHARED void write_plain_rows(const struct lutra_grouping* grouping,
                                  const struct lutra_code_rows* shared) {
  // The compiler cannot tell that the stores leave the original alone.
  const struct lutra_code_rows rows = *shared;
  const vu32 flips = u32(EACH_BYTE(grouping->flip));
  const size_t done = rows.groups == NULL
                          ? write_plain_batches(grouping, &rows, false, 0, batch_rows, &flips)
                          : write_plain_batches(grouping, &rows, true, 0, batch_rows, &flips);
  write_plain_batches(grouping, &rows, rows.groups != NULL, done, 1, &flips);
}
