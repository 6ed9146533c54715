// The one order in which every float sum is added. It depends on the position in the row alone.
//
// 1. A group is 32 neighbouring elements, and element i is in lane i % 32. Missing ones are +0.
// 2. Each lane adds its groups as an aligned binary tree: 0 + 1, 2 + 3, then pairs of pairs.
// 3. The lanes fold: for h = 16, 8, 4, 2 and 1, lane[j] += lane[j + h]. Last comes + 0.
//
// Adding +0 changes nothing but the sign of a zero, which the last addition settles. So a missing
// group may be left out, and a sum may start from zeros.
//
// A leaf is an aligned run of 2^k groups, and so a subtree. Step 2 takes one pass over leaves of
// any one size, as a binary counter counts: where bit b of their count is set, levels[b] holds the
// sum of 2^b of them. A thread's chunk is such a leaf too.
#pragma once

#include "microkernels/simd/simd.h"

#define PAIRWISE_LANES 32
#define PAIRWISE_VECTORS (PAIRWISE_LANES / SIMD_LANES)

// How many of a group's vectors to add up side by side. Zen 5 reads L2 1.5 times as fast if the
// loads go in the order of their addresses. Narrower ISAs lack the registers for that.
#define PAIRWISE_INTERLEAVED (SIMD_FILLS_CACHE_LINE ? PAIRWISE_VECTORS : 1)

// Keeps gcc from undoing that order.
SIMD_INLINE void pairwise_load_barrier(void) {
  if (PAIRWISE_INTERLEAVED > 1) __asm__ volatile("" ::: "memory");
}

// For a loop over a group's vectors. The scalar ISA would gain little from 32 copies.
#if SIMD_LANES > 1
#define PAIRWISE_UNROLLED SIMD_UNROLLED
#else
#define PAIRWISE_UNROLLED
#endif

// A group, or the sum of some.
struct pairwise_lanes {
  vf32 vectors[PAIRWISE_VECTORS];
};

SIMD_INLINE void pairwise_clear(struct pairwise_lanes* sum) {
  PAIRWISE_UNROLLED
  for (size_t i = 0; i < PAIRWISE_VECTORS; i++) sum->vectors[i] = f32(0);
}

// To and from 32 floats, which need no vector's alignment.
SIMD_INLINE void pairwise_load(struct pairwise_lanes* sum, const float* lanes) {
  PAIRWISE_UNROLLED
  for (size_t i = 0; i < PAIRWISE_VECTORS; i++) {
    sum->vectors[i] = f32_from_bits(u32_load(lanes + i * SIMD_LANES));
  }
}

SIMD_INLINE void pairwise_store(float* lanes, const struct pairwise_lanes* sum) {
  PAIRWISE_UNROLLED
  for (size_t i = 0; i < PAIRWISE_VECTORS; i++) {
    u32_store(lanes + i * SIMD_LANES, f32_bits(sum->vectors[i]));
  }
}

SIMD_INLINE void pairwise_add(struct pairwise_lanes* sum, const struct pairwise_lanes* other) {
  PAIRWISE_UNROLLED
  for (size_t i = 0; i < PAIRWISE_VECTORS; i++)
    sum->vectors[i] = f32_add(sum->vectors[i], other->vectors[i]);
}

// Adds in the leaf that has `index` leaves before it, and overwrites *leaf. For n leaves in all,
// there must be bit_width(n) levels, which need not be initialized.
SIMD_INLINE void pairwise_push(struct pairwise_lanes levels[], size_t index,
                               struct pairwise_lanes* leaf) {
  for (; index & 1; index >>= 1) pairwise_add(leaf, levels++);
  PAIRWISE_UNROLLED
  for (size_t i = 0; i < PAIRWISE_VECTORS; i++) levels->vectors[i] = leaf->vectors[i];
}

// Ends step 2 after `count` pushes. *sum enters as zeros, or as a last leaf that was not pushed,
// which may be short.
SIMD_INLINE void pairwise_finish(const struct pairwise_lanes levels[], size_t count,
                                 struct pairwise_lanes* sum) {
  for (; count != 0; count &= count - 1) pairwise_add(sum, &levels[__builtin_ctzll(count)]);
}

// Step 2 over the threads' chunks: one or more leaves of one size, the last of which may be short.
// Each is 32 floats. Overwrites them.
SIMD_INLINE void pairwise_merge(float* chunks, size_t count, struct pairwise_lanes* sum) {
  for (size_t distance = 1; distance < count; distance *= 2) {
    for (size_t i = 0; i + distance < count; i += 2 * distance) {
      struct pairwise_lanes other;
      pairwise_load(sum, chunks + i * PAIRWISE_LANES);
      pairwise_load(&other, chunks + (i + distance) * PAIRWISE_LANES);
      pairwise_add(sum, &other);
      pairwise_store(chunks + i * PAIRWISE_LANES, sum);
    }
  }
  pairwise_load(sum, chunks);
}

// The part of step 3 that adds whole vectors.
SIMD_INLINE vf32 pairwise_fold_vectors(const struct pairwise_lanes* sum) {
  struct pairwise_lanes folded = *sum;
  PAIRWISE_UNROLLED
  for (int bit = __builtin_ctz(PAIRWISE_VECTORS) - 1; bit >= 0; bit--) {
    const size_t half = (size_t)1 << bit;
    PAIRWISE_UNROLLED
    for (size_t i = 0; i < half; i++)
      folded.vectors[i] = f32_add(folded.vectors[i], folded.vectors[i + half]);
  }
  return folded.vectors[0];
}

// One halving of step 3 for two rows at once. The lanes whose number lacks the bit get a's sums.
SIMD_INLINE vf32 pairwise_fold_pair(vf32 a, vf32 b, int lane_bit) {
  vi32 low = (vi32)f32_bits(a), high = (vi32)f32_bits(b);
  i32_swap_lanes(&low, &high, lane_bit);
  return f32_add(f32_from_bits((vu32)low), f32_from_bits((vu32)high));
}

// The rest of step 3. Every lane gets the sum.
SIMD_INLINE vf32 pairwise_fold_lanes(vf32 x) {
  SIMD_UNROLLED
  for (int bit = __builtin_ctz(SIMD_LANES) - 1; bit >= 0; bit--) x = pairwise_fold_pair(x, x, bit);
  return f32_add(x, f32(0));
}

// The same for SIMD_LANES rows, in far fewer shuffles. Lane i gets the sum of rows[i]. Overwrites
// them.
SIMD_INLINE vf32 pairwise_fold_rows(vf32 rows[SIMD_LANES]) {
  SIMD_UNROLLED
  for (int bit = __builtin_ctz(SIMD_LANES) - 1; bit >= 0; bit--) {
    const size_t half = (size_t)1 << bit;
    SIMD_UNROLLED
    for (size_t i = 0; i < half; i++) rows[i] = pairwise_fold_pair(rows[i], rows[i + half], bit);
  }
  return f32_add(rows[0], f32(0));
}

// All of step 3.
SIMD_INLINE float pairwise_fold(const struct pairwise_lanes* sum) {
  const vf32 total = pairwise_fold_lanes(pairwise_fold_vectors(sum));
  return float_from_bits((uint32_t)i32_first((vi32)f32_bits(total)));
}
