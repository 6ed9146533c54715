// What becomes of a tile's int32 sums once it has all its products.
#pragma once

#include "microkernels/matmul/code_results.h"
#include "microkernels/matmul/tiling.h"

// By row, and then by vector.
typedef vi32 integer_sums[][most_tile_vectors];

// With the bias if the tile finishes them, plus the rows' starts and the stored sums if asked.
SIMD_INLINE void start_integer_sums(bool has_starts, bool loads, const struct lutra_tiles* tiles,
                                    struct tile tile, integer_sums sums) {
  vu32 biases[most_tile_vectors];
  SIMD_UNROLLED
  for (size_t v = 0; v < tile.vectors; v++) biases[v] = u32(0);
  if (tiles->finishing != NULL) {
    const vu32* first =
        (const vu32*)(tiles->finishing->bias + tiles->first_column * sizeof(int32_t));
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++) biases[v] = u32_load(first + tile.first_vector + v);
  }
  SIMD_UNROLLED
  for (size_t row = 0; row < tile.rows; row++) {
    const size_t offset = (tile.first_row + row) * tiles->row_terms_stride;
    const int32_t start =
        has_starts ? ((const struct lutra_row_terms*)(tiles->row_terms + offset))->start : 0;
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++) sums[row][v] = (vi32)(biases[v] + (uint32_t)start);
  }
  if (!loads) return;
  SIMD_UNROLLED
  for (size_t row = 0; row < tile.rows; row++) {
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++)
      sums[row][v] =
          (vi32)((vu32)sums[row][v] + u32_load(sums_at(tiles, tile, row) + v * sizeof(vu32)));
  }
}

SIMD_INLINE void store_integer_sums(bool adds, const struct lutra_tiles* tiles, struct tile tile,
                                    integer_sums totals) {
  char* sums = sums_at(tiles, tile, 0);
  const size_t stride = tiles->sum_stride;
  SIMD_UNROLLED
  for (size_t row = 0; row < tile.rows; row++, sums += stride) {
    sums = (char*)opaque_address(sums);
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++) {
      const vu32 earlier = adds ? u32_load(sums + v * sizeof(vu32)) : u32(0);
      u32_store(sums + v * sizeof(vu32), earlier + (vu32)totals[row][v]);
    }
  }
}

// Takes a block's vectors from the tile, from these on. A narrow tile gives them from several rows.
SIMD_INLINE void write_code_block(const struct lutra_column_terms* terms, struct tile tile,
                                  size_t first_row, size_t first_vector, integer_sums steps,
                                  char* codes, size_t stride, size_t count) {
  const size_t vectors = size_min(tile.vectors, SIMD_BLOCK_VECTORS), width = vectors * SIMD_LANES;
  const size_t rows = size_min(SIMD_BLOCK_VECTORS / vectors, tile.rows - first_row);
  vu32 block[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    block[i] = (vu32)steps[first_row + i / vectors % rows][first_vector + i % vectors];
  const vu8 x = codes_of_steps(terms, block);
  SIMD_UNROLLED
  for (size_t row = 0; row < rows; row++)
    store_codes(codes + row * stride, x, row * width, width, count);
}

// As lutra_finish_codes, for sums that have their bias. Only the tile's size matters. Its first
// column is `first` in the terms, and at most `columns` of them are written.
SIMD_INLINE void write_tile_codes(const struct lutra_column_terms* shared, size_t first,
                                  size_t columns, struct tile tile, integer_sums sums, char* codes,
                                  size_t stride) {
  // The compiler cannot tell that the stores leave the original alone.
  const struct lutra_column_terms terms = *shared;
  SIMD_UNROLLED
  for (size_t v = 0; v < tile.vectors; v++) {
    const vf32 multipliers =
        f32_load(lutra_datatype_fp32, terms.multipliers + first + v * SIMD_LANES);
    SIMD_UNROLLED
    for (size_t row = 0; row < tile.rows; row++)
      sums[row][v] = nearest_steps(sums[row][v], multipliers);
  }
  const size_t vectors = size_min(tile.vectors, SIMD_BLOCK_VECTORS);
  SIMD_UNROLLED
  for (size_t v = 0; v < tile.vectors; v += vectors) {
    if (v * SIMD_LANES >= columns) break;
    SIMD_UNROLLED
    for (size_t row = 0; row < tile.rows; row += SIMD_BLOCK_VECTORS / vectors) {
      write_code_block(&terms, tile, row, v, sums, codes + row * stride + v * SIMD_LANES, stride,
                       columns - v * SIMD_LANES);
    }
  }
}

SIMD_INLINE void deliver_integer_sums(const struct lutra_tiles* tiles, struct tile tile,
                                      integer_sums sums) {
  if (tiles->finishing != NULL) {
    const size_t first = tile.first_vector * SIMD_LANES;
    write_tile_codes(tiles->finishing, tiles->first_column + first,
                     tiles->columns - size_min(first, tiles->columns), tile, sums,
                     tiles->codes + tile.first_row * tiles->code_stride + first,
                     tiles->code_stride);
  } else {
    store_integer_sums(false, tiles, tile, sums);
  }
}
