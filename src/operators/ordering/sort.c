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

static const struct lutra_family sort_family = {.name = "a sort",
                                                .size = sizeof(struct lutra_sort)};
static const struct lutra_family argsort_family = {.name = "an argsort",
                                                   .size = sizeof(struct lutra_sort)};
static const struct lutra_family topk_family = {.name = "a topk",
                                                .size = sizeof(struct lutra_sort)};

static const char* const order_names[] = {
    [lutra_order_ascending] = "ascending", [lutra_order_descending] = "descending"};

const char* lutra_order_name(enum lutra_order order) {
  return name_among(LUTRA_NAMES(order_names), order);
}

static enum lutra_status check_topk_flags(uint32_t flags) {
  if ((flags & ~(uint32_t)LUTRA_FLAG_ZERO_K_IS_EMPTY) == 0) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "flags is 0x%" PRIx32 "; topk takes only LUTRA_FLAG_ZERO_K_IS_EMPTY", flags);
}

// The values have a footprint even where they are not written.
static bool has_results(const struct lutra_footprint footprints[]) {
  return footprints[values_tensor].span != 0;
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
  LUTRA_RETURN_IF_ERROR(family == &topk_family ? check_topk_flags(flags) : check_no_flags(flags));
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
  if (has_results(op->footprints))
    lutra_run_ordering(&op->ordering, op->addresses, op->workspace, threadpool);
  return lutra_status_success;
}

static enum lutra_status measure(const struct lutra_sort* op, const struct lutra_shape* input,
                                 const struct lutra_shape* output,
                                 struct lutra_footprint footprints[]) {
  const size_t size = op->ordering.keys.element_size;
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint("input", size, input, &footprints[input_tensor]));
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint(op->base.family == &sort_family ? "output" : "values",
                                              size, output, &footprints[values_tensor]));
  return lutra_dense_footprint("indices", size_of(op->ordering.index_type.datatype), output,
                               &footprints[indices_tensor]);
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
  struct lutra_footprint footprints[tensor_count];
  LUTRA_RETURN_IF_ERROR(measure(op, &input, &output, footprints));
  struct lutra_ordering ordering = op->ordering;
  ordering.plan = (struct lutra_ordering_plan){.length = length, .kept = output.extents[index]};
  ordering.axis = (struct lutra_axis){.outer = count_elements(&input, 0, index),
                                      .inner = count_elements(&input, index + 1, num_dims)};
  size_t size = 0;
  if (has_results(footprints)) {
    LUTRA_RETURN_IF_ERROR(check_index_range(ordering.index_type.datatype, length - 1));
    LUTRA_RETURN_IF_ERROR(lutra_plan_ordering(&ordering, threadpool, &size));
  }
  *workspace_size = size;
  footprints[workspace_tensor] = (struct lutra_footprint){"workspace", 1, size};
  op->ordering.plan = ordering.plan;
  op->ordering.axis = ordering.axis;
  memcpy(op->footprints, footprints, sizeof footprints);
  commit_reshape(base, &output, run);
  return lutra_status_success;
}

static enum lutra_status check_topk_outputs(const struct lutra_sort* op, const void* values,
                                            const void* indices) {
  if (values == NULL && indices == NULL)
    return LUTRA_FAIL(invalid_parameter, "values and indices are both NULL; topk needs one");
  if (indices != NULL && op->ordering.index_type.datatype == lutra_datatype_invalid) {
    return LUTRA_FAIL(invalid_parameter,
                      "indices is given, but index_datatype is invalid; it must be int32, int64, "
                      "fp32 or fp64");
  }
  return lutra_status_success;
}

static enum lutra_status setup(struct lutra_operator* base, const struct lutra_family* family,
                               void* workspace, const void* input, void* values, void* indices) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(base, family));
  struct lutra_sort* op = (struct lutra_sort*)base;
  LUTRA_RETURN_IF_ERROR(check_reshaped(base));
  if (has_results(op->footprints)) {
    if (family == &topk_family) LUTRA_RETURN_IF_ERROR(check_topk_outputs(op, values, indices));
    struct lutra_footprint used[tensor_count];
    memcpy(used, op->footprints, sizeof used);
    if (family == &sort_family ? values == input : values == NULL) used[values_tensor].span = 0;
    if (family != &argsort_family && indices == NULL) used[indices_tensor].span = 0;
    LUTRA_RETURN_IF_ERROR(lutra_check_dense_tensors(
        1, tensor_count, used, (const void* const[]){input, values, indices, workspace}));
    memcpy(op->addresses, (const void* const[lutra_most_axis_tensors]){input, values, indices},
           sizeof op->addresses);
    op->workspace = workspace;
  }
  base->stage = lutra_stage_set_up;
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
  return create(&sort_family, datatype, lutra_datatype_invalid, order, flags, op_out);
}

enum lutra_status lutra_reshape_sort_nd(lutra_operator_t op, size_t num_dims, const size_t* shape,
                                        int32_t axis, size_t* workspace_size,
                                        pthreadpool_t threadpool) {
  return reshape(op, &sort_family, num_dims, shape, axis, 0, workspace_size, threadpool);
}

enum lutra_status lutra_setup_sort_nd(lutra_operator_t op, void* workspace, const void* input,
                                      void* output) {
  return setup(op, &sort_family, workspace, input, output, NULL);
}

enum lutra_status lutra_run_sort_nd(enum lutra_datatype datatype, enum lutra_order order,
                                    uint32_t flags, size_t num_dims, const size_t* shape,
                                    int32_t axis, const void* input, void* output,
                                    pthreadpool_t threadpool) {
  struct lutra_sort op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &sort_family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, lutra_datatype_invalid, order, flags));
  return run_once(&op.base, num_dims, shape, axis, 0, input, output, NULL, threadpool);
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
  return setup(op, &argsort_family, workspace, input, NULL, indices);
}

enum lutra_status lutra_run_argsort_nd(enum lutra_datatype datatype,
                                       enum lutra_datatype index_datatype, enum lutra_order order,
                                       uint32_t flags, size_t num_dims, const size_t* shape,
                                       int32_t axis, const void* input, void* indices,
                                       pthreadpool_t threadpool) {
  struct lutra_sort op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &argsort_family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, order, flags));
  return run_once(&op.base, num_dims, shape, axis, 0, input, NULL, indices, threadpool);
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
  return setup(op, &topk_family, workspace, input, values, indices);
}

enum lutra_status lutra_run_topk_nd(enum lutra_datatype datatype,
                                    enum lutra_datatype index_datatype, enum lutra_order order,
                                    uint32_t flags, size_t num_dims, const size_t* shape,
                                    int32_t axis, size_t k, const void* input, void* values,
                                    void* indices, pthreadpool_t threadpool) {
  struct lutra_sort op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &topk_family));
  LUTRA_RETURN_IF_ERROR(
      init(&op, datatype, indices == NULL ? lutra_datatype_invalid : index_datatype, order, flags));
  return run_once(&op.base, num_dims, shape, axis, k, input, values, indices, threadpool);
}
