// The public calls of take.
#include "microkernels/take/registry.h"
#include "src/core/operator.h"
#include "src/operators/take/take_loop.h"

enum { data_tensor, indices_tensor, output_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "data"}, {.name = "indices"}, {"output", .is_output = true}};

struct take_operator {
  struct lutra_operator base;
  struct lutra_take take;
};

static const struct lutra_family family = {
    "a take", sizeof(struct take_operator), {tensor_count, roles, NULL}};

static const char* const mode_names[] = {
    [lutra_take_mode_checked] = "checked",
    [lutra_take_mode_clip] = "clip",
    [lutra_take_mode_wrap] = "wrap",
};

const char* lutra_take_mode_name(enum lutra_take_mode mode) {
  return name_among(LUTRA_NAMES(mode_names), mode);
}

static enum lutra_status init(struct take_operator* op, enum lutra_datatype datatype,
                              enum lutra_datatype index_datatype, enum lutra_take_mode mode,
                              uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_movable_types));
  LUTRA_RETURN_IF_ERROR(check_datatype("index_datatype", index_datatype,
                                       DATATYPE(int32) | DATATYPE(int64) | DATATYPE(quint8)));
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("mode", mode, LUTRA_NAMES(mode_names)));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  const lutra_features features = op->base.target.features;
  const struct lutra_kernel* find_fault = find_take_kernel(
      features, (struct lutra_kernel_key){.operation = lutra_take_find_fault, .a = index_datatype});
  const struct lutra_kernel* pick = find_take_kernel(
      features, (struct lutra_kernel_key){.operation = lutra_take_pick, .a = index_datatype});
  op->take = (struct lutra_take){.element_size = size_of(datatype),
                                 .index_datatype = index_datatype,
                                 .find_fault = (lutra_find_fault_fn*)find_fault->function,
                                 .pick = (lutra_pick_fn*)pick->function,
                                 .mode = mode};
  op->base.kernel_name = pick->name;
  return lutra_status_success;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct take_operator* op = (const struct take_operator*)base;
  return lutra_run_take(&op->take, &base->target, base->addresses[data_tensor],
                        base->addresses[indices_tensor], base->addresses[output_tensor],
                        threadpool);
}

static enum lutra_status shape_output(const struct lutra_shape* data,
                                      const struct lutra_shape* indices, size_t axis,
                                      size_t batch_dims, struct lutra_shape* output) {
  if (batch_dims > axis || batch_dims > indices->rank) {
    return LUTRA_FAIL(
        invalid_parameter,
        "batch_dims is %zu; it must be at most the axis, %zu, and num_indices_dims, %zu",
        batch_dims, axis, indices->rank);
  }
  if (!have_same_start(data, indices, batch_dims)) {
    return LUTRA_FAIL(
        invalid_parameter,
        "data_shape is [%s] and indices_shape [%s]; their first batch_dims, %zu, must "
        "be equal",
        lutra_describe_shape(data).text, lutra_describe_shape(indices).text, batch_dims);
  }
  const size_t rank = data->rank - 1 + indices->rank - batch_dims;
  if (rank > LUTRA_MAX_DIMS) {
    return LUTRA_FAIL(unsupported_parameter,
                      "the output would have %zu dimensions; it must have at most %d", rank,
                      LUTRA_MAX_DIMS);
  }
  output->rank = 0;
  for (size_t d = 0; d < axis; d++) output->extents[output->rank++] = data->extents[d];
  for (size_t d = batch_dims; d < indices->rank; d++)
    output->extents[output->rank++] = indices->extents[d];
  for (size_t d = axis + 1; d < data->rank; d++) output->extents[output->rank++] = data->extents[d];
  return lutra_status_success;
}

static enum lutra_status reshape(struct take_operator* op, size_t num_data_dims,
                                 const size_t* data_shape, size_t num_indices_dims,
                                 const size_t* indices_shape, int32_t axis, size_t batch_dims) {
  struct lutra_take* take = &op->take;
  struct lutra_shape data, indices, output;
  size_t index;
  LUTRA_RETURN_IF_ERROR(
      lutra_check_shape("num_data_dims", "data_shape", num_data_dims, data_shape, &data));
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_indices_dims", "indices_shape", num_indices_dims,
                                          indices_shape, &indices));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&data, axis, &index));
  LUTRA_RETURN_IF_ERROR(shape_output(&data, &indices, index, batch_dims, &output));
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, data_tensor, take->element_size, &data));
  LUTRA_RETURN_IF_ERROR(
      measure_dense(&next, indices_tensor, size_of(take->index_datatype), &indices));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, take->element_size, &output));
  if (data.extents[index] == 0 && !is_empty_tensor(&next, output_tensor))
    return LUTRA_FAIL(invalid_parameter, "data_shape[%zu] is 0; there is nothing to take", index);
  take->batches = count_elements(&data, 0, batch_dims);
  take->outer = count_elements(&data, batch_dims, index);
  take->length = data.extents[index];
  take->picks = count_elements(&indices, batch_dims, indices.rank);
  take->item_size = count_elements(&data, index + 1, data.rank) * take->element_size;
  lutra_commit_reshape(&next, &output, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_take_nd(enum lutra_datatype datatype,
                                       enum lutra_datatype index_datatype,
                                       enum lutra_take_mode mode, uint32_t flags,
                                       lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(
      op, init((struct take_operator*)op, datatype, index_datatype, mode, flags), op_out);
}

enum lutra_status lutra_reshape_take_nd(lutra_operator_t op, size_t num_data_dims,
                                        const size_t* data_shape, size_t num_indices_dims,
                                        const size_t* indices_shape, int32_t axis,
                                        size_t batch_dims, pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct take_operator*)op, num_data_dims, data_shape, num_indices_dims,
                 indices_shape, axis, batch_dims);
}

enum lutra_status lutra_setup_take_nd(lutra_operator_t op, const void* data, const void* indices,
                                      void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){data, indices, output});
}

enum lutra_status lutra_run_take_nd(enum lutra_datatype datatype,
                                    enum lutra_datatype index_datatype, enum lutra_take_mode mode,
                                    uint32_t flags, size_t num_data_dims, const size_t* data_shape,
                                    size_t num_indices_dims, const size_t* indices_shape,
                                    int32_t axis, size_t batch_dims, const void* data,
                                    const void* indices, void* output, pthreadpool_t threadpool) {
  struct take_operator op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, mode, flags));
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, num_data_dims, data_shape, num_indices_dims, indices_shape, axis, batch_dims));
  return lutra_run_once(&op.base, (const void*[]){data, indices, output}, threadpool);
}
