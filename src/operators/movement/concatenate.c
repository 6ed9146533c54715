// The public calls of concatenate.
#include "src/operators/movement/copy_plan.h"
#include "src/operators/movement/join.h"
#include "src/operators/movement/strided.h"

struct input {
  struct lutra_strided_tensor tensor;
  // Along the axis. The other extents are the output's.
  size_t extent;
  ptrdiff_t strides[LUTRA_MAX_DIMS];
};

struct concatenate_operator {
  struct lutra_operator base;
  struct lutra_mover mover;
  size_t element_size, input_count, axis;
  // Both have room for input_count.
  struct input* inputs;
  struct lutra_part* parts;
  struct lutra_strided_tensor output;
  ptrdiff_t output_strides[LUTRA_MAX_DIMS];
  // A row of the output is all its dimensions from the axis on. There is a part for each input that
  // is not empty. Unless all of them are rows too, only the parts' sources count.
  size_t rows;
  struct lutra_joined_rows joined;
  char* output_address;
};

static const struct lutra_family family = {.name = "a concatenate",
                                           .size = sizeof(struct concatenate_operator)};

static enum lutra_status init(struct concatenate_operator* op, size_t element_size, uint32_t flags,
                              size_t num_inputs) {
  LUTRA_RETURN_IF_ERROR(
      lutra_init_mover(&op->base, element_size, flags, lutra_movement_join_rows, &op->mover));
  if (num_inputs == 0)
    return LUTRA_FAIL(invalid_parameter, "num_inputs is 0; it must be at least 1");
  op->element_size = element_size;
  op->input_count = num_inputs;
  return lutra_status_success;
}

static enum lutra_status allocate_lists(struct concatenate_operator* op) {
  size_t size;
  if (!size_multiply_add(op->input_count, sizeof *op->inputs + sizeof *op->parts, 0, &size))
    return LUTRA_FAIL(invalid_parameter, "num_inputs is %zu; their list overflows",
                      op->input_count);
  LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &op->base.owned));
  op->inputs = op->base.owned;
  op->parts = (struct lutra_part*)(op->inputs + op->input_count);
  return lutra_status_success;
}

// This way the compiler sees that the status stays as it is.
static enum lutra_status blame_input(size_t input, enum lutra_status status) {
  if (status != lutra_status_success) lutra_blame("input", input, status);
  return status;
}

static bool is_empty(const struct input* input) { return input->tensor.footprint.span == 0; }

static enum lutra_status join_inputs(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct concatenate_operator* op = (const struct concatenate_operator*)base;
  if (op->output.footprint.span != 0)
    lutra_run_join(&op->mover, &op->joined, op->rows, op->output_address, threadpool);
  return lutra_status_success;
}

static enum lutra_status copy_inputs(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct concatenate_operator* op = (const struct concatenate_operator*)base;
  struct lutra_shape shape = base->output_shape;
  const struct lutra_part* part = op->parts;
  size_t start = 0;
  for (size_t i = 0; i < op->input_count; i++) {
    const struct input* input = &op->inputs[i];
    if (is_empty(input)) continue;
    shape.extents[op->axis] = input->extent;
    struct lutra_copy_view view;
    struct lutra_copy_plan plan;
    describe_view(&view, op->element_size, shape.rank, shape.extents, input->strides,
                  op->output_strides);
    lutra_plan_copy(&op->mover, &view, &plan);
    lutra_run_copy(&op->mover, &plan, part->source, op->output_address + start, threadpool);
    start += part++->size;
  }
  return lutra_status_success;
}

// Gives the part its size. Returns whether the input is adjacent bytes from the axis on, and has
// one stride before it.
static bool describe_part(const struct concatenate_operator* op, const struct lutra_shape* shape,
                          const struct input* input, struct lutra_part* part) {
  bool is_rows = true;
  size_t size = op->element_size, rows = 1;
  ptrdiff_t stride = 0;
  for (size_t d = shape->rank; d-- != 0;) {
    const size_t extent = d == op->axis ? input->extent : shape->extents[d];
    if (extent == 1) continue;
    if (d >= op->axis) {
      is_rows &= input->strides[d] == (ptrdiff_t)size;
      size *= extent;
    } else {
      if (rows == 1) stride = input->strides[d];
      is_rows &= continues(input->strides[d], rows, stride);
      rows *= extent;
    }
  }
  *part = (struct lutra_part){NULL, stride, size};
  return is_rows;
}

static lutra_run_fn* plan_parts(struct concatenate_operator* op, const struct lutra_shape* shape) {
  const size_t size = op->output.footprint.span;
  bool are_rows = true;
  op->joined = (struct lutra_joined_rows){.parts = op->parts,
                                          .distance = distance_of(&op->mover, size, size)};
  op->rows = count_elements(shape, 0, op->axis);
  for (size_t i = 0; i < op->input_count; i++) {
    if (is_empty(&op->inputs[i])) continue;
    struct lutra_part* part = &op->parts[op->joined.part_count++];
    are_rows &= describe_part(op, shape, &op->inputs[i], part);
    op->joined.row_size += part->size;
  }
  return are_rows ? join_inputs : copy_inputs;
}

static enum lutra_status check_fit(const struct lutra_shape* shape, const struct lutra_shape* first,
                                   size_t axis) {
  bool fits = shape->rank == first->rank;
  for (size_t d = 0; fits && d < shape->rank; d++)
    fits = d == axis || shape->extents[d] == first->extents[d];
  if (fits) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "shape is [%s] and the first input's is [%s]; they must differ only along the "
                    "axis, %zu",
                    lutra_describe_shape(shape).text, lutra_describe_shape(first).text, axis);
}

// Adds the input's extent to *length.
static enum lutra_status measure_input(size_t element_size, const struct lutra_layout* layout,
                                       const struct lutra_shape* first, size_t axis, size_t* length,
                                       struct input* input) {
  struct lutra_shape shape;
  LUTRA_RETURN_IF_ERROR(
      lutra_check_shape("num_dims", "shape", layout->num_dims, layout->shape, &shape));
  LUTRA_RETURN_IF_ERROR(check_fit(&shape, first, axis));
  input->extent = shape.extents[axis];
  if (__builtin_add_overflow(*length, input->extent, length)) {
    return LUTRA_FAIL(invalid_parameter, "the output's extent overflows: shape[%zu] is %zu", axis,
                      input->extent);
  }
  // A stride that does not fit overflows just as the largest does.
  ptrdiff_t strides[LUTRA_MAX_DIMS];
  for (size_t d = 0; layout->strides != NULL && d < shape.rank; d++)
    strides[d] = (ptrdiff_t)size_min(layout->strides[d], PTRDIFF_MAX);
  return lutra_measure_strided("the input", element_size, &shape,
                               layout->strides == NULL ? NULL : strides, input->strides,
                               &input->tensor);
}

// Checks the layouts, and gives the output's shape. Unless `inputs` is NULL, it also describes
// them.
static enum lutra_status measure_inputs(const struct concatenate_operator* op,
                                        const struct lutra_layout layouts[], size_t axis,
                                        struct lutra_shape* shape, struct input inputs[]) {
  size_t length = 0;
  for (size_t i = 0; i < op->input_count; i++) {
    struct input unkept;
    LUTRA_RETURN_IF_ERROR(blame_input(i, measure_input(op->element_size, &layouts[i], shape, axis,
                                                       &length, inputs ? &inputs[i] : &unkept)));
  }
  shape->extents[axis] = length;
  return lutra_status_success;
}

static enum lutra_status reshape(struct concatenate_operator* op,
                                 const struct lutra_layout* layouts, int32_t axis) {
  LUTRA_RETURN_IF_ERROR(check_pointer("layouts", layouts));
  struct lutra_shape shape;
  size_t index;
  LUTRA_RETURN_IF_ERROR(blame_input(
      0, lutra_check_shape("num_dims", "shape", layouts->num_dims, layouts->shape, &shape)));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&shape, axis, &index));
  // An earlier shape must last until this one is known to be good.
  const bool has_shape = op->base.stage != lutra_stage_created;
  LUTRA_RETURN_IF_ERROR(measure_inputs(op, layouts, index, &shape, has_shape ? NULL : op->inputs));
  struct lutra_strided_tensor output;
  ptrdiff_t strides[LUTRA_MAX_DIMS];
  LUTRA_RETURN_IF_ERROR(
      lutra_measure_strided("output", op->element_size, &shape, NULL, strides, &output));
  if (has_shape) LUTRA_RETURN_IF_ERROR(measure_inputs(op, layouts, index, &shape, op->inputs));
  op->output = output;
  memcpy(op->output_strides, strides, shape.rank * sizeof *strides);
  op->axis = index;
  commit_reshape(&op->base, &shape, plan_parts(op, &shape));
  return lutra_status_success;
}

static enum lutra_status check_addresses(const struct concatenate_operator* op,
                                         const void* const* inputs, const void* output) {
  LUTRA_RETURN_IF_ERROR(check_pointer("inputs", inputs));
  LUTRA_RETURN_IF_ERROR(check_address(&op->output.footprint, output));
  for (size_t i = 0; i < op->input_count; i++) {
    const struct input* input = &op->inputs[i];
    if (is_empty(input)) continue;
    LUTRA_RETURN_IF_ERROR(blame_input(
        i, lutra_check_strided_addresses(&input->tensor, inputs[i], &op->output, output)));
  }
  return lutra_status_success;
}

static enum lutra_status setup(struct concatenate_operator* op, const void* const* inputs,
                               void* output) {
  LUTRA_RETURN_IF_ERROR(check_reshaped(&op->base));
  if (op->output.footprint.span != 0) LUTRA_RETURN_IF_ERROR(check_addresses(op, inputs, output));
  struct lutra_part* part = op->parts;
  for (size_t i = 0; i < op->input_count; i++) {
    if (!is_empty(&op->inputs[i])) part++->source = inputs[i];
  }
  op->output_address = output;
  op->base.stage = lutra_stage_set_up;
  return lutra_status_success;
}

enum lutra_status lutra_create_concatenate_nd(size_t element_size, uint32_t flags,
                                              size_t num_inputs, lutra_operator_t* op_out) {
  lutra_operator_t base;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &base));
  struct concatenate_operator* op = (struct concatenate_operator*)base;
  enum lutra_status status = init(op, element_size, flags, num_inputs);
  if (status == lutra_status_success) status = allocate_lists(op);
  return lutra_publish_operator(base, status, op_out);
}

enum lutra_status lutra_reshape_concatenate_nd(lutra_operator_t op,
                                               const struct lutra_layout* layouts, int32_t axis,
                                               pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct concatenate_operator*)op, layouts, axis);
}

enum lutra_status lutra_setup_concatenate_nd(lutra_operator_t op, const void* const* inputs,
                                             void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return setup((struct concatenate_operator*)op, inputs, output);
}

enum lutra_status lutra_run_concatenate_nd(size_t element_size, uint32_t flags, size_t num_inputs,
                                           const struct lutra_layout* layouts, int32_t axis,
                                           const void* const* inputs, void* output,
                                           pthreadpool_t threadpool) {
  // Up to this many inputs take no allocation.
  enum { most_on_stack = 4 };
  struct input few_inputs[most_on_stack];
  struct lutra_part few_parts[most_on_stack];
  struct concatenate_operator op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, element_size, flags, num_inputs));
  op.inputs = few_inputs;
  op.parts = few_parts;
  if (num_inputs > most_on_stack) LUTRA_RETURN_IF_ERROR(allocate_lists(&op));
  enum lutra_status status = reshape(&op, layouts, axis);
  if (status == lutra_status_success) status = setup(&op, inputs, output);
  if (status == lutra_status_success) status = op.base.run(&op.base, threadpool);
  lutra_deallocate(op.base.owned);
  return status;
}
