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
  uint32_t* steps;
};

SIMD_INLINE struct high_digits find_high_digits(const char* groups, size_t depth) {
  const size_t runs = depth / lutra_run_depth;
  uint32_t* digits = (uint32_t*)(groups + runs * group_size);
  int32_t* starts = (int32_t*)(digits + runs * run_steps);
  return (struct high_digits){digits, starts, (uint32_t*)(starts + runs)};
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

SIMD_INLINE vi32 larger_half(vi32 x) { return i32_max(x & 0xFFFF, x >> 16); }

// A batch has a vector for each of up to 8 runs, with a lane for each step. This gives it a vector
// for each step instead, so that what is summed over a run needs no sum across lanes.
SIMD_INLINE void transpose_batch(const vi32 by_run[run_steps], vi32 by_step[run_steps]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < run_steps; i++) by_step[i] = by_run[i];
  SIMD_UNROLLED
  for (int bit = 0; bit < 3; bit++) swap_lanes_of_all(by_step, run_steps, (size_t)1 << bit, bit);
}

// For each run, the steps with a pair above its limit are split. A bisection finds it. A weight is
// within 128 of the center, so the magnitudes that stay in each half may add up to 255. They do
// with a limit of 31.
SIMD_INLINE vi32 choose_limits(const vi32 wholes[run_steps], const vi32 lows[run_steps]) {
  vi32 whole[run_steps], low[run_steps], limits = i32(31);
  transpose_batch(wholes, whole);
  transpose_batch(lows, low);
  SIMD_UNROLLED
  for (int i = 0; i < 3; i++) {
    const vi32 tried = limits + (48 >> i);
    vu32 staying = u32(0);
    SIMD_UNROLLED
    for (size_t step = 0; step < run_steps; step++) {
      staying +=
          u32_select(i32_less(tried, larger_half(whole[step])), (vu32)low[step], (vu32)whole[step]);
    }
    limits =
        (vi32)u32_select(i32_less(larger_half((vi32)staying), i32(256)), (vu32)tried, (vu32)limits);
  }
  return limits;
}

// Gives the start of each run of a batch, and adds the sums of its codes to *totals.
SIMD_INLINE void find_starts(const vi32 codes[run_steps], int32_t center, vi32* totals,
                             int32_t starts[SIMD_LANES]) {
  vi32 by_step[run_steps];
  vi16 sums = i16(0);
  transpose_batch(codes, by_step);
  SIMD_UNROLLED
  for (size_t step = 0; step < run_steps; step++) {
    const struct wide_codes wide = widen_codes((vu32)by_step[step]);
    sums += wide.even + wide.odd;
  }
  *totals += dot_total((vi32)sums, 1);
  i32_store(starts, (vi32)((vu16)sums * (uint16_t)-center));
}

// Writes the groups of up to 8 runs, and returns the list's new length.
SIMD_INLINE size_t split_batch(struct lutra_grouping grouping, int32_t zero_point, size_t first,
                               size_t count, const char* codes, char* groups,
                               struct high_digits list, size_t length, vi32* totals) {
  const size_t runs = divide_up(count, lutra_run_depth);
  vi32 wholes[run_steps], lows[run_steps], staying[run_steps];
  vu32 low_digits[run_steps], high_digits[run_steps];
  SIMD_UNROLLED
  for (size_t run = 0; run < run_steps; run++) wholes[run] = lows[run] = staying[run] = i32(0);
  for (size_t run = 0; run < runs; run++) {
    const size_t present = size_min(count - run * lutra_run_depth, lutra_run_depth);
    const vu8 zeros = u8((uint8_t)zero_point);
    const vu8 given =
        (vu8)load_bytes(codes + first + run * lutra_run_depth, present) ^ grouping.flip;
    const vu8 is_present = (vu8)load_bytes(&(vu32[]){u32(UINT32_MAX)}, present);
    const struct wide_codes wide = widen_codes((vu32)(given & is_present)),
                            zero = widen_codes((vu32)(zeros & is_present));
    const struct wide_codes whole = {wide.even - zero.even, wide.odd - zero.odd};
    const struct wide_codes high = {high_digit(whole.even), high_digit(whole.odd)};
    const struct wide_codes low = {whole.even - high.even * digit_base,
                                   whole.odd - high.odd * digit_base};
    wholes[run] = pair_magnitudes(whole);
    lows[run] = pair_magnitudes(low);
    staying[run] = (vi32)((given - zeros) & is_present);
    low_digits[run] = narrow_codes(low);
    high_digits[run] = narrow_codes(high);
  }
  int32_t limits[SIMD_LANES], starts[SIMD_LANES];
  i32_store(limits, choose_limits(wholes, lows));
  groups += first / lutra_run_depth * group_size;
  for (size_t run = 0; run < runs; run++) {
    const vmask splits = i32_less(i32(limits[run]), larger_half(wholes[run]));
    const vi32 steps = i32_lane_index() + (int32_t)(first / 4 + run * run_steps);
    staying[run] = (vi32)u32_select(splits, low_digits[run], (vu32)staying[run]);
    store_up_to(groups + run * group_size + sizeof(struct lutra_group_header), (vu32)staying[run],
                lutra_run_depth);
    store_up_to(list.digits + length, (vu32)i32_compress((vi32)high_digits[run], splits),
                lutra_run_depth);
    store_up_to(list.steps + length, (vu32)i32_compress(steps, splits), lutra_run_depth);
    length += mask_count(splits);
  }
  find_starts(staying, grouping.center, totals, starts);
  for (size_t run = 0; run < runs; run++)
    ((struct lutra_group_header*)(groups + run * group_size))->start = starts[run];
  return length;
}

// One row of a lutra_group_codes_fn. It returns what to add to the row's total.
SIMD_INLINE int32_t list_high_digits(struct lutra_grouping grouping, int32_t zero_point,
                                     size_t count, const char* codes, char* groups) {
  enum { batch_depth = run_steps * lutra_run_depth };
  const struct high_digits list = find_high_digits(groups, round_up(count, lutra_run_depth));
  size_t length = 0;
  vi32 totals = i32(0);
  for (size_t first = 0; first < count; first += batch_depth) {
    length = split_batch(grouping, zero_point, first, size_min(count - first, batch_depth), codes,
                         groups, list, length, &totals);
  }
  int32_t total = (int32_t)u32_sum((vu32)totals);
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
