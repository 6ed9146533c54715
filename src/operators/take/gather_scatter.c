// The public calls of gather and scatter.
#include "microkernels/binary/registry.h"
#include "microkernels/take/registry.h"
#include "src/core/operator.h"
#include "src/operators/take/indexed_loops.h"
#include "src/operators/take/indices.h"

struct indexing {
  struct lutra_operator base;
  const struct lutra_kernel* find_fault;
  struct lutra_indexed_loops plan;
  // From reshape.
  struct lutra_view data;
};

// In both, the indices come between the tensor that is read and the one that is written.
enum { read_tensor, indices_tensor, written_tensor, tensor_count };

static const struct lutra_tensor_role gather_roles[tensor_count] = {
    {.name = "data"}, {.name = "indices"}, {"output", .is_output = true}};

static const struct lutra_tensor_role scatter_roles[tensor_count] = {
    {.name = "updates"}, {.name = "indices"}, {"data", .is_output = true}};

static void view_data(const void* owner, size_t tensor, struct lutra_view* view) {
  (void)tensor;
  *view = ((const struct indexing*)owner)->data;
}

static const struct lutra_family gather_family = {
    "a gather", sizeof(struct indexing), {tensor_count, gather_roles, view_data}};

static const struct lutra_family scatter_family = {
    "a scatter", sizeof(struct indexing), {tensor_count, scatter_roles, view_data}};

static const char* const scatter_names[] = {
    [lutra_scatter_replace] = "replace", [lutra_scatter_add] = "add"};

const char* lutra_scatter_name(enum lutra_scatter type) {
  return name_among(LUTRA_NAMES(scatter_names), type);
}

static size_t data_tensor(const struct indexing* op) {
  return op->plan.writes_data ? written_tensor : read_tensor;
}

static size_t dense_tensor_of(const struct indexing* op) {
  return op->plan.writes_data ? read_tensor : written_tensor;
}

static enum lutra_status init(struct indexing* op, enum lutra_take_operation operation,
                              enum lutra_datatype datatype, enum lutra_datatype index_datatype,
                              uint32_t flags) {
  const bool adds = operation == lutra_take_scatter_add;
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype,
                                       adds ? lutra_floats | lutra_integers : lutra_movable_types));
  LUTRA_RETURN_IF_ERROR(check_datatype("index_datatype", index_datatype, lutra_integers));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  const lutra_features features = op->base.target.features;
  struct lutra_kernel_key key = {.operation = lutra_take_find_fault, .a = index_datatype};
  op->find_fault = find_take_kernel(features, key);
  key.operation = operation;
  key.y = adds ? datatype : lutra_datatype_invalid;
  const struct lutra_kernel* move = find_take_kernel(features, key);
  const struct lutra_kernel_key add = {lutra_binary_add, lutra_method_plain, .a = datatype,
                                       .b = datatype, .y = datatype};
  op->plan =
      (struct lutra_indexed_loops){.element_size = size_of(datatype),
                                   .index_size = size_of(index_datatype),
                                   .writes_data = operation != lutra_take_gather,
                                   .move = (lutra_indexed_fn*)move->function,
                                   .add_rows = adds ? find_binary_kernel(features, add) : NULL};
  op->base.kernel_name = move->name;
  return lutra_status_success;
}

static enum lutra_status init_scatter(struct indexing* op, enum lutra_scatter type,
                                      enum lutra_datatype datatype,
                                      enum lutra_datatype index_datatype, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("type", type, LUTRA_NAMES(scatter_names)));
  return init(op, type == lutra_scatter_add ? lutra_take_scatter_add : lutra_take_scatter, datatype,
              index_datatype, flags);
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct indexing* op = (const struct indexing*)base;
  char* const addresses[] = {[lutra_indexed_data] = base->addresses[data_tensor(op)],
                             [lutra_indexed_indices] = base->addresses[indices_tensor],
                             [lutra_indexed_dense] = base->addresses[dense_tensor_of(op)]};
  const size_t count = base->tensors[indices_tensor].span / op->plan.index_size;
  LUTRA_RETURN_IF_ERROR(lutra_check_indices(op->find_fault, count, addresses[lutra_indexed_indices],
                                            op->plan.length, threadpool));
  lutra_run_indexed_loops(&op->plan, addresses, threadpool);
  return lutra_status_success;
}

static enum lutra_status shape_dense_tensor(const struct lutra_shape* data,
                                            const struct lutra_shape* indices, size_t axis,
                                            struct lutra_shape* dense) {
  *dense = *data;
  dense->extents[axis] = indices->extents[axis];
  for (size_t d = 0; d < data->rank; d++) {
    if (indices->extents[d] == dense->extents[d] || indices->extents[d] == 1) continue;
    return LUTRA_FAIL(invalid_parameter,
                      "indices_shape is [%s] and the data's shape [%s]; in each dimension but the "
                      "axis, %zu, the indices must have the data's extent or 1",
                      lutra_describe_shape(indices).text, lutra_describe_shape(data).text, axis);
  }
  return lutra_status_success;
}

static enum lutra_status reshape(struct indexing* op, const struct lutra_layout* layout,
                                 const size_t* indices_shape, int32_t signed_axis) {
  struct lutra_shape data, indices, dense;
  size_t axis;
  LUTRA_RETURN_IF_ERROR(check_pointer("data_layout", layout));
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("data_layout->num_dims", "data_layout->shape",
                                          layout->num_dims, layout->shape, &data));
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("data_layout->num_dims", "indices_shape", data.rank,
                                          indices_shape, &indices));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&data, signed_axis, &axis));
  LUTRA_RETURN_IF_ERROR(shape_dense_tensor(&data, &indices, axis, &dense));
  struct lutra_indexed_loops plan = op->plan;
  ptrdiff_t* data_strides = plan.strides[lutra_indexed_data];
  const struct lutra_given_strides given = {.plain = layout->strides}, none = {NULL, NULL};
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(
      measure_strides(&next, data_tensor(op), plan.element_size, &data, given, data_strides));
  LUTRA_RETURN_IF_ERROR(measure_strides(&next, indices_tensor, plan.index_size, &indices, none,
                                        plan.strides[lutra_indexed_indices]));
  LUTRA_RETURN_IF_ERROR(measure_strides(&next, dense_tensor_of(op), plan.element_size, &dense, none,
                                        plan.strides[lutra_indexed_dense]));
  const bool is_idle = is_empty_tensor(&next, dense_tensor_of(op));
  if (data.extents[axis] == 0 && !is_idle) {
    return LUTRA_FAIL(invalid_parameter, "data_layout->shape[%zu] is 0; there is nothing to index",
                      axis);
  }
  loop_over_shape(&op->data.loops, &data);
  memcpy(op->data.strides, data_strides, sizeof op->data.strides);
  plan.length = data.extents[axis];
  plan.axis_stride = (size_t)data_strides[data.rank - 1 - axis];
  data_strides[data.rank - 1 - axis] = 0;
  loop_over_shape(&plan.loops, &dense);
  if (!is_idle) lutra_plan_indexed_loops(&plan);
  op->plan = plan;
  lutra_commit_reshape(&next, plan.writes_data ? &data : &dense, is_idle ? lutra_run_nothing : run);
  return lutra_status_success;
}

enum lutra_status lutra_create_gather_nd(enum lutra_datatype datatype,
                                         enum lutra_datatype index_datatype, uint32_t flags,
                                         lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&gather_family, &op));
  return lutra_publish_operator(
      op, init((struct indexing*)op, lutra_take_gather, datatype, index_datatype, flags), op_out);
}

enum lutra_status lutra_reshape_gather_nd(lutra_operator_t op,
                                          const struct lutra_layout* data_layout,
                                          const size_t* indices_shape, int32_t axis,
                                          pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &gather_family));
  return reshape((struct indexing*)op, data_layout, indices_shape, axis);
}

enum lutra_status lutra_setup_gather_nd(lutra_operator_t op, const void* data, const void* indices,
                                        void* output) {
  return lutra_setup_operator(op, &gather_family, (const void* const[]){data, indices, output});
}

enum lutra_status lutra_run_gather_nd(enum lutra_datatype datatype,
                                      enum lutra_datatype index_datatype, uint32_t flags,
                                      const struct lutra_layout* data_layout,
                                      const size_t* indices_shape, int32_t axis, const void* data,
                                      const void* indices, void* output, pthreadpool_t threadpool) {
  struct indexing op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &gather_family));
  LUTRA_RETURN_IF_ERROR(init(&op, lutra_take_gather, datatype, index_datatype, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, data_layout, indices_shape, axis));
  return lutra_run_once(&op.base, (const void*[]){data, indices, output}, threadpool);
}

enum lutra_status lutra_create_scatter_nd(enum lutra_scatter type, enum lutra_datatype datatype,
                                          enum lutra_datatype index_datatype, uint32_t flags,
                                          lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&scatter_family, &op));
  return lutra_publish_operator(
      op, init_scatter((struct indexing*)op, type, datatype, index_datatype, flags), op_out);
}

enum lutra_status lutra_reshape_scatter_nd(lutra_operator_t op,
                                           const struct lutra_layout* data_layout,
                                           const size_t* indices_shape, int32_t axis,
                                           pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &scatter_family));
  return reshape((struct indexing*)op, data_layout, indices_shape, axis);
}

enum lutra_status lutra_setup_scatter_nd(lutra_operator_t op, const void* updates,
                                         const void* indices, void* data) {
  return lutra_setup_operator(op, &scatter_family, (const void* const[]){updates, indices, data});
}

enum lutra_status lutra_run_scatter_nd(enum lutra_scatter type, enum lutra_datatype datatype,
                                       enum lutra_datatype index_datatype, uint32_t flags,
                                       const struct lutra_layout* data_layout,
                                       const size_t* indices_shape, int32_t axis,
                                       const void* updates, const void* indices, void* data,
                                       pthreadpool_t threadpool) {
  struct indexing op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &scatter_family));
  LUTRA_RETURN_IF_ERROR(init_scatter(&op, type, datatype, index_datatype, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, data_layout, indices_shape, axis));
  return lutra_run_once(&op.base, (const void*[]){updates, indices, data}, threadpool);
}
