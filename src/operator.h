// The operator object, and the parts of its lifecycle that every family shares.
#pragma once

#include "src/library.h"
#include "src/loop.h"
#include "src/ordering/ordering.h"
#include "src/shape.h"
#include "src/take_loop.h"

enum lutra_family {
  lutra_family_unary,
  lutra_family_binary,
  lutra_family_per_channel,
  lutra_family_fused,
  lutra_family_sort,
  lutra_family_argsort,
  lutra_family_topk,
  lutra_family_searchsorted,
  lutra_family_take,
};

enum lutra_stage { lutra_stage_created, lutra_stage_reshaped, lutra_stage_set_up };

struct lutra_search {
  struct lutra_keys keys;
  enum lutra_datatype index_datatype;
  // Each of the sequence's rows has `length` elements, and row_values values to place.
  size_t length, row_values, values;
};

typedef enum lutra_status lutra_run_fn(const struct lutra_operator* op, pthreadpool_t threadpool);

struct lutra_operator {
  enum lutra_family family;
  enum lutra_stage stage;
  const char* kernel_name;
  // Freed with the operator: a per-channel operator's channels, or a fused one's steps.
  void* owned;
  union {
    struct {
      struct lutra_program program;
      size_t channel_count;
      // The program's, unless it is fused.
      struct lutra_step step;
      // From here on, an elementwise operator has nothing until it is reshaped.
      struct lutra_loop loop;
    };
    struct lutra_ordering ordering;
    struct lutra_search search;
    struct lutra_take take;
  };
  // From reshape.
  lutra_run_fn* run;
  struct lutra_shape output_shape;
  // The inputs and then the outputs, from reshape and from setup.
  struct lutra_footprint footprints[lutra_most_operands];
  char* addresses[lutra_most_operands];
};

// Starts an operator, which is on the stack until lutra_publish_operator copies it to the heap. An
// eager call never publishes.
static inline enum lutra_status begin_operator(struct lutra_operator* op,
                                               enum lutra_family family) {
  op->family = family;
  op->stage = lutra_stage_created;
  op->owned = NULL;
  return ensure_initialized();
}

enum lutra_status lutra_publish_operator(const struct lutra_operator* op, lutra_operator_t* op_out);

enum lutra_status lutra_check_family(const struct lutra_operator* op, enum lutra_family family);

static inline enum lutra_status check_reshaped(const struct lutra_operator* op) {
  if (op->stage != lutra_stage_created) return lutra_status_success;
  return LUTRA_FAIL(invalid_state, "op has no shape; call reshape first");
}

// The last part of a reshape that is not elementwise, once nothing can fail.
static inline void commit_reshape(struct lutra_operator* op, size_t tensors,
                                  const struct lutra_footprint footprints[],
                                  const struct lutra_shape* output_shape, lutra_run_fn* run) {
  memcpy(op->footprints, footprints, tensors * sizeof *footprints);
  op->output_shape = *output_shape;
  op->run = run;
  op->stage = lutra_stage_reshaped;
}

// The setup of an operator that has two dense inputs and one output.
enum lutra_status lutra_setup_lookup(struct lutra_operator* op, const void* first,
                                     const void* second, void* output);
