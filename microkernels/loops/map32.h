// The loop of the map kernels that compute in 32-bit lanes, whatever the datatypes: see
// block.h. It owns rows, unrolling and tails; a kernel adds only what happens in a lane.
#pragma once

#include "microkernels/loops/cursor.h"

typedef vu32 lanes32_fn(vu32 a, vu32 b, vu32 c, const struct lutra_kernel_params* params);

struct lanes32 {
  lanes32_fn* any;
  // Optional: a fast path. `common` gives the bits of `any`, except in a rare lane, which is one
  // where `rarity` as a signed number is below rare_below. One comparison of the least rarity then
  // tests many vectors.
  lanes32_fn* common;
  lanes32_fn* rarity;
  int32_t rare_below;
  // Optional: `common` is then a float that is still to be divided by this. With enough registers,
  // the divisions are delayed by one iteration, so that they overlap the other steps.
  lanes32_fn* divisor;
  // Unrolls to two blocks if there are enough registers: to overlap long chains of dependent steps,
  // or to share the test for rare lanes.
  bool is_deep;
  // The function is so cheap that the loop's overhead matters, so it gets specialized loops.
  bool is_light;
  // If not 0, `any` uses other execution units than `common`, and the two share the work. This has
  // a bit for each vector of two blocks that `any` takes. Bit 0 must be clear.
  unsigned any_vectors;
};

struct map_kernel {
  struct map_types types;
  struct lanes32 lanes;
  const struct lutra_kernel_params* params;
};

enum { most_vectors = 2 * SIMD_BLOCK_VECTORS };

// The vectors of one iteration of the loop.
struct span {
  vu32 a[most_vectors], b[most_vectors], c[most_vectors];
  // As floats, or gcc copies them from register to register in each iteration.
  vf32 y[most_vectors], divisors[most_vectors];
};

SIMD_INLINE size_t span_vectors(struct map_kernel kernel) {
  const bool has_registers = SIMD_REGISTERS >= 32 || kernel.lanes.any_vectors != 0;
  return kernel.lanes.is_deep && has_registers ? most_vectors : SIMD_BLOCK_VECTORS;
}

SIMD_INLINE size_t span_length(struct map_kernel kernel) {
  return span_vectors(kernel) * SIMD_LANES;
}

SIMD_INLINE bool is_split(struct map_types types, enum lutra_datatype type) {
  return SIMD_LANES > 1 && type == lutra_datatype_bf16 && types.a == type && types.y == type;
}

SIMD_INLINE bool takes_common(struct lanes32 lanes, size_t vector) {
  return lanes.common && (lanes.any_vectors >> vector & 1) == 0;
}

SIMD_INLINE bool can_be_rare(struct lanes32 lanes) {
  return lanes.rarity && lanes.rare_below != INT32_MIN;
}

SIMD_INLINE void load_operand(struct map_types types, enum lutra_datatype type, const void* address,
                              vu32 x[]) {
  if (is_split(types, type)) block_load_split(address, x);
  if (!is_split(types, type)) block_load(type, address, x);
}

// Returns false if the span has a rare lane.
SIMD_INLINE bool load_span(struct map_kernel kernel, struct map_cursor at, struct span* span) {
  const struct map_types types = kernel.types;
  vu32 *a = span->a, *b = span->b, *c = span->c;
  SIMD_UNROLLED
  for (size_t i = 0; i < span_vectors(kernel); i += SIMD_BLOCK_VECTORS) {
    const struct map_cursor from = map_within(at, types, i * SIMD_LANES);
    load_operand(types, types.a, from.a, a + i);
    load_operand(types, types.b, from.b, b + i);
    load_operand(types, types.c, from.c, c + i);
  }
  if (!can_be_rare(kernel.lanes)) return true;
#ifdef SIMD_HAS_NARROW_RARITY
  if (size_of(types.y) == 1) {
    vu32 steps[most_vectors];
    SIMD_UNROLLED
    for (size_t i = 0; i < span_vectors(kernel); i++)
      steps[i] = kernel.lanes.rarity(a[i], b[i], c[i], kernel.params);
    return !rarely(any_at_int16_min(steps, span_vectors(kernel)));
  }
#endif
  vi32 least = (vi32)kernel.lanes.rarity(a[0], b[0], c[0], kernel.params);
  SIMD_UNROLLED
  for (size_t i = 1; i < span_vectors(kernel); i++) {
    if (takes_common(kernel.lanes, i))
      least = i32_min(least, (vi32)kernel.lanes.rarity(a[i], b[i], c[i], kernel.params));
  }
  return !rarely(mask_any(i32_less(least, i32(kernel.lanes.rare_below))));
}

SIMD_INLINE void compute_span(struct map_kernel kernel, struct span* span) {
  const struct lanes32 lanes = kernel.lanes;
  SIMD_UNROLLED
  for (size_t i = 0; i < span_vectors(kernel); i++) {
    const vu32 a = span->a[i], b = span->b[i], c = span->c[i];
    span->y[i] = f32_from_bits(takes_common(lanes, i) ? lanes.common(a, b, c, kernel.params)
                                                      : lanes.any(a, b, c, kernel.params));
    span->divisors[i] = f32_from_bits(lanes.divisor ? lanes.divisor(a, b, c, kernel.params) : a);
  }
}

SIMD_INLINE vu32 finish_lanes(struct lanes32 lanes, vf32 y, vf32 divisor) {
  return f32_bits(lanes.divisor ? f32_divide(y, divisor) : y);
}

SIMD_INLINE void finish_span(struct map_kernel kernel, const struct span* span, vu32 y[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < span_vectors(kernel); i++)
    y[i] = finish_lanes(kernel.lanes, span->y[i], span->divisors[i]);
}

SIMD_INLINE void put_span(struct map_kernel kernel, struct map_cursor at, vu32 y[], bool streams) {
  const struct map_types types = kernel.types;
  SIMD_UNROLLED
  for (size_t i = 0; i < span_vectors(kernel); i += SIMD_BLOCK_VECTORS) {
    char* to = map_within(at, types, i * SIMD_LANES).y;
    if (is_split(types, types.y)) block_store_split(to, y + i, streams);
    if (!is_split(types, types.y)) block_put(types.y, to, y + i, &kernel.params->y, streams);
  }
}

SIMD_INLINE void store_span(struct map_kernel kernel, struct map_cursor at, vu32 y[]) {
  if (map_look_ahead(at, kernel.types, span_length(kernel))) {
    put_span(kernel, at, y, true);
  } else {
    put_span(kernel, at, y, false);
  }
}

// These take whole spans until y is at `end` or one has a rare lane, and return where they stopped.
SIMD_INLINE struct map_cursor map_spans(struct map_kernel kernel, struct map_cursor at,
                                        const char* end) {
  struct span span;
  vu32 y[most_vectors];
  while (at.y != end && load_span(kernel, at, &span)) {
    compute_span(kernel, &span);
    finish_span(kernel, &span, y);
    store_span(kernel, at, y);
    at = map_after(at, kernel.types, span_length(kernel));
  }
  return at;
}

SIMD_INLINE struct map_cursor map_spans_dividing_late(struct map_kernel kernel,
                                                      struct map_cursor at, const char* end) {
  struct span span;
  vu32 y[most_vectors];
  if (at.y == end || !load_span(kernel, at, &span)) return at;
  compute_span(kernel, &span);
  for (;;) {
    finish_span(kernel, &span, y);
    const struct map_cursor next = map_after(at, kernel.types, span_length(kernel));
    if (rarely(next.y == end) || !load_span(kernel, next, &span)) {
      store_span(kernel, at, y);
      return next;
    }
    compute_span(kernel, &span);
    store_span(kernel, at, y);
    at = next;
  }
}

// Keeps a repeated b in registers, which the compiler does if it sees that b points nowhere else.
SIMD_INLINE struct map_cursor map_spans_holding_b(struct map_kernel kernel, struct map_cursor at,
                                                  const char* end) {
  vu32 held[map_copied_vectors];
  struct map_cursor holding = at;
  holding.b = map_repeat(at.b, size_of(kernel.types.b), span_length(kernel), held);
  holding.b_mask = 0;
  holding = map_spans(kernel, holding, end);
  at.a = holding.a;
  at.c = holding.c;
  at.y = holding.y;
  return at;
}

SIMD_INLINE bool has_rare_lane(struct map_kernel kernel, vu32 a, vu32 b, vu32 c, size_t count) {
  const struct lanes32 lanes = kernel.lanes;
  const vmask is_rare = i32_less((vi32)lanes.rarity(a, b, c, kernel.params), i32(lanes.rare_below));
  // The lanes past the count are zeros.
  const bool is_zero_rare =
      i32_first((vi32)lanes.rarity(u32(0), u32(0), u32(0), kernel.params)) < lanes.rare_below;
  const bool is_known = __builtin_constant_p(is_zero_rare);
  return rarely(
      mask_any(is_known && !is_zero_rare ? is_rare : mask_and(mask_first(count), is_rare)));
}

SIMD_INLINE void map_vector(struct map_kernel kernel, struct map_cursor at, size_t count) {
  const struct lanes32 lanes = kernel.lanes;
  const struct lutra_kernel_params* params = kernel.params;
  const vu32 a = lanes_load(kernel.types.a, at.a, count);
  const vu32 b = lanes_load(kernel.types.b, at.b, count);
  const vu32 c = lanes_load(kernel.types.c, at.c, count);
  vu32 y;
  if (can_be_rare(lanes) && lanes.any_vectors == 0 && !has_rare_lane(kernel, a, b, c, count)) {
    y = finish_lanes(lanes, f32_from_bits(lanes.common(a, b, c, params)),
                     f32_from_bits(lanes.divisor ? lanes.divisor(a, b, c, params) : a));
  } else {
    y = lanes.any(a, b, c, params);
  }
  lanes_store(kernel.types.y, at.y, y, count, &params->y);
}

SIMD_INLINE void map_vectors(struct map_kernel kernel, struct map_cursor at, size_t count) {
  if (SIMD_LANES == 1 || kernel.lanes.is_light) {
    for (; count >= SIMD_LANES; count -= SIMD_LANES, at = map_after(at, kernel.types, SIMD_LANES))
      map_vector(kernel, at, SIMD_LANES);
    if (count != 0) map_vector(kernel, at, count);
    return;
  }
  if (count == 0) return;
  // With a second exit, LLVM 20 would end Hexagon's hardware loop one iteration early.
  for (;; count -= SIMD_LANES, at = map_after(at, kernel.types, SIMD_LANES)) {
    map_vector(kernel, at, size_min(count, SIMD_LANES));
    if (count <= SIMD_LANES) return;
  }
}

SIMD_INLINE void map32_row(struct map_kernel kernel, struct map_cursor at, size_t count) {
  const struct lanes32 lanes = kernel.lanes;
  const size_t length = span_length(kernel), tail = SIMD_LANES == 1 ? count : count % length;
  const char* const spans_end = at.y + (count - tail) * size_of(kernel.types.y);
  for (;; at = map_after(at, kernel.types, length)) {
    if (SIMD_LANES > 1) {
      const bool holds_b = lanes.is_light && size_of(kernel.types.b) == 4 && at.b_mask == 0;
      const bool divides_late = lanes.divisor && SIMD_REGISTERS >= 32;
      at = divides_late ? map_spans_dividing_late(kernel, at, spans_end)
           : holds_b    ? map_spans_holding_b(kernel, at, spans_end)
                        : map_spans(kernel, at, spans_end);
    }
    const bool is_rare_span = can_be_rare(lanes) && rarely(at.y != spans_end);
    map_vectors(kernel, at, is_rare_span ? length : tail);
    if (!is_rare_span) return;
  }
}

SIMD_INLINE void map32(struct map_types types, struct lanes32 lanes, struct map_operands operands,
                       const struct lutra_kernel_params* params) {
  // With a copy, the compiler loads the fields that are used once, before all the loops.
  const struct lutra_kernel_params copy = *params;
  const struct map_kernel kernel = {types, lanes, &copy};
  vu32 a[map_copied_vectors], b[map_copied_vectors], c[map_copied_vectors];
  size_t row = 0;
  do {
    map32_row(kernel,
              map_row(operands, types, row, span_length(kernel), (struct map_copies){a, b, c}),
              operands.count);
  } while (++row != operands.rows->count);
}
