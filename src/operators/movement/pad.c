// The public calls of constant pad.
#include "src/operators/movement/pad_plan.h"

enum { input_tensor, output_tensor, tensor_count };

struct pad_operator {
  struct lutra_operator base;
  struct lutra_mover mover;
  size_t element_size;
  struct lutra_pad_plan plan;
};

static const struct lutra_tensor_role roles[tensor_count] = {{.name = "input"},
                                                             {"output", .is_output = true}};

static const struct lutra_family family = {
    "a constant pad", sizeof(struct pad_operator), {tensor_count, roles, NULL}};

static enum lutra_status init(struct pad_operator* op, size_t element_size, const void* value,
                              uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(
      lutra_init_mover(&op->base, element_size, flags, lutra_movement_pad_rows, &op->mover));
  LUTRA_RETURN_IF_ERROR(check_pointer("value", value));
  op->element_size = element_size;
  op->plan.padding = repeat_in_word(value, element_size);
  return lutra_status_success;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct pad_operator* op = (const struct pad_operator*)base;
  lutra_run_pad(&op->mover, &op->plan, base->addresses[input_tensor],
                base->addresses[output_tensor], threadpool);
  return lutra_status_success;
}

static enum lutra_status shape_output(const struct lutra_shape* input, const size_t before[],
                                      const size_t after[], struct lutra_shape* output) {
  output->rank = input->rank;
  if (input->rank == 0) return lutra_status_success;
  LUTRA_RETURN_IF_ERROR(check_pointer("before", before));
  LUTRA_RETURN_IF_ERROR(check_pointer("after", after));
  for (size_t d = 0; d < input->rank; d++) {
    size_t* extent = &output->extents[d];
    if (__builtin_add_overflow(before[d], input->extents[d], extent) ||
        __builtin_add_overflow(*extent, after[d], extent)) {
      return LUTRA_FAIL(invalid_parameter,
                        "dimension %zu of the output overflows: before is %zu, the input has %zu "
                        "and after is %zu",
                        d, before[d], input->extents[d], after[d]);
    }
  }
  return lutra_status_success;
}

static enum lutra_status reshape(struct pad_operator* op, size_t num_dims, const size_t* shape,
                                 const size_t* before, const size_t* after) {
  struct lutra_shape input, output;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, shape, &input));
  LUTRA_RETURN_IF_ERROR(shape_output(&input, before, after, &output));
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, op->element_size, &input));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, op->element_size, &output));
  if (!is_empty_tensor(&next, output_tensor))
    lutra_plan_pad(&op->mover, op->element_size, &input, before, after, &op->plan);
  lutra_commit_reshape(&next, &output, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_constant_pad_nd(size_t element_size, const void* value,
                                               uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct pad_operator*)op, element_size, value, flags),
                                op_out);
}

enum lutra_status lutra_reshape_constant_pad_nd(lutra_operator_t op, size_t num_dims,
                                                const size_t* shape, const size_t* before,
                                                const size_t* after, pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct pad_operator*)op, num_dims, shape, before, after);
}

enum lutra_status lutra_setup_constant_pad_nd(lutra_operator_t op, const void* input,
                                              void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){input, output});
}

enum lutra_status lutra_run_constant_pad_nd(size_t element_size, const void* value, uint32_t flags,
                                            size_t num_dims, const size_t* shape,
                                            const size_t* before, const size_t* after,
                                            const void* input, void* output,
                                            pthreadpool_t threadpool) {
  struct pad_operator op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, element_size, value, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, num_dims, shape, before, after));
  return lutra_run_once(&op.base, (const void*[]){input, output}, threadpool);
}
