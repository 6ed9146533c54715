// Adds up one or two functions of a row's elements in one pass, in the order of every float sum.
#pragma once

#include "microkernels/float_rows/batch.h"
#include "microkernels/float_rows/write.h"
#include "microkernels/math/pairwise_sum.h"

enum {
  most_leaf_groups = 8,
  leaf_levels = 8,
  // The sums whose lanes are folded at once. A vector of them would not fit a small stack.
  folded_together = SIMD_HAS_SMALL_STACK ? 1 : SIMD_LANES,
};

_Static_assert(lutra_chunk_length / PAIRWISE_LANES < 1 << leaf_levels, "a chunk fits the counter");
_Static_assert(lutra_chunk_lanes == PAIRWISE_LANES, "a chunk's sum is a group");

struct terms {
  vf32 of[2];
};

struct summands {
  bool has_two;
  // 1, 2, 4 or 8. A longer leaf saves loads and stores of the partial sums.
  size_t leaf_groups;
  // Like a float_source, in the given row. The lanes past the count are 0.
  struct terms (*terms)(const void* context, const char* row, size_t first, size_t count);
  const void* context;
};

SIMD_INLINE struct terms add_terms(struct terms a, struct terms b) {
  return (struct terms){{f32_add(a.of[0], b.of[0]), f32_add(a.of[1], b.of[1])}};
}

SIMD_INLINE void set_terms(struct pairwise_lanes sums[2], size_t vector, struct terms terms) {
  sums[0].vectors[vector] = terms.of[0];
  sums[1].vectors[vector] = terms.of[1];
}

// The tree of 1, 2, 4 or 8 groups from the element `start` on. It replaces the sums, or is added.
SIMD_INLINE void sum_groups(struct summands summands, const char* row, size_t start, size_t groups,
                            bool adds, struct pairwise_lanes sums[2]) {
  PAIRWISE_UNROLLED
  for (size_t first = 0; first < PAIRWISE_VECTORS; first += PAIRWISE_INTERLEAVED) {
    struct terms trees[PAIRWISE_INTERLEAVED][most_leaf_groups];
    SIMD_UNROLLED
    for (size_t j = 0; j < groups; j++) {
      SIMD_UNROLLED
      for (size_t i = first; i < first + PAIRWISE_INTERLEAVED; i++) {
        struct terms* tree = trees[i - first];
        const size_t element = start + j * PAIRWISE_LANES + i * SIMD_LANES;
        tree[j] = summands.terms(summands.context, row, element, SIMD_LANES);
        if (j % 2 == 1) tree[j] = add_terms(tree[j - 1], tree[j]);
        if (j % 4 == 3) tree[j] = add_terms(tree[j - 2], tree[j]);
        if (j % 8 == 7) tree[j] = add_terms(tree[j - 4], tree[j]);
        if (j + 1 < groups) continue;
        if (adds)
          tree[j] = add_terms(tree[j], (struct terms){{sums[0].vectors[i], sums[1].vectors[i]}});
        set_terms(sums, i, tree[j]);
      }
      pairwise_load_barrier();
    }
  }
}

// Adds the subtree of so many groups that follows the row's larger ones, if the length has one.
SIMD_INLINE void add_subtree(struct summands summands, const char* row, size_t length,
                             size_t groups, struct pairwise_lanes sums[2]) {
  const size_t size = groups * PAIRWISE_LANES;
  if (groups >= summands.leaf_groups || (length & size) == 0) return;
  sum_groups(summands, row, length & ~(2 * size - 1), groups, true, sums);
}

SIMD_INLINE void load_last_group(struct summands summands, const char* row, size_t length,
                                 struct pairwise_lanes sums[2]) {
  pairwise_clear(&sums[0]);
  pairwise_clear(&sums[1]);
  const size_t rest = length % PAIRWISE_LANES, odd = length % SIMD_LANES;
  if (rest == 0) return;
  struct terms last = {{f32(0), f32(0)}};
  if (odd != 0) last = summands.terms(summands.context, row, length - odd, odd);
  PAIRWISE_UNROLLED
  for (size_t i = 0; i < PAIRWISE_VECTORS; i++) {
    const size_t first = length - rest + i * SIMD_LANES;
    if (i + 1 < PAIRWISE_VECTORS && i < rest / SIMD_LANES) {
      set_terms(sums, i, summands.terms(summands.context, row, first, SIMD_LANES));
    } else {
      set_terms(sums, i, last);
      last = (struct terms){{f32(0), f32(0)}};
    }
  }
}

// Steps 1 and 2 of math/pairwise_sum.h, for up to lutra_chunk_length elements.
SIMD_INLINE void sum_lanes(struct summands summands, const char* row, size_t length,
                           struct pairwise_lanes sums[2]) {
  struct pairwise_lanes levels[2][leaf_levels];
  const size_t leaf_length = summands.leaf_groups * PAIRWISE_LANES, leaves = length / leaf_length;
  for (size_t leaf = 0; leaf < leaves; leaf++) {
    sum_groups(summands, row, leaf * leaf_length, summands.leaf_groups, false, sums);
    pairwise_push(levels[0], leaf, &sums[0]);
    if (summands.has_two) pairwise_push(levels[1], leaf, &sums[1]);
  }
  load_last_group(summands, row, length, sums);
  add_subtree(summands, row, length, 1, sums);
  add_subtree(summands, row, length, 2, sums);
  add_subtree(summands, row, length, 4, sums);
  pairwise_finish(levels[0], leaves, &sums[0]);
  if (summands.has_two) pairwise_finish(levels[1], leaves, &sums[1]);
}

// Writes the sums of each row of `a` in turn. With a chunk_pitch, the one row is a chunk instead,
// and its second sum goes that many floats after its first.
SIMD_INLINE void sum_rows(struct summands summands, const struct lutra_row_batch* rows,
                          size_t chunk_pitch, float* results) {
  const size_t count = rows->count, growth = rows->growth, pitch = rows->a_pitch;
  if (SIMD_LANES == 1) summands.leaf_groups = 1;
  if (!SIMD_HAS_FLOAT) summands.leaf_groups = 2;
  const char* row = rows->a;
  vf32 waiting[folded_together + 1];
  size_t filled = 0;
  for (size_t i = 0, length = rows->length; i < count; i++, length += growth, row += pitch) {
    struct pairwise_lanes sums[2];
    sum_lanes(summands, row, length, sums);
    if (rarely(chunk_pitch != 0)) {
      pairwise_store(results, &sums[0]);
      if (summands.has_two) pairwise_store(results + chunk_pitch, &sums[1]);
      return;
    }
    waiting[filled++] = pairwise_fold_vectors(&sums[0]);
    if (summands.has_two) waiting[filled++] = pairwise_fold_vectors(&sums[1]);
    if (folded_together > 1 && filled == folded_together) {
      vf32 full[SIMD_LANES];
      SIMD_UNROLLED
      for (size_t j = 0; j < folded_together; j++) full[j] = waiting[j];
      u32_store(results, f32_bits(pairwise_fold_rows(full)));
      results += SIMD_LANES;
      filled = 0;
    } else if (folded_together == 1 || i + 1 == count) {
      for (size_t j = 0; j < filled; j++)
        *results++ = float_from_bits(i32_first((vi32)f32_bits(pairwise_fold_lanes(waiting[j]))));
      filled = 0;
    }
  }
}

SIMD_INLINE float merge_chunks(size_t count, float* chunks) {
  struct pairwise_lanes sum;
  pairwise_merge(chunks, count, &sum);
  return pairwise_fold(&sum);
}
