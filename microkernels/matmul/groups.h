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

// A load just behind a partial store would wait for that, so the first group only stores.
SIMD_INLINE void add_to_total(const struct lutra_code_rows* rows, size_t row, size_t first,
                              int32_t sum) {
  if (rows->terms == NULL) return;
  uint32_t* total =
      (uint32_t*)(rows->terms + row * rows->group_stride + offsetof(struct lutra_row_terms, sum));
  *total = (first != 0 || rows->resumes ? *total : 0) + (uint32_t)sum;
}

// Writes the group that starts with code `first` in every row, `offset` bytes into its groups.
SIMD_INLINE void write_groups(const struct lutra_grouping* grouping,
                              const struct lutra_code_rows* rows, size_t first, size_t size,
                              size_t count, size_t offset, const void* flips) {
  const float scale = rows->scales == NULL ? 1 : rows->scales[first / lutra_run_depth];
  const char* codes = rows->codes + size_min(first, rows->count);
  for (size_t row = 0; row < rows->rows; row++) {
    struct lutra_group_header* header =
        (struct lutra_group_header*)(rows->groups + row * rows->group_stride + offset);
    const int32_t sum =
        write_group(grouping, size, count, codes + row * rows->code_stride, flips, header);
    header->sum = sum;
    header->scale = scale;
    // Only weights with offsets need it, and they come with scales.
    if (rows->scales != NULL && (most_digits == 1 || !grouping->has_large_weights))
      header->scaled_sum = scale * (float)sum;
    add_to_total(rows, row, first, sum - rows->zero_point * (int32_t)count);
  }
}

SIMD_SHARED void group_codes(const struct lutra_grouping* shared_grouping,
                             const struct lutra_code_rows* shared_rows) {
  // The compiler cannot tell that the stores leave the originals alone.
  const struct lutra_grouping grouping = *shared_grouping;
  const struct lutra_code_rows rows = *shared_rows;
#if SIMD_DOT_IN_HALVES
  if (grouping.lists_high_digits) {
    for (size_t row = 0; row < rows.rows; row++) {
      add_to_total(&rows, row, 0,
                   list_high_digits(grouping, rows.zero_point, rows.count,
                                    rows.codes + row * rows.code_stride,
                                    rows.groups + row * rows.group_stride));
    }
    return;
  }
#else
  if (grouping.is_plain) {
    write_plain_rows(shared_grouping, shared_rows);
    return;
  }
#endif
  const size_t digits = grouping.has_large_weights ? most_digits : 1;
  const size_t padded = round_up(rows.count, lutra_run_depth);
  const vu32 flips = u32(EACH_BYTE(grouping.flip));
  for (size_t first = 0, offset = 0, size; first < padded; first += size) {
    size = size_min(grouping.group, padded - first);
    const size_t count = size_min(rows.count - size_min(first, rows.count), size);
    if (count == lutra_run_depth && size == count) {
      write_groups(&grouping, &rows, first, lutra_run_depth, lutra_run_depth, offset, &flips);
    } else {
      write_groups(&grouping, &rows, first, size, count, offset, &flips);
    }
    offset += sizeof(struct lutra_group_header) + size * digits;
  }
}
