// The public calls of copy and of transpose, which is a copy with the input's strides permuted.
#include "src/operators/movement/copy_plan.h"
#include "src/operators/movement/strided.h"

struct copy_operator {
  struct lutra_operator base;
  struct lutra_mover mover;
  size_t element_size;
  struct lutra_strided_tensor input, output;
  struct lutra_copy_plan plan;
  const void* input_address;
  void* output_address;
};

static const struct lutra_family copy_family = {.name = "a copy",
                                                .size = sizeof(struct copy_operator)};
static const struct lutra_family transpose_family = {.name = "a transpose",
                                                     .size = sizeof(struct copy_operator)};

static enum lutra_status init(struct copy_operator* op, size_t element_size, uint32_t flags) {
  op->element_size = element_size;
  return lutra_init_mover(&op->base, element_size, flags, lutra_movement_move_rows, &op->mover);
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct copy_operator* op = (const struct copy_operator*)base;
  lutra_run_copy(&op->mover, &op->plan, op->input_address, op->output_address, threadpool);
  return lutra_status_success;
}

static enum lutra_status check_distinct(const struct lutra_shape* shape, const ptrdiff_t strides[],
                                        const struct lutra_strided_tensor* output) {
  if (strides == NULL || output->footprint.span == 0) return lutra_status_success;
  for (size_t d = 0; d < shape->rank; d++) {
    if (strides[d] != 0 || shape->extents[d] == 1) continue;
    return LUTRA_FAIL(invalid_parameter,
                      "output_strides[%zu] is 0, so the output overlaps itself; only an input may "
                      "repeat its elements",
                      d);
  }
  if (lutra_is_lattice_distinct(&output->lattice)) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "output_strides let the output overlap itself; each must step past all that "
                    "the smaller ones reach");
}

// `from` has the input's strides in bytes, in the order of the output's dimensions.
static enum lutra_status reshape_output(struct copy_operator* op,
                                        const struct lutra_strided_tensor* input,
                                        const ptrdiff_t from[], const struct lutra_shape* shape,
                                        const ptrdiff_t output_strides[]) {
  struct lutra_strided_tensor output;
  ptrdiff_t to[LUTRA_MAX_DIMS];
  LUTRA_RETURN_IF_ERROR(
      lutra_measure_strided("output", op->element_size, shape, output_strides, to, &output));
  LUTRA_RETURN_IF_ERROR(check_distinct(shape, output_strides, &output));
  op->input = *input;
  op->output = output;
  struct lutra_copy_view view;
  describe_view(&view, op->element_size, shape->rank, shape->extents, from, to);
  lutra_plan_copy(&op->mover, &view, &op->plan);
  commit_reshape(&op->base, shape, run);
  return lutra_status_success;
}

static enum lutra_status reshape_copy(struct copy_operator* op, size_t num_dims,
                                      const size_t* extents, const ptrdiff_t* input_strides,
                                      const ptrdiff_t* output_strides) {
  struct lutra_shape shape;
  struct lutra_strided_tensor input;
  ptrdiff_t from[LUTRA_MAX_DIMS];
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, extents, &shape));
  LUTRA_RETURN_IF_ERROR(
      lutra_measure_strided("input", op->element_size, &shape, input_strides, from, &input));
  return reshape_output(op, &input, from, &shape, output_strides);
}

static enum lutra_status check_permutation(size_t rank, const size_t permutation[]) {
  if (rank != 0) LUTRA_RETURN_IF_ERROR(check_pointer("permutation", permutation));
  for (size_t d = 0; d < rank; d++) {
    if (permutation[d] >= rank) {
      return LUTRA_FAIL(invalid_parameter,
                        "permutation[%zu] is %zu; it must be below num_dims, %zu", d,
                        permutation[d], rank);
    }
    for (size_t earlier = 0; earlier < d; earlier++) {
      if (permutation[earlier] != permutation[d]) continue;
      return LUTRA_FAIL(invalid_parameter,
                        "permutation[%zu] and permutation[%zu] are both %zu; each dimension must "
                        "appear once",
                        earlier, d, permutation[d]);
    }
  }
  return lutra_status_success;
}

static enum lutra_status reshape_transpose(struct copy_operator* op, size_t num_dims,
                                           const size_t* extents, const size_t* permutation) {
  struct lutra_shape shape, permuted;
  struct lutra_strided_tensor input;
  ptrdiff_t strides[LUTRA_MAX_DIMS], from[LUTRA_MAX_DIMS];
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, extents, &shape));
  LUTRA_RETURN_IF_ERROR(check_permutation(num_dims, permutation));
  LUTRA_RETURN_IF_ERROR(
      lutra_measure_strided("input", op->element_size, &shape, NULL, strides, &input));
  permuted.rank = shape.rank;
  for (size_t d = 0; d < shape.rank; d++) {
    permuted.extents[d] = shape.extents[permutation[d]];
    from[d] = strides[permutation[d]];
  }
  return reshape_output(op, &input, from, &permuted, NULL);
}

static enum lutra_status setup(struct copy_operator* op, const void* input, void* output) {
  LUTRA_RETURN_IF_ERROR(check_reshaped(&op->base));
  if (op->output.footprint.span != 0)
    LUTRA_RETURN_IF_ERROR(lutra_check_strided_addresses(&op->input, input, &op->output, output));
  op->input_address = input;
  op->output_address = output;
  op->base.stage = lutra_stage_set_up;
  return lutra_status_success;
}

static enum lutra_status create(const struct lutra_family* family, size_t element_size,
                                uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(family, &op));
  return lutra_publish_operator(op, init((struct copy_operator*)op, element_size, flags), op_out);
}

enum lutra_status lutra_create_copy_nd(size_t element_size, uint32_t flags,
                                       lutra_operator_t* op_out) {
  return create(&copy_family, element_size, flags, op_out);
}

enum lutra_status lutra_reshape_copy_nd(lutra_operator_t op, size_t num_dims, const size_t* shape,
                                        const ptrdiff_t* input_strides,
                                        const ptrdiff_t* output_strides, pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &copy_family));
  return reshape_copy((struct copy_operator*)op, num_dims, shape, input_strides, output_strides);
}

enum lutra_status lutra_setup_copy_nd(lutra_operator_t op, const void* input, void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &copy_family));
  return setup((struct copy_operator*)op, input, output);
}

enum lutra_status lutra_run_copy_nd(size_t element_size, uint32_t flags, size_t num_dims,
                                    const size_t* shape, const ptrdiff_t* input_strides,
                                    const ptrdiff_t* output_strides, const void* input,
                                    void* output, pthreadpool_t threadpool) {
  struct copy_operator op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &copy_family));
  LUTRA_RETURN_IF_ERROR(init(&op, element_size, flags));
  LUTRA_RETURN_IF_ERROR(reshape_copy(&op, num_dims, shape, input_strides, output_strides));
  LUTRA_RETURN_IF_ERROR(setup(&op, input, output));
  return run(&op.base, threadpool);
}

enum lutra_status lutra_create_transpose_nd(size_t element_size, uint32_t flags,
                                            lutra_operator_t* op_out) {
  return create(&transpose_family, element_size, flags, op_out);
}

enum lutra_status lutra_reshape_transpose_nd(lutra_operator_t op, size_t num_dims,
                                             const size_t* shape, const size_t* permutation,
                                             pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &transpose_family));
  return reshape_transpose((struct copy_operator*)op, num_dims, shape, permutation);
}

enum lutra_status lutra_setup_transpose_nd(lutra_operator_t op, const void* input, void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &transpose_family));
  return setup((struct copy_operator*)op, input, output);
}

enum lutra_status lutra_run_transpose_nd(size_t element_size, uint32_t flags, size_t num_dims,
                                         const size_t* shape, const size_t* permutation,
                                         const void* input, void* output,
                                         pthreadpool_t threadpool) {
  struct copy_operator op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &transpose_family));
  LUTRA_RETURN_IF_ERROR(init(&op, element_size, flags));
  LUTRA_RETURN_IF_ERROR(reshape_transpose(&op, num_dims, shape, permutation));
  LUTRA_RETURN_IF_ERROR(setup(&op, input, output));
  return run(&op.base, threadpool);
}
