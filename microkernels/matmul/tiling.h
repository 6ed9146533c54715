// Covers the rows and a strip with tiles, each of which keeps its sums in registers.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/matmul/kernels.h"
#include "microkernels/simd/dot.h"

enum {
  panel_vectors = lutra_panel_columns / SIMD_LANES,
  strip_vectors = lutra_strip_panels * panel_vectors,
  most_tile_rows = SIMD_LANES == 1 ? 2 : 6,
  // More would not hide any more latency.
  most_tile_vectors = strip_vectors < 8 ? strip_vectors : 8,
};

// A tile's size is known to the compiler, and its place is not.
struct tile {
  size_t rows, vectors;
  size_t first_row, first_vector;
};

// Spreads the prefetches of the next strip over the tiles of this one.
struct lookahead {
  const char* next;
  size_t panel_stride, step;
};

// A short tile usually has all the rows, and so soon needs what it prefetches. Under a tall one
// that would only push the present strip out of L1.
SIMD_INLINE void prefetch_weights(struct tile tile, const void* address) {
  if (tile.rows <= 4) {
    __builtin_prefetch(address, 0, 3);
  } else {
    __builtin_prefetch(address, 0, 2);
  }
}

// How many prefetches in each panel keep up with a tile that reads a unit of this size.
SIMD_INLINE size_t count_prefetches(size_t vectors, size_t unit_size) {
  return divide_up(vectors * unit_size, (size_t)strip_vectors * 64);
}

SIMD_INLINE void prefetch_ahead(struct lookahead* ahead, struct tile tile, size_t unit_size) {
  SIMD_UNROLLED
  for (size_t i = 0; i < count_prefetches(tile.vectors, unit_size); i++) {
    // Where many tiles share the next strip, one line at a time keeps up.
    if (i == 1 && tile.rows > 4 && !rarely(ahead->step > 64)) break;
    SIMD_UNROLLED
    for (size_t panel = 0; panel < lutra_strip_panels; panel++)
      prefetch_weights(tile, ahead->next + panel * ahead->panel_stride + 64 * i);
  }
  ahead->next += ahead->step;
}

// The outer loop over a tile's products takes its longer side, each operand of which is then
// loaded, used and done with.
SIMD_INLINE size_t row_in_loops(size_t rows, size_t vectors, size_t outer, size_t inner) {
  return rows < vectors ? inner : outer;
}

// Where a vector of a line is, from the strip's first.
SIMD_INLINE ptrdiff_t vector_offset(size_t vector, size_t element_size, ptrdiff_t panel_stride) {
  return (ptrdiff_t)(vector / panel_vectors) * panel_stride +
         (ptrdiff_t)(vector % panel_vectors * SIMD_LANES * element_size);
}

// An address for each row or panel of a tile. They are hidden from gcc, which would otherwise keep
// a register for each offset from them.
struct addresses {
  const char* of[most_tile_rows + lutra_strip_panels];
};

SIMD_INLINE struct addresses spaced_addresses(const char* first, ptrdiff_t stride, size_t count) {
  struct addresses addresses;
  SIMD_UNROLLED
  for (size_t i = 0; i < count; i++)
    addresses.of[i] = opaque_address(first + (ptrdiff_t)i * stride);
  return addresses;
}

SIMD_INLINE void advance_addresses(struct addresses* addresses, size_t count, ptrdiff_t bytes) {
  SIMD_UNROLLED
  for (size_t i = 0; i < count; i++) addresses->of[i] = opaque_address(addresses->of[i] + bytes);
}

SIMD_INLINE struct addresses rows_of_tile(const struct lutra_tiles* tiles, struct tile tile) {
  const ptrdiff_t stride = tiles->activation_stride;
  return spaced_addresses(tiles->activations + (ptrdiff_t)tile.first_row * stride, stride,
                          tile.rows);
}

SIMD_INLINE size_t count_panels(struct tile tile) { return divide_up(tile.vectors, panel_vectors); }

SIMD_INLINE struct addresses panels_of_tile(const struct lutra_strip* strip, struct tile tile,
                                            size_t element_size) {
  return spaced_addresses(
      strip->lines + vector_offset(tile.first_vector, element_size, strip->panel_stride),
      strip->panel_stride, count_panels(tile));
}

SIMD_INLINE const char* vector_at(const struct addresses* panels, size_t vector,
                                  size_t element_size) {
  return panels->of[vector / panel_vectors] + vector % panel_vectors * SIMD_LANES * element_size;
}

SIMD_INLINE char* sums_at(const struct lutra_tiles* tiles, struct tile tile, size_t row) {
  return tiles->sums + (tile.first_row + row) * tiles->sum_stride +
         tile.first_vector * sizeof(vu32);
}

// What a kernel's tiles have in common.
struct tile_family {
  size_t most_rows, most_vectors, sums_per_row;
  // The vectors that a product needs besides its sum and its operands.
  size_t spare_registers;
  // The values of k between two calls of prefetch_ahead.
  size_t unit_depth;
  bool takes_whole_strips;
};

// A tile holds its sums, the operands of its shorter side, and one of its longer side.
SIMD_INLINE bool fits_registers(struct tile_family family, size_t rows, size_t vectors) {
  const size_t height = rows * family.sums_per_row;
  return vectors <= family.most_vectors &&
         height * vectors + size_min(height, vectors) + 1 + family.spare_registers <=
             SIMD_REGISTERS;
}

// In vectors. It is the widest power of two that fits, halved so often, or 0 if no strip needs
// that.
SIMD_INLINE size_t tile_width(struct tile_family family, size_t rows, int halvings) {
  const size_t widest = fits_registers(family, rows, 8)   ? 8
                        : fits_registers(family, rows, 4) ? 4
                        : fits_registers(family, rows, 2) ? 2
                                                          : 1;
  const size_t narrowest = family.takes_whole_strips ? widest : size_min(widest, panel_vectors);
  return rows <= family.most_rows && widest >> halvings >= narrowest ? widest >> halvings : 0;
}

// Multiplies `count` tiles of one size, one below another. Their panels stay in the cache
// meanwhile.
typedef void tile_column_fn(const struct lutra_tiles* tiles, size_t first_row, size_t first_vector,
                            size_t count, struct lookahead* ahead);

enum { tile_widths = 3 };

// The tiles differ by at most one row, since a tile of few rows is slow. `columns` is by rows, and
// then by halvings.
SIMD_INLINE void multiply_tiles(struct tile_family family,
                                tile_column_fn* const columns[][tile_widths],
                                const struct lutra_tiles* tiles) {
  const size_t count = divide_up(tiles->rows, family.most_rows),
               vectors = tiles->strip.panels * panel_vectors;
  const size_t short_rows = tiles->rows / count, tall_tiles = tiles->rows % count;
  const size_t turns = count * (strip_vectors / tile_width(family, short_rows, 0)) *
                       (tiles->strip.depth / family.unit_depth);
  struct lookahead ahead = {tiles->ahead, tiles->ahead_stride,
                            divide_up(tiles->ahead_size, size_max(turns, 1))};
  // A single tile reads its panels once, from start to end. If what is ahead follows them, it
  // prefetches from close enough for the lines to stay in L1.
  enum { near_distance = 2048 };
  if (count == 1 && tile_width(family, short_rows, 0) == strip_vectors &&
      tiles->ahead_size > near_distance && tiles->ahead == tiles->strip.lines + tiles->ahead_size)
    ahead.next = tiles->strip.lines + near_distance;
  for (size_t rows = short_rows + (tall_tiles != 0); rows >= short_rows; rows--) {
    const bool is_tall = rows != short_rows;
    size_t width = tile_width(family, rows, 0);
    for (size_t first = 0, halvings = 0; first < vectors; first += width) {
      for (; width > vectors - first; width /= 2) halvings++;
      columns[rows - 1][halvings](tiles, is_tall ? 0 : tall_tiles * (rows + 1), first,
                                  is_tall ? tall_tiles : count - tall_tiles, &ahead);
    }
  }
}

// Each size of tile is a function of its own. Together they would be too much for gcc to keep their
// sums in registers.
#define TILE_COLUMN(name, family, multiply, variant, rows, halvings)                             \
  SIMD_SHARED void name##_##rows##_##halvings(const struct lutra_tiles* tiles, size_t first_row, \
                                              size_t first_vector, size_t count,                 \
                                              struct lookahead* shared) {                        \
    const size_t width = tile_width(family(variant), rows, halvings);                            \
    struct lookahead ahead = *shared;                                                            \
    for (; width != 0 && count != 0; count--, first_row += (rows))                               \
      multiply(variant, tiles, (struct tile){rows, width, first_row, first_vector}, &ahead);     \
    shared->next = ahead.next;                                                                   \
  }

#define TILE_COLUMNS(...) \
  TILE_COLUMN(__VA_ARGS__, 0) TILE_COLUMN(__VA_ARGS__, 1) TILE_COLUMN(__VA_ARGS__, 2)
#define TILE_NAMES(name, rows) \
  { name##_##rows##_0, name##_##rows##_1, name##_##rows##_2 }

// Defines a lutra_tiles_fn. Both `family` and `multiply` take the variant.
#define TILES(name, family, multiply, variant)                          \
  TILE_COLUMNS(name, family, multiply, variant, 1)                      \
  TILE_COLUMNS(name, family, multiply, variant, 2)                      \
  TILE_COLUMNS(name, family, multiply, variant, 3)                      \
  TILE_COLUMNS(name, family, multiply, variant, 4)                      \
  TILE_COLUMNS(name, family, multiply, variant, 5)                      \
  TILE_COLUMNS(name, family, multiply, variant, 6)                      \
  SIMD_SHARED void name(const struct lutra_tiles* tiles) {              \
    static tile_column_fn* const columns[][tile_widths] = {             \
        TILE_NAMES(name, 1), TILE_NAMES(name, 2), TILE_NAMES(name, 3),  \
        TILE_NAMES(name, 4), TILE_NAMES(name, 5), TILE_NAMES(name, 6)}; \
    multiply_tiles(family(variant), columns, tiles);                    \
  }
