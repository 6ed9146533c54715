// The public calls of concatenate.
#include "src/operators/movement/copy_plan.h"
#include "src/operators/movement/join.h"

struct input {
  struct lutra_tensor tensor;
  struct lutra_view view;
};

struct concatenate_operator {
  struct lutra_operator base;
  struct lutra_mover mover;
  size_t element_size, input_count;
  // Both have room for input_count.
  struct input* inputs;
  struct lutra_part* parts;
  ptrdiff_t output_strides[LUTRA_MAX_DIMS];
  // A row of the output is all its dimensions from the axis on. There is a part for each input that
  // is not empty. Unless all of them are rows too, only the parts' sources count.
  size_t rows;
  struct lutra_joined_rows joined;
};

static const struct lutra_tensor_role roles[] = {{.name = "the input"},
                                                 {"output", .is_output = true}};

static void view_of_input(const void* owner, size_t tensor, struct lutra_view* view) {
  (void)tensor;
  *view = ((const struct input*)owner)->view;
}

// There may be any number of inputs, so the family lists only the output, and each input is checked
// in a pair with it.
static const struct lutra_tensor_list pair = {2, roles, view_of_input};
static const struct lutra_family family = {
    "a concatenate", sizeof(struct concatenate_operator), {1, roles + 1, NULL}};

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

// As lutra_blame, but so that the compiler sees which status comes back.
static enum lutra_status blame_input(size_t input, enum lutra_status status) {
  if (status != lutra_status_success) lutra_blame("input", input, status);
  return status;
}

static bool is_empty(const struct input* input) { return input->tensor.span == 0; }

static enum lutra_status join_inputs(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct concatenate_operator* op = (const struct concatenate_operator*)base;
  lutra_run_join(&op->mover, &op->joined, op->rows, base->addresses[0], threadpool);
  return lutra_status_success;
}

static enum lutra_status copy_inputs(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct concatenate_operator* op = (const struct concatenate_operator*)base;
  const struct lutra_part* part = op->parts;
  char* destination = base->addresses[0];
  for (size_t i = 0; i < op->input_count; i++) {
    const struct input* input = &op->inputs[i];
    if (is_empty(input)) continue;
    struct lutra_copy_view view = {.element_size = op->element_size, .loops = input->view.loops};
    memcpy(view.strides[lutra_copy_source], input->view.strides, sizeof *view.strides);
    memcpy(view.strides[lutra_copy_destination], op->output_strides, sizeof *view.strides);
    struct lutra_copy_plan plan;
    lutra_plan_copy(&op->mover, &view, &plan);
    lutra_run_copy(&op->mover, &plan, part->source, destination, threadpool);
    destination += part++->size;
  }
  return lutra_status_success;
}

// A row is the input's first `row_rank` dimensions. Returns whether it is adjacent bytes, and the
// rows are evenly spaced.
static bool describe_part(const struct input* input, size_t row_rank, struct lutra_part* part) {
  const size_t element_size = input->tensor.element_size;
  size_t size = element_size;
  for (size_t d = 0; d < row_rank; d++) size *= input->view.loops.extents[d];
  *part = (struct lutra_part){NULL, (ptrdiff_t)size, size};
  if (!input->tensor.has_strides) return true;
  struct lutra_view row = input->view, rows = input->view;
  row.loops.rank = row_rank;
  for (size_t d = 0; d < row_rank; d++) rows.loops.extents[d] = 1;
  merge_dimensions(&row.loops, 1, &row.strides);
  merge_dimensions(&rows.loops, 1, &rows.strides);
  part->stride = rows.strides[0];
  return rows.loops.rank <= 1 &&
         (row.loops.rank == 0 ||
          (row.loops.rank == 1 && row.strides[0] == (ptrdiff_t)element_size));
}

static lutra_run_fn* plan_parts(struct concatenate_operator* op, const struct lutra_shape* shape,
                                size_t axis, size_t size) {
  bool are_rows = true;
  op->joined = (struct lutra_joined_rows){.parts = op->parts,
                                          .distance = distance_of(&op->mover, size, size)};
  op->rows = count_elements(shape, 0, axis);
  for (size_t i = 0; i < op->input_count; i++) {
    if (is_empty(&op->inputs[i])) continue;
    struct lutra_part* part = &op->parts[op->joined.part_count++];
    are_rows &= describe_part(&op->inputs[i], shape->rank - axis, part);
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
  if (__builtin_add_overflow(*length, shape.extents[axis], length)) {
    return LUTRA_FAIL(invalid_parameter, "the output's extent overflows: shape[%zu] is %zu", axis,
                      shape.extents[axis]);
  }
  loop_over_shape(&input->view.loops, &shape);
  return lutra_measure_strides(roles, element_size, &shape,
                               (struct lutra_given_strides){.plain = layout->strides},
                               input->view.strides, &input->tensor);
}

// Checks the layouts, and gives the output's shape. Unless `inputs` is NULL, it also describes
// them.
static enum lutra_status measure_inputs(const struct concatenate_operator* op,
                                        const struct lutra_layout layouts[], size_t axis,
                                        struct lutra_shape* shape, struct input inputs[]) {
  size_t length = 0;
  for (size_t i = 0; i < op->input_count; i++) {
    struct input unused;
    LUTRA_RETURN_IF_ERROR(blame_input(i, measure_input(op->element_size, &layouts[i], shape, axis,
                                                       &length, inputs ? &inputs[i] : &unused)));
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
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  ptrdiff_t strides[LUTRA_MAX_DIMS];
  LUTRA_RETURN_IF_ERROR(measure_strides(&next, 0, op->element_size, &shape,
                                        (struct lutra_given_strides){NULL, NULL}, strides));
  if (has_shape) LUTRA_RETURN_IF_ERROR(measure_inputs(op, layouts, index, &shape, op->inputs));
  memcpy(op->output_strides, strides, sizeof strides);
  lutra_commit_reshape(&next, &shape, plan_parts(op, &shape, index, next.tensors[0].span));
  return lutra_status_success;
}

static enum lutra_status check_inputs(const struct concatenate_operator* op,
                                      const void* const* inputs, const void* output) {
  LUTRA_RETURN_IF_ERROR(check_pointer("inputs", inputs));
  // Alone first, so that no input is blamed for it.
  LUTRA_RETURN_IF_ERROR(lutra_check_tensors(&family.tensors, NULL, op->base.tensors, &output));
  for (size_t i = 0; i < op->input_count; i++) {
    const struct lutra_tensor tensors[] = {op->inputs[i].tensor, op->base.tensors[0]};
    LUTRA_RETURN_IF_ERROR(
        blame_input(i, lutra_check_tensors(&pair, &op->inputs[i], tensors,
                                           (const void* const[]){inputs[i], output})));
  }
  return lutra_status_success;
}

static enum lutra_status setup(struct concatenate_operator* op, const void* const* inputs,
                               void* output) {
  LUTRA_RETURN_IF_ERROR(check_reshaped(&op->base));
  if (op->base.tensors[0].span != 0) LUTRA_RETURN_IF_ERROR(check_inputs(op, inputs, output));
  struct lutra_part* part = op->parts;
  for (size_t i = 0; i < op->input_count; i++) {
    if (!is_empty(&op->inputs[i])) part++->source = inputs[i];
  }
  return lutra_setup_operator(&op->base, &family, (const void* const[]){output});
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
