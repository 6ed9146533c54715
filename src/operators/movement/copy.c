// The public calls of copy and of transpose, which is a copy with the input's strides permuted.
#include "src/operators/movement/copy_plan.h"

struct copy_operator {
  struct lutra_operator base;
  struct lutra_mover mover;
  // As the caller has it.
  struct lutra_copy_view view;
  struct lutra_copy_plan plan;
};

static void view_of(const void* owner, size_t tensor, struct lutra_view* view) {
  const struct copy_operator* op = owner;
  view->loops = op->view.loops;
  memcpy(view->strides, op->view.strides[tensor], sizeof view->strides);
}

static const struct lutra_tensor_role roles[lutra_copy_operands] = {{.name = "input"},
                                                                    {"output", .is_output = true}};

static const struct lutra_family copy_family = {
    "a copy", sizeof(struct copy_operator), {lutra_copy_operands, roles, view_of}};
static const struct lutra_family transpose_family = {
    "a transpose", sizeof(struct copy_operator), {lutra_copy_operands, roles, NULL}};

static enum lutra_status init(struct copy_operator* op, size_t element_size, uint32_t flags) {
  op->view.element_size = element_size;
  return lutra_init_mover(&op->base, element_size, flags, lutra_movement_move_rows, &op->mover);
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct copy_operator* op = (const struct copy_operator*)base;
  lutra_run_copy(&op->mover, &op->plan, base->addresses[lutra_copy_source],
                 base->addresses[lutra_copy_destination], threadpool);
  return lutra_status_success;
}

// The input has been measured, and `from` has its strides along the output's dimensions.
static enum lutra_status reshape_output(struct lutra_reshape* next, const ptrdiff_t from[],
                                        const struct lutra_shape* shape,
                                        const ptrdiff_t output_strides[]) {
  struct copy_operator* op = (struct copy_operator*)next->op;
  ptrdiff_t to[LUTRA_MAX_DIMS];
  LUTRA_RETURN_IF_ERROR(measure_strides(next, lutra_copy_destination, op->view.element_size, shape,
                                        (struct lutra_given_strides){NULL, output_strides}, to));
  loop_over_shape(&op->view.loops, shape);
  memcpy(op->view.strides[lutra_copy_source], from, sizeof to);
  memcpy(op->view.strides[lutra_copy_destination], to, sizeof to);
  if (!is_empty_tensor(next, lutra_copy_destination))
    lutra_plan_copy(&op->mover, &op->view, &op->plan);
  lutra_commit_reshape(next, shape, run);
  return lutra_status_success;
}

static enum lutra_status reshape_copy(struct copy_operator* op, size_t num_dims,
                                      const size_t* extents, const ptrdiff_t* input_strides,
                                      const ptrdiff_t* output_strides) {
  struct lutra_shape shape;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, extents, &shape));
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  ptrdiff_t from[LUTRA_MAX_DIMS];
  LUTRA_RETURN_IF_ERROR(measure_strides(&next, lutra_copy_source, op->view.element_size, &shape,
                                        (struct lutra_given_strides){NULL, input_strides}, from));
  return reshape_output(&next, from, &shape, output_strides);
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
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, extents, &shape));
  LUTRA_RETURN_IF_ERROR(check_permutation(num_dims, permutation));
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  ptrdiff_t strides[LUTRA_MAX_DIMS], from[LUTRA_MAX_DIMS] = {0};
  LUTRA_RETURN_IF_ERROR(measure_strides(&next, lutra_copy_source, op->view.element_size, &shape,
                                        (struct lutra_given_strides){NULL, NULL}, strides));
  permuted.rank = shape.rank;
  for (size_t d = 0; d < shape.rank; d++) {
    permuted.extents[d] = shape.extents[permutation[d]];
    from[shape.rank - 1 - d] = strides[shape.rank - 1 - permutation[d]];
  }
  return reshape_output(&next, from, &permuted, NULL);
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
  return lutra_setup_operator(op, &copy_family, (const void* const[]){input, output});
}

enum lutra_status lutra_run_copy_nd(size_t element_size, uint32_t flags, size_t num_dims,
                                    const size_t* shape, const ptrdiff_t* input_strides,
                                    const ptrdiff_t* output_strides, const void* input,
                                    void* output, pthreadpool_t threadpool) {
  struct copy_operator op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &copy_family));
  LUTRA_RETURN_IF_ERROR(init(&op, element_size, flags));
  LUTRA_RETURN_IF_ERROR(reshape_copy(&op, num_dims, shape, input_strides, output_strides));
  return lutra_run_once(&op.base, (const void*[]){input, output}, threadpool);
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
  return lutra_setup_operator(op, &transpose_family, (const void* const[]){input, output});
}

enum lutra_status lutra_run_transpose_nd(size_t element_size, uint32_t flags, size_t num_dims,
                                         const size_t* shape, const size_t* permutation,
                                         const void* input, void* output,
                                         pthreadpool_t threadpool) {
  struct copy_operator op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &transpose_family));
  LUTRA_RETURN_IF_ERROR(init(&op, element_size, flags));
  LUTRA_RETURN_IF_ERROR(reshape_transpose(&op, num_dims, shape, permutation));
  return lutra_run_once(&op.base, (const void*[]){input, output}, threadpool);
}
