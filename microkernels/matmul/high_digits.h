// Exact products of large weights at the speed of small ones, where an ISA sums in 16 bits.
//
// A model's activations are mostly near their zero point, so most groups cannot overflow such a
// sum. In one that could, each step with large codes is split into a low digit, which stays in the
// group, and a high digit, which goes to a list. A second pass multiplies the steps of that list.
#pragma once

#include "microkernels/matmul/halves.h"

enum {
  // A code less its zero point is within 255 = 15 * 17, so a run of high digits cannot overflow.
  digit_base = 17,
  run_steps = lutra_run_depth / 4,
  group_size = sizeof(struct lutra_group_header) + lutra_run_depth,
};

// It follows the groups, and its length is in the first header. Each 8 steps have a start.
struct high_digits {
  uint32_t* digits;
  int32_t* starts;
  uint16_t* steps;
};

SIMD_INLINE struct high_digits find_high_digits(const char* groups, size_t depth) {
  const size_t runs = depth / lutra_run_depth;
  uint32_t* digits = (uint32_t*)(groups + runs * group_size);
  int32_t* starts = (int32_t*)(digits + runs * run_steps);
  return (struct high_digits){digits, starts, (uint16_t*)(starts + runs)};
}

// ---- Writing ----

// The even bytes and the odd ones, in 16 bits. Each half of a lane so has one pair of a step.
struct wide_codes {
  vi16 even, odd;
};

SIMD_INLINE struct wide_codes widen_codes(vu32 x) {
  return (struct wide_codes){(vi16)((vu16)x << 8) >> 8, (vi16)x >> 8};
}

SIMD_INLINE vu32 narrow_codes(struct wide_codes x) {
  return (vu32)(((vu16)x.even & 0xFF) | (vu16)x.odd << 8);
}

SIMD_INLINE vi32 pair_magnitudes(struct wide_codes x) {
  return (vi32)(i16_max(x.even, -x.even) + i16_max(x.odd, -x.odd));
}

SIMD_INLINE vi16 high_digit(vi16 x) { return (x * 15 + 128) >> 8; }

// The steps to split: those with a pair above a limit, which a bisection finds. A weight is within
// 128 of the center, so the magnitudes that stay in each half may add up to 255. They do with a
// limit of 31.
SIMD_INLINE vmask choose_steps(vi32 whole, vi32 low) {
  const vi32 larger = i32_max(whole & 0xFFFF, whole >> 16);
  int32_t limit = 31;
  SIMD_UNROLLED
  for (int i = 0; i < 3; i++) {
    const int32_t more = 48 >> i;
    const vu32 staying = u32_select(i32_less(i32(limit + more), larger), (vu32)low, (vu32)whole);
    limit += more & -((u32_sum(staying) & 0xFF00FF00u) == 0);
  }
  return i32_less(i32(limit), larger);
}

// As a lutra_group_codes_fn.
SIMD_INLINE int32_t list_high_digits(struct lutra_grouping grouping, int32_t zero_point,
                                     size_t count, const char* codes, char* groups) {
  const struct high_digits list = find_high_digits(groups, round_up(count, lutra_run_depth));
  const vu32 flips = u32(EACH_BYTE(grouping.flip)), zeros = u32(EACH_BYTE((uint8_t)zero_point));
  size_t length = 0;
  int32_t total = 0;
  for (size_t first = 0; first < count; first += lutra_run_depth) {
    struct lutra_group_header* header =
        (struct lutra_group_header*)(groups + first / lutra_run_depth * group_size);
    const size_t present = size_min(count - first, lutra_run_depth);
    const struct wide_codes given = widen_codes(load_bytes(codes + first, present) ^
                                                load_bytes(&flips, present)),
                            zero = widen_codes(load_bytes(&zeros, present));
    const struct wide_codes whole = {given.even - zero.even, given.odd - zero.odd};
    const struct wide_codes high = {high_digit(whole.even), high_digit(whole.odd)};
    const struct wide_codes low = {whole.even - high.even * digit_base,
                                   whole.odd - high.odd * digit_base};
    const vmask splits = choose_steps(pair_magnitudes(whole), pair_magnitudes(low));
    const vu32 staying = u32_select(splits, narrow_codes(low), narrow_codes(whole));
    const struct half_sums sums = sum_halves(staying);
    store_up_to(header + 1, staying, lutra_run_depth);
    header->start = start_in_halves(sums, grouping.center);
    total += sums.low + sums.high;
    if (!mask_any(splits)) continue;
    uint32_t leaving[SIMD_LANES];
    u32_store(leaving, u32_select(splits, narrow_codes(high), u32(0)));
    SIMD_UNROLLED
    for (size_t step = 0; step < run_steps; step++) {
      list.digits[length] = leaving[step];
      list.steps[length] = (uint16_t)(first / 4 + step);
      length += leaving[step] != 0;
    }
  }
  for (size_t first = 0; first < length; first += run_steps) {
    const struct half_sums sums =
        sum_halves(load_bytes(list.digits + first, 4 * size_min(length - first, run_steps)));
    list.starts[first / run_steps] = start_in_halves(sums, grouping.center);
    total += digit_base * (sums.low + sums.high);
  }
  if (count != 0) ((struct lutra_group_header*)groups)->listed_steps = (uint32_t)length;
  return total;
}

// ---- Multiplying ----

SIMD_INLINE size_t count_listed_steps(const struct lutra_tiles* tiles, size_t row) {
  const char* groups = tiles->activations + (ptrdiff_t)row * tiles->activation_stride;
  return tiles->strip.depth == 0 ? 0 : ((const struct lutra_group_header*)groups)->listed_steps;
}

SIMD_INLINE void add_listed_steps(const struct lutra_tiles* tiles, struct tile tile,
                                  struct lookahead* ahead) {
  const char* groups = rows_of_tile(tiles, tile).of[0];
  const struct high_digits list = find_high_digits(groups, tiles->strip.depth);
  const struct addresses panels = panels_of_tile(&tiles->strip, tile, 4);
  const size_t length = count_listed_steps(tiles, tile.first_row);
  char* totals = sums_at(tiles, tile, 0);
  for (size_t i = 0; i < length;) {
    const size_t end = size_min(i + run_steps, length);
    vi32 sums[most_tile_vectors];
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++) sums[v] = i32(list.starts[i / run_steps]);
    do {
      prefetch_ahead(ahead, tile, lutra_panel_line_size);
      const size_t line = (size_t)list.steps[i] * lutra_panel_line_size;
      SIMD_UNROLLED
      for (size_t v = 0; v < tile.vectors; v++)
        sums[v] = dot_add(sums[v], u32_load(vector_at(&panels, v, 4) + line), list.digits[i]);
    } while (++i != end);
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++) {
      char* total = totals + v * sizeof(vu32);
      u32_store(total, u32_load(total) + (vu32)dot_total(sums[v], digit_base));
    }
  }
}

// Both passes. They share the prefetches by their steps, so that memory is busy throughout.
SIMD_INLINE void multiply_listing(lutra_tiles_fn* multiply_groups,
                                  const struct lutra_tiles* tiles) {
  size_t listed = 0;
  for (size_t row = 0; row < tiles->rows; row++) listed += count_listed_steps(tiles, row);
  const size_t step = tiles->ahead_size / (tiles->rows * tiles->strip.depth / 4 + listed + 1);
  struct lutra_tiles first = *tiles;
  first.ahead_size -= step * listed;
  multiply_groups(&first);
  struct lookahead ahead = {tiles->ahead + first.ahead_size, tiles->ahead_stride, step};
  for (size_t row = 0; listed != 0 && row < tiles->rows; row++) {
    if (tiles->strip.panels == lutra_strip_panels) {
      add_listed_steps(tiles, (struct tile){1, strip_vectors, row, 0}, &ahead);
      continue;
    }
    for (size_t panel = 0; panel < tiles->strip.panels; panel++)
      add_listed_steps(tiles, (struct tile){1, panel_vectors, row, panel * panel_vectors}, &ahead);
  }
}
