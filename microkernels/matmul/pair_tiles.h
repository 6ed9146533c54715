// Products of pairs, with half the multiplications. The depth is cut in two. With activations a and
// b, and weights v and w, at the same place in each half,
//
//   a * v + b * w = (a + w) * (b + v) - a * b - v * w.
//
// The last two terms are summed once for each row, and once for each column. An ISA that multiplies
// and adds pairs in one instruction takes the left side instead.
#pragma once

#include "microkernels/matmul/halves.h"
#include "microkernels/matmul/integer_results.h"

enum { pair_unit_lines = lutra_pair_unit_depth / 4 };

SIMD_INLINE size_t lines_in_half(const struct lutra_strip* strip) {
  return strip->depth / lutra_pair_unit_depth * pair_unit_lines;
}

#ifdef SIMD_HAS_PAIR_ACCUMULATE

enum { pair_passes = 2, most_pair_rows = most_tile_rows, spare_pair_registers = 0 };

// The first pass takes the first half, and the second the other.
SIMD_INLINE vi32 add_pairs(size_t pass, vi32 sums, const char* pair, size_t row_half,
                           const char* weights, size_t panel_half) {
  return dot_add_pairs(sums, u32(*(const any32*)(pair + pass * row_half)),
                       u32_load(weights + pass * panel_half));
}

#else

// Each operand is two vectors, and so are the factors.
enum {
  pair_passes = 1,
  most_pair_rows = most_tile_rows < 4 ? most_tile_rows : 4,
  spare_pair_registers = 5
};

SIMD_INLINE vi32 add_pairs(size_t pass, vi32 sums, const char* pair, size_t row_half,
                           const char* weights, size_t panel_half) {
  return dot_add_pair_sums(sums, u32(*(const any32*)pair), u32_load(weights + panel_half),
                           u32(*(const any32*)(pair + row_half)), u32_load(weights));
}

#endif

// Whether the tiles take the right side of the equation above.
enum { multiplies_sums = pair_passes == 1 };

SIMD_INLINE void sum_column_terms(const struct lutra_strip* strip, vu32 terms[strip_vectors]) {
  const size_t half = lines_in_half(strip) * lutra_panel_line_size;
  for (size_t panel = 0; panel < strip->panels; panel++) {
    const char* lines = strip->lines + (ptrdiff_t)panel * strip->panel_stride;
    vu32 sums[panel_vectors] = {0};
    for (const char* end = lines + half; lines != end; lines += lutra_panel_line_size) {
      SIMD_UNROLLED
      for (size_t v = 0; v < panel_vectors; v++)
        sums[v] += dot_pairs(u32_load(lines + v * sizeof(vu32)),
                             u32_load(lines + half + v * sizeof(vu32)));
    }
    SIMD_UNROLLED
    for (size_t v = 0; v < panel_vectors; v++) terms[panel * panel_vectors + v] = sums[v];
  }
}

SIMD_INLINE uint32_t sum_row_term(const char* row, size_t half) {
  vu32 sums = u32(0);
  size_t first = 0;
  for (; half - first >= sizeof(vu32); first += sizeof(vu32))
    sums += dot_pairs(u32_load(row + first), u32_load(row + half + first));
  if (first != half)
    sums += dot_pairs(load_bytes(row + first, half - first),
                      load_bytes(row + half + first, half - first));
  return u32_sum(sums);
}

// The row's and the columns' terms are what the sums start from.
SIMD_INLINE void start_pair_sums(const struct lutra_tiles* shared, size_t vectors, bool resumes) {
  // The compiler cannot tell that the stores leave the original alone.
  const struct lutra_tiles tiles = *shared;
  vu32 column_terms[strip_vectors] = {0};
  sum_column_terms(&tiles.strip, column_terms);
  for (size_t row = 0; row < tiles.rows; row++) {
    const uint32_t row_term =
        sum_row_term(tiles.activations + (ptrdiff_t)row * tiles.activation_stride,
                     lines_in_half(&tiles.strip) * sizeof(uint32_t));
    vu32* sums = (vu32*)(tiles.sums + row * tiles.sum_stride);
    SIMD_UNROLLED
    for (size_t v = 0; v < strip_vectors; v++) {
      if (v < vectors)
        u32_store(sums + v, (resumes ? u32_load(sums + v) : u32(0)) - row_term - column_terms[v]);
    }
  }
}

SIMD_INLINE void multiply_pair_tile(int variant, const struct lutra_tiles* tiles, struct tile tile,
                                    struct lookahead* ahead) {
  const size_t lines = lines_in_half(&tiles->strip);
  const size_t row_half = lines * sizeof(uint32_t), panel_half = lines * lutra_panel_line_size;
  struct addresses panels = panels_of_tile(&tiles->strip, tile, 4),
                   rows = rows_of_tile(tiles, tile);
  vi32 sums[most_tile_rows][most_tile_vectors];
  start_integer_sums(false, multiplies_sums || tiles->resumes, tiles, tile, sums);
  for (size_t left = lines / pair_unit_lines; left != 0; left--) {
    prefetch_ahead(ahead, tile, (size_t)2 * pair_unit_lines * lutra_panel_line_size);
    SIMD_UNROLLED
    for (size_t step = 0; step < (size_t)pair_passes * pair_unit_lines; step++) {
      const size_t line = step % pair_unit_lines;
      SIMD_UNROLLED
      for (size_t outer = 0; outer < size_max(tile.rows, tile.vectors); outer++) {
        SIMD_UNROLLED
        for (size_t inner = 0; inner < size_min(tile.rows, tile.vectors); inner++) {
          const size_t row = row_in_loops(tile.rows, tile.vectors, outer, inner),
                       v = outer + inner - row;
          const char* pair = rows.of[row] + line * sizeof(uint32_t);
          const char* weights = vector_at(&panels, v, 4) + line * lutra_panel_line_size;
          sums[row][v] =
              add_pairs(step / pair_unit_lines, sums[row][v], pair, row_half, weights, panel_half);
        }
      }
    }
    advance_addresses(&panels, count_panels(tile),
                      (ptrdiff_t)pair_unit_lines * lutra_panel_line_size);
    advance_addresses(&rows, tile.rows, pair_unit_lines * sizeof(uint32_t));
  }
  deliver_integer_sums(tiles, tile, sums);
}

SIMD_INLINE struct tile_family pair_family(int variant) {
  return (struct tile_family){.most_rows = most_pair_rows,
                              .most_vectors = most_tile_vectors,
                              .sums_per_row = 1,
                              .spare_registers = spare_pair_registers,
                              .unit_depth = lutra_pair_unit_depth};
}

TILES(add_pair_products, pair_family, multiply_pair_tile, 0)

SIMD_SHARED void pair_tiles(const struct lutra_tiles* tiles) {
  if (multiplies_sums && tiles->strip.panels == lutra_strip_panels && !tiles->resumes) {
    start_pair_sums(tiles, strip_vectors, false);
  } else if (multiplies_sums) {
    start_pair_sums(tiles, tiles->strip.panels * panel_vectors, tiles->resumes);
  }
  add_pair_products(tiles);
}
