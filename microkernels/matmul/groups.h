// Lays a row of quantized activations out in the groups that code_tiles.h reads.
#pragma once

#include "microkernels/matmul/halves.h"
#if SIMD_DOT_IN_HALVES
#include "microkernels/matmul/high_digits.h"
#endif

// `count` of its `size` codes exist. `flips` is a vector in memory.
SIMD_INLINE void write_group(const struct lutra_grouping* grouping, size_t size, size_t count,
                             const char* codes, const void* flips,
                             struct lutra_group_header* header) {
  char* copy = (char*)(header + 1);
#if SIMD_DOT_IN_HALVES
  const vu32 x = load_bytes(codes, count) ^ load_bytes(flips, count);
  const struct half_sums sums = sum_halves(x);
  header->sum = sums.low + sums.high;
  if (!grouping->has_large_weights) {
    store_up_to(copy, x, size);
    header->start = start_in_halves(sums, grouping->center);
    return;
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
#else
  vu32 sums = u32(0);
  for (size_t first = 0; first < size; first += sizeof(vu32)) {
    const size_t present = size_min(first, count), left = count - present;
    const vu32 x = load_bytes(codes + present, left) ^ load_bytes(flips, left);
    store_up_to(copy + first, x, size - first);
    const vu32 pairs = add_byte_pairs(x ^ EACH_BYTE(0x80));
    sums += (pairs & 0xFFFFu) + (pairs >> 16) - 512u;
  }
  header->sum = (int32_t)u32_sum(sums);
  // code_tiles.h has then flipped the weights' sign bits, which subtracts as much.
  const int32_t flipped = grouping->has_large_weights * SIMD_DOT_SIGN_BIT;
  header->start = (flipped - grouping->center) * header->sum;
#endif
}

SIMD_SHARED int32_t group_codes(const struct lutra_grouping* shared, int32_t zero_point,
                                size_t count, const char* codes, const float* scales,
                                char* groups) {
  const struct lutra_grouping grouping = *shared;
#if SIMD_DOT_IN_HALVES
  if (grouping.lists_high_digits)
    return list_high_digits(grouping, zero_point, count, codes, groups);
#endif
  const size_t digits = grouping.has_large_weights ? most_digits : 1;
  const size_t padded = round_up(count, lutra_run_depth);
  const vu32 flips = u32(EACH_BYTE(grouping.flip));
  uint32_t total = 0;
  for (size_t first = 0, size; first < padded; first += size) {
    struct lutra_group_header* header = (struct lutra_group_header*)groups;
    const size_t present = size_min(first, count);
    size = size_min(grouping.group, padded - first);
    if (size == lutra_run_depth && count - present >= size) {
      write_group(&grouping, lutra_run_depth, lutra_run_depth, codes + first, &flips, header);
    } else {
      write_group(&grouping, size, size_min(count - present, size), codes + present, &flips,
                  header);
    }
    header->scale = scales == NULL ? 1 : scales[first / lutra_run_depth];
    if (digits == 1) header->scaled_sum = header->scale * (float)header->sum;
    total += (uint32_t)header->sum;
    groups += sizeof *header + size * digits;
  }
  return (int32_t)total - zero_point * (int32_t)count;
}
