// What a norm writes: the sum with the residual, and the result.
#pragma once

#include "microkernels/float_rows/write.h"
#include "microkernels/loops/cursor.h"
#include "microkernels/norm/kernels.h"

struct addends {
  enum lutra_datatype type;
  const char *a, *b;
};

SIMD_INLINE vf32 sum_at(const void* context, size_t first, size_t count) {
  const struct addends* addends = context;
  return floats_load(addends->type, addends->a, first, count) +
         floats_load(addends->type, addends->b, first, count);
}

SIMD_INLINE void norm_add(struct map_types types, const struct lutra_row_batch* batch) {
  const struct lutra_row_batch rows = *batch;
  for (size_t i = 0; i < rows.count; i++) {
    const struct addends addends = {types.a, rows.a + i * rows.a_pitch, rows.b + i * rows.b_pitch};
    write_float_row(types.a, rows.y + i * rows.y_pitch, rows.length, true, sum_at, &addends);
  }
}

struct line_lanes {
  vf32 stretch, pivot, factor, offset;
};

SIMD_INLINE struct line_lanes spread_line(const struct lutra_norm_line* line) {
  return (struct line_lanes){f32(line->stretch), f32(line->pivot), f32(line->factor),
                             f32(line->offset)};
}

// How much of the arithmetic some rows need. A cheaper form gives the bits of a fuller one.
enum line_form {
  // With a stretch of 1, a pivot of 0, an offset of -0 and no bias.
  only_scales,
  // With that stretch and pivot.
  also_shifts,
  also_moves,
};

SIMD_INLINE enum line_form form_of(size_t count, const struct lutra_norm_line* lines,
                                   const void* bias) {
  uint32_t moves = 0, shifts = bias != NULL;
  for (size_t i = 0; i < count; i++) {
    moves |= (float_bits(lines[i].stretch) ^ float_bits(1)) | float_bits(lines[i].pivot);
    shifts |= float_bits(lines[i].offset) ^ F32_SIGN;
  }
  return moves != 0 ? also_moves : shifts != 0 ? also_shifts : only_scales;
}

SIMD_INLINE vf32 normalize(enum line_form form, vf32 x, struct line_lanes line, vf32 weight,
                           vf32 bias) {
  if (form == only_scales) return x * line.factor * weight;
  if (form == also_moves) x = f32_fma(x, line.stretch, -line.pivot);
  return f32_fma(f32_fma(x, line.factor, line.offset), weight, bias);
}

// A missing weight is 1 and a missing bias -0, which change no bit.
SIMD_INLINE vf32 load_or(float missing, struct map_types types, const char* row, size_t first,
                         size_t count) {
  if (row == NULL) return f32(missing);
  const vf32 x = floats_load(types.b, row, first, count);
  // The payload of an fp32 NaN could carry into the exponent in the rounding to bf16.
  if (types.a != lutra_datatype_bf16 || types.b == types.a) return x;
  return f32_select(f32_is_nan(x), f32(NAN), x);
}

struct norm_source {
  struct map_types types;
  enum line_form form;
  const char *row, *weight, *bias;
  struct line_lanes line;
};

SIMD_INLINE vf32 normalized_at(const void* context, size_t first, size_t count) {
  const struct norm_source* source = context;
  const vf32 x = floats_load(source->types.a, source->row, first, count);
  return normalize(source->form, x, source->line,
                   load_or(1, source->types, source->weight, first, count),
                   load_or(-0.0f, source->types, source->bias, first, count));
}

struct block_source {
  enum lutra_datatype type;
  enum line_form form;
  const char* block;
  struct line_lanes line;
  vf32 weights[SIMD_BLOCK_VECTORS], biases[SIMD_BLOCK_VECTORS];
};

SIMD_INLINE vf32 normalized_in_block(const void* context, size_t first, size_t count) {
  const struct block_source* source = context;
  const vf32 x = floats_load(source->type, source->block, first, count);
  return normalize(source->form, x, source->line, source->weights[first / SIMD_LANES],
                   source->biases[first / SIMD_LANES]);
}

// A block of columns at a time, so that the rows share the loads of its weights and biases.
SIMD_INLINE void write_down_columns(struct map_types types, enum line_form form,
                                    const struct lutra_row_batch* rows, size_t columns,
                                    const struct lutra_norm_line* lines, const char* weight,
                                    const char* bias) {
  const enum lutra_datatype type = types.a;
  for (size_t first = 0; first < columns; first += SIMD_BLOCK) {
    struct block_source source = {
        .type = type, .form = form, .block = rows->a + first * size_of(type)};
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
      source.weights[i] = load_or(1, types, weight, first + i * SIMD_LANES, SIMD_LANES);
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
      source.biases[i] = load_or(-0.0f, types, bias, first + i * SIMD_LANES, SIMD_LANES);
    char* y = rows->y + first * size_of(type);
    for (size_t i = 0; i < rows->count; i++, source.block += rows->a_pitch, y += rows->y_pitch) {
      source.line = spread_line(&lines[i]);
      write_float_block(type, y, 0, normalized_in_block, &source);
    }
  }
}

SIMD_INLINE void write_along_rows(struct map_types types, enum line_form form,
                                  const struct lutra_row_batch* rows, size_t count,
                                  const struct lutra_norm_line* lines, const char* weight,
                                  const char* bias) {
  for (size_t i = 0; i < count; i++) {
    const struct norm_source source = {types,  form, rows->a + i * rows->a_pitch,
                                       weight, bias, spread_line(&lines[i])};
    write_float_row(types.a, rows->y + i * rows->y_pitch, rows->length, true, normalized_at,
                    &source);
  }
}

SIMD_INLINE void norm_results(struct map_types types, const struct lutra_row_batch* batch,
                              const struct lutra_norm_line* lines, const char* weight,
                              const char* bias) {
  const struct lutra_row_batch rows = *batch;
  const enum lutra_datatype type = types.a;
  const enum line_form form = form_of(rows.count, lines, bias);
  // Where a load is a whole cache line of fp32, writing in order gains more than sharing loads.
  // And a single row, as when a model decodes, has no loads to share.
  const bool prefers_rows = SIMD_FILLS_CACHE_LINE && type == lutra_datatype_fp32;
  if (SIMD_LANES > 1 && (prefers_rows || rows.count == 1) && weight != NULL &&
      form == only_scales) {
    write_along_rows(types, only_scales, &rows, prefers_rows ? rows.count : 1, lines, weight, NULL);
    return;
  }
  if (prefers_rows && weight != NULL && bias != NULL && form == also_shifts) {
    write_along_rows(types, also_shifts, &rows, rows.count, lines, weight, bias);
    return;
  }
  const size_t columns = rows.length / SIMD_BLOCK * SIMD_BLOCK, skipped = columns * size_of(type);
  if (form == only_scales) {
    write_down_columns(types, only_scales, &rows, columns, lines, weight, bias);
  } else if (form == also_shifts && SIMD_LANES > 1) {
    write_down_columns(types, also_shifts, &rows, columns, lines, weight, bias);
  } else {
    write_down_columns(types, also_moves, &rows, columns, lines, weight, bias);
  }
  for (size_t i = 0; columns < rows.length && i < rows.count; i++) {
    const struct norm_source source = {types,
                                       also_moves,
                                       rows.a + i * rows.a_pitch + skipped,
                                       weight == NULL ? NULL : weight + columns * size_of(types.b),
                                       bias == NULL ? NULL : bias + columns * size_of(types.b),
                                       spread_line(&lines[i])};
    write_float_row(type, rows.y + i * rows.y_pitch + skipped, rows.length - columns, false,
                    normalized_at, &source);
  }
}

#define WITH_TYPES_lutra_norm_add_fn(name, function, types) \
  static void name(const struct lutra_row_batch* rows) { function(types, rows); }

#define WITH_TYPES_lutra_norm_results_fn(name, function, types)                             \
  static void name(const struct lutra_row_batch* rows, const struct lutra_norm_line* lines, \
                   const void* weight, const void* bias) {                                  \
    function(types, rows, lines, weight, bias);                                             \
  }
