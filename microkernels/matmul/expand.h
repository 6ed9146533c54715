// Changes how a strip is stored: to a form that many rows multiply faster, or to a smaller one.
#pragma once

#include "microkernels/matmul/codes.h"

SIMD_INLINE void widen_strip(enum lutra_datatype type, const struct lutra_strip* shared,
                             char* panels) {
  const struct lutra_strip strip = *shared;
  for (size_t k = 0; k < strip.depth; k++) {
    const char* line = strip.lines + (ptrdiff_t)k * strip.line_stride;
    for (size_t panel = 0; panel < strip.panels; panel++, line += strip.panel_stride) {
      char* wide = panels + (panel * strip.depth + k) * lutra_panel_line_size;
      SIMD_UNROLLED
      for (size_t v = 0; v < panel_vectors; v++)
        u32_store(wide + v * sizeof(vu32),
                  f32_bits(f32_load(type, line + v * SIMD_LANES * size_of(type))));
    }
  }
}

#define WITH_TYPES_lutra_expand_fn(name, function, types)           \
  static void name(const struct lutra_strip* strip, char* panels) { \
    function((types).b, strip, panels);                             \
  }

SIMD_INLINE void unpack_strip(enum lutra_storage storage, const struct lutra_strip* shared,
                              char* panels) {
  const struct lutra_strip strip = *shared;
  const uint8_t* table = strip.terms.table;
  const size_t steps = unit_steps(storage), units = strip.depth / 4 / steps;
  for (size_t unit = 0; unit < units; unit++) {
    for (size_t panel = 0; panel < strip.panels; panel++) {
      const char* lines =
          strip.lines + (ptrdiff_t)panel * strip.panel_stride + unit * unit_size(storage);
      char* bytes = panels + (panel * units + unit) * steps * lutra_panel_line_size;
      for (size_t offset = 0; offset < lutra_panel_line_size; offset += sizeof(vu32)) {
        vu32 codes[8];
        SIMD_UNROLLED
        for (size_t step = 0; step < steps; step++)
          codes[step] = load_step(storage, lines + offset, step, table);
        SIMD_UNROLLED
        for (size_t step = 0; step < steps; step++)
          u32_store(bytes + step * lutra_panel_line_size + offset, codes[step]);
      }
    }
  }
}

#if SIMD_HAS_FLOAT

// What one vector of columns has in common within a group.
struct group_terms {
  vf32 scale, offset;
  vi32 zero_point;
};

SIMD_INLINE void dequantize_unit(enum lutra_storage storage, const char* unit, const uint8_t* table,
                                 struct group_terms terms, bool has_offset, char* floats) {
  SIMD_UNROLLED
  for (size_t step = 0; step < unit_steps(storage); step++) {
    const vu32 codes = load_step(storage, unit, step, table);
    SIMD_UNROLLED
    for (size_t k = 0; k < 4; k++, floats += lutra_panel_line_size) {
      const vf32 scaled =
          f32_from_i32((vi32)(codes >> 8 * k & 0xFFu) - terms.zero_point) * terms.scale;
      u32_store(floats, f32_bits(has_offset ? scaled + terms.offset : scaled));
    }
  }
}

SIMD_INLINE void dequantize_strip(enum lutra_storage storage, const struct lutra_strip* shared,
                                  char* panels) {
  const struct lutra_strip strip = *shared;
  const struct lutra_code_terms terms = strip.terms;
  const size_t unit_depth = 4 * unit_steps(storage);
  struct term_cursor cursor = start_terms(&strip);
  for (size_t first = 0; first < strip.depth; first += terms.group) {
    for (size_t v = 0; v < strip.panels * panel_vectors; v++) {
      const size_t column = v * SIMD_LANES;
      struct group_terms own = {.zero_point = terms.zero_points == NULL
                                                  ? i32(terms.center)
                                                  : load_zero_points(&terms, &cursor, column)};
      load_terms(terms.scales, terms.float_datatype, &cursor, column, 1, &own.scale);
      if (terms.offsets.floats != NULL)
        load_terms(terms.offsets, lutra_datatype_fp16, &cursor, column, 1, &own.offset);
      for (size_t k = first; k < first + terms.group; k += unit_depth) {
        const char* unit = strip.lines + vector_offset(v, 4, strip.panel_stride) +
                           k / unit_depth * unit_size(storage);
        char* floats = panels +
                       vector_offset(v, 4, (ptrdiff_t)(strip.depth * lutra_panel_line_size)) +
                       k * lutra_panel_line_size;
        if (terms.offsets.floats != NULL) {
          dequantize_unit(storage, unit, terms.table, own, true, floats);
        } else {
          dequantize_unit(storage, unit, terms.table, own, false, floats);
        }
      }
    }
    next_group(&cursor, &terms, terms.group);
  }
}

#endif

#define WITH_VARIANT_lutra_expand_fn(name, function, variant)       \
  static void name(const struct lutra_strip* strip, char* panels) { \
    function(variant, strip, panels);                               \
  }

// The reverse of load_step, for a whole unit.
SIMD_INLINE void pack_unit(enum lutra_storage storage, vu32 flip, const char* bytes, char* unit) {
  const size_t steps = unit_steps(storage), high_bits = stored_bits(storage) % 4;
  vu32 codes[8], high = u32(0);
  SIMD_UNROLLED
  for (size_t step = 0; step < steps; step++) {
    codes[step] = u32_load(bytes + step * lutra_panel_line_size) ^ flip;
    high |= move_bits(codes[step] & EACH_BYTE(0x30), 4, step * high_bits);
    if (storage == lutra_storage_bytes) {
      u32_store(unit + step * lutra_panel_line_size, codes[step]);
    } else if (step % 2 == 1) {
      u32_store(unit + step / 2 * lutra_panel_line_size,
                (codes[step - 1] & EACH_BYTE(0x0F)) | (codes[step] << 4 & EACH_BYTE(0xF0)));
    }
  }
  if (high_bits != 0) u32_store(unit + steps / 2 * lutra_panel_line_size, high);
}

SIMD_INLINE void pack_units(enum lutra_storage storage, size_t depth, uint8_t flip,
                            const char* bytes, char* lines) {
  for (size_t k = 0; k < depth; k += 4 * unit_steps(storage)) {
    for (size_t offset = 0; offset < lutra_panel_line_size; offset += sizeof(vu32))
      pack_unit(storage, u32(EACH_BYTE(flip)), bytes + offset, lines + offset);
    bytes += unit_steps(storage) * lutra_panel_line_size;
    lines += unit_size(storage);
  }
}

SIMD_SHARED void pack_codes(enum lutra_storage storage, size_t depth, uint8_t flip,
                            const char* bytes, char* lines) {
  const size_t bits = stored_bits(storage);
  if (bits == 8) pack_units(lutra_storage_bytes, depth, flip, bytes, lines);
  if (bits == 6) pack_units(lutra_storage_6_bits, depth, flip, bytes, lines);
  if (bits == 5) pack_units(lutra_storage_5_bits, depth, flip, bytes, lines);
  if (bits == 4) pack_units(lutra_storage_4_bits, depth, flip, bytes, lines);
}
