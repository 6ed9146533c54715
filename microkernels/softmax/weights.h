// From a softmax's input to its logits and their weights.
#pragma once

#include "microkernels/float_rows/write.h"
#include "microkernels/loops/cursor.h"

#if SIMD_HAS_FLOAT
#include "microkernels/softmax/exponential.h"
#else
#include "microkernels/softmax/fixed_point_exponential.h"
#endif

struct logit_source {
  struct map_types types;
  bool scales;
  const char *input, *mask;
  vf32 scale, offset;
};

SIMD_INLINE struct logit_source source_of_row(struct map_types types, bool scales,
                                              const struct lutra_row_batch* rows, size_t index,
                                              vf32 scale, vf32 offset) {
  const char* mask = types.b == lutra_datatype_invalid ? NULL : rows->b + index * rows->b_pitch;
  return (struct logit_source){types, scales, rows->a + index * rows->a_pitch, mask, scale, offset};
}

// A false replaces the logit and is not added to it, so a hidden element may be NaN or +inf.
SIMD_INLINE vf32 apply_mask(vf32 x, enum lutra_datatype type, const char* mask, size_t first,
                            size_t count) {
  if (is_float(type)) return f32_add(x, floats_load(type, mask, first, count));
  const vu32 bytes = count < SIMD_LANES ? lanes_load(lutra_datatype_quint8, mask + first, count)
                                        : u32_load_u8(mask + first);
  return f32_select(i32_equal((vi32)bytes, i32(0)), f32(-INFINITY), x);
}

SIMD_INLINE vf32 logit_at(const void* context, size_t first, size_t count) {
  const struct logit_source* source = context;
  const vf32 x = floats_load(source->types.a, source->input, first, count);
  if (source->types.b != lutra_datatype_invalid)
    return apply_mask(f32_multiply(x, source->scale), source->types.b, source->mask, first, count);
  if (!source->scales) return x;
  // Either the scale is 1 or the offset is -0, so two roundings give the same as one.
  return SIMD_HAS_FLOAT ? f32_fma(x, source->scale, source->offset)
                        : f32_add(f32_multiply(x, source->scale), source->offset);
}

SIMD_INLINE void softmax_logits(struct map_types types, const struct lutra_row_batch* batch,
                                float scale) {
  const struct lutra_row_batch rows = *batch;
  for (size_t i = 0; i < rows.count; i++) {
    const struct logit_source source = source_of_row(types, true, &rows, i, f32(scale), f32(-0.0f));
    write_float_row(lutra_datatype_fp32, rows.y + i * rows.y_pitch, rows.length, false, logit_at,
                    &source);
  }
}

// Of some whole vectors, or of one that has `count` elements.
SIMD_INLINE void write_weights(const struct logit_source* source, const struct window_lanes* window,
                               size_t first, size_t vectors, size_t count, char* row) {
  vf32 x[exp_unroll];
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) x[i] = logit_at(source, first + i * SIMD_LANES, count);
  weigh(window, vectors, x);
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++)
    floats_store(lutra_datatype_fp32, row, first + i * SIMD_LANES, count, x[i]);
}

SIMD_INLINE void weigh_rows(struct map_types types, bool scales,
                            const struct lutra_row_batch* batch, float scale,
                            const struct lutra_softmax_window* window) {
  const struct lutra_row_batch rows = *batch;
  const struct window_lanes lanes = spread_window(window);
  const size_t step = (size_t)exp_unroll * SIMD_LANES, odd = rows.length % SIMD_LANES;
  for (size_t i = 0; i < rows.count; i++) {
    const struct logit_source source =
        source_of_row(types, scales, &rows, i, f32(scale), lanes.offset);
    char* row = rows.y + i * rows.y_pitch;
    size_t done = 0;
    for (; SIMD_LANES > 1 && done + step <= rows.length; done += step)
      write_weights(&source, &lanes, done, exp_unroll, SIMD_LANES, row);
    for (; done < rows.length - odd; done += SIMD_LANES)
      write_weights(&source, &lanes, done, 1, SIMD_LANES, row);
    if (odd != 0) write_weights(&source, &lanes, done, 1, odd, row);
  }
}

SIMD_INLINE void softmax_weights_in_own_windows(const struct lutra_row_batch* batch, float scale,
                                                const struct lutra_softmax_window* windows) {
  const struct map_types types = {.a = lutra_datatype_fp32};
  const struct lutra_row_batch rows = *batch;
  const size_t odd = rows.length % SIMD_LANES;
  for (size_t i = 0; i < rows.count; i++) {
    const struct window_lanes lanes = spread_window(windows + i);
    const struct logit_source source = source_of_row(types, true, &rows, i, f32(1), lanes.offset);
    char* row = rows.y + i * rows.y_pitch;
    for (size_t done = 0; done < rows.length - odd; done += SIMD_LANES)
      write_weights(&source, &lanes, done, 1, SIMD_LANES, row);
    if (odd != 0) write_weights(&source, &lanes, rows.length - odd, 1, odd, row);
  }
}

#define softmax_weights(types, ...) weigh_rows(types, true, __VA_ARGS__)
#define softmax_unscaled_weights(types, ...) weigh_rows(types, false, __VA_ARGS__)

#define WITH_TYPES_lutra_softmax_logits_fn(name, function, types)     \
  static void name(const struct lutra_row_batch* rows, float scale) { \
    function(types, rows, scale);                                     \
  }

#define WITH_TYPES_lutra_softmax_weights_fn(name, function, types)  \
  static void name(const struct lutra_row_batch* rows, float scale, \
                   const struct lutra_softmax_window* window) {     \
    function(types, rows, scale, window);                           \
  }
