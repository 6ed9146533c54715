// Lays rows of quantized activations out as code_tiles.h reads them.
#pragma once

#include "microkernels/matmul/halves.h"
#if SIMD_DOT_IN_HALVES
#include "microkernels/matmul/high_digits.h"
#else
#include "microkernels/matmul/plain_rows.h"
#endif

// Writes the codes and the starts, and returns the codes' sum. `count` of its `size` codes exist.
// `flips` is a vector in memory.
SIMD_INLINE int32_t write_group(const struct lutra_grouping* grouping, size_t size, size_t count,
                                const char* codes, const void* flips,
                                struct lutra_group_header* header) {
  char* copy = (char*)(header + 1);
#if SIMD_DOT_IN_HALVES
  const vu32 x = load_bytes(codes, count) ^ load_bytes(flips, count);
  const struct half_sums sums = sum_halves(x);
  if (!grouping->has_large_weights) {
    store_up_to(copy, x, size);
    header->start = start_in_halves(sums, grouping->center);
    return sums.low + sums.high;
  }
  const vu32 low = x & EACH_BYTE(0x0F);
  const struct half_sums low_sums = sum_halves(low);
  const vu32 digits[] = {low, (vu32)((vu8)((x >> 4 & EACH_BYTE(0x0F)) ^ EACH_BYTE(8)) - 8)};
  for (size_t i = 0; i < size / digit_run * 2; i++)
    memcpy(copy + i * digit_run, (const char*)&digits[i % 2] + i / 2 * digit_run, digit_run);
  header->start = start_in_halves(low_sums, grouping->center);
  header->high_start = start_in_halves(
      (struct half_sums){(sums.low - low_sums.low) >> 4, (sums.high - low_sums.high) >> 4},
      grouping->center);
  return sums.low + sums.high;
#else
  vi32 sums;
  copy_and_sum((struct code_batch){1, size, count, codes, 0, copy, 0, flips}, &sums);
  const int32_t sum = (int32_t)u32_sum((vu32)sums);
  header->start = start_factor(grouping) * sum;
  return sum;
#endif
}

// Writes a row's groups, and returns the sum of its codes, each less the zero point.
SIMD_INLINE int32_t write_groups(const struct lutra_grouping* grouping,
                                 const struct lutra_code_rows* rows, const char* codes,
                                 char* groups) {
#if SIMD_DOT_IN_HALVES
  if (grouping->lists_high_digits)
    return list_high_digits(*grouping, rows->zero_point, rows->count, codes, groups);
#endif
  const size_t digits = grouping->has_large_weights ? most_digits : 1, size = grouping->group;
  const vu32 flips = u32(EACH_BYTE(grouping->flip));
  uint32_t total = (uint32_t)-rows->zero_point * (uint32_t)rows->count;
  for (size_t first = 0; first < round_up(rows->count, lutra_run_depth); first += size) {
    struct lutra_group_header* header = (struct lutra_group_header*)groups;
    const size_t present = size_min(first, rows->count), left = rows->count - present;
    const int32_t sum =
        size == lutra_run_depth && left >= size
            ? write_group(grouping, lutra_run_depth, lutra_run_depth, codes + first, &flips, header)
            : write_group(grouping, size, size_min(left, size), codes + present, &flips, header);
    const float scale = rows->scales == NULL ? 1 : rows->scales[first / lutra_run_depth];
    header->sum = sum;
    header->scale = scale;
    // Only weights with offsets need it, and they come with scales.
    if (rows->scales != NULL && digits == 1) header->scaled_sum = scale * (float)sum;
    total += (uint32_t)sum;
    groups += sizeof *header + size * digits;
  }
  return (int32_t)total;
}

SIMD_SHARED void group_codes(const struct lutra_grouping* shared_grouping,
                             const struct lutra_code_rows* shared_rows) {
  // The compiler cannot tell that the stores leave the originals alone.
  const struct lutra_grouping grouping = *shared_grouping;
  const struct lutra_code_rows rows = *shared_rows;
#if !SIMD_DOT_IN_HALVES
  if (grouping.is_plain) {
    write_plain_rows(shared_grouping, shared_rows);
    return;
  }
#endif
  for (size_t row = 0; row < rows.rows; row++) {
    const int32_t sum = write_groups(&grouping, &rows, rows.codes + row * rows.code_stride,
                                     rows.groups + row * rows.group_stride);
    if (rows.terms == NULL) continue;
    struct lutra_row_terms* terms = (struct lutra_row_terms*)(rows.terms + row * rows.group_stride);
    terms->sum = (int32_t)((rows.resumes ? (uint32_t)terms->sum : 0) + (uint32_t)sum);
  }
}
