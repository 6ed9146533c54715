// What the kernels of matrix products look like to their callers. They multiply rows of activations
// by columns of weights, and k is the index that they sum over.
//
// Weights lie in panels of lutra_panel_columns columns. A panel is a sequence of lines, each with
// an element for every column: one float, a 32-bit word with four codes or parts of codes, or a
// pair. That is two int16, each a code less its zero point; a row of activations is then pairs too.
// Up to lutra_strip_panels neighbouring panels make a strip, which is what a kernel takes. The
// layout is the same for every ISA of a build.
#pragma once

#include "microkernels/kernel.h"
#include "microkernels/matmul/panel_columns.h"

enum {
  lutra_strip_panels = 4,
  lutra_strip_columns = lutra_strip_panels * lutra_panel_columns,
  lutra_panel_line_size = 4 * lutra_panel_columns,
  // A panel of codes has whole runs of this many values of k.
  lutra_run_depth = 32,
  // The tiles take plain rows in multiples of this many values of k.
  lutra_plain_unit_depth = 16,
  // The tiles take pairs in multiples of this many values of k. Any activation plus any weight must
  // be an int16.
  lutra_pair_unit_depth = 8,
};

enum lutra_matmul_operation {
  // lutra_tiles_fn: on floats, on codes with int32 sums, and on codes with a scale for each group
  // and fp32 sums.
  lutra_matmul_float_tiles,
  lutra_matmul_integer_tiles,
  lutra_matmul_scaled_tiles,
  // lutra_tiles_fn on a strip of fp32 that is transposed: its line stride is 4, and its columns
  // divide the panel stride.
  lutra_matmul_transposed_tiles,
  // lutra_expand_fn: to fp32 from 16-bit floats, to fp32 from codes, and to a byte for each code.
  lutra_matmul_widen,
  lutra_matmul_dequantize,
  lutra_matmul_unpack,
  // On pairs: a lutra_tiles_fn with int32 sums, a lutra_expand_fn from bytes that have one zero
  // point for each column, and a lutra_group_codes_fn that leaves the terms alone.
  lutra_matmul_pair_tiles,
  lutra_matmul_pair_weights,
  lutra_matmul_pair_activations,
  // Each of the others has the function type of its name.
  lutra_matmul_pack_codes,
  lutra_matmul_group_codes,
  lutra_matmul_finish,
  lutra_matmul_small,
};

// ---- Weights ----

// How a panel holds its codes, which are unsigned. A step is four values of k.
enum lutra_storage {
  // A line for each step.
  lutra_storage_bytes,
  // The same, but no code is above 63.
  lutra_storage_small_bytes,
  // A line for two steps, the first in the low halves of the bytes.
  lutra_storage_4_bits,
  // Four such lines, and one with each step's fifth bit.
  lutra_storage_5_bits,
  // Two such lines, and one with each step's fifth and sixth bits.
  lutra_storage_6_bits,
  // As 4 bits, but they pick the code from a table: of any bytes, or of small ones.
  lutra_storage_table,
  lutra_storage_small_table,
};

static inline size_t stored_bits(enum lutra_storage storage) {
  if (storage <= lutra_storage_small_bytes) return 8;
  return storage == lutra_storage_5_bits ? 5 : storage == lutra_storage_6_bits ? 6 : 4;
}

static inline bool has_large_codes(enum lutra_storage storage) {
  return storage == lutra_storage_bytes || storage == lutra_storage_table;
}

// A number for each column of a strip and each block of k. It is a float, times a signed byte for
// each group if there are multipliers. Both arrays are [blocks or groups, the strip's columns].
struct lutra_block_terms {
  const char* floats;
  const int8_t* multipliers;
};

// A weight is scale * (code - zero point) + offset.
struct lutra_code_terms {
  struct lutra_block_terms scales, offsets;
  // Like the scales' floats, but with rows zero_point_pitch apart. NULL if all are the center.
  const uint8_t* zero_points;
  size_t zero_point_pitch;
  // In values of k. A block is a whole number of groups.
  size_t block, group;
  enum lutra_datatype float_datatype;
  // What the integer kernels subtract from every code.
  int32_t center;
  const uint8_t* table;
};

// A strip, over a range of k.
struct lutra_strip {
  // The first panel's line at first_k.
  const char* lines;
  ptrdiff_t panel_stride;
  // For floats, from one line to the next. Any matrix with adjacent columns can so be read in
  // place.
  ptrdiff_t line_stride;
  size_t panels, first_k, depth;
  // For codes. Its arrays start at k = 0.
  struct lutra_code_terms terms;
};

// Writes the strip anew, with one panel after another.
typedef void lutra_expand_fn(const struct lutra_strip* strip, char* panels);

// From one panel with a byte for each code. Each byte is first XORed with `flip`.
typedef void lutra_pack_codes_fn(enum lutra_storage storage, size_t depth, uint8_t flip,
                                 const char* byte_lines, char* lines);

// ---- Activations ----

struct lutra_row_terms {
  int32_t zero_point;
  float scale;
  // Of its codes, each less the zero point.
  int32_t sum;
  // For a plain row: as in the header of a group.
  int32_t start;
};

// A row of quantized activations is plain if it is just its signed codes. Integer tiles take it so,
// unless the ISA sums in 16 bits. Any other row is a sequence of groups. Each is this header, and
// then its signed codes. Where an ISA sums in 16 bits, it multiplies large weights by one
// hexadecimal digit of the codes at a time, and the low digits of each 16 codes are followed by the
// high ones. With int32 sums it lists the high digits instead, as high_digits.h explains.
struct lutra_group_header {
  // What the dot product starts from, so that it subtracts the center from the weights.
  int32_t start;
  union {
    int32_t high_start;
    float scaled_sum;
    uint32_t listed_steps;
  };
  float scale;
  int32_t sum;
};

struct lutra_grouping {
  // How many codes a group has: 16 or 32.
  size_t group;
  int32_t center;
  bool has_large_weights, is_plain;
  // The tiles then subtract the zero point, and each chunk needs a call of its own.
  bool lists_high_digits;
  // 0x80 for unsigned codes, which become signed, and otherwise 0.
  uint8_t flip;
};

// The room in the list for the high digits of a run: each step and its index, and a start.
enum { lutra_listed_run_size = lutra_run_depth / 4 * 8 + 4 };

struct lutra_code_rows {
  // Each row has `count` codes.
  size_t rows, count;
  const char* codes;
  size_t code_stride;
  int32_t zero_point;
  // For the terms of plain rows.
  float scale;
  // One for each run, or NULL for 1.
  const float* scales;
  // Where the codes go, or NULL for plain rows that are read where they are. Where each row has its
  // lutra_row_terms, which only plain rows must have. The stride is that of both.
  char *groups, *terms;
  size_t group_stride;
  // Whether the sums in the terms count earlier codes. Plain rows are taken whole.
  bool resumes;
};

// Writes each row's codes, padded with zeros to whole runs, and the sum in its terms. A plain row
// gets all its terms, and may be written over its own codes. Its tile has a row for each digit that
// large weights need, which is 2 where the ISA sums in 16 bits.
typedef void lutra_group_codes_fn(const struct lutra_grouping* grouping,
                                  const struct lutra_code_rows* rows);

// ---- Tiles ----

struct lutra_tiles {
  size_t rows;
  // fp32 values or codes, from first_k on.
  const char* activations;
  ptrdiff_t activation_stride;
  // For plain rows: the terms whose starts are to be added to the sums.
  const char* row_terms;
  size_t row_terms_stride;
  // As in lutra_grouping.
  size_t group;
  // Whether the scale in every group's header is 1.
  bool has_unit_scales;
  struct lutra_strip strip;
  // fp32 or int32, for every column of the strip's panels.
  char* sums;
  size_t sum_stride;
  // Whether the sums hold those of the earlier values of k.
  bool resumes;
  // The strip's, among all the columns.
  size_t first_column;
  // NULL, or for floats a bias and a clamp to apply before the sums are stored. The tiles on plain
  // rows and on pairs then do the work of lutra_finish_codes, for weights without zero points. They
  // write the strip's first `columns` codes in each row, and may leave anything in the sums.
  const struct lutra_column_terms* finishing;
  char* codes;
  size_t code_stride, columns;
  // What to prefetch meanwhile: this many bytes in each of four panels.
  const char* ahead;
  size_t ahead_stride, ahead_size;
};

// Its tile has the most rows that it takes at once. For codes that are not bytes, it takes only
// strips that have all their panels.
typedef void lutra_tiles_fn(const struct lutra_tiles* tiles);

// ---- From sums to results ----

// The variants of lutra_matmul_finish.
enum lutra_finish {
  // The sums are the products.
  lutra_finish_floats,
  // The activations have a scale and a zero point for each row, and the sums are int32 or fp32.
  lutra_finish_integer_rows,
  lutra_finish_scaled_rows,
  // To codes: within 0.501 of a step; as the product in double rounds, with ties away from zero; or
  // with the two roundings of a 31-bit multiplier and a shift. LiteRT's fully connected layer takes
  // the second, and its convolutions the third.
  lutra_finish_codes,
  lutra_finish_codes_as_double,
  lutra_finish_codes_in_fixed_point,
};

// The arrays start at the first column, and all but the bias are padded to whole strips.
struct lutra_column_terms {
  // fp32 and may be NULL. For codes it is int32, less the input's zero point times `sums`.
  const char* bias;
  // What the tiles give for a row of ones.
  const char* sums;
  const float* scales;
  // NULL if all are the center.
  const uint8_t* zero_points;
  int32_t center;
  // For floats: the bits of the bounds that the results are clamped to, if they are.
  bool clamps;
  uint32_t bounds[2];
  // For codes: from a sum to the output's steps, in fp32 and in double, and as significand *
  // 2^(exponent - 31).
  const float* multipliers;
  const double* exact_multipliers;
  const int32_t *significands, *exponents;
  // The output's, as if its codes were signed. They are then XORed with `flip`, as in
  // lutra_grouping.
  struct lutra_quantization_params output;
  uint8_t flip;
  // Whether the flip or the output's limits can change a code.
  bool is_limited_or_flipped;
};

struct lutra_finish_block {
  size_t rows, columns;
  // Its rows are padded to whole strips.
  const char* sums;
  size_t sum_stride;
  const char* row_terms;
  size_t row_terms_stride;
  struct lutra_column_terms column_terms;
  // fp32 or codes. Floats may replace the sums.
  char* output;
  size_t output_stride;
};

typedef void lutra_finish_fn(const struct lutra_finish_block* block);

// The product in double, rounded with ties away from zero. Any more steps would saturate anyway.
static inline int32_t steps_of_sum(int64_t sum, double multiplier) {
  const double steps = (double)sum * multiplier, magnitude = steps < 0 ? -steps : steps;
  const int32_t whole = magnitude < 512 ? ((int32_t)(2 * magnitude) + 1) / 2 : 512;
  return steps < 0 ? -whole : whole;
}

// ---- Whole products of small fp32 matrices ----

enum { lutra_most_small_depth = 32 };

// In bytes.
struct lutra_small_operand {
  const char* data;
  ptrdiff_t batch_stride, row_stride, column_stride;
};

struct lutra_small_products {
  size_t count, rows, depth, columns;
  struct lutra_small_operand a, b;
  // Dense.
  float* output;
};

typedef void lutra_small_fn(const struct lutra_small_products* products);
