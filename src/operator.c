#include "src/operator.h"

_Static_assert(sizeof(struct lutra_operator) < 2048, "the docs promise an operator under 2 kB");

enum lutra_status lutra_publish_operator(const struct lutra_operator* op,
                                         lutra_operator_t* op_out) {
  LUTRA_RETURN_IF_ERROR(check_pointer("op_out", op_out));
  void* memory;
  LUTRA_RETURN_IF_ERROR(lutra_allocate(sizeof *op, &memory));
  const bool is_elementwise = op->family <= lutra_family_fused;
  struct lutra_operator* copy =
      memcpy(memory, op, is_elementwise ? offsetof(struct lutra_operator, loop) : sizeof *op);
  if (is_elementwise && op->program.steps == &op->step) copy->program.steps = &copy->step;
  *op_out = copy;
  return lutra_status_success;
}

enum lutra_status lutra_check_family(const struct lutra_operator* op, enum lutra_family family) {
  static const char* const names[] = {
      [lutra_family_unary] = "a unary",
      [lutra_family_binary] = "a binary",
      [lutra_family_per_channel] = "a per-channel",
      [lutra_family_fused] = "a fused",
      [lutra_family_sort] = "a sort",
      [lutra_family_argsort] = "an argsort",
      [lutra_family_topk] = "a topk",
      [lutra_family_searchsorted] = "a searchsorted",
      [lutra_family_take] = "a take",
  };
  LUTRA_RETURN_IF_ERROR(check_pointer("op", op));
  if (op->family != family) {
    return LUTRA_FAIL(invalid_parameter, "op is %s operator; this call takes %s one",
                      names[op->family], names[family]);
  }
  return lutra_status_success;
}

enum lutra_status lutra_setup_lookup(struct lutra_operator* op, const void* first,
                                     const void* second, void* output) {
  LUTRA_RETURN_IF_ERROR(check_reshaped(op));
  const void* const addresses[] = {first, second, output};
  if (op->footprints[2].span != 0)
    LUTRA_RETURN_IF_ERROR(lutra_check_dense_tensors(2, 3, op->footprints, addresses));
  memcpy(op->addresses, addresses, sizeof addresses);
  op->stage = lutra_stage_set_up;
  return lutra_status_success;
}

enum lutra_status lutra_run_operator(lutra_operator_t op, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(check_pointer("op", op));
  if (op->stage == lutra_stage_set_up) return op->run(op, threadpool);
  LUTRA_RETURN_IF_ERROR(check_reshaped(op));
  return LUTRA_FAIL(invalid_state, "op has no tensors; call setup after every reshape");
}

enum lutra_status lutra_delete_operator(lutra_operator_t op) {
  if (op != NULL) lutra_deallocate(op->owned);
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
