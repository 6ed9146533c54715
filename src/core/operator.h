// What all operators have, and the parts of the lifecycle that every family shares. A family's own
// struct starts with a struct lutra_operator, and goes on with its state.
#pragma once

#include "src/core/default_target.h"
#include "src/core/library.h"
#include "src/core/names.h"
#include "src/core/shape.h"

// One for each set of reshape and setup calls. Its address tells it from the others.
struct lutra_family {
  // For messages, as in "a sort".
  const char* name;
  // Of the family's struct.
  size_t size;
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
  enum lutra_stage stage;
  // From reshape.
  lutra_run_fn* run;
  struct lutra_shape output_shape;
};

// Starts an eager call's operator, which is on its stack.
static inline enum lutra_status begin_operator(struct lutra_operator* op,
                                               const struct lutra_family* family) {
  LUTRA_RETURN_IF_ERROR(ensure_initialized());
  op->family = family;
  op->target = *lutra_default_target;
  op->owned = NULL;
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

// The last part of a reshape, once nothing can fail.
static inline void commit_reshape(struct lutra_operator* op, const struct lutra_shape* output_shape,
                                  lutra_run_fn* run) {
  op->output_shape = *output_shape;
  op->run = run;
  op->stage = lutra_stage_reshaped;
}

// A setup for dense tensors, the inputs first. If the first output is empty, so is the job, and no
// address is looked at. On success, `given` is copied to `addresses`.
enum lutra_status lutra_setup_dense(struct lutra_operator* op, size_t inputs, size_t count,
                                    const struct lutra_footprint footprints[],
                                    const void* const given[], char* addresses[]);
