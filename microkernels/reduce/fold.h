// The reductions whose order does not matter, as operations on vectors: a fold takes vectors of
// elements in, and keeps one partial result for each lane.
#pragma once

#include "microkernels/reduce/kernels.h"
#include "microkernels/simd/quads.h"
#include "microkernels/simd/sized_lanes.h"

enum fold_kind {
  // The max or min of integers, as the signed max of the elements with some bits flipped.
  fold_integer_extreme,
  // The same, with bool's bytes capped at 1.
  fold_byte_extreme,
  // Without the flip, for pooling.
  fold_signed_max,
  fold_unsigned_max,
  // The max or min of floats, in integer instructions. The greatest and least of their bits as
  // signed numbers, and the greatest as unsigned ones, settle both, and show any NaN.
  fold_float_extreme,
  // The max or min of fp32 by f32_fast_extreme, which may get NaNs and zeros wrong. The fold notes
  // in needs_exact when that may have happened, and the caller then makes an exact pass.
  fold_fast_max,
  fold_fast_min,
  fold_sum,
  fold_sum_squared,
  // These two gather neighbouring bytes into lanes of 4, and so are only for rows.
  fold_byte_sum,
  fold_byte_sum_squared,
};

struct fold {
  // Known at compile time.
  enum fold_kind kind;
  size_t size;
  bool is_min;
  vsized flip, cap, infinity, origin;
  // An element that changes no result.
  vsized neutral;
  vmask needs_exact;
};

// Only fold_float_extreme uses all three, and only an argmax `positions`.
struct partial {
  vsized value, least, greatest_unsigned;
  vsized positions;
};

SIMD_INLINE bool is_fast_extreme(enum fold_kind kind) {
  return kind == fold_fast_max || kind == fold_fast_min;
}

SIMD_INLINE bool folds_floats(enum fold_kind kind) {
  return kind == fold_float_extreme || is_fast_extreme(kind);
}

SIMD_INLINE bool is_byte_sum(enum fold_kind kind) {
  return kind == fold_byte_sum || kind == fold_byte_sum_squared;
}

SIMD_INLINE bool is_sum(enum fold_kind kind) {
  return kind == fold_sum || kind == fold_sum_squared || is_byte_sum(kind);
}

SIMD_INLINE size_t fold_result_size(const struct fold* fold) {
  return is_byte_sum(fold->kind) ? 4 : fold->size;
}

SIMD_INLINE struct fold fold_begin(enum fold_kind kind, size_t size,
                                   const struct lutra_reduce_params* params) {
  const uint64_t sign = (uint64_t)1 << (8 * size - 1);
  const bool is_min = is_fast_extreme(kind) ? kind == fold_fast_min : params->is_min;
  uint64_t flip = 0, neutral = 0;
  if (folds_floats(kind)) {
    flip = is_min ? sign : 0;
    neutral = (params->infinity | sign) ^ flip;
  } else if (is_byte_sum(kind)) {
    flip = params->is_signed ? sign : 0;
    neutral = kind == fold_byte_sum ? flip : (uint64_t)params->zero_point;
  } else if (kind == fold_integer_extreme || kind == fold_byte_extreme) {
    flip = (is_min ? UINT64_MAX : 0) ^ (size == 1 && !params->is_signed ? sign : 0);
    neutral = sign ^ flip;
  }
  struct fold fold = {
      .kind = kind,
      .size = size,
      .is_min = is_min,
      .flip = sized(size, flip),
      .cap = sized(size, params->is_bool ? 1 : UINT64_MAX),
      .infinity = sized(size, params->infinity),
      .origin = sized(size, (uint64_t)params->zero_point ^ flip),
      .neutral = sized(size, neutral),
  };
  return fold;
}

SIMD_INLINE vsized fast_extreme(const struct fold* fold, vsized kept, vsized x) {
#ifdef SIMD_HAS_QUADS
  return (vsized)f32_fast_extreme(fold->kind == fold_fast_min, (vf32)kept, (vf32)x);
#else
  __builtin_trap();
#endif
}

#ifdef SIMD_HAS_INEXACT_EXTREMES
// A fast fold must pass every vector of elements to this, which looks for NaNs.
SIMD_INLINE void fold_check_inputs(struct fold* fold, vsized a, vsized b) {
  if (is_fast_extreme(fold->kind))
    fold->needs_exact = mask_or(fold->needs_exact, f32_either_is_nan((vf32)a, (vf32)b));
}

// It must pass every vector of results to this, which looks for the zero that may have hidden a
// zero of the other sign.
SIMD_INLINE void fold_check_result(struct fold* fold, vsized x) {
  if (!is_fast_extreme(fold->kind)) return;
  fold->needs_exact = mask_or(fold->needs_exact, i32_equal(x, fold->flip ^ sized_sign_bit(4)));
}

SIMD_INLINE bool fold_needs_exact_pass(const struct fold* fold) {
  return is_fast_extreme(fold->kind) && rarely(mask_any(fold->needs_exact));
}
#else
SIMD_INLINE void fold_check_inputs(struct fold* fold, vsized a, vsized b) {}
SIMD_INLINE void fold_check_result(struct fold* fold, vsized x) {}
SIMD_INLINE bool fold_needs_exact_pass(const struct fold* fold) { return false; }
#endif

// Keeps x in a register, if the fold uses each element more than once.
SIMD_INLINE vsized fold_hold(const struct fold* fold, vsized x) {
  return folds_floats(fold->kind) ? KEPT_IN_REGISTER(x) : x;
}

SIMD_INLINE vsized fold_load(const struct fold* fold, const char* address) {
  return fold_hold(fold, sized_load(fold->size, address));
}

// The partial result that fold_value would give `x` for.
SIMD_INLINE struct partial partial_of(vsized x) {
  return (struct partial){.value = x, .least = x, .greatest_unsigned = x};
}

// The distances of codes from their zero point.
SIMD_INLINE vsized byte_distance(const struct fold* fold, vsized codes) {
  const vsized x = codes ^ fold->flip;
  return bytes_subtract(sized_max_unsigned(1, x, fold->origin),
                        sized_min_unsigned(1, x, fold->origin));
}

// The partial result of one vector of elements.
SIMD_INLINE struct partial fold_take(const struct fold* fold, vsized x) {
  const enum fold_kind kind = fold->kind;
  if (kind == fold_byte_extreme || kind == fold_byte_sum) x = sized_min_unsigned(1, x, fold->cap);
  if (kind == fold_byte_extreme || kind == fold_integer_extreme) x ^= fold->flip;
  if (kind == fold_sum_squared) x = sized_square(fold->size, x);
  if (kind == fold_byte_sum) x = bytes_sum_to_words(x ^ fold->flip);
  if (kind == fold_byte_sum_squared) x = bytes_square_to_words(byte_distance(fold, x));
  return partial_of(x);
}

SIMD_INLINE struct partial fold_join(const struct fold* fold, struct partial a, struct partial b) {
  const size_t size = fold_result_size(fold);
  if (is_sum(fold->kind)) return partial_of(sized_add(size, a.value, b.value));
  if (is_fast_extreme(fold->kind)) return partial_of(fast_extreme(fold, a.value, b.value));
  if (fold->kind == fold_unsigned_max)
    return partial_of(sized_max_unsigned(size, a.value, b.value));
  return (struct partial){
      .value = sized_max(size, a.value, b.value),
      .least = sized_min(size, a.least, b.least),
      .greatest_unsigned = sized_max_unsigned(size, a.greatest_unsigned, b.greatest_unsigned)};
}

// One vector for a partial result: the floats, the flipped integers or the sums.
SIMD_INLINE vsized fold_value(const struct fold* fold, struct partial partial) {
  if (fold->kind != fold_float_extreme) return partial.value;
  const size_t size = fold->size;
  // The winning sign is + for a max and - for a min. Among its floats, the extreme or a NaN is
  // furthest from zero. If there are none, the extreme is the float nearest to zero. The furthest
  // of the other sign matters only if it is NaN.
  const vsized winning = fold->is_min ? partial.greatest_unsigned : partial.value;
  const vsized losing = fold->is_min ? partial.value : partial.greatest_unsigned;
  const vsized extreme =
      sized_select(sized_is_negative(size, winning ^ fold->flip), partial.least, winning);
  return extreme |
         sized_greater(size, losing ^ (fold->flip ^ sized_sign_bit(size)), fold->infinity);
}

// From fold_value's form to the results'.
SIMD_INLINE vsized fold_result(const struct fold* fold, vsized value) {
  const bool is_flipped = fold->kind == fold_integer_extreme || fold->kind == fold_byte_extreme;
  return is_flipped ? value ^ fold->flip : value;
}

// 2, 4 or 8 vectors, joined as a tree so that few steps wait for another.
SIMD_INLINE struct partial fold_vectors(struct fold* fold, const char* input, size_t vectors) {
  const size_t step = sized_bytes(fold->size);
#ifdef SIMD_HAS_UNSIGNED_DOT
  if (is_byte_sum(fold->kind)) {
    vsized sums[] = {sized(4, 0), sized(4, 0)};
    SIMD_UNROLLED
    for (size_t i = 0; i < vectors; i++) {
      const bool squares = fold->kind == fold_byte_sum_squared;
      const vsized codes = fold_load(fold, input + i * step);
      const vsized x = squares ? byte_distance(fold, codes)
                               : sized_min_unsigned(1, codes, fold->cap) ^ fold->flip;
      sums[i % 2] = bytes_add_products(sums[i % 2], x, squares ? x : sized(1, 1));
    }
    return partial_of(sized_add(4, sums[0], sums[1]));
  }
#endif
  struct partial pairs[4];
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors / 2; i++) {
    const vsized a = fold_load(fold, input + 2 * i * step);
    const vsized b = fold_load(fold, input + (2 * i + 1) * step);
    fold_check_inputs(fold, a, b);
    pairs[i] = fold_join(fold, fold_take(fold, a), fold_take(fold, b));
    if (i % 2 == 1) pairs[i - 1] = fold_join(fold, pairs[i - 1], pairs[i]);
  }
  return vectors == 8 ? fold_join(fold, pairs[0], pairs[2]) : pairs[0];
}

// ---- Across the lanes ----

// The rows whose lanes are combined at once. More would save few shuffles, and take much stack.
enum { most_batch_rows = SIMD_HAS_SMALL_STACK ? 4 : 8 };

SIMD_INLINE size_t batch_rows(size_t size) {
  return size_min(most_batch_rows, sized_lanes(size_max(size, 4)));
}

typedef struct partial join_fn(const struct fold* fold, struct partial a, struct partial b);

#if SIMD_LANES > 1
SIMD_INLINE struct partial join_swapped(const struct fold* fold, join_fn* join, struct partial a,
                                        struct partial b, int lane_bit) {
  // Either pairs up the lanes, and this one takes fewer instructions where a quad is a segment.
  if (lane_bit == 0 && SIMD_SEGMENT == 16) {
    i32_zip_quads(&a.value, &b.value);
    i32_zip_quads(&a.positions, &b.positions);
  } else {
    i32_swap_lanes(&a.value, &b.value, lane_bit);
    i32_swap_lanes(&a.positions, &b.positions, lane_bit);
  }
  return join(fold, a, b);
}
#endif

// Joins the lanes of each of batch_rows() vectors, and of their positions, which may be NULL. Row
// i's result starts at byte i * max(size, 4).
SIMD_INLINE struct partial join_lanes(const struct fold* fold, join_fn* join, const vsized values[],
                                      const vsized positions[]) {
  const size_t size = fold_result_size(fold);
  struct partial rows[most_batch_rows];
  SIMD_UNROLLED
  for (size_t i = 0; i < batch_rows(size); i++) {
    rows[i] = partial_of(values[i]);
    if (positions != NULL) rows[i].positions = positions[i];
  }
#if SIMD_LANES > 1
  const int first_bit = size == 8;
  SIMD_UNROLLED
  for (int bit = first_bit; bit < __builtin_ctz(SIMD_LANES); bit++) {
    const size_t pairs = batch_rows(size) >> (bit - first_bit + 1);
    SIMD_UNROLLED
    for (size_t i = 0; i < size_max(pairs, 1); i++)
      rows[i] = join_swapped(fold, join, rows[2 * i], rows[2 * i + (pairs != 0)], bit);
  }
  SIMD_UNROLLED
  for (size_t bytes = 2; bytes >= 1; bytes--) {
    struct partial upper = partial_of(rows[0].value >> (int)(8 * bytes));
    upper.positions = rows[0].positions >> (int)(8 * bytes);
    if (size <= bytes) rows[0] = join(fold, rows[0], upper);
  }
#endif
  return rows[0];
}
