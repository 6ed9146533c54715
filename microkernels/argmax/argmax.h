// argmax and argmin. Each lane keeps its best key and where that first was.
#pragma once

#include "microkernels/reduce/fold_loops.h"
#include "microkernels/reduce/short_rows.h"

// A signed integer that is greatest for the element to find. The zeros share one, as do the NaNs.
SIMD_INLINE vsized float_key(const struct fold* fold, vsized x) {
  const size_t size = fold->size;
  const vsized sign = sized_sign_bit(size), magnitude = x & ~sign;
  const vsized negative = sized_is_negative(size, x ^ fold->flip);
  const vsized key = sized_add(size, magnitude, negative) ^ negative;
  return sized_max(size, key, sized_greater(size, magnitude, fold->infinity) ^ sign);
}

SIMD_INLINE vsized key_of_value(const struct fold* fold, vsized value) {
  return folds_floats(fold->kind) ? float_key(fold, value) : value;
}

SIMD_INLINE vsized key_of(const struct fold* fold, vsized x) {
  return key_of_value(fold, fold_take(fold, x).value);
}

// The positions must be above all earlier ones.
SIMD_INLINE void keep_best(size_t size, struct partial* best, vsized keys, vsized positions) {
  const vsized is_better = sized_greater(size, keys, best->value);
  best->value = sized_max(size, best->value, keys);
  best->positions = sized_max_unsigned(size, best->positions, positions & is_better);
}

SIMD_INLINE struct partial join_best(const struct fold* fold, struct partial a, struct partial b) {
  const size_t size = fold->size;
  struct partial best = partial_of(sized_max(size, a.value, b.value));
  best.positions = sized_min_unsigned(size, a.positions | sized_greater(size, b.value, a.value),
                                      b.positions | sized_greater(size, a.value, b.value));
  return best;
}

// A long row is cut into blocks, and only the block with the best key is searched. A position
// within a block fits a byte, and a block of fp32 has at most 64 elements, one for each bit of a
// word.
SIMD_INLINE size_t block_vectors(size_t size) {
  return size_min(8, (size == 4 ? 64 : 256) / sized_lanes(size));
}
SIMD_INLINE size_t block_length(size_t size) { return block_vectors(size) * sized_lanes(size); }

// The last block overlaps the one before.
SIMD_INLINE size_t block_start(size_t size, size_t block, size_t length) {
  return size_min(block * block_length(size), length - block_length(size));
}

// Whether floats can be compared directly, without keys. A NaN then leads to an exact pass.
SIMD_INLINE bool compares_floats(const struct fold* fold) {
#ifdef SIMD_HAS_INEXACT_EXTREMES
  return is_fast_extreme(fold->kind);
#else
  return false;
#endif
}

SIMD_INLINE void keep_best_block(const struct fold* fold, struct partial* best, vsized value,
                                 vsized numbers) {
#ifdef SIMD_HAS_INEXACT_EXTREMES
  if (compares_floats(fold)) {
    const vf32 x = (vf32)value, kept = (vf32)best->value;
    const vmask is_better = fold->is_min ? f32_less(x, kept) : f32_less(kept, x);
    best->value = fast_extreme(fold, best->value, value);
    best->positions = (vsized)u32_select(is_better, (vu32)numbers, (vu32)best->positions);
    return;
  }
#endif
  keep_best(fold->size, best, key_of_value(fold, value), numbers);
}

// The positions are the blocks' numbers.
SIMD_INLINE struct partial best_blocks(struct fold* fold, const char* row, size_t length) {
  const size_t size = fold->size, blocks = divide_up(length, block_length(size));
  struct partial best = partial_of(compares_floats(fold) ? fold->neutral : sized_sign_bit(size));
  vsized numbers = sized(size, 0);
  for (size_t block = 0; block < blocks; block++) {
    const char* input = row + block_start(size, block, length) * size;
    const vsized value = fold_value(fold, fold_vectors(fold, input, block_vectors(size)));
    keep_best_block(fold, &best, value, numbers);
    numbers = sized_add(size, numbers, sized(size, 1));
  }
  if (compares_floats(fold)) best.value = float_key(fold, best.value);
  return best;
}

#ifdef SIMD_HAS_INEXACT_EXTREMES
// It has no branch, because the position of the match is unpredictable.
SIMD_INLINE size_t find_float(const struct fold* fold, const char* block, vsized key) {
  const vf32 wanted = (vf32)((vsized)i32_abs(key) | ((key ^ fold->flip) & sized_sign_bit(4)));
  uint64_t found = 0;
  SIMD_UNROLLED
  for (size_t i = 0; i < 64 / SIMD_LANES; i++)
    found |= (uint64_t)f32_equal_bits((vf32)i32_load(block + i * SIMD_BYTES), wanted)
             << i * SIMD_LANES;
  // There is always a match, unless an exact pass is due anyway.
  return (size_t)__builtin_ctzll(found | (uint64_t)1 << 63);
}
#endif

SIMD_INLINE size_t find_key(const struct fold* fold, const char* row, size_t position, vsized key) {
  const size_t size = fold->size;
#ifdef SIMD_HAS_INEXACT_EXTREMES
  if (compares_floats(fold)) return position + find_float(fold, row + position * size, key);
#endif
  for (;; position += sized_lanes(size)) {
    const vsized keys = key_of(fold, sized_load(size, row + position * size));
    const size_t lane = sized_first_true(size, sized_equal(size, keys, key));
    if (lane < sized_lanes(size)) return position + lane;
  }
}

// On the scalar ISA a row has no blocks, so its positions may not fit an element.
SIMD_INLINE size_t position_size(size_t size) { return SIMD_LANES > 1 ? size : 8; }

// For a row shorter than a block.
SIMD_INLINE struct partial best_elements(const struct fold* fold, const char* row, size_t length,
                                         const char* end, vsized counted) {
  const size_t size = fold->size, lanes = sized_lanes(size), wide = position_size(size);
  vsized positions = sized_lane_index(size);
  struct partial best = partial_of(sized_sign_bit(size));
  best.positions = positions;
  for (size_t first = 0; first + lanes < length; first += lanes) {
    keep_best(size, &best, key_of(fold, sized_load(size, row + first * size)), positions);
    positions = sized_add(wide, positions, sized(wide, lanes));
  }
  const vsized last = key_of(fold, load_row_end(fold, row, length * size, end, counted));
  const vsized start = sized(wide, length - size_min(length, lanes));
  keep_best(size, &best, last, sized_add(wide, sized_lane_index(size), start));
  return best;
}

// Returns false if an exact pass is needed. A fast fold takes only rows of a block or more.
SIMD_INLINE bool argmax_rows(enum fold_kind kind, size_t size,
                             const struct lutra_reduce_rows* shared,
                             const struct lutra_reduce_params* params) {
  const struct lutra_reduce_rows rows = *shared;
  struct fold fold = fold_begin(kind, size, params);
  const size_t bytes = rows.length * size, batch = batch_rows(size);
  const bool has_blocks = SIMD_LANES > 1 && rows.length >= block_length(size);
  if (is_fast_extreme(kind) && !has_blocks) return false;
  const vsized counted = row_end_lanes(bytes);
  any32* output = (any32*)rows.output;
  for (size_t first = 0; first < rows.count; first += batch) {
    const size_t count = size_min(rows.count - first, batch);
    const char* input = rows.input + first * bytes;
    vsized keys[most_batch_rows], positions[most_batch_rows];
    if (count < batch) {
      clear_batch(keys);
      clear_batch(positions);
    }
    for (size_t i = 0; i < count; i++) {
      const char* row = input + i * bytes;
      const struct partial best = has_blocks
                                      ? best_blocks(&fold, row, rows.length)
                                      : best_elements(&fold, row, rows.length, rows.end, counted);
      keys[i] = best.value;
      positions[i] = best.positions;
    }
    const struct partial best = join_lanes(&fold, join_best, keys, positions);
    if (size == 4 && !has_blocks) {
      sized_store(4, output + first, best.positions, count);
      continue;
    }
    keys[0] = best.value;
    positions[0] = best.positions;
    for (size_t i = 0; i < count; i++) {
      const size_t place = i * size_max(size, 4);
      size_t position = (size_t)element_load(position_size(size), (const char*)positions + place);
      if (has_blocks) {
        const vsized key = sized(size, element_load(size, (const char*)keys + place));
        position =
            find_key(&fold, input + i * bytes, block_start(size, position, rows.length), key);
      }
      output[first + i] = (uint32_t)position;
    }
  }
  return !fold_needs_exact_pass(&fold);
}

#ifdef SIMD_HAS_QUADS
// A batches_fn for 32-bit elements. It transposes a quad of each row, so that a lane is a row.
SIMD_INLINE bool argmax_batches(enum fold_kind kind, size_t batches, size_t length, const char* row,
                                char* output, const struct lutra_reduce_params* params) {
  const struct fold fold = fold_begin(kind, 4, params);
  for (; batches != 0; batches--, row += SIMD_BYTES * length, output += SIMD_BYTES) {
    struct partial best = partial_of(sized_sign_bit(4));
    best.positions = i32(0);
    for (size_t first = 0; first < length; first += 4) {
      vquad rows[4][SIMD_LANES / 4];
      const char* quad = row + 4 * first;
      SIMD_UNROLLED
      for (size_t i = 0; i < SIMD_LANES; i++, quad = opaque_address(quad + 4 * length))
        rows[i % 4][i / 4] = quad_load(quad);
      vsized x[4];
      SIMD_UNROLLED
      for (size_t i = 0; i < 4; i++) x[i] = (vsized)f32_from_quads(rows[i]);
      i32_zip_quads(&x[0], &x[1]);
      i32_zip_quads(&x[2], &x[3]);
      swap_lanes_of_all(x, 4, 2, 1);
      // The middle two columns have changed places.
      SIMD_UNROLLED
      for (size_t i = 0; i < 4; i++) {
        if (first + i < length)
          keep_best(4, &best, key_of(&fold, x[i / 2 + i % 2 * 2]), i32((int32_t)(first + i)));
      }
    }
    i32_store(output, best.positions);
  }
  return true;
}

SIMD_SHARED bool argmax_float_batches(size_t batches, size_t length, const char* row, char* output,
                                      const struct lutra_reduce_params* params) {
  return argmax_batches(fold_float_extreme, batches, length, row, output, params);
}

SIMD_SHARED bool argmax_integer_batches(size_t batches, size_t length, const char* row,
                                        char* output, const struct lutra_reduce_params* params) {
  return argmax_batches(fold_integer_extreme, batches, length, row, output, params);
}

SIMD_INLINE bool are_short(const struct lutra_reduce_rows* rows) {
  return rows->length <= 12 && rows->count >= SIMD_LANES;
}
#endif

enum { argmax_strip_vectors = 2 };

// The state of each vector of columns is its keys, and then its positions.
SIMD_INLINE void argmax_strip(const struct lutra_reduce_band* band, struct strip strip,
                              void* context) {
  const struct fold* fold = context;
  const size_t size = fold->size, lanes = sized_lanes(size), step = sized_bytes(size);
  struct partial best[argmax_strip_vectors];
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++) {
    best[i] = partial_of(sized_sign_bit(size));
    if (band->resumed == 0) continue;
    best[i].value = sized_load(size, strip.state + 2 * i * step);
    best[i].positions = sized_load(size, strip.state + (2 * i + 1) * step);
  }
  vsized positions = sized(size, band->position);
  for (size_t row = 0; row < band->rows; row++) {
    SIMD_UNROLLED
    for (size_t i = 0; i < strip.vectors; i++) {
      const vsized x = strip_load(size, band, strip, band->offsets[row], i);
      keep_best(size, &best[i], key_of(fold, x), positions);
    }
    positions = sized_add(size, positions, sized(size, 1));
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++) {
    any32* output = (any32*)strip.output + i * lanes;
    if (band->output == NULL) {
      sized_store(size, strip.state + 2 * i * step, best[i].value, lanes);
      sized_store(size, strip.state + (2 * i + 1) * step, best[i].positions, lanes);
    } else if (size == 4) {
      sized_store(4, output, best[i].positions, strip.columns);
    } else {
      const vsized found = best[i].positions;
      for (size_t lane = 0; lane < strip.columns; lane++)
        output[lane] = (uint32_t)element_load(size, (const char*)&found + lane * size);
    }
  }
}

SIMD_INLINE void argmax_band(enum fold_kind kind, size_t size, const struct lutra_reduce_band* band,
                             const struct lutra_reduce_params* params) {
  struct fold fold = fold_begin(kind, size, params);
  const struct strip_shape shape = {.lanes = sized_lanes(size),
                                    .size = size,
                                    .state_size = 2 * size,
                                    .result_size = 4,
                                    .widest = argmax_strip_vectors};
  for_each_strip(band, shape, argmax_strip, &fold);
}

// ---- The kernels ----

#define ARGMAX_KERNELS(name, kind, size)                                   \
  SIMD_SHARED void name##_rows(const struct lutra_reduce_rows* rows,       \
                               const struct lutra_reduce_params* params) { \
    argmax_rows(kind, size, rows, params);                                 \
  }                                                                        \
  SIMD_SHARED void name##_band(const struct lutra_reduce_band* band,       \
                               const struct lutra_reduce_params* params) { \
    argmax_band(kind, size, band, params);                                 \
  }

ARGMAX_KERNELS(argmax_integer_bits8, fold_byte_extreme, 1)
ARGMAX_KERNELS(argmax_integer_bits16, fold_integer_extreme, 2)
ARGMAX_KERNELS(argmax_integer_bits32, fold_integer_extreme, 4)
ARGMAX_KERNELS(argmax_integer_bits64, fold_integer_extreme, 8)
ARGMAX_KERNELS(argmax_float_bits16, fold_float_extreme, 2)
ARGMAX_KERNELS(argmax_float_bits32, fold_float_extreme, 4)

#ifdef SIMD_HAS_QUADS
SIMD_SHARED bool fast_argmax_rows(const struct lutra_reduce_rows* rows,
                                  const struct lutra_reduce_params* params) {
  return argmax_rows(fold_fast_max, 4, rows, params);
}

SIMD_SHARED bool fast_argmin_rows(const struct lutra_reduce_rows* rows,
                                  const struct lutra_reduce_params* params) {
  return argmax_rows(fold_fast_min, 4, rows, params);
}
#endif

SIMD_SHARED void argmax_fp32_rows(const struct lutra_reduce_rows* rows,
                                  const struct lutra_reduce_params* params) {
#ifdef SIMD_HAS_QUADS
  if (are_short(rows) && fold_short_rows(argmax_float_batches, rows, params)) return;
  if (params->is_min ? fast_argmin_rows(rows, params) : fast_argmax_rows(rows, params)) return;
#endif
  argmax_float_bits32_rows(rows, params);
}

SIMD_SHARED void argmax_int32_rows(const struct lutra_reduce_rows* rows,
                                   const struct lutra_reduce_params* params) {
#ifdef SIMD_HAS_QUADS
  if (are_short(rows) && fold_short_rows(argmax_integer_batches, rows, params)) return;
#endif
  argmax_integer_bits32_rows(rows, params);
}
