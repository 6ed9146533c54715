// The public calls of constant pad, and of pad in any mode.
#include "src/operators/movement/pad_plan.h"
#include "src/operators/movement/pad_segments.h"

enum { input_tensor, output_tensor, tensor_count };

struct pad_operator {
  struct lutra_operator base;
  struct lutra_mover mover;
  size_t element_size;
  enum lutra_pad_mode mode;
  // The first is for a constant pad that cuts nothing off, and the second for any other.
  struct lutra_pad_plan plan;
  struct lutra_segmented_pad segments;
};

static const struct lutra_tensor_role roles[tensor_count] = {{.name = "input"},
                                                             {"output", .is_output = true}};

static const struct lutra_family constant_family = {
    "a constant pad", sizeof(struct pad_operator), {tensor_count, roles, NULL}};

static const struct lutra_family family = {
    "a pad", sizeof(struct pad_operator), {tensor_count, roles, NULL}};

static const char* const mode_names[] = {[lutra_pad_mode_constant] = "constant",
                                         [lutra_pad_mode_reflect] = "reflect",
                                         [lutra_pad_mode_edge] = "edge",
                                         [lutra_pad_mode_wrap] = "wrap"};

const char* lutra_pad_mode_name(enum lutra_pad_mode mode) {
  return name_among(LUTRA_NAMES(mode_names), mode);
}

static enum lutra_status init(struct pad_operator* op, enum lutra_pad_mode mode,
                              size_t element_size, const void* value, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("mode", mode, LUTRA_NAMES(mode_names)));
  const bool is_constant = mode == lutra_pad_mode_constant;
  LUTRA_RETURN_IF_ERROR(lutra_init_mover(
      &op->base, element_size, flags,
      is_constant ? lutra_movement_pad_rows : lutra_movement_move_rows, &op->mover));
  if (is_constant) LUTRA_RETURN_IF_ERROR(check_pointer("value", value));
  op->element_size = element_size;
  op->mode = mode;
  op->plan.padding = is_constant ? repeat_in_word(value, element_size) : 0;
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

static enum lutra_status run_segments(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct pad_operator* op = (const struct pad_operator*)base;
  lutra_run_segmented_pad(&op->mover, &op->segments, base->addresses[input_tensor],
                          base->addresses[output_tensor], threadpool);
  return lutra_status_success;
}

// Splits the signed counts into what they cut off and what they add.
static enum lutra_status read_counts(size_t d, size_t extent, ptrdiff_t before, ptrdiff_t after,
                                     struct lutra_pad_axis* axis) {
  const size_t first = before < 0 ? magnitude(before) : 0, last = after < 0 ? magnitude(after) : 0;
  if (first > extent || last > extent - first) {
    return LUTRA_FAIL(invalid_parameter,
                      "before[%zu] is %td and after[%zu] is %td; they must cut off at most the "
                      "%zu elements that there are",
                      d, before, d, after, extent);
  }
  *axis = (struct lutra_pad_axis){.extent = extent,
                                  .first = first,
                                  .kept = extent - first - last,
                                  .before = before < 0 ? 0 : (size_t)before,
                                  .after = after < 0 ? 0 : (size_t)after};
  return lutra_status_success;
}

static enum lutra_status check_repeatable(enum lutra_pad_mode mode, size_t rank,
                                          const struct lutra_pad_axis axes[]) {
  for (size_t d = 0; d < rank && mode != lutra_pad_mode_constant; d++) {
    if ((mode == lutra_pad_mode_wrap ? axes[d].kept : axes[d].extent) != 0) continue;
    return LUTRA_FAIL(invalid_parameter,
                      "dimension %zu has no element left, and mode %s needs one to repeat", d,
                      mode_names[mode]);
  }
  return lutra_status_success;
}

static enum lutra_status reshape_signed(struct pad_operator* op, size_t num_dims,
                                        const size_t* shape, const ptrdiff_t* before,
                                        const ptrdiff_t* after) {
  struct lutra_shape input, kept, output;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, shape, &input));
  if (num_dims != 0) LUTRA_RETURN_IF_ERROR(check_pointer("before", before));
  if (num_dims != 0) LUTRA_RETURN_IF_ERROR(check_pointer("after", after));
  struct lutra_pad_axis axes[LUTRA_MAX_DIMS];
  size_t leading[LUTRA_MAX_DIMS] = {0}, trailing[LUTRA_MAX_DIMS] = {0};
  bool adds = false, cuts = false;
  kept.rank = num_dims;
  for (size_t d = 0; d < num_dims; d++) {
    LUTRA_RETURN_IF_ERROR(read_counts(d, shape[d], before[d], after[d], &axes[d]));
    kept.extents[d] = axes[d].kept, leading[d] = axes[d].before, trailing[d] = axes[d].after;
    adds |= (leading[d] | trailing[d]) != 0;
    cuts |= axes[d].kept != shape[d];
  }
  if (!cuts && (op->mode == lutra_pad_mode_constant || !adds))
    return reshape(op, num_dims, shape, leading, trailing);
  LUTRA_RETURN_IF_ERROR(shape_output(&kept, leading, trailing, &output));
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, op->element_size, &input));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, op->element_size, &output));
  if (!is_empty_tensor(&next, output_tensor)) {
    LUTRA_RETURN_IF_ERROR(check_repeatable(op->mode, num_dims, axes));
    lutra_plan_segmented_pad(op->mode, op->element_size, op->plan.padding, num_dims, axes,
                             &op->segments);
  }
  lutra_commit_reshape(&next, &output, run_segments);
  return lutra_status_success;
}

enum lutra_status lutra_create_constant_pad_nd(size_t element_size, const void* value,
                                               uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&constant_family, &op));
  return lutra_publish_operator(
      op, init((struct pad_operator*)op, lutra_pad_mode_constant, element_size, value, flags),
      op_out);
}

enum lutra_status lutra_reshape_constant_pad_nd(lutra_operator_t op, size_t num_dims,
                                                const size_t* shape, const size_t* before,
                                                const size_t* after, pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &constant_family));
  return reshape((struct pad_operator*)op, num_dims, shape, before, after);
}

enum lutra_status lutra_setup_constant_pad_nd(lutra_operator_t op, const void* input,
                                              void* output) {
  return lutra_setup_operator(op, &constant_family, (const void* const[]){input, output});
}

enum lutra_status lutra_run_constant_pad_nd(size_t element_size, const void* value, uint32_t flags,
                                            size_t num_dims, const size_t* shape,
                                            const size_t* before, const size_t* after,
                                            const void* input, void* output,
                                            pthreadpool_t threadpool) {
  struct pad_operator op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &constant_family));
  LUTRA_RETURN_IF_ERROR(init(&op, lutra_pad_mode_constant, element_size, value, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, num_dims, shape, before, after));
  return lutra_run_once(&op.base, (const void*[]){input, output}, threadpool);
}

enum lutra_status lutra_create_pad_nd(enum lutra_pad_mode mode, size_t element_size,
                                      const void* value, uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(
      op, init((struct pad_operator*)op, mode, element_size, value, flags), op_out);
}

enum lutra_status lutra_reshape_pad_nd(lutra_operator_t op, size_t num_dims, const size_t* shape,
                                       const ptrdiff_t* before, const ptrdiff_t* after,
                                       pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape_signed((struct pad_operator*)op, num_dims, shape, before, after);
}

enum lutra_status lutra_setup_pad_nd(lutra_operator_t op, const void* input, void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){input, output});
}

enum lutra_status lutra_run_pad_nd(enum lutra_pad_mode mode, size_t element_size, const void* value,
                                   uint32_t flags, size_t num_dims, const size_t* shape,
                                   const ptrdiff_t* before, const ptrdiff_t* after,
                                   const void* input, void* output, pthreadpool_t threadpool) {
  struct pad_operator op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, mode, element_size, value, flags));
  LUTRA_RETURN_IF_ERROR(reshape_signed(&op, num_dims, shape, before, after));
  return lutra_run_once(&op.base, (const void*[]){input, output}, threadpool);
}
