// The public calls of batched matrix products.
#include "src/core/operator.h"
#include "src/operators/matmul/products.h"

enum { a_tensor, b_tensor, output_tensor, workspace_tensor, tensor_count };

struct matmul {
  struct lutra_operator base;
  // From create, by tensor.
  enum lutra_datatype datatypes[workspace_tensor];
  // From reshape.
  struct lutra_view views[output_tensor];
  struct lutra_products products;
};

static const struct lutra_tensor_role roles[] = {
    {.name = "a"}, {.name = "b"}, {"output", .is_output = true}, LUTRA_WORKSPACE_ROLE};

static void view_of(const void* owner, size_t tensor, struct lutra_view* view) {
  *view = ((const struct matmul*)owner)->views[tensor];
}

static const struct lutra_family family = {
    "a matmul", sizeof(struct matmul), {tensor_count, roles, view_of}};

static enum lutra_status init(struct matmul* op, enum lutra_datatype a, enum lutra_datatype b,
                              enum lutra_datatype output, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("a_datatype", a, lutra_floats));
  LUTRA_RETURN_IF_ERROR(check_datatype("b_datatype", b, lutra_floats));
  LUTRA_RETURN_IF_ERROR(check_datatype("output_datatype", output, lutra_floats));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  memcpy(op->datatypes, (enum lutra_datatype[]){a, b, output}, sizeof op->datatypes);
  op->base.kernel_name = float_tiles_kernel(&op->base.target, b)->name;
  return lutra_status_success;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  char* const* addresses = base->addresses;
  lutra_run_products(&((const struct matmul*)base)->products, &base->target, addresses[a_tensor],
                     addresses[b_tensor], addresses[output_tensor], addresses[workspace_tensor],
                     threadpool);
  return lutra_status_success;
}

struct operand {
  struct lutra_shape shape;
  struct lutra_view view;
  struct lutra_matrix matrix;
};

static enum lutra_status measure_operand(struct lutra_reshape* next, size_t tensor,
                                         size_t element_size,
                                         const struct lutra_signed_layout* layout,
                                         struct operand* operand) {
  static const char* const names[][3] = {{"a_layout", "a_layout->num_dims", "a_layout->shape"},
                                         {"b_layout", "b_layout->num_dims", "b_layout->shape"}};
  struct lutra_shape* shape = &operand->shape;
  ptrdiff_t* strides = operand->view.strides;
  LUTRA_RETURN_IF_ERROR(check_pointer(names[tensor][0], layout));
  LUTRA_RETURN_IF_ERROR(lutra_check_shape(names[tensor][1], names[tensor][2], layout->num_dims,
                                          layout->shape, shape));
  if (shape->rank < 2)
    return LUTRA_FAIL(invalid_parameter, "%s is %zu; a matrix has at least 2", names[tensor][1],
                      shape->rank);
  LUTRA_RETURN_IF_ERROR(measure_strides(next, tensor, element_size, shape,
                                        (struct lutra_given_strides){.with_sign = layout->strides},
                                        strides));
  if (is_empty_tensor(next, tensor)) memset(strides, 0, sizeof operand->view.strides);
  loop_over_shape(&operand->view.loops, shape);
  operand->matrix = (struct lutra_matrix){extent_from_end(shape, 1), extent_from_end(shape, 0),
                                          element_size, strides[1], strides[0]};
  return lutra_status_success;
}

static enum lutra_status find_output_shape(const struct operand* a, const struct operand* b,
                                           struct lutra_shape* batch, struct lutra_shape* output) {
  if (a->matrix.columns != b->matrix.rows) {
    return LUTRA_FAIL(invalid_parameter,
                      "a is [%s] and b is [%s]; a must have as many columns as b has rows",
                      lutra_describe_shape(&a->shape).text, lutra_describe_shape(&b->shape).text);
  }
  struct lutra_shape batches[] = {a->shape, b->shape};
  batches[0].rank -= 2;
  batches[1].rank -= 2;
  LUTRA_RETURN_IF_ERROR(
      lutra_broadcast_shapes("a's batch", &batches[0], "b's batch", &batches[1], batch));
  *output = *batch;
  output->extents[output->rank++] = a->matrix.rows;
  output->extents[output->rank++] = b->matrix.columns;
  return lutra_status_success;
}

static enum lutra_status reshape(struct matmul* op, const struct lutra_signed_layout* a_layout,
                                 const struct lutra_signed_layout* b_layout,
                                 pthreadpool_t threadpool) {
  const enum lutra_datatype* types = op->datatypes;
  struct lutra_reshape next;
  struct operand a, b;
  struct lutra_shape batch, shape;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_operand(&next, a_tensor, size_of(types[a_tensor]), a_layout, &a));
  LUTRA_RETURN_IF_ERROR(measure_operand(&next, b_tensor, size_of(types[b_tensor]), b_layout, &b));
  LUTRA_RETURN_IF_ERROR(find_output_shape(&a, &b, &batch, &shape));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, size_of(types[output_tensor]), &shape));
  if (!is_empty_tensor(&next, output_tensor)) {
    struct lutra_products products = {types[a_tensor], types[b_tensor], types[output_tensor],
                                      a.matrix, .b = b.matrix};
    loop_over_shape(&products.batch, &batch);
    memcpy(products.batch_strides[0], a.view.strides + 2, batch.rank * sizeof(ptrdiff_t));
    memcpy(products.batch_strides[1], b.view.strides + 2, batch.rank * sizeof(ptrdiff_t));
    LUTRA_RETURN_IF_ERROR(
        lutra_plan_products(&products, &op->base.target, threadpool, &next.workspace_size));
    op->products = products;
  }
  op->views[a_tensor] = a.view;
  op->views[b_tensor] = b.view;
  lutra_commit_reshape(&next, &shape, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_matmul_nd(enum lutra_datatype a_datatype,
                                         enum lutra_datatype b_datatype,
                                         enum lutra_datatype output_datatype, uint32_t flags,
                                         lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(
      op, init((struct matmul*)op, a_datatype, b_datatype, output_datatype, flags), op_out);
}

enum lutra_status lutra_reshape_matmul_nd(lutra_operator_t op,
                                          const struct lutra_signed_layout* a_layout,
                                          const struct lutra_signed_layout* b_layout,
                                          size_t* workspace_size, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  return report_workspace(op, reshape((struct matmul*)op, a_layout, b_layout, threadpool),
                          workspace_size);
}

enum lutra_status lutra_setup_matmul_nd(lutra_operator_t op, void* workspace, const void* a,
                                        const void* b, void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){a, b, output, workspace});
}

enum lutra_status lutra_run_matmul_nd(enum lutra_datatype a_datatype,
                                      enum lutra_datatype b_datatype,
                                      enum lutra_datatype output_datatype, uint32_t flags,
                                      const struct lutra_signed_layout* a_layout,
                                      const struct lutra_signed_layout* b_layout, const void* a,
                                      const void* b, void* output, pthreadpool_t threadpool) {
  struct matmul op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, a_datatype, b_datatype, output_datatype, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, a_layout, b_layout, threadpool));
  return lutra_run_once(&op.base, (const void*[]){a, b, output, NULL}, threadpool);
}
