// Products of quantized activations and weights. The sum of a group is exact, and is then added to
// the int32 sums, or scaled and added to the fp32 ones.
#pragma once

#include "microkernels/matmul/codes.h"
#include "microkernels/matmul/integer_results.h"
#if SIMD_DOT_IN_HALVES
#include "microkernels/matmul/high_digits.h"
#endif

enum {
  // Unpacking needs registers too.
  most_unpacking_rows = most_tile_rows < 4 ? most_tile_rows : 4,
  // Added to a storage, it makes the variant of the kernel with fp32 sums.
  scaled_variant = 8,
};

SIMD_INLINE size_t count_digits(enum lutra_storage storage) {
  return has_large_codes(storage) ? most_digits : 1;
}

// By row and digit, and then by vector.
typedef vi32 group_sums[most_tile_rows * most_digits][most_tile_vectors];

SIMD_INLINE const struct lutra_group_header* header_of(const struct addresses* rows, size_t row) {
  return (const struct lutra_group_header*)rows->of[row];
}

// The unit's codes are `offset` bytes into the rows.
SIMD_INLINE void add_unit(enum lutra_storage storage, struct tile tile,
                          const struct addresses* panels, const uint8_t* table,
                          const struct addresses* rows, size_t offset, group_sums sums) {
  const size_t digits = count_digits(storage), height = tile.rows * digits;
  SIMD_UNROLLED
  for (size_t step = 0; step < unit_steps(storage); step++) {
    SIMD_UNROLLED
    for (size_t outer = 0; outer < size_max(height, tile.vectors); outer++) {
      SIMD_UNROLLED
      for (size_t inner = 0; inner < size_min(height, tile.vectors); inner++) {
        const size_t i = row_in_loops(height, tile.vectors, outer, inner), v = outer + inner - i;
        const vu32 weights = load_step(storage, vector_at(panels, v, 4), step, table) ^
                             EACH_BYTE(has_large_codes(storage) * SIMD_DOT_SIGN_BIT);
        const any32* codes = (const any32*)(rows->of[i / digits] + offset + i % digits * digit_run);
        sums[i][v] = dot_add(sums[i][v], weights, codes[step]);
      }
    }
  }
}

// A group's terms, for each vector of a tile. They wait in memory while the sums need the
// registers.
struct tile_terms {
  vf32 scales[most_tile_vectors], offsets[most_tile_vectors];
  // The center, less the zero points.
  vi32 shifts[most_tile_vectors];
};

SIMD_INLINE void load_tile_terms(const struct lutra_code_terms* terms,
                                 const struct term_cursor* cursor, struct tile tile,
                                 struct tile_terms* own) {
  const size_t column = tile.first_vector * SIMD_LANES;
  load_terms(terms->scales, terms->float_datatype, cursor, column, tile.vectors, own->scales);
  if (terms->offsets.floats != NULL)
    load_terms(terms->offsets, lutra_datatype_fp16, cursor, column, tile.vectors, own->offsets);
  if (terms->zero_points == NULL) return;
  SIMD_UNROLLED
  for (size_t v = 0; v < tile.vectors; v++)
    own->shifts[v] = terms->center - load_zero_points(terms, cursor, column + v * SIMD_LANES);
}

// Adds the float sums' share of a group: its scaled integer sums, and then its offsets.
SIMD_INLINE void add_scaled_group(bool has_zero_points, bool has_offsets, bool has_unit_scales,
                                  const struct lutra_tiles* tiles, struct tile tile,
                                  const struct addresses* headers, const struct tile_terms* terms,
                                  group_sums totals) {
#if SIMD_HAS_FLOAT
  char* sums = sums_at(tiles, tile, 0);
  SIMD_UNROLLED
  for (size_t row = 0; row < tile.rows; row++, sums += tiles->sum_stride) {
    const struct lutra_group_header header = *header_of(headers, row);
    sums = (char*)opaque_address(sums);
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++) {
      vi32 total = totals[row][v];
      if (has_zero_points) total += i32_multiply_short(i32(header.sum), terms->shifts[v]);
      vf32 sum = f32_fma(f32_from_i32(total),
                         has_unit_scales ? terms->scales[v] : terms->scales[v] * header.scale,
                         f32_load(lutra_datatype_fp32, sums + v * sizeof(vf32)));
      if (has_offsets) sum = f32_fma(terms->offsets[v], f32(header.scaled_sum), sum);
      u32_store(sums + v * sizeof(vf32), f32_bits(sum));
    }
  }
#endif
}

SIMD_INLINE void multiply_code_tile(int variant, const struct lutra_tiles* tiles, struct tile tile,
                                    struct lookahead* ahead) {
  const enum lutra_storage storage = (enum lutra_storage)(variant % scaled_variant);
  const bool is_scaled = variant >= scaled_variant;
  const struct lutra_strip* strip = &tiles->strip;
  const size_t digits = count_digits(storage), unit_depth = 4 * unit_steps(storage);
  struct addresses panels = panels_of_tile(strip, tile, 4), rows = rows_of_tile(tiles, tile);
  struct term_cursor cursor = is_scaled ? start_terms(strip) : (struct term_cursor){0};
  char* cleared = sums_at(tiles, tile, 0);
  // The bits of 0 and of +0.0f.
  for (size_t row = 0; !tiles->resumes && row < tile.rows; row++, cleared += tiles->sum_stride) {
    SIMD_UNROLLED
    for (size_t v = 0; v < tile.vectors; v++) u32_put(cleared + v * sizeof(vu32), u32(0), false);
  }
  for (size_t left = strip->depth, group; left != 0; left -= group) {
    group = size_min(tiles->group, left);
    struct tile_terms room;
    struct tile_terms* terms = (struct tile_terms*)opaque_address((const char*)&room);
    if (is_scaled) load_tile_terms(&strip->terms, &cursor, tile, terms);
    group_sums sums;
    SIMD_UNROLLED
    for (size_t i = 0; i < tile.rows * digits; i++) {
      const struct lutra_group_header* header = header_of(&rows, i / digits);
      SIMD_UNROLLED
      for (size_t v = 0; v < tile.vectors; v++)
        sums[i][v] = i32(i % digits == 0 ? header->start : header->high_start);
    }
    size_t offset = sizeof(struct lutra_group_header);
    const size_t end = offset + group * digits;
    do {
      prefetch_ahead(ahead, tile, unit_size(storage));
      add_unit(storage, tile, &panels, strip->terms.table, &rows, offset, sums);
      advance_addresses(&panels, count_panels(tile), (ptrdiff_t)unit_size(storage));
      offset = offset + unit_depth * digits;
    } while (offset != end);
    SIMD_UNROLLED
    for (size_t row = 0; row < tile.rows; row++) {
      SIMD_UNROLLED
      for (size_t v = 0; v < tile.vectors; v++) {
        sums[row][v] = dot_total(sums[row * digits][v], 1);
        if (digits == 2) sums[row][v] += dot_total(sums[row * digits + 1][v], 16);
        // Or else gcc would keep half of the sums on the stack throughout the loop above.
        if (is_scaled && !SIMD_DOT_IN_HALVES) sums[row][v] = KEPT_IN_REGISTER(sums[row][v]);
      }
    }
    if (is_scaled) {
      // The other storages are GGUF's, whose activations have scales. In halves it gains nothing.
      const bool may_skip_scales = storage <= lutra_storage_4_bits && !SIMD_DOT_IN_HALVES;
      if (strip->terms.zero_points != NULL) {
        add_scaled_group(true, strip->terms.offsets.floats != NULL, false, tiles, tile, &rows,
                         terms, sums);
      } else if (strip->terms.offsets.floats != NULL) {
        add_scaled_group(false, true, false, tiles, tile, &rows, terms, sums);
      } else if (may_skip_scales && tiles->has_unit_scales) {
        add_scaled_group(false, false, true, tiles, tile, &rows, terms, sums);
      } else {
        add_scaled_group(false, false, false, tiles, tile, &rows, terms, sums);
      }
      next_group(&cursor, &strip->terms, group);
    } else {
      store_integer_sums(true, tiles, tile, sums);
    }
    advance_addresses(&rows, tile.rows, (ptrdiff_t)end);
  }
}

SIMD_INLINE void multiply_plain_tile(int variant, const struct lutra_tiles* tiles, struct tile tile,
                                     struct lookahead* ahead) {
  const enum lutra_storage storage = (enum lutra_storage)variant;
  struct addresses panels = panels_of_tile(&tiles->strip, tile, 4),
                   rows = rows_of_tile(tiles, tile);
  group_sums sums;
  start_integer_sums(true, tiles->resumes, tiles, tile, sums);
  const size_t depth = tiles->strip.depth;
  for (size_t k = 0; k != depth; k += 4 * unit_steps(storage)) {
    prefetch_ahead(ahead, tile, unit_size(storage));
    add_unit(storage, tile, &panels, NULL, &rows, k, sums);
    advance_addresses(&panels, count_panels(tile), (ptrdiff_t)unit_size(storage));
  }
  deliver_integer_sums(tiles, tile, sums);
}

SIMD_INLINE struct tile_family code_family(int variant) {
  const enum lutra_storage storage = (enum lutra_storage)(variant % scaled_variant);
  const bool unpacks = stored_bits(storage) != 8;
  // With more rows of two digits, gcc spills sums.
  const size_t most_rows = count_digits(storage) == 1 ? most_tile_rows
                           : SIMD_REGISTERS < 32      ? 2
                                                      : 3;
  return (struct tile_family){
      .most_rows = unpacks ? size_min(most_rows, most_unpacking_rows) : most_rows,
      .most_vectors = most_tile_vectors,
      .sums_per_row = count_digits(storage),
      .spare_registers = SIMD_DOT_IN_HALVES + unpacks,
      .unit_depth = 4 * unit_steps(storage),
      .takes_whole_strips = unpacks};
}

#define SCALED_TILES(name, storage) \
  TILES(name, code_family, multiply_code_tile, (storage) + scaled_variant)

// On most ISAs, small codes gain nothing from a kernel of their own.
#if SIMD_DOT_IN_HALVES || SIMD_DOT_SIGN_BIT != 0
#define FOR_SMALL_CODES(define, name, storage, large) define(name, storage)
#else
#define FOR_SMALL_CODES(define, name, storage, large) \
  SIMD_SHARED void name(const struct lutra_tiles* tiles) { large(tiles); }
#endif

#if SIMD_DOT_IN_HALVES
#define INTEGER_TILES(name, storage) TILES(name, code_family, multiply_code_tile, storage)
INTEGER_TILES(integer_tiles_small_bytes, lutra_storage_small_bytes)

SIMD_SHARED void integer_tiles_bytes(const struct lutra_tiles* tiles) {
  multiply_listing(integer_tiles_small_bytes, tiles);
}
#else
#define INTEGER_TILES(name, storage) TILES(name, code_family, multiply_plain_tile, storage)
INTEGER_TILES(integer_tiles_bytes, lutra_storage_bytes)
FOR_SMALL_CODES(INTEGER_TILES, integer_tiles_small_bytes, lutra_storage_small_bytes,
                integer_tiles_bytes)
#endif
INTEGER_TILES(integer_tiles_4_bits, lutra_storage_4_bits)
SCALED_TILES(scaled_tiles_bytes, lutra_storage_bytes)
FOR_SMALL_CODES(SCALED_TILES, scaled_tiles_small_bytes, lutra_storage_small_bytes,
                scaled_tiles_bytes)
SCALED_TILES(scaled_tiles_4_bits, lutra_storage_4_bits)
SCALED_TILES(scaled_tiles_5_bits, lutra_storage_5_bits)
SCALED_TILES(scaled_tiles_6_bits, lutra_storage_6_bits)
SCALED_TILES(scaled_tiles_table, lutra_storage_table)
FOR_SMALL_CODES(SCALED_TILES, scaled_tiles_small_table, lutra_storage_small_table,
                scaled_tiles_table)
