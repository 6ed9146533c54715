// A convert to or from a 4-bit datatype. The map engine and the step take whole bytes, so the
// tensor is processed in pieces instead, which are unpacked before the step and packed after it.
#pragma once

#include "src/operators/elementwise/elementwise.h"

// A unary operator. All but `mapped` is for 4-bit datatypes.
struct lutra_unary_state {
  struct lutra_single_elementwise mapped;
  // From create. The arrays are for the input and the output. A kernel that is not needed is NULL.
  enum lutra_datatype datatypes[2];
  const struct lutra_kernel *unpack, *pack;
  // From reshape. A dense tensor is one row. The pitches are in bytes.
  size_t channels, pitches[2], pieces_in_row, pieces;
};

enum lutra_status lutra_reshape_packed(struct lutra_unary_state* op, size_t batch_size,
                                       size_t channels, size_t input_stride, size_t output_stride);
