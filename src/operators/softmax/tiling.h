// Cuts a softmax's rows into tiles, and takes each to the method for its datatype.
#pragma once

#include "src/core/iterator.h"
#include "src/engine/axis.h"
#include "src/operators/softmax/codes.h"
#include "src/operators/softmax/floats.h"

struct lutra_softmax_method {
  size_t input_size, mask_size, output_size;
  // Of 8 bits.
  bool has_codes;
  // For qint16, and otherwise NULL: each tile is dequantized for `floats`, and quantized after it.
  const struct lutra_kernel *dequantize, *quantize;
  struct lutra_quantization_params input_codes, output_codes;
  union {
    struct lutra_float_softmax floats;
    struct lutra_code_softmax codes;
  };
};

enum { lutra_softmax_input, lutra_softmax_mask, lutra_softmax_output };

struct lutra_softmax_plan {
  // From the caller of lutra_plan_softmax: the axis's outer and inner, any outer strides of its
  // tensors, and the next four.
  struct lutra_axis axis;
  size_t width;
  // The rows in each matrix of a causal softmax. 1 keeps every column.
  size_t matrix_rows;
  // Where each row has its row of the mask, and the bytes from one element of that to the next.
  struct lutra_view mask_rows;
  ptrdiff_t mask_stride;
  // The rows in a tile, and in one that keeps its weights in the output.
  size_t tile_rows, direct_tile_rows;
  // A worker's scratch is the method's, then a tile's dequantized rows, then its staged mask.
  size_t wide_offset, mask_offset;
};

// No extent is 0.
enum lutra_status lutra_plan_softmax(const struct lutra_softmax_method* method,
                                     struct lutra_softmax_plan* plan, size_t* workspace_size,
                                     pthreadpool_t threadpool);

struct lutra_softmax_job {
  const struct lutra_softmax_method* method;
  const struct lutra_softmax_plan* plan;
  const struct lutra_target* target;
  const char* mask;
};

// A lutra_axis_fn for that job, whose tensors are those above.
void lutra_softmax_rows(const void* job, const struct lutra_axis_rows* rows);
