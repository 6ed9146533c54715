// The public calls of sort, argsort and topk.
#include "src/datatype.h"
#include "src/operator.h"
#include "src/ordering/index_type.h"

enum { input_tensor, values_tensor, indices_tensor, workspace_tensor, tensor_count };

static enum lutra_status init(struct lutra_operator* op, enum lutra_family family,
                              enum lutra_datatype datatype, enum lutra_datatype index_datatype,
                              enum lutra_order order, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(begin_operator(op, family));
  LUTRA_RETURN_IF_ERROR(check_element_type("datatype", datatype));
  if (family == lutra_family_argsort || index_datatype != lutra_datatype_invalid)
    LUTRA_RETURN_IF_ERROR(check_index_type(index_datatype));
  if (order != lutra_order_ascending && order != lutra_order_descending) {
    return LUTRA_FAIL(invalid_parameter, "order is %d; it must be ascending or descending",
                      (int)order);
  }
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  struct lutra_ordering* ordering = &op->ordering;
  ordering->is_stable = family != lutra_family_sort;
  ordering->has_values = family != lutra_family_argsort;
  ordering->index_datatype = index_datatype;
  lutra_choose_keys(&ordering->keys, datatype, order == lutra_order_descending,
                    ordering->is_stable);
  op->kernel_name =
      (ordering->is_stable ? best_kernels()->argsort_short : best_kernels()->sort_short).name;
  return lutra_status_success;
}

static enum lutra_status create(enum lutra_family family, enum lutra_datatype datatype,
                                enum lutra_datatype index_datatype, enum lutra_order order,
                                uint32_t flags, lutra_operator_t* op_out) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init(&op, family, datatype, index_datatype, order, flags));
  return lutra_publish_operator(&op, op_out);
}

static enum lutra_status run(const struct lutra_operator* op, pthreadpool_t threadpool) {
  if (op->footprints[input_tensor].span != 0) lutra_run_ordering(&op->ordering, threadpool);
  return lutra_status_success;
}

static enum lutra_status measure(const struct lutra_operator* op, const struct lutra_shape* input,
                                 const struct lutra_shape* output,
                                 struct lutra_footprint footprints[]) {
  const size_t size = op->ordering.keys.element_size;
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint("input", size, input, &footprints[input_tensor]));
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint(op->family == lutra_family_sort ? "output" : "values",
                                              size, output, &footprints[values_tensor]));
  return lutra_dense_footprint("indices", size_of(op->ordering.index_datatype), output,
                               &footprints[indices_tensor]);
}

static enum lutra_status reshape(struct lutra_operator* op, enum lutra_family family,
                                 size_t num_dims, const size_t* shape, int32_t axis, size_t k,
                                 size_t* workspace_size, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  struct lutra_shape input;
  size_t index;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, shape, &input));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&input, axis, &index));
  const size_t length = shape[index];
  if (k > length) {
    return LUTRA_FAIL(invalid_parameter, "k is %zu; it must be at most the axis's %zu elements", k,
                      length);
  }
  struct lutra_shape output = input;
  if (k != 0) output.extents[index] = k;
  struct lutra_footprint footprints[tensor_count];
  LUTRA_RETURN_IF_ERROR(measure(op, &input, &output, footprints));
  struct lutra_ordering ordering = op->ordering;
  ordering.plan = (struct lutra_ordering_plan){.outer = count_elements(&input, 0, index),
                                               .length = length,
                                               .inner = count_elements(&input, index + 1, num_dims),
                                               .kept = output.extents[index]};
  if (footprints[input_tensor].span != 0) {
    LUTRA_RETURN_IF_ERROR(check_index_range(ordering.index_datatype, length - 1));
    LUTRA_RETURN_IF_ERROR(lutra_plan_ordering(&ordering, threadpool));
  }
  *workspace_size = ordering.plan.workspace_size;
  footprints[workspace_tensor] = (struct lutra_footprint){"workspace", 1, *workspace_size};
  op->ordering.plan = ordering.plan;
  commit_reshape(op, tensor_count, footprints, &output, run);
  return lutra_status_success;
}

static enum lutra_status check_topk_outputs(const struct lutra_operator* op, const void* values,
                                            const void* indices) {
  if (values == NULL && indices == NULL)
    return LUTRA_FAIL(invalid_parameter, "values and indices are both NULL; topk needs one");
  if (indices != NULL && op->ordering.index_datatype == lutra_datatype_invalid) {
    return LUTRA_FAIL(invalid_parameter,
                      "indices is given, but index_datatype is invalid; it must be int32, int64, "
                      "fp32 or fp64");
  }
  return lutra_status_success;
}

static enum lutra_status setup(struct lutra_operator* op, enum lutra_family family, void* workspace,
                               const void* input, void* values, void* indices) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, family));
  LUTRA_RETURN_IF_ERROR(check_reshaped(op));
  if (op->footprints[input_tensor].span != 0) {
    if (family == lutra_family_topk) LUTRA_RETURN_IF_ERROR(check_topk_outputs(op, values, indices));
    struct lutra_footprint used[tensor_count];
    memcpy(used, op->footprints, sizeof used);
    if (family == lutra_family_sort ? values == input : values == NULL)
      used[values_tensor].span = 0;
    if (family != lutra_family_argsort && indices == NULL) used[indices_tensor].span = 0;
    LUTRA_RETURN_IF_ERROR(lutra_check_dense_tensors(
        1, tensor_count, used, (const void* const[]){input, values, indices, workspace}));
    op->ordering.workspace = (char*)workspace + (0 - (uintptr_t)workspace) % 64;
    op->ordering.tensors = (struct lutra_row){input, values, indices, op->ordering.plan.inner};
  }
  op->stage = lutra_stage_set_up;
  return lutra_status_success;
}

static enum lutra_status run_once(struct lutra_operator* op, size_t num_dims, const size_t* shape,
                                  int32_t axis, size_t k, const void* input, void* values,
                                  void* indices, pthreadpool_t threadpool) {
  size_t size;
  LUTRA_RETURN_IF_ERROR(reshape(op, op->family, num_dims, shape, axis, k, &size, threadpool));
  void* workspace = NULL;
  if (size != 0) LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &workspace));
  enum lutra_status status = setup(op, op->family, workspace, input, values, indices);
  if (status == lutra_status_success) status = run(op, threadpool);
  lutra_deallocate(workspace);
  return status;
}

enum lutra_status lutra_create_sort_nd(enum lutra_datatype datatype, enum lutra_order order,
                                       uint32_t flags, lutra_operator_t* op_out) {
  return create(lutra_family_sort, datatype, lutra_datatype_invalid, order, flags, op_out);
}

enum lutra_status lutra_reshape_sort_nd(lutra_operator_t op, size_t num_dims, const size_t* shape,
                                        int32_t axis, size_t* workspace_size,
                                        pthreadpool_t threadpool) {
  return reshape(op, lutra_family_sort, num_dims, shape, axis, 0, workspace_size, threadpool);
}

enum lutra_status lutra_setup_sort_nd(lutra_operator_t op, void* workspace, const void* input,
                                      void* output) {
  return setup(op, lutra_family_sort, workspace, input, output, NULL);
}

enum lutra_status lutra_run_sort_nd(enum lutra_datatype datatype, enum lutra_order order,
                                    uint32_t flags, size_t num_dims, const size_t* shape,
                                    int32_t axis, const void* input, void* output,
                                    pthreadpool_t threadpool) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(
      init(&op, lutra_family_sort, datatype, lutra_datatype_invalid, order, flags));
  return run_once(&op, num_dims, shape, axis, 0, input, output, NULL, threadpool);
}

enum lutra_status lutra_create_argsort_nd(enum lutra_datatype datatype,
                                          enum lutra_datatype index_datatype,
                                          enum lutra_order order, uint32_t flags,
                                          lutra_operator_t* op_out) {
  return create(lutra_family_argsort, datatype, index_datatype, order, flags, op_out);
}

enum lutra_status lutra_reshape_argsort_nd(lutra_operator_t op, size_t num_dims,
                                           const size_t* shape, int32_t axis,
                                           size_t* workspace_size, pthreadpool_t threadpool) {
  return reshape(op, lutra_family_argsort, num_dims, shape, axis, 0, workspace_size, threadpool);
}

enum lutra_status lutra_setup_argsort_nd(lutra_operator_t op, void* workspace, const void* input,
                                         void* indices) {
  return setup(op, lutra_family_argsort, workspace, input, NULL, indices);
}

enum lutra_status lutra_run_argsort_nd(enum lutra_datatype datatype,
                                       enum lutra_datatype index_datatype, enum lutra_order order,
                                       uint32_t flags, size_t num_dims, const size_t* shape,
                                       int32_t axis, const void* input, void* indices,
                                       pthreadpool_t threadpool) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init(&op, lutra_family_argsort, datatype, index_datatype, order, flags));
  return run_once(&op, num_dims, shape, axis, 0, input, NULL, indices, threadpool);
}

enum lutra_status lutra_create_topk_nd(enum lutra_datatype datatype,
                                       enum lutra_datatype index_datatype, enum lutra_order order,
                                       uint32_t flags, lutra_operator_t* op_out) {
  return create(lutra_family_topk, datatype, index_datatype, order, flags, op_out);
}

enum lutra_status lutra_reshape_topk_nd(lutra_operator_t op, size_t num_dims, const size_t* shape,
                                        int32_t axis, size_t k, size_t* workspace_size,
                                        pthreadpool_t threadpool) {
  return reshape(op, lutra_family_topk, num_dims, shape, axis, k, workspace_size, threadpool);
}

enum lutra_status lutra_setup_topk_nd(lutra_operator_t op, void* workspace, const void* input,
                                      void* values, void* indices) {
  return setup(op, lutra_family_topk, workspace, input, values, indices);
}

enum lutra_status lutra_run_topk_nd(enum lutra_datatype datatype,
                                    enum lutra_datatype index_datatype, enum lutra_order order,
                                    uint32_t flags, size_t num_dims, const size_t* shape,
                                    int32_t axis, size_t k, const void* input, void* values,
                                    void* indices, pthreadpool_t threadpool) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init(&op, lutra_family_topk, datatype,
                             indices == NULL ? lutra_datatype_invalid : index_datatype, order,
                             flags));
  return run_once(&op, num_dims, shape, axis, k, input, values, indices, threadpool);
}
