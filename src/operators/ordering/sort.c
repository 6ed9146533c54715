// The public calls of sort, argsort and topk.
#include "src/operators/ordering/sort.h"

#include "src/operators/ordering/index_type.h"

enum {
  input_tensor = lutra_ordering_input,
  values_tensor = lutra_ordering_values,
  indices_tensor = lutra_ordering_indices,
  workspace_tensor,
  tensor_count
};

// A tensor without a name is one that the operator lacks.
static const struct lutra_tensor_role sort_roles[tensor_count] = {
    {.name = "input"},
    {"output", .is_output = true, .in_place = 1 << input_tensor},
    [workspace_tensor] = LUTRA_WORKSPACE_ROLE};
static const struct lutra_tensor_role argsort_roles[tensor_count] = {
    {.name = "input"}, [indices_tensor] = {"indices", .is_output = true}, LUTRA_WORKSPACE_ROLE};
static const struct lutra_tensor_role topk_roles[tensor_count] = {
    {.name = "input"},
    {"values", .is_output = true, .is_optional = true},
    {"indices", .is_output = true, .is_optional = true},
    LUTRA_WORKSPACE_ROLE};

static const struct lutra_family sort_family = {
    "a sort", sizeof(struct lutra_sort), {tensor_count, sort_roles, NULL}};
static const struct lutra_family argsort_family = {
    "an argsort", sizeof(struct lutra_sort), {tensor_count, argsort_roles, NULL}};
static const struct lutra_family topk_family = {
    "a topk", sizeof(struct lutra_sort), {tensor_count, topk_roles, NULL}};

static const char* const order_names[] = {
    [lutra_order_ascending] = "ascending", [lutra_order_descending] = "descending"};

const char* lutra_order_name(enum lutra_order order) {
  return name_among(LUTRA_NAMES(order_names), order);
}

static enum lutra_status init(struct lutra_sort* op, enum lutra_datatype datatype,
                              enum lutra_datatype index_datatype, enum lutra_order order,
                              uint32_t flags) {
  const struct lutra_family* family = op->base.family;
  const struct lutra_target* target = &op->base.target;
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_ordered_types));
  if (family == &argsort_family || index_datatype != lutra_datatype_invalid)
    LUTRA_RETURN_IF_ERROR(check_datatype("index_datatype", index_datatype, lutra_index_types));
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("order", order, LUTRA_NAMES(order_names)));
  LUTRA_RETURN_IF_ERROR(family == &topk_family
                            ? check_known_flags(flags, LUTRA_FLAG_ZERO_K_IS_EMPTY,
                                                "topk takes only LUTRA_FLAG_ZERO_K_IS_EMPTY")
                            : check_no_flags(flags));
  op->zero_k_is_empty = flags & LUTRA_FLAG_ZERO_K_IS_EMPTY;
  struct lutra_ordering* ordering = &op->ordering;
  ordering->is_stable = family != &sort_family;
  ordering->has_values = family != &argsort_family;
  ordering->index_type = lutra_choose_index_type(target, index_datatype);
  lutra_choose_keys(&ordering->keys, target, datatype, order == lutra_order_descending,
                    ordering->is_stable);
  lutra_prepare_top_one(ordering, datatype,
                        family == &topk_family && order == lutra_order_descending);
  op->base.kernel_name = key_kernel(target, ordering->is_stable ? lutra_ordering_argsort_short
                                                                : lutra_ordering_sort_short)
                             ->name;
  return lutra_status_success;
}

static enum lutra_status create(const struct lutra_family* family, enum lutra_datatype datatype,
                                enum lutra_datatype index_datatype, enum lutra_order order,
                                uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(family, &op));
  return lutra_publish_operator(
      op, init((struct lutra_sort*)op, datatype, index_datatype, order, flags), op_out);
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct lutra_sort* op = (const struct lutra_sort*)base;
  lutra_run_ordering(&op->ordering, base->addresses, base->addresses[workspace_tensor], threadpool);
  return lutra_status_success;
}

static enum lutra_status reshape(struct lutra_operator* base, const struct lutra_family* family,
                                 size_t num_dims, const size_t* shape, int32_t axis, size_t k,
                                 size_t* workspace_size, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(base, family));
  struct lutra_sort* op = (struct lutra_sort*)base;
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
  if (k != 0 || op->zero_k_is_empty) output.extents[index] = k;
  struct lutra_ordering ordering = op->ordering;
  const enum lutra_datatype index_datatype = ordering.index_type.datatype;
  const size_t size = ordering.keys.element_size;
  struct lutra_reshape next;
  begin_reshape(&next, base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, size, &input));
  LUTRA_RETURN_IF_ERROR(
      measure_dense(&next, values_tensor, ordering.has_values ? size : 0, &output));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, indices_tensor, size_of(index_datatype), &output));
  ordering.plan = (struct lutra_ordering_plan){.length = length, .kept = output.extents[index]};
  ordering.axis = (struct lutra_axis){.outer = count_elements(&input, 0, index),
                                      .inner = count_elements(&input, index + 1, num_dims)};
  if (count_elements(&output, 0, num_dims) != 0) {
    LUTRA_RETURN_IF_ERROR(check_index_range(index_datatype, length - 1));
    LUTRA_RETURN_IF_ERROR(lutra_plan_ordering(&ordering, threadpool, &next.workspace_size));
  }
  op->ordering.plan = ordering.plan;
  op->ordering.axis = ordering.axis;
  *workspace_size = next.workspace_size;
  lutra_commit_reshape(&next, &output, run);
  return lutra_status_success;
}

// For an operator that has its shape.
static enum lutra_status check_topk_outputs(const struct lutra_operator* op, const void* values,
                                            const void* indices) {
  if (op->tensors[values_tensor].span == 0) return lutra_status_success;
  if (values == NULL && indices == NULL)
    return LUTRA_FAIL(invalid_parameter, "values and indices are both NULL; topk needs one");
  if (indices == NULL || op->tensors[indices_tensor].span != 0) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "indices is given, but index_datatype is invalid; it must be int32, int64, "
                    "fp32 or fp64");
}

static enum lutra_status run_once(const struct lutra_family* family, enum lutra_datatype datatype,
                                  enum lutra_datatype index_datatype, enum lutra_order order,
                                  uint32_t flags, size_t num_dims, const size_t* shape,
                                  int32_t axis, size_t k, const void* input, void* values,
                                  void* indices, pthreadpool_t threadpool) {
  struct lutra_sort op;
  size_t workspace_size;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, order, flags));
  LUTRA_RETURN_IF_ERROR(
      reshape(&op.base, family, num_dims, shape, axis, k, &workspace_size, threadpool));
  if (family == &topk_family) LUTRA_RETURN_IF_ERROR(check_topk_outputs(&op.base, values, indices));
  return lutra_run_once(&op.base, (const void*[]){input, values, indices, NULL}, threadpool);
}

enum lutra_status lutra_create_sort_nd(enum lutra_datatype datatype, enum lutra_order order,
                                       uint32_t flags, lutra_operator_t* op_out) {
  return create(&sort_family, datatype, lutra_datatype_invalid, order, flags, op_out);
}

enum lutra_status lutra_reshape_sort_nd(lutra_operator_t op, size_t num_dims, const size_t* shape,
                                        int32_t axis, size_t* workspace_size,
                                        pthreadpool_t threadpool) {
  return reshape(op, &sort_family, num_dims, shape, axis, 0, workspace_size, threadpool);
}

enum lutra_status lutra_setup_sort_nd(lutra_operator_t op, void* workspace, const void* input,
                                      void* output) {
  return lutra_setup_operator(op, &sort_family,
                              (const void* const[]){input, output, NULL, workspace});
}

enum lutra_status lutra_run_sort_nd(enum lutra_datatype datatype, enum lutra_order order,
                                    uint32_t flags, size_t num_dims, const size_t* shape,
                                    int32_t axis, const void* input, void* output,
                                    pthreadpool_t threadpool) {
  return run_once(&sort_family, datatype, lutra_datatype_invalid, order, flags, num_dims, shape,
                  axis, 0, input, output, NULL, threadpool);
}

enum lutra_status lutra_create_argsort_nd(enum lutra_datatype datatype,
                                          enum lutra_datatype index_datatype,
                                          enum lutra_order order, uint32_t flags,
                                          lutra_operator_t* op_out) {
  return create(&argsort_family, datatype, index_datatype, order, flags, op_out);
}

enum lutra_status lutra_reshape_argsort_nd(lutra_operator_t op, size_t num_dims,
                                           const size_t* shape, int32_t axis,
                                           size_t* workspace_size, pthreadpool_t threadpool) {
  return reshape(op, &argsort_family, num_dims, shape, axis, 0, workspace_size, threadpool);
}

enum lutra_status lutra_setup_argsort_nd(lutra_operator_t op, void* workspace, const void* input,
                                         void* indices) {
  return lutra_setup_operator(op, &argsort_family,
                              (const void* const[]){input, NULL, indices, workspace});
}

enum lutra_status lutra_run_argsort_nd(enum lutra_datatype datatype,
                                       enum lutra_datatype index_datatype, enum lutra_order order,
                                       uint32_t flags, size_t num_dims, const size_t* shape,
                                       int32_t axis, const void* input, void* indices,
                                       pthreadpool_t threadpool) {
  return run_once(&argsort_family, datatype, index_datatype, order, flags, num_dims, shape, axis, 0,
                  input, NULL, indices, threadpool);
}

enum lutra_status lutra_create_topk_nd(enum lutra_datatype datatype,
                                       enum lutra_datatype index_datatype, enum lutra_order order,
                                       uint32_t flags, lutra_operator_t* op_out) {
  return create(&topk_family, datatype, index_datatype, order, flags, op_out);
}

enum lutra_status lutra_reshape_topk_nd(lutra_operator_t op, size_t num_dims, const size_t* shape,
                                        int32_t axis, size_t k, size_t* workspace_size,
                                        pthreadpool_t threadpool) {
  return reshape(op, &topk_family, num_dims, shape, axis, k, workspace_size, threadpool);
}

enum lutra_status lutra_setup_topk_nd(lutra_operator_t op, void* workspace, const void* input,
                                      void* values, void* indices) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &topk_family));
  LUTRA_RETURN_IF_ERROR(check_reshaped(op));
  LUTRA_RETURN_IF_ERROR(check_topk_outputs(op, values, indices));
  return lutra_setup_operator(op, &topk_family,
                              (const void* const[]){input, values, indices, workspace});
}

enum lutra_status lutra_run_topk_nd(enum lutra_datatype datatype,
                                    enum lutra_datatype index_datatype, enum lutra_order order,
                                    uint32_t flags, size_t num_dims, const size_t* shape,
                                    int32_t axis, size_t k, const void* input, void* values,
                                    void* indices, pthreadpool_t threadpool) {
  return run_once(&topk_family, datatype, indices == NULL ? lutra_datatype_invalid : index_datatype,
                  order, flags, num_dims, shape, axis, k, input, values, indices, threadpool);
}
