// A convert in which each group of elements has its own scale and zero point. A group is a channel,
// or a block along an axis.
//
// The tensor is processed in pieces of adjacent elements. Each piece is unpacked and widened as its
// datatype needs, goes through one kernel that is given the parameters of every element, and is
// narrowed and packed. So a few kernels serve every combination of datatypes. Pieces have an even
// length, so that no two share a byte of 4-bit elements.
#pragma once

#include "src/core/operator.h"
#include "src/engine/program.h"

enum {
  lutra_grouped_input,
  lutra_grouped_scales,
  lutra_grouped_zero_points,
  lutra_grouped_output,
  lutra_grouped_tensors
};

// The per-channel operator owns its scales and zero points, and gives those tensors a size of 0.
extern const struct lutra_tensor_role lutra_grouped_roles[lutra_grouped_tensors];

// The tensor is [outer, length, inner], and its parameters [outer, ceil(length / block), inner].
struct lutra_grouping {
  size_t elements, length, inner, block;
  // The parameters' stride along the outer dimension: 0 if all outer indices share them.
  size_t outer_step;
};

struct lutra_grouped {
  struct lutra_operator base;
  // From create. A kernel that is not needed is NULL.
  enum lutra_datatype input_datatype, output_datatype, scale_datatype;
  // Quantize widens before the step and packs after it. Dequantize unpacks, and then narrows.
  const struct lutra_kernel *before, *after;
  const struct lutra_kernel *widen_scales, *invert_scales, *unpack_zero_points;
  struct lutra_step step;
  // A lutra_runs_fn with the same results as the step, for short blocks.
  const struct lutra_kernel* runs;
  // NULL, or for each group the least and the greatest code of the output.
  const char* limits;
  // From reshape.
  struct lutra_grouping grouping;
};

static inline bool quantizes(const struct lutra_grouped* op) {
  return is_float(op->input_datatype);
}

// The datatype of the quantized side.
static inline enum lutra_datatype scaled_datatype(const struct lutra_grouped* op) {
  return quantizes(op) ? op->output_datatype : op->input_datatype;
}

// Checks the datatypes and the flags, and chooses the kernels. `kind` is for messages.
enum lutra_status lutra_init_grouped(struct lutra_grouped* op, const char* kind,
                                     enum lutra_datatype input, enum lutra_datatype output,
                                     enum lutra_datatype scale_datatype, uint32_t flags);

// As measure_dense, for a datatype whose elements may have 4 bits.
static inline enum lutra_status measure_packed(struct lutra_reshape* next, size_t index,
                                               enum lutra_datatype datatype,
                                               const struct lutra_shape* shape) {
  LUTRA_RETURN_IF_ERROR(measure_dense(next, index, bytes_of(datatype, 1), shape));
  if (bits_of(datatype) == 4)
    next->tensors[index].span = bytes_of(datatype, next->tensors[index].span);
  return lutra_status_success;
}

// Ends a reshape that has measured the scales and the zero points. It fills in grouping.elements.
enum lutra_status lutra_reshape_grouped(struct lutra_reshape* next, const struct lutra_shape* shape,
                                        struct lutra_grouping grouping, lutra_run_fn* run);

lutra_run_fn lutra_run_grouped;
