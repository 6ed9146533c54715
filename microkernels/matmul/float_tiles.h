// Products of floats. Each sum is one chain of fused multiply-adds, in the order of k.
#pragma once

#include "microkernels/matmul/float_results.h"
#include "microkernels/matmul/tiling.h"

enum { float_unroll = 4 };

SIMD_INLINE struct tile_family float_family(enum lutra_datatype type) {
  return (struct tile_family){.most_rows = most_tile_rows,
                              .most_vectors = most_tile_vectors,
                              .sums_per_row = 1,
                              .unit_depth = float_unroll};
}

typedef vf32 float_sums[most_tile_rows][most_tile_vectors];

SIMD_INLINE void start_float_sums(const struct lutra_tiles* tiles, struct tile tile,
                                  float_sums sums) {
  SIMD_UNROLLED
  for (size_t row = 0; row < tile.rows; row++) {
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++) sums[row][v] = f32(0);
  }
  if (tiles->resumes) {
    SIMD_UNROLLED
    for (size_t row = 0; row < tile.rows; row++) {
      SIMD_UNROLLED
      for (size_t v = 0; v < tile.vectors; v++)
        sums[row][v] = f32_load(lutra_datatype_fp32, sums_at(tiles, tile, row) + v * sizeof(vf32));
    }
  }
}

SIMD_INLINE void store_float_sums(const struct lutra_tiles* tiles, struct tile tile,
                                  float_sums sums) {
  SIMD_UNROLLED
  for (size_t row = 0; row < tile.rows; row++) {
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++)
      u32_store(sums_at(tiles, tile, row) + v * sizeof(vf32), f32_bits(sums[row][v]));
  }
}

SIMD_INLINE void finish_float_sums(const struct lutra_tiles* tiles, struct tile tile,
                                   float_sums sums) {
  const struct lutra_column_terms* terms = tiles->finishing;
  SIMD_UNROLLED
  for (size_t v = 0; v < tile.vectors; v++) {
    const vf32 bias =
        load_bias(terms, tiles->first_column + (tile.first_vector + v) * SIMD_LANES, SIMD_LANES);
    SIMD_UNROLLED
    for (size_t row = 0; row < tile.rows; row++) sums[row][v] = f32_add(sums[row][v], bias);
  }
  if (!terms->clamps) return;
  SIMD_UNROLLED
  for (size_t v = 0; v < tile.vectors; v++) {
    SIMD_UNROLLED
    for (size_t row = 0; row < tile.rows; row++)
      sums[row][v] = f32_clamp_between(sums[row][v], terms->bounds);
  }
}

// Adds the products of one line and the activations that are `offset` bytes on, and steps to the
// next line.
SIMD_INLINE void add_float_line(enum lutra_datatype type, struct tile tile,
                                struct addresses* panels, ptrdiff_t line_stride,
                                const struct addresses* rows, size_t offset, float_sums sums) {
  SIMD_UNROLLED
  for (size_t outer = 0; outer < size_max(tile.rows, tile.vectors); outer++) {
    SIMD_UNROLLED
    for (size_t inner = 0; inner < size_min(tile.rows, tile.vectors); inner++) {
      const size_t row = row_in_loops(tile.rows, tile.vectors, outer, inner),
                   v = outer + inner - row;
      sums[row][v] = f32_accumulate(sums[row][v], f32(*(const float*)(rows->of[row] + offset)),
                                    f32_load(type, vector_at(panels, v, size_of(type))));
    }
  }
  advance_addresses(panels, count_panels(tile), line_stride);
}

SIMD_INLINE void multiply_float_tile(enum lutra_datatype type, const struct lutra_tiles* tiles,
                                     struct tile tile, struct lookahead* ahead) {
  const struct lutra_strip* strip = &tiles->strip;
  float_sums sums;
  start_float_sums(tiles, tile, sums);
  struct addresses panels = panels_of_tile(strip, tile, size_of(type)),
                   rows = rows_of_tile(tiles, tile);
  for (size_t left = strip->depth / float_unroll; left != 0; left--) {
    prefetch_ahead(ahead, tile, size_of(type) * float_unroll * lutra_panel_columns);
    SIMD_UNROLLED
    for (size_t k = 0; k < float_unroll; k++)
      add_float_line(type, tile, &panels, strip->line_stride, &rows, k * sizeof(float), sums);
    advance_addresses(&rows, tile.rows, float_unroll * sizeof(float));
  }
  for (size_t left = strip->depth % float_unroll; left != 0; left--) {
    add_float_line(type, tile, &panels, strip->line_stride, &rows, 0, sums);
    advance_addresses(&rows, tile.rows, sizeof(float));
  }
  if (tiles->finishing != NULL) finish_float_sums(tiles, tile, sums);
  store_float_sums(tiles, tile, sums);
}

#define WITH_TYPES_lutra_tiles_fn(name, function, types) \
  TILES(name, float_family, function, (types).b)
