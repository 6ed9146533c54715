// A reduction's two kernels, and what their callers must know about them.
#pragma once

#include "microkernels/datatypes.h"
#include "microkernels/loops/map_kernel.h"
#include "microkernels/reduce/kernels.h"
#include "src/core/iterator.h"

struct lutra_reducer {
  lutra_reduce_rows_fn* rows;
  lutra_reduce_band_fn* band;
  struct lutra_reduce_params params;
  // In bytes: an element, a result, and the state of a column.
  size_t size, result_size, state_size;
  // How many columns a vector has.
  size_t vector_columns;
  // Whether it is a float sum, which has one order.
  bool is_ordered;
  // A column goes in bands of band_rows, unless it fits a single band of most_in_single_band.
  size_t band_rows, most_in_single_band;
  // Powers of two.
  size_t longest_row, longest_column;
  // NULL, or what the elements are dequantized by, a few at a time, for kernels that take fp32.
  const struct lutra_kernel* widen;
  struct lutra_quantization_params codes;
};

// Of `rows` runs that are `pitch` bytes apart.
static inline void widen_rows(const struct lutra_reducer* reducer, size_t rows, size_t length,
                              const char* input, size_t pitch, char* output, size_t output_pitch) {
  struct lutra_kernel_params params;
  params.a = reducer->codes;
  map_function(reducer->widen)(
      length, input, NULL, NULL, output, &params,
      &(struct lutra_rows){.count = rows, .a_stride = pitch, .y_stride = output_pitch});
}

// Of an element, as the kernels take it.
static inline size_t staged_size(const struct lutra_reducer* reducer) {
  return reducer->widen != NULL ? sizeof(float) : reducer->size;
}

// For a reduction whose order does not matter, and whose results are like its elements. The
// reducer starts as zeros.
static inline void set_plain_reducer(struct lutra_reducer* reducer, const struct lutra_kernel* rows,
                                     const struct lutra_kernel* band,
                                     enum lutra_datatype datatype) {
  const size_t size = size_of(datatype);
  reducer->rows = (lutra_reduce_rows_fn*)rows->function;
  reducer->band = (lutra_reduce_band_fn*)band->function;
  reducer->params.scale = 1;
  reducer->params.is_bool = datatype == lutra_datatype_bool;
  reducer->params.is_signed = datatype != lutra_datatype_bool && datatype != lutra_datatype_quint8;
  if (is_float(datatype))
    reducer->params.infinity = infinity_in_top_bits(datatype) >> (32 - 8 * size);
  reducer->size = reducer->result_size = reducer->state_size = size;
  reducer->vector_columns = band->lanes == 1 ? 1 : (size_t)4 * band->lanes / size;
  reducer->band_rows = lutra_usual_band_rows;
  // The taps of a 4 x 4 window, which are only four streams.
  reducer->most_in_single_band = 16;
  reducer->longest_row = reducer->longest_column = SIZE_MAX / 2 + 1;
}
