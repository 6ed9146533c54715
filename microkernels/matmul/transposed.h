// Products with an fp32 matrix whose columns are adjacent elements, which is transposed as it is
// read. For a few rows, that is faster than packing it first.
#pragma once

#include "microkernels/matmul/float_tiles.h"
#include "microkernels/simd/quads.h"

// Four lines of a vector of columns. Column `last` stands in for any beyond it.
SIMD_INLINE void load_four_lines(const char* first, ptrdiff_t column_stride, size_t last,
                                 vf32 lines[4]) {
#ifdef SIMD_HAS_QUADS
  vi32 x[4];
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) {
    vquad quads[SIMD_LANES / 4];
    SIMD_UNROLLED
    for (size_t quad = 0; quad < SIMD_LANES / 4; quad++)
      quads[quad] = quad_load(first + (ptrdiff_t)size_min(4 * quad + i, last) * column_stride);
    x[i] = (vi32)f32_from_quads(quads);
  }
  i32_zip_quads(&x[0], &x[2]);
  i32_zip_quads(&x[1], &x[3]);
  i32_zip_quads(&x[0], &x[1]);
  i32_zip_quads(&x[2], &x[3]);
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) lines[i] = (vf32)x[i];
#else
  memcpy(lines, first, 4 * sizeof *lines);
#endif
}

SIMD_INLINE struct tile_family transposed_family(int variant) {
  // More columns at once would crowd the sets of L1, if their stride is a power of two.
  return (struct tile_family){.most_rows = size_min(most_tile_rows, 4),
                              .most_vectors = 2,
                              .sums_per_row = 1,
                              .spare_registers = 4,
                              .unit_depth = 4};
}

SIMD_INLINE void multiply_transposed_tile(int variant, const struct lutra_tiles* tiles,
                                          struct tile tile, struct lookahead* ahead) {
  const ptrdiff_t column_stride = tiles->strip.panel_stride / lutra_panel_columns;
  const char* first =
      tiles->strip.lines + (ptrdiff_t)(tile.first_vector * SIMD_LANES) * column_stride;
  struct addresses rows = rows_of_tile(tiles, tile);
  float_sums sums;
  start_float_sums(tiles, tile, sums);
  for (size_t left = tiles->strip.depth / 4; left != 0; left--) {
    prefetch_ahead(ahead, tile, (size_t)4 * lutra_panel_line_size);
    const char* columns = first;
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++, columns += SIMD_LANES * column_stride) {
      vf32 lines[4];
      columns = opaque_address(columns);
      load_four_lines(columns, column_stride, SIMD_LANES - 1, lines);
      SIMD_UNROLLED
      for (size_t i = 0; i < 4 * tile.rows; i++) {
        const size_t row = i % tile.rows, k = i / tile.rows;
        sums[row][v] = f32_accumulate(sums[row][v], f32(((const float*)rows.of[row])[k]), lines[k]);
      }
    }
    first = opaque_address(first + 4 * sizeof(float));
    advance_addresses(&rows, tile.rows, 4 * sizeof(float));
  }
  store_float_sums(tiles, tile, sums);
}

TILES(transposed_tiles, transposed_family, multiply_transposed_tile, 0)
