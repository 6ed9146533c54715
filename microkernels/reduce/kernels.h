// What the reductions' kernels are given.
//
// A reduction has two kernels. One takes rows of adjacent elements, and gives a result for each
// row. The other takes columns, a band of a few rows at a time, and gives a result for each column.
//
// A result of a float sum is fp32, and of an argmax a 32-bit position. An 8-bit sum gives an int32:
// the sum of the codes counted from the lowest, of their squared steps from the zero point, or of
// bool's truths. Any other result has the elements' datatype.
#pragma once

#include "microkernels/kernel.h"

enum lutra_reduce_operation {
  // Each of these has both variants.
  lutra_reducing_sum,
  lutra_reducing_sum_squared,
  lutra_reducing_float_extreme,
  lutra_reducing_integer_extreme,
  lutra_reducing_truth_extreme,
  // lutra_reduce_finish_fn, by the output's datatype.
  lutra_reducing_finish,
  // lutra_cumsum_fn.
  lutra_reducing_cumsum,
};

// lutra_reduce_rows_fn and lutra_reduce_band_fn.
enum lutra_reduce_variant { lutra_reducing_rows, lutra_reducing_band };

enum {
  // The longest row or column of an 8-bit sum, whose squares then fit an int32, and of an argmax,
  // which keeps positions in lanes of the elements' size.
  lutra_longest_narrow_row = 1 << 15,
  // The longest column of an argmax of bytes, whose positions are bytes too.
  lutra_longest_byte_column = 1 << 8,
  // The partial sums of a longer row would take too much stack.
  lutra_longest_float_row = 1 << 23,
  // A float sum's band is one subtree of the order of a sum.
  lutra_float_band_bits = 3,
  // Each row of a band is a stream for the prefetchers, and 16 were far slower than 8.
  lutra_usual_band_rows = 8,
  // Bytes are summed in 16 bits within a band.
  lutra_most_band_rows = 64,
  // The most bytes of a block's state. With a band's rows it then stays in L1.
  lutra_band_state_size = 4096,
};

// Those that a kernel has no use for are ignored.
struct lutra_reduce_params {
  // A float sum is divided by this, or if `divides` is false multiplied.
  float scale;
  bool divides;
  bool is_min;
  // What 8-bit elements are.
  bool is_signed, is_bool;
  int32_t zero_point;
  // The bits of a float type's infinity.
  uint32_t infinity;
};

// The rows are dense, and not empty.
struct lutra_reduce_rows {
  size_t count, length;
  // Any byte from `input` up to `end` may be read.
  const char *input, *end;
  char* output;
  // A float sum then gives each row's 32 lanes, and does not fold or scale them.
  bool keeps_lanes;
};

// A block is `items` runs of `width` adjacent columns. Its bands are given in order.
struct lutra_reduce_band {
  size_t items, width;
  // In bytes, from one item to the next.
  size_t input_pitch, output_pitch;
  const char *input, *end;
  // Where the band's rows lie, from `input`. A float sum has 8 places, in the order of its tree,
  // and bit i of `present` says that place i has a row. The others have `rows` places.
  const size_t* offsets;
  size_t rows;
  unsigned present;
  // The position in the column of the first of them.
  size_t position;
  // Partial results, aligned for any vector. The band is combined with the `resumed` ones that
  // start here, lutra_band_state_size apart, from the last to the first, and replaces the first.
  // Only a float sum resumes more than one. Each item has state for whole vectors of columns: a
  // result for each, or for an argmax two elements.
  char* state;
  size_t resumed;
  // NULL but for the last band, which writes here instead.
  char* output;
};

typedef void lutra_reduce_rows_fn(const struct lutra_reduce_rows* rows,
                                  const struct lutra_reduce_params* params);
typedef void lutra_reduce_band_fn(const struct lutra_reduce_band* band,
                                  const struct lutra_reduce_params* params);

// steps = rne((sum + bias) * factor), in fixed point. The sum is first clamped to +-limit, beyond
// which every code saturates; factor is multiplier * 2^(shift - 32 - lutra_rescale_fraction_bits).
enum { lutra_rescale_fraction_bits = 19 };
struct lutra_sum_rescale {
  int32_t bias, limit, shift, multiplier;
  // Of unsigned codes. A signed one then has its top bit flipped.
  uint8_t zero_point, least_code, greatest_code, flip;
  // Whether ties round away from zero instead of to even.
  bool ties_away;
};

// From results to an output's datatype. It reads the results in whole blocks of up to 128.
// Only a rescale of 8-bit sums has parameters.
typedef void lutra_reduce_finish_fn(size_t count, const void* results, void* output,
                                    const struct lutra_sum_rescale* rescale);

// The tensors are `items` matrices of `length` rows, `pitch` elements apart, and may be the same.
// The first `width` columns of each are summed. With a pitch under 32, that is all of them.
struct lutra_cumsum {
  size_t items, length, width, pitch;
  // What the sums of integers start from, if the pitch is 1.
  uint64_t start;
  const char* input;
  char* output;
};

typedef void lutra_cumsum_fn(const struct lutra_cumsum* cumsum);
