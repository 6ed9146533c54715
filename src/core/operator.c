#include "src/core/operator.h"

enum lutra_status lutra_new_operator(const struct lutra_family* family, lutra_operator_t* op) {
  LUTRA_RETURN_IF_ERROR(ensure_initialized());
  void* memory;
  LUTRA_RETURN_IF_ERROR(lutra_allocate(family->size, &memory));
  *op = memory;
  return begin_operator(*op, family);
}

enum lutra_status lutra_publish_operator(lutra_operator_t op, enum lutra_status status,
                                         lutra_operator_t* op_out) {
  if (status == lutra_status_success) status = check_pointer("op_out", op_out);
  if (status == lutra_status_success) {
    *op_out = op;
  } else {
    lutra_delete_operator(op);
  }
  return status;
}

enum lutra_status lutra_check_family(const struct lutra_operator* op,
                                     const struct lutra_family* family) {
  LUTRA_RETURN_IF_ERROR(check_pointer("op", op));
  if (op->family == family) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "op is %s operator; this call takes %s one",
                    op->family->name, family->name);
}

enum lutra_status lutra_run_nothing(const struct lutra_operator* op, pthreadpool_t threadpool) {
  (void)op, (void)threadpool;
  return lutra_status_success;
}

ALWAYS_INLINE enum lutra_status take_addresses(struct lutra_operator* op,
                                               const void* const addresses[]) {
  if (op->run != lutra_run_nothing) {
    LUTRA_RETURN_IF_ERROR(lutra_check_tensors(op->list, op, op->tensors, addresses));
    // With the count read each time, this does not become a call of memcpy, which takes longer.
    for (size_t i = 0; i < *(const volatile size_t*)&op->list->count; i++)
      op->addresses[i] = (char*)addresses[i];
  }
  op->stage = lutra_stage_set_up;
  return lutra_status_success;
}

enum lutra_status lutra_setup_operator(struct lutra_operator* op, const struct lutra_family* family,
                                       const void* const addresses[]) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, family));
  LUTRA_RETURN_IF_ERROR(check_reshaped(op));
  return take_addresses(op, addresses);
}

enum lutra_status lutra_run_once(struct lutra_operator* op, const void* addresses[],
                                 pthreadpool_t threadpool) {
  const size_t last = op->list->count - 1;
  void* workspace = NULL;
  if (op->list->roles[last].is_workspace && op->tensors[last].span != 0) {
    LUTRA_RETURN_IF_ERROR(lutra_allocate(op->tensors[last].span, &workspace));
    addresses[last] = workspace;
  }
  enum lutra_status status = take_addresses(op, addresses);
  if (status == lutra_status_success) status = op->run(op, threadpool);
  if (workspace != NULL) lutra_deallocate(workspace);
  return status;
}

enum lutra_status lutra_run_operator(lutra_operator_t op, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(check_pointer("op", op));
  if (op->stage == lutra_stage_set_up) return op->run(op, threadpool);
  LUTRA_RETURN_IF_ERROR(check_reshaped(op));
  return LUTRA_FAIL(invalid_state, "op has no tensors; call setup after every reshape");
}

enum lutra_status lutra_delete_operator(lutra_operator_t op) {
  if (op == NULL) return lutra_status_success;
  if (op->weights != NULL) op->release(op->weights);
  lutra_deallocate(op->owned);
  lutra_deallocate(op);
  return lutra_status_success;
}

enum lutra_status lutra_operator_output_shape(lutra_operator_t op, size_t* num_dims,
                                              size_t shape[LUTRA_MAX_DIMS]) {
  LUTRA_RETURN_IF_ERROR(check_pointer("op", op));
  LUTRA_RETURN_IF_ERROR(check_pointer("num_dims", num_dims));
  LUTRA_RETURN_IF_ERROR(check_pointer("shape", shape));
  LUTRA_RETURN_IF_ERROR(check_reshaped(op));
  *num_dims = op->output_shape.rank;
  memcpy(shape, op->output_shape.extents, *num_dims * sizeof *shape);
  return lutra_status_success;
}

const char* lutra_operator_kernel_name(lutra_operator_t op) {
  return op == NULL ? "none" : op->kernel_name;
}
