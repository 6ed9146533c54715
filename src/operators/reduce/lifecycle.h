// The lifecycle of an operator that has one dense input, one dense output and a workspace.
#pragma once

#include "src/core/operator.h"

enum { lutra_worked_input, lutra_worked_output, lutra_worked_workspace, lutra_worked_count };

struct lutra_worked_tensors {
  struct lutra_footprint footprints[lutra_worked_count];
  char* addresses[lutra_worked_count];
};

// Leaves the workspace empty.
static inline enum lutra_status measure_worked_tensors(enum lutra_datatype input_datatype,
                                                       const struct lutra_shape* input,
                                                       enum lutra_datatype output_datatype,
                                                       const struct lutra_shape* output,
                                                       struct lutra_worked_tensors* tensors) {
  *tensors =
      (struct lutra_worked_tensors){.footprints[lutra_worked_workspace] = {"workspace", 1, 0}};
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint("input", size_of(input_datatype), input,
                                              &tensors->footprints[lutra_worked_input]));
  return lutra_dense_footprint("output", size_of(output_datatype), output,
                               &tensors->footprints[lutra_worked_output]);
}

static inline enum lutra_status setup_worked_tensors(struct lutra_operator* op,
                                                     struct lutra_worked_tensors* tensors,
                                                     void* workspace, const void* input,
                                                     void* output) {
  return lutra_setup_dense(op, 1, lutra_worked_count, tensors->footprints,
                           (const void* const[]){input, output, workspace}, tensors->addresses);
}

// The end of an eager call, after its reshape.
static inline enum lutra_status run_worked_tensors_once(struct lutra_operator* op,
                                                        struct lutra_worked_tensors* tensors,
                                                        const void* input, void* output,
                                                        pthreadpool_t threadpool) {
  const size_t size = tensors->footprints[lutra_worked_workspace].span;
  void* workspace = NULL;
  if (size != 0) LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &workspace));
  enum lutra_status status = setup_worked_tensors(op, tensors, workspace, input, output);
  if (status == lutra_status_success) status = op->run(op, threadpool);
  lutra_deallocate(workspace);
  return status;
}
