// The kernels of a norm that write rows: the sum with the residual, and the result.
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
  return f32_add(floats_load(addends->type, addends->a, first, count),
                 floats_load(addends->type, addends->b, first, count));
}

SIMD_INLINE void norm_add(struct map_types types, const struct lutra_row_batch* batch) {
  const struct lutra_row_batch rows = *batch;
  for (size_t i = 0; i < rows.count; i++) {
    const struct addends addends = {types.a, rows.a + i * rows.a_pitch, rows.b + i * rows.b_pitch};
    write_float_row(types.a, rows.y + i * rows.y_pitch, rows.length, true, sum_at, &addends);
  }
}

struct transform_lanes {
  vf32 prescale, shift, factor, offset;
};

SIMD_INLINE struct transform_lanes broadcast_transform(
    const struct lutra_norm_transform* transform) {
  return (struct transform_lanes){f32(transform->prescale), f32(transform->shift),
                                  f32(transform->factor), f32(transform->offset)};
}

// How much of the arithmetic some rows need. Where a simpler form applies, it gives the same bits.
enum transform_form {
  // The prescale is 1, the shift 0 and the offset -0, and there is no bias.
  factor_only,
  // The prescale is 1 and the shift 0.
  with_offset,
  with_shift,
};

SIMD_INLINE enum transform_form form_of(size_t count, const struct lutra_norm_transform* transforms,
                                        const void* bias) {
  uint32_t has_shift = 0, has_offset = bias != NULL;
  for (size_t i = 0; i < count; i++) {
    has_shift |=
        (float_bits(transforms[i].prescale) ^ float_bits(1)) | float_bits(transforms[i].shift);
    has_offset |= float_bits(transforms[i].offset) ^ F32_SIGN;
  }
  return has_shift != 0 ? with_shift : has_offset != 0 ? with_offset : factor_only;
}

SIMD_INLINE vf32 normalize(enum transform_form form, vf32 x, struct transform_lanes transform,
                           vf32 weight, vf32 bias) {
  if (form == factor_only) return f32_multiply(f32_multiply(x, transform.factor), weight);
  if (form == with_shift) x = f32_fma(x, transform.prescale, f32_negate(transform.shift));
  return f32_fma(f32_fma(x, transform.factor, transform.offset), weight, bias);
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
  enum transform_form form;
  const char *row, *weight, *bias;
  struct transform_lanes transform;
};

SIMD_INLINE vf32 normalized_at(const void* context, size_t first, size_t count) {
  const struct norm_source* source = context;
  const vf32 x = floats_load(source->types.a, source->row, first, count);
  return normalize(source->form, x, source->transform,
                   load_or(1, source->types, source->weight, first, count),
                   load_or(-0.0f, source->types, source->bias, first, count));
}

struct block_source {
  enum lutra_datatype type;
  enum transform_form form;
  const char* block;
  struct transform_lanes transform;
  vf32 weights[SIMD_BLOCK_VECTORS], biases[SIMD_BLOCK_VECTORS];
};

SIMD_INLINE vf32 normalized_in_block(const void* context, size_t first, size_t count) {
  const struct block_source* source = context;
  const vf32 x = floats_load(source->type, source->block, first, count);
  return normalize(source->form, x, source->transform, source->weights[first / SIMD_LANES],
                   source->biases[first / SIMD_LANES]);
}

// A block of columns at a time, so that the rows share the loads of its weights and biases.
SIMD_INLINE void write_down_columns(struct map_types types, enum transform_form form,
                                    const struct lutra_row_batch* rows, size_t columns,
                                    const struct lutra_norm_transform* transforms,
                                    const char* weight, const char* bias) {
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
      source.transform = broadcast_transform(&transforms[i]);
      write_float_block(type, y, 0, normalized_in_block, &source);
    }
  }
}

SIMD_INLINE void write_along_rows(struct map_types types, enum transform_form form,
                                  const struct lutra_row_batch* rows, size_t count,
                                  const struct lutra_norm_transform* transforms, const char* weight,
                                  const char* bias) {
  for (size_t i = 0; i < count; i++) {
    const struct norm_source source = {types,  form, rows->a + i * rows->a_pitch,
                                       weight, bias, broadcast_transform(&transforms[i])};
    write_float_row(types.a, rows->y + i * rows->y_pitch, rows->length, true, normalized_at,
                    &source);
  }
}

SIMD_INLINE void norm_results(struct map_types types, const struct lutra_row_batch* batch,
                              const struct lutra_norm_transform* transforms, const char* weight,
                              const char* bias) {
  const struct lutra_row_batch rows = *batch;
  const enum lutra_datatype type = types.a;
  const enum transform_form form = form_of(rows.count, transforms, bias);
  // Where a load is a whole cache line of fp32, writing in order gains more than sharing loads.
  // And a single row, as when a model decodes, has no loads to share.
  const bool prefers_rows = SIMD_FILLS_CACHE_LINE && type == lutra_datatype_fp32;
  if (SIMD_LANES > 1 && (prefers_rows || rows.count == 1) && weight != NULL &&
      form == factor_only) {
    write_along_rows(types, factor_only, &rows, prefers_rows ? rows.count : 1, transforms, weight,
                     NULL);
    return;
  }
  if (prefers_rows && weight != NULL && bias != NULL && form == with_offset) {
    write_along_rows(types, with_offset, &rows, rows.count, transforms, weight, bias);
    return;
  }
  const size_t columns = rows.length / SIMD_BLOCK * SIMD_BLOCK, skipped = columns * size_of(type);
  if (form == factor_only) {
    write_down_columns(types, factor_only, &rows, columns, transforms, weight, bias);
  } else if (form == with_offset && SIMD_LANES > 1) {
    write_down_columns(types, with_offset, &rows, columns, transforms, weight, bias);
  } else {
    write_down_columns(types, with_shift, &rows, columns, transforms, weight, bias);
  }
  for (size_t i = 0; columns < rows.length && i < rows.count; i++) {
    const struct norm_source source = {types,
                                       with_shift,
                                       rows.a + i * rows.a_pitch + skipped,
                                       weight == NULL ? NULL : weight + columns * size_of(types.b),
                                       bias == NULL ? NULL : bias + columns * size_of(types.b),
                                       broadcast_transform(&transforms[i])};
    write_float_row(type, rows.y + i * rows.y_pitch + skipped, rows.length - columns, false,
                    normalized_at, &source);
  }
}

#define WITH_TYPES_lutra_norm_add_fn(name, function, types) \
  static void name(const struct lutra_row_batch* rows) { function(types, rows); }

#define WITH_TYPES_lutra_norm_results_fn(name, function, types)                       \
  static void name(const struct lutra_row_batch* rows,                                \
                   const struct lutra_norm_transform* transforms, const void* weight, \
                   const void* bias) {                                                \
    function(types, rows, transforms, weight, bias);                                  \
  }
