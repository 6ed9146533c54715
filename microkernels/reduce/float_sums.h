// Sums of floats and of their squares, in the order of math/pairwise_sum.h.
#pragma once

#include "microkernels/math/pairwise_sum.h"
#include "microkernels/reduce/band_loop.h"
#include "microkernels/reduce/floats.h"
#include "microkernels/reduce/short_rows.h"

// What is added up. Known at compile time.
struct terms {
  enum lutra_datatype type;
  bool squares;
};

SIMD_INLINE bool is_plain_fp32(struct terms terms) {
  return terms.type == lutra_datatype_fp32 && !terms.squares;
}

SIMD_INLINE vf32 term_of(struct terms terms, vf32 x) {
  return terms.squares ? f32_multiply(x, x) : x;
}

// ---- Rows ----

// A row is whole leaves, which go through the binary counter of math/pairwise_sum.h, and a few more
// groups. The counter's first two levels are in registers.
enum { least_leaf_groups = 2, most_leaf_groups = 8, row_levels = 16 };
_Static_assert(lutra_longest_float_row / (4 * least_leaf_groups * PAIRWISE_LANES) >> row_levels ==
                   0,
               "a row's leaves must fit the counter");

// The costlier a term is, the less a longer leaf gains.
SIMD_INLINE size_t leaf_groups(struct terms terms) {
  if (!SIMD_HAS_FLOAT) return least_leaf_groups;
  if (SIMD_LANES == 1) return is_plain_fp32(terms) ? 4 : least_leaf_groups;
  if (is_plain_fp32(terms)) return most_leaf_groups;
  return terms.squares && size_of(terms.type) == 2 ? least_leaf_groups : 4;
}

SIMD_INLINE size_t group_bytes(struct terms terms) { return PAIRWISE_LANES * size_of(terms.type); }

// The tree of 1, 2, 4 or 8 groups.
SIMD_INLINE void sum_groups(struct terms terms, size_t groups, const char* input,
                            struct pairwise_lanes* sum) {
  PAIRWISE_UNROLLED
  for (size_t first = 0; first < PAIRWISE_VECTORS; first += PAIRWISE_INTERLEAVED) {
    vf32 trees[PAIRWISE_INTERLEAVED][most_leaf_groups];
    SIMD_UNROLLED
    for (size_t j = 0; j < groups; j++) {
      SIMD_UNROLLED
      for (size_t i = 0; i < PAIRWISE_INTERLEAVED; i++) {
        const size_t element = j * PAIRWISE_LANES + (first + i) * SIMD_LANES;
        vf32* x = trees[i];
        x[j] = term_of(terms, f32_load(terms.type, input + element * size_of(terms.type)));
        if (j % 2 == 1) x[j] = f32_add(x[j], x[j - 1]);
        if (j % 4 == 3) x[j] = f32_add(x[j], x[j - 2]);
        if (j % 8 == 7) x[j] = f32_add(x[j], x[j - 4]);
        if (j + 1 == groups) sum->vectors[first + i] = x[j];
      }
      if (terms.type == lutra_datatype_fp32) pairwise_load_barrier();
    }
  }
}

struct leaf_counter {
  struct pairwise_lanes one, two;
};

SIMD_INLINE void count_leaves(struct terms terms, size_t leaves, const char* input,
                              struct leaf_counter* counter, struct pairwise_lanes levels[]) {
  for (size_t i = 0; i < leaves; i++, input += leaf_groups(terms) * group_bytes(terms)) {
    struct pairwise_lanes leaf;
    sum_groups(terms, leaf_groups(terms), input, &leaf);
    if (i % 2 == 0) {
      counter->one = leaf;
      continue;
    }
    pairwise_add(&leaf, &counter->one);
    if (i % 4 == 1) {
      counter->two = leaf;
      continue;
    }
    pairwise_add(&leaf, &counter->two);
    pairwise_push(levels, i / 4, &leaf);
  }
}

// The last `count` elements of a row, fewer than a group. `counted` has the lanes of the last
// vector that they reach.
SIMD_INLINE void load_last_group(struct terms terms, size_t count, const char* input,
                                 const char* end, vmask counted, struct pairwise_lanes* group) {
  PAIRWISE_UNROLLED
  for (size_t i = 0; i < PAIRWISE_VECTORS; i++) {
    const size_t first = i * SIMD_LANES;
    vf32 x = f32(0);
    if (first + SIMD_LANES <= count) {
      x = f32_load(terms.type, input + first * size_of(terms.type));
    } else if (first < count) {
      x = floats_load_before(terms.type, input + first * size_of(terms.type), end);
      x = f32_select(counted, x, f32(0));
    }
    group->vectors[i] = term_of(terms, x);
  }
}

SIMD_INLINE void sum_row(struct terms terms, size_t length, const char* row, const char* end,
                         vmask counted, struct leaf_counter* counter, struct pairwise_lanes* sum) {
  const size_t groups = length / PAIRWISE_LANES, leaves = groups / leaf_groups(terms);
  struct pairwise_lanes levels[row_levels];
  count_leaves(terms, leaves, row, counter, levels);
  const char* input = row + groups * group_bytes(terms);
  load_last_group(terms, length % PAIRWISE_LANES, input, end, counted, sum);
  SIMD_UNROLLED
  for (int bit = 0; bit < __builtin_ctz(most_leaf_groups); bit++) {
    const size_t some = (size_t)1 << bit;
    if (some >= leaf_groups(terms) || (groups & some) == 0) continue;
    struct pairwise_lanes earlier;
    input -= some * group_bytes(terms);
    sum_groups(terms, some, input, &earlier);
    pairwise_add(sum, &earlier);
  }
  if (leaves == 0) return;
  if (leaves & 1) pairwise_add(sum, &counter->one);
  if (leaves & 2) pairwise_add(sum, &counter->two);
  pairwise_finish(levels, leaves / 4, sum);
}

#ifdef SIMD_HAS_QUADS
SHORT_ROWS(sum_short_rows, fold_sum)

// What a long row is folded to before it joins the short ones.
enum { folded_length = 4 };
#else
enum { longest_short_row = 16, folded_length = 1 };

SIMD_SHARED void sum_short_rows(const struct lutra_reduce_rows* rows,
                                const struct lutra_reduce_params* params) {
  for (size_t row = 0; row < rows->count; row++) {
    const float* from = (const float*)rows->input + row * rows->length;
    float lanes[longest_short_row / 2];
    size_t left = rows->length;
    for (size_t half = (size_t)1 << bit_width(left - 1) >> 1; half != 0; left = half, half /= 2) {
      for (size_t i = 0; i < half; i++) lanes[i] = from[i] + (i + half < left ? from[i + half] : 0);
      from = lanes;
    }
    const float sum = *from + 0.0f;
    ((float*)rows->output)[row] = params->divides ? sum / params->scale : sum * params->scale;
  }
}
#endif

// A batch of short rows of fp32 on the stack, with room for the last one's loads.
enum { staged_floats = 256 };
struct staged_rows {
  float floats[staged_floats + SIMD_LANES];
};

SIMD_INLINE void sum_staged_rows(const struct staged_rows* staged, size_t count, size_t length,
                                 char* output, const struct lutra_reduce_params* params) {
  const struct lutra_reduce_rows rows = {.count = count,
                                         .length = length,
                                         .input = (const char*)staged,
                                         .end = (const char*)(staged + 1),
                                         .output = output};
  sum_short_rows(&rows, params);
}

#ifdef SIMD_HAS_QUADS
// fp32 rows of up to two groups, with no branch. The last vector is read whole, and masked.
SIMD_INLINE void stage_medium_rows(size_t vectors, size_t count, size_t length, const char* row,
                                   struct staged_rows* staged) {
  const vmask counted = mask_within((vectors - 1) * SIMD_LANES, length);
  for (size_t i = 0; i < count; i++, row += 4 * length) {
    vf32 x[2 * PAIRWISE_VECTORS];
    SIMD_UNROLLED
    for (size_t j = 0; j < vectors; j++)
      x[j] = f32_load(lutra_datatype_fp32, row + j * sizeof(vf32));
    x[vectors - 1] = f32_select(counted, x[vectors - 1], f32(0));
    SIMD_UNROLLED
    for (int bit = __builtin_ctz(PAIRWISE_VECTORS); bit >= 0; bit--) {
      const size_t half = (size_t)1 << bit;
      SIMD_UNROLLED
      for (size_t j = 0; j < half; j++) {
        if (j + half < vectors) x[j] += x[j + half];
      }
    }
    f32_store_folded_quad(staged->floats + 4 * i, x[0]);
  }
}
#endif

// Returns how many of these fp32 rows it has staged: if they are of medium length, all that it can
// read in whole vectors.
SIMD_INLINE size_t try_medium_rows(size_t count, size_t length, const char* row, const char* end,
                                   struct staged_rows* staged) {
#ifdef SIMD_HAS_QUADS
  if (length > 2 * PAIRWISE_LANES) return 0;
  const size_t vectors = divide_up(length, SIMD_LANES);
  if ((size_t)(end - row) < 4 * ((count - 1) * length + vectors * SIMD_LANES)) count--;
  SIMD_UNROLLED
  for (size_t fixed = longest_short_row / SIMD_LANES + 1; fixed <= 2 * PAIRWISE_VECTORS; fixed++) {
    if (vectors == fixed) stage_medium_rows(fixed, count, length, row, staged);
  }
  return count;
#else
  return 0;
#endif
}

SIMD_INLINE void float_sum_rows(struct terms terms, const struct lutra_reduce_rows* shared,
                                const struct lutra_reduce_params* params) {
  const struct lutra_reduce_rows rows = *shared;
  const size_t bytes = rows.length * size_of(terms.type);
  const bool is_short = rows.length <= longest_short_row && !rows.keeps_lanes;
  if (is_short && is_plain_fp32(terms)) {
    sum_short_rows(shared, params);
    return;
  }
  // A short row is staged as its terms, and a longer one as what is left of it after folding.
  const size_t staged_length = is_short ? rows.length : folded_length;
  const size_t granule = folded_length == 1 ? 1 : SIMD_LANES;
  const size_t batch = staged_floats / staged_length / granule * granule;
  const vmask counted = mask_first(rows.length % SIMD_LANES);
  struct staged_rows staged;
  struct leaf_counter counter;
  pairwise_clear(&counter.one);
  pairwise_clear(&counter.two);
  for (size_t first = 0; first < rows.count; first += batch) {
    const size_t count = size_min(rows.count - first, batch);
    const char* row = rows.input + first * bytes;
    size_t i = 0;
    if (is_short) {
      widen_floats(terms.type, terms.squares, count * rows.length, row, staged.floats);
      i = count;
    } else if (is_plain_fp32(terms) && !rows.keeps_lanes) {
      i = try_medium_rows(count, rows.length, row, rows.end, &staged);
    }
    for (row += i * bytes; i < count; i++, row += bytes) {
      struct pairwise_lanes sum;
      sum_row(terms, rows.length, row, rows.end, counted, &counter, &sum);
      if (rarely(rows.keeps_lanes)) {
        pairwise_store((float*)rows.output + (first + i) * PAIRWISE_LANES, &sum);
        continue;
      }
#ifdef SIMD_HAS_QUADS
      f32_store_folded_quad(staged.floats + 4 * i, pairwise_fold_vectors(&sum));
#else
      staged.floats[i] = pairwise_fold(&sum);
#endif
    }
    if (!rows.keeps_lanes)
      sum_staged_rows(&staged, count, staged_length, rows.output + 4 * first, params);
  }
}

// ---- Columns ----

struct float_band {
  struct terms terms;
  unsigned present;
  bool is_last, divides;
  vf32 scale;
  size_t offsets[1 << lutra_float_band_bits];
};

SIMD_INLINE bool has_place(const struct float_band* floats, size_t place) {
  return floats->present >> place & 1;
}

SIMD_INLINE vf32 load_place(const struct lutra_reduce_band* band, const struct float_band* floats,
                            struct strip strip, size_t place, size_t i) {
  const enum lutra_datatype type = floats->terms.type;
  const char* address =
      opaque_address(strip.input + floats->offsets[place]) + i * SIMD_LANES * size_of(type);
  return term_of(floats->terms, strip.is_last ? floats_load_before(type, address, band->end)
                                              : f32_load(type, address));
}

// A place is one of the 8 rows of a band. If one is missing, so is the rest of any subtree that it
// starts.
SIMD_INLINE void sum_two_places(const struct lutra_reduce_band* band,
                                const struct float_band* floats, struct strip strip, size_t place,
                                vf32 sums[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++) sums[i] = load_place(band, floats, strip, place, i);
  if (!has_place(floats, place + 1)) return;
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++)
    sums[i] = f32_add(sums[i], load_place(band, floats, strip, place + 1, i));
}

SIMD_INLINE void add_vectors(size_t vectors, vf32 sums[], const vf32 others[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) sums[i] = f32_add(sums[i], others[i]);
}

SIMD_INLINE void sum_four_places(const struct lutra_reduce_band* band,
                                 const struct float_band* floats, struct strip strip, size_t place,
                                 vf32 sums[]) {
  sum_two_places(band, floats, strip, place, sums);
  if (!has_place(floats, place + 2)) return;
  vf32 others[widest_strip];
  sum_two_places(band, floats, strip, place + 2, others);
  add_vectors(strip.vectors, sums, others);
}

SIMD_INLINE void float_sum_strip(const struct lutra_reduce_band* band, struct strip strip,
                                 void* context) {
  const struct float_band* floats = context;
  vf32 sums[widest_strip], others[widest_strip];
  sum_four_places(band, floats, strip, 0, sums);
  if (has_place(floats, 4)) {
    sum_four_places(band, floats, strip, 4, others);
    add_vectors(strip.vectors, sums, others);
  }
  for (size_t level = band->resumed; level-- != 0;)
    add_vectors(strip.vectors, sums, (const vf32*)(strip.state + level * lutra_band_state_size));
  if (!floats->is_last) {
    SIMD_UNROLLED
    for (size_t i = 0; i < strip.vectors; i++) ((vf32*)strip.state)[i] = sums[i];
    return;
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++) {
    const vf32 y = scale_sum(sums[i], floats->divides, floats->scale);
    store_up_to(strip.output + i * sizeof y, f32_bits(y), 4 * strip.columns);
  }
}

SIMD_INLINE void sum_lines(unsigned present, const struct lutra_reduce_band* band,
                           const struct lutra_reduce_params* params) {
  struct float_band floats = {.terms = {lutra_datatype_fp32, false},
                              .is_last = band->output != NULL,
                              .present = present,
                              .divides = params->divides,
                              .scale = f32(params->scale)};
  SIMD_UNROLLED
  for (size_t i = 1; i < 1 << lutra_float_band_bits; i++)
    floats.offsets[i] = band->offsets[i] - band->offsets[0];
  for_each_line(band, float_sum_strip, &floats);
}

// The sets of places that long columns and common pooling windows have. Each gets a loop with no
// branch. gcc allocates their registers well only in functions of their own.
#define COMMON_TREES(X) X(0xFF) X(0x7F) X(0x77) X(0x3F) X(0x57) X(0x55) X(0x0F)

#define DEFINE_SUM_LINES(present)                                                  \
  SIMD_SHARED void sum_lines_##present(const struct lutra_reduce_band* band,       \
                                       const struct lutra_reduce_params* params) { \
    sum_lines(present, band, params);                                              \
  }
COMMON_TREES(DEFINE_SUM_LINES)

#define CASE_SUM_LINES(present)        \
  case present:                        \
    sum_lines_##present(band, params); \
    return true;

SIMD_INLINE bool try_sum_lines(const struct lutra_reduce_band* band,
                               const struct lutra_reduce_params* params) {
  if (SIMD_LANES == 1 || !SIMD_HAS_FLOAT || band->width < (size_t)line_vectors * SIMD_LANES)
    return false;
  switch (band->present) {
    COMMON_TREES(CASE_SUM_LINES)
    default:
      return false;
  }
}

SIMD_INLINE void float_sum_band(struct terms terms, const struct lutra_reduce_band* band,
                                const struct lutra_reduce_params* params) {
  const struct strip_shape shape = {
      .only_tails = is_plain_fp32(terms) && try_sum_lines(band, params),
      .lanes = SIMD_LANES,
      .size = size_of(terms.type),
      .state_size = 4,
      .result_size = 4,
      .widest = !SIMD_HAS_FLOAT                              ? 1
                : size_of(terms.type) == 2 && !terms.squares ? 4
                                                             : line_vectors};
  if (shape.only_tails && band->width % ((size_t)line_vectors * SIMD_LANES) == 0) return;
  struct float_band floats = {.terms = terms,
                              .is_last = band->output != NULL,
                              .present = band->present,
                              .divides = params->divides,
                              .scale = f32(params->scale)};
  SIMD_UNROLLED
  for (size_t i = 0; i < 1 << lutra_float_band_bits; i++) floats.offsets[i] = band->offsets[i];
  for_each_strip(band, shape, float_sum_strip, &floats);
}

// ---- The kernels ----

#define FLOAT_SUM_KERNELS(name, type, squares)                                      \
  SIMD_SHARED void name##_##type##_rows(const struct lutra_reduce_rows* rows,       \
                                        const struct lutra_reduce_params* params) { \
    float_sum_rows((struct terms){lutra_datatype_##type, squares}, rows, params);   \
  }                                                                                 \
  SIMD_SHARED void name##_##type##_band(const struct lutra_reduce_band* band,       \
                                        const struct lutra_reduce_params* params) { \
    float_sum_band((struct terms){lutra_datatype_##type, squares}, band, params);   \
  }

FLOAT_SUM_KERNELS(sum, fp32, false)
FLOAT_SUM_KERNELS(sum, fp16, false)
FLOAT_SUM_KERNELS(sum, bf16, false)
FLOAT_SUM_KERNELS(sum_squared, fp32, true)
FLOAT_SUM_KERNELS(sum_squared, fp16, true)
FLOAT_SUM_KERNELS(sum_squared, bf16, true)

SIMD_SHARED void narrow_fp16(size_t count, const void* results, void* output,
                             const struct lutra_sum_rescale* rescale) {
  narrow_floats(lutra_datatype_fp16, count, results, output);
}

SIMD_SHARED void narrow_bf16(size_t count, const void* results, void* output,
                             const struct lutra_sum_rescale* rescale) {
  narrow_floats(lutra_datatype_bf16, count, results, output);
}
