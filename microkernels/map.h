// The loops of all elementwise kernels. They own unrolling and tails; a kernel adds only what
// happens in a lane. Everything but the pointers and the count is constant, and folds away.
#pragma once

#include "microkernels/block.h"

struct map_types {
  enum lutra_datatype a, b, y;
};

// c is the second word of b, if that has 64 bits.
typedef vu32 lanes32_fn(vu32 a, vu32 b, vu32 c, const struct lutra_kernel_params* params);

struct lanes32 {
  lanes32_fn* any;
  // Optional. `common` gives what `any` would in less time, except in the rare lanes, where
  // `rarity` as a signed number is below rare_below. One comparison then serves many vectors.
  lanes32_fn* common;
  lanes32_fn* rarity;
  int32_t rare_below;
  // Takes two blocks at once where there are registers for it: to overlap a long chain of
  // dependent steps, or to share the test for rare lanes.
  bool is_deep;
  // `any` runs on other units than `common`, and takes every second vector to keep both busy.
  bool alternates;
};

struct map_cursor {
  const char* a;
  const char* b;
  char* y;
  unsigned hints;
};

// What to AND an operand's offsets with.
SIMD_INLINE size_t offset_mask(struct map_cursor at, bool is_binary, unsigned operand) {
  return is_binary && (at.hints & operand) != 0 ? 0 : SIZE_MAX;
}

SIMD_INLINE struct map_cursor map_at(struct map_cursor start, struct map_types types,
                                     size_t index) {
  const bool is_binary = types.b != lutra_datatype_invalid;
  const size_t a_index = index & offset_mask(start, is_binary, lutra_repeats_a);
  const size_t b_index = index & offset_mask(start, is_binary, lutra_repeats_b);
  return (struct map_cursor){start.a + a_index * element_size(types.a),
                             is_binary ? start.b + b_index * element_size(types.b) : NULL,
                             start.y + index * element_size(types.y), 0};
}

SIMD_INLINE void prefetch_lines(bool is_wanted, const char* address, size_t size) {
  // Far enough ahead to hide the latency of memory. A prefetch cannot fault.
  enum { distance = 2048 };
  if (size == 0 || !is_wanted) return;
  SIMD_UNROLLED
  for (size_t offset = 0; offset < size; offset += 64)
    __builtin_prefetch(address + distance + offset);
}

// For the elements that come a little after these `count`.
SIMD_INLINE void map_prefetch(struct map_types types, unsigned hints, struct map_cursor at,
                              size_t count) {
#ifdef SIMD_GAINS_FROM_PREFETCH
  if (!rarely(hints >= lutra_prefetches_a)) return;
  prefetch_lines(hints & lutra_prefetches_y, at.y, count * element_size(types.y));
  prefetch_lines(hints & lutra_prefetches_a, at.a, count * element_size(types.a));
  prefetch_lines(hints & lutra_prefetches_b, at.b, count * element_size(types.b));
#endif
}

enum { most_blocks = 2 };

SIMD_INLINE void map_load(bool is_split, enum lutra_datatype type, const void* address, vu32 x[]) {
  if (is_split) block_load_split(address, x);
  if (!is_split) block_load(type, address, x);
}

// Returns false, with nothing written, if the blocks have a rare lane.
SIMD_INLINE bool map_blocks(struct map_types types, struct lanes32 lanes, struct map_cursor at,
                            size_t blocks, const struct lutra_kernel_params* params) {
  const bool is_split = SIMD_LANES > 1 && types.a == lutra_datatype_bf16 && types.y == types.a;
  enum { most_vectors = most_blocks * SIMD_BLOCK_VECTORS };
  const size_t vectors = blocks * SIMD_BLOCK_VECTORS;
  vu32 a[most_vectors], b[most_vectors], c[most_vectors], y[most_vectors];
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i += SIMD_BLOCK_VECTORS) {
    const struct map_cursor from = map_at(at, types, i * SIMD_LANES);
    map_load(is_split, types.a, from.a, a + i);
    map_load(is_split && types.b == types.a, types.b, from.b, b + i);
    SIMD_UNROLLED
    for (size_t j = i; j < i + SIMD_BLOCK_VECTORS; j++) {
      c[j] = u32(0);
      if (types.b == lutra_datatype_int64)
        lanes_load_words(map_at(at, types, j * SIMD_LANES).b, SIMD_LANES, b + j, c + j);
    }
  }
  if (lanes.common) {
    vi32 least = (vi32)lanes.rarity(a[0], b[0], c[0], params);
    SIMD_UNROLLED
    for (size_t i = 1 + lanes.alternates; i < vectors; i += 1 + lanes.alternates)
      least = i32_min(least, (vi32)lanes.rarity(a[i], b[i], c[i], params));
    if (rarely(lanes.rare_below != INT32_MIN && mask_any(i32_less(least, i32(lanes.rare_below)))))
      return false;
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    y[i] = lanes.common && !(lanes.alternates && i % 2 == 1)
               ? lanes.common(a[i], b[i], c[i], params)
               : lanes.any(a[i], b[i], c[i], params);
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i += SIMD_BLOCK_VECTORS) {
    char* to = map_at(at, types, i * SIMD_LANES).y;
    if (is_split) block_store_split(to, y + i);
    if (!is_split) block_store(types.y, to, y + i, &params->y);
  }
  return true;
}

SIMD_INLINE void map_vector(struct map_types types, struct lanes32 lanes, struct map_cursor at,
                            size_t count, const struct lutra_kernel_params* params) {
  const vu32 a = lanes_load(types.a, at.a, count);
  vu32 b, c = u32(0);
  if (types.b == lutra_datatype_int64) {
    lanes_load_words(at.b, count, &b, &c);
  } else {
    b = lanes_load(types.b, at.b, count);
  }
  const vmask is_used = i32_less(i32_lane_index(), i32((int32_t)count));
  const bool is_common = lanes.common && !lanes.alternates &&
                         !mask_any(mask_and(is_used, i32_less((vi32)lanes.rarity(a, b, c, params),
                                                              i32(lanes.rare_below))));
  const vu32 y = is_common ? lanes.common(a, b, c, params) : lanes.any(a, b, c, params);
  lanes_store(types.y, at.y, y, count, &params->y);
}

// Computes in 32-bit lanes, whatever the datatypes: see block.h.
SIMD_INLINE void map32(struct map_types types, struct lanes32 lanes, size_t count,
                       struct map_cursor start, const struct lutra_kernel_params* given) {
  // The compiler keeps only the fields that are used, and now sets them up once for both loops.
  const struct lutra_kernel_params copy = *given;
  const struct lutra_kernel_params* params = &copy;
  if (SIMD_LANES == 1) {
    for (size_t done = 0; done != count; done++)
      map_vector(types, lanes, map_at(start, types, done), 1, params);
    return;
  }
  const size_t blocks = lanes.is_deep && SIMD_REGISTERS >= 32 ? most_blocks : 1;
  const size_t span = blocks * SIMD_BLOCK;
  for (size_t done = 0; done != count;) {
    for (; count - done >= span; done += span) {
      const struct map_cursor at = map_at(start, types, done);
      if (!map_blocks(types, lanes, at, blocks, params)) break;
      map_prefetch(types, start.hints, at, span);
    }
    // The tail, or a span with a rare lane.
    for (const size_t end = size_min(done + span, count); done != end;) {
      const size_t step = size_min(end - done, SIMD_LANES);
      map_vector(types, lanes, map_at(start, types, done), step, params);
      done += step;
    }
  }
}

typedef vu16 lanes16_fn(vu16 a, vu16 b, const void* context);
typedef vu8 lanes8_fn(vu8 a, vu8 b, const void* context);

// One of the two is set.
struct narrow_lanes {
  lanes16_fn* halves;
  lanes8_fn* bytes;
};

// The offsets of these loops count bytes. A unary kernel's b is a stand-in that goes unused.
static const struct map_types map_bytes = {lutra_datatype_quint8, lutra_datatype_quint8,
                                           lutra_datatype_quint8};

#if SIMD_LANES == 1

SIMD_INLINE void map_stored(struct narrow_lanes lanes, size_t size, struct map_cursor start,
                            unsigned hints, const void* context) {
  for (size_t done = 0; done != size; done += lanes.halves ? 2 : 1) {
    const struct map_cursor at = map_at(start, map_bytes, done);
    if (lanes.halves) u16_store(at.y, lanes.halves(u16_load(at.a), u16_load(at.b), context));
    if (lanes.bytes) u8_store(at.y, lanes.bytes(u8_load(at.a), u8_load(at.b), context));
  }
}

#else

SIMD_INLINE vu8 apply_narrow(struct narrow_lanes lanes, vu8 a, vu8 b, const void* context) {
  return lanes.halves ? (vu8)lanes.halves((vu16)a, (vu16)b, context) : lanes.bytes(a, b, context);
}

SIMD_INLINE void map_stored(struct narrow_lanes lanes, size_t size, struct map_cursor start,
                            unsigned hints, const void* context) {
  // The tail is a whole vector if there is one to overlap. It is read first, in case y is an input.
  const size_t step = sizeof(vu8), tail = size - size_min(size, step);
  vu8 last = u8(0);
  if (size % step != 0) {
    const struct map_cursor at = map_at(start, map_bytes, tail);
    last = apply_narrow(lanes, (vu8)load_up_to(at.a, size - tail),
                        (vu8)load_up_to(at.b, size - tail), context);
  }
  size_t done = 0;
  for (; size - done >= 2 * step; done += 2 * step) {
    const struct map_cursor at = map_at(start, map_bytes, done);
    // Both loads come first, since the compiler may not move a load above a store.
    const vu8 first = apply_narrow(lanes, u8_load(at.a), u8_load(at.b), context);
    const vu8 second = apply_narrow(lanes, u8_load(at.a + step), u8_load(at.b + step), context);
    u8_store(at.y, first);
    u8_store(at.y + step, second);
    map_prefetch(map_bytes, hints, at, 2 * step);
  }
  if (size - done >= step) {
    const struct map_cursor at = map_at(start, map_bytes, done);
    u8_store(at.y, apply_narrow(lanes, u8_load(at.a), u8_load(at.b), context));
  }
  if (size % step != 0) store_up_to(start.y + tail, (vu32)last, size - tail);
}

#endif

// Computes on 16- or 8-bit elements as they are stored.
SIMD_INLINE void map_narrow(bool is_binary, struct narrow_lanes lanes, size_t count,
                            struct map_cursor start, const void* context) {
  const unsigned hints = is_binary ? start.hints : start.hints & ~(unsigned)lutra_prefetches_b;
  if (!is_binary) start = (struct map_cursor){start.a, start.a, start.y, 0};
  map_stored(lanes, lanes.halves ? 2 * count : count, start, hints, context);
}
