// A convert in which each group of elements has its own scale and zero point. A group is a channel,
// or a block along an axis.
//
// The tensor goes in pieces of adjacent elements. Each piece is unpacked and widened as its
// datatype needs, goes through one kernel that is given the parameters of every element, and is
// narrowed and packed. So a few kernels serve every combination, and no byte is shared between two
// pieces.
#pragma once

#include "src/core/operator.h"
#include "src/engine/program.h"

// The tensor is [outer, length, inner], and its parameters [outer, ceil(length / block), inner].
struct lutra_grouping {
  size_t elements, length, inner, block;
  // How many parameters each outer index has to itself: 0 if all share them.
  size_t outer_step;
};

struct lutra_grouped {
  struct lutra_operator base;
  // From create. A kernel that is not needed is NULL.
  enum lutra_datatype input_datatype, output_datatype, scale_datatype;
  const struct lutra_kernel *unpack, *widen, *narrow, *pack;
  const struct lutra_kernel *widen_scales, *invert_scales, *unpack_zero_points;
  struct lutra_step step;
  // A lutra_runs_fn that gives what the step does.
  const struct lutra_kernel* runs;
  // From reshape.
  struct lutra_grouping grouping;
  struct lutra_footprint input_footprint, output_footprint;
  // From setup, or from create. The zero points may be NULL.
  const char *input, *scales, *zero_points;
  char* output;
  // NULL, or for each group the least and the greatest code of the output.
  const char* limits;
};

static inline bool quantizes(const struct lutra_grouped* op) {
  return is_float(op->input_datatype);
}

// The one that is not a float.
static inline enum lutra_datatype scaled_datatype(const struct lutra_grouped* op) {
  return quantizes(op) ? op->output_datatype : op->input_datatype;
}

// Checks the datatypes and the flags, and chooses the kernels. `kind` is for messages.
enum lutra_status lutra_init_grouped(struct lutra_grouped* op, const char* kind,
                                     enum lutra_datatype input, enum lutra_datatype output,
                                     enum lutra_datatype scale_datatype, uint32_t flags);

// The last part of a reshape. The grouping's `elements` is filled in here.
enum lutra_status lutra_reshape_grouped(struct lutra_grouped* op, const struct lutra_shape* shape,
                                        struct lutra_grouping grouping, lutra_run_fn* run);

// `parameters` has the footprints of the scales and of the zero points, which are empty if
// unchecked.
enum lutra_status lutra_setup_grouped(struct lutra_grouped* op,
                                      const struct lutra_footprint parameters[2], const void* input,
                                      const void* scales, const void* zero_points, void* output);

lutra_run_fn lutra_run_grouped;
