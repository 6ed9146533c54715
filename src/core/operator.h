// What all operators have, and the parts of the lifecycle that every family shares. A family's own
// struct starts with a struct lutra_operator, and goes on with its state.
#pragma once

#include "src/core/default_target.h"
#include "src/core/library.h"
#include "src/core/names.h"
#include "src/core/tensor.h"

// One for each set of reshape and setup calls. Its address tells it from the others.
struct lutra_family {
  // For messages, as in "a sort".
  const char* name;
  // Of the family's struct.
  size_t size;
  struct lutra_tensor_list tensors;
};

enum lutra_stage { lutra_stage_created, lutra_stage_reshaped, lutra_stage_set_up };

typedef enum lutra_status lutra_run_fn(const struct lutra_operator* op, pthreadpool_t threadpool);

struct lutra_operator {
  // From create.
  const struct lutra_family* family;
  struct lutra_target target;
  const char* kernel_name;
  // NULL, or memory from lutra_allocate that is freed with the operator.
  void* owned;
  // NULL, or weights or a filter that it holds a reference to, with the function that gives that
  // up.
  void* weights;
  void (*release)(void* weights);
  // The family's, unless create puts a list of the operator's own here.
  const struct lutra_tensor_list* list;
  enum lutra_stage stage;
  // From reshape.
  lutra_run_fn* run;
  struct lutra_shape output_shape;
  struct lutra_tensor tensors[lutra_most_tensors];
  // From setup.
  char* addresses[lutra_most_tensors];
};

// ---- Create ----

// Starts an eager call's operator, which is on its stack.
static inline enum lutra_status begin_operator(struct lutra_operator* op,
                                               const struct lutra_family* family) {
  LUTRA_RETURN_IF_ERROR(ensure_initialized());
  op->family = family;
  op->target = *lutra_default_target;
  op->owned = NULL;
  op->weights = NULL;
  op->list = &family->tensors;
  op->stage = lutra_stage_created;
  return lutra_status_success;
}

// Create calls the first, fills in its family's state, and passes the status of that to the second,
// which hands the operator to the caller or deletes it.
enum lutra_status lutra_new_operator(const struct lutra_family* family, lutra_operator_t* op);
enum lutra_status lutra_publish_operator(lutra_operator_t op, enum lutra_status status,
                                         lutra_operator_t* op_out);

// That op is not NULL, and may be cast to the family's struct.
enum lutra_status lutra_check_family(const struct lutra_operator* op,
                                     const struct lutra_family* family);

static inline enum lutra_status check_reshaped(const struct lutra_operator* op) {
  if (op->stage != lutra_stage_created) return lutra_status_success;
  return LUTRA_FAIL(invalid_state, "op has no shape; call reshape first");
}

// ---- Reshape ----

// A reshape that fails changes nothing, so it gathers its results here. It measures or assigns each
// tensor but the workspace.
struct lutra_reshape {
  struct lutra_operator* op;
  size_t workspace_size;
  // The operator's own if it has no shape to lose, which spares an eager call the copy.
  struct lutra_tensor* tensors;
  struct lutra_tensor spare[lutra_most_tensors];
};

static inline void begin_reshape(struct lutra_reshape* next, struct lutra_operator* op) {
  next->op = op;
  next->workspace_size = 0;
  next->tensors = op->stage == lutra_stage_created ? op->tensors : next->spare;
}

// These three are those of tensor.h, for the operator's tensor with that index.

static inline enum lutra_status measure_dense(struct lutra_reshape* next, size_t index,
                                              size_t element_size,
                                              const struct lutra_shape* shape) {
  return lutra_measure_dense(&next->op->list->roles[index], element_size, shape,
                             &next->tensors[index]);
}

static inline enum lutra_status measure_rows(struct lutra_reshape* next, size_t index,
                                             size_t element_size, size_t rows, size_t channels,
                                             size_t stride) {
  return measure_row_major(&next->op->list->roles[index], element_size, rows, channels, stride,
                           &next->tensors[index]);
}

static inline enum lutra_status measure_strides(struct lutra_reshape* next, size_t index,
                                                size_t element_size,
                                                const struct lutra_shape* shape,
                                                struct lutra_given_strides given,
                                                ptrdiff_t strides[LUTRA_MAX_DIMS]) {
  return lutra_measure_strides(&next->op->list->roles[index], element_size, shape, given, strides,
                               &next->tensors[index]);
}

static inline bool is_empty_tensor(const struct lutra_reshape* next, size_t index) {
  return next->tensors[index].span == 0;
}

lutra_run_fn lutra_run_nothing;

// The last part of a reshape, once nothing can fail. If every output is empty, setup will look at
// no address and `run` will not be called.
ALWAYS_INLINE void lutra_commit_reshape(const struct lutra_reshape* next,
                                        const struct lutra_shape* output_shape, lutra_run_fn* run) {
  struct lutra_operator* op = next->op;
  const struct lutra_tensor_role* roles = op->list->roles;
  size_t last = op->list->count - 1;
  if (next->tensors != op->tensors) memcpy(op->tensors, next->spare, sizeof op->tensors);
  if (roles[last].is_workspace) op->tensors[last--] = dense_tensor(1, next->workspace_size);
  bool has_output = false;
  for (size_t i = last + 1; !has_output && i-- != 0;)
    has_output = roles[i].is_output && op->tensors[i].span != 0;
  op->run = has_output ? run : lutra_run_nothing;
  set_shape(&op->output_shape, output_shape->rank, output_shape->extents);
  op->stage = lutra_stage_reshaped;
}

// The end of a public reshape that has a workspace. Passes the status on.
static inline enum lutra_status report_workspace(const struct lutra_operator* op,
                                                 enum lutra_status status, size_t* workspace_size) {
  if (status == lutra_status_success) *workspace_size = op->tensors[op->list->count - 1].span;
  return status;
}

// ---- Setup and run. `addresses` is by tensor. ----

// All of a public setup.
enum lutra_status lutra_setup_operator(struct lutra_operator* op, const struct lutra_family* family,
                                       const void* const addresses[]);

// The end of an eager call, after its reshape: sets up and runs. If there is a workspace, it
// allocates that, fills in its address, and frees it.
enum lutra_status lutra_run_once(struct lutra_operator* op, const void* addresses[],
                                 pthreadpool_t threadpool);
