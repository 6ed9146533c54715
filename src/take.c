// The public calls of take.
#include "src/datatype.h"
#include "src/operator.h"

enum { data_tensor, indices_tensor, output_tensor, tensor_count };

static enum lutra_status init(struct lutra_operator* op, enum lutra_datatype datatype,
                              enum lutra_datatype index_datatype, enum lutra_take_mode mode,
                              uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(begin_operator(op, lutra_family_take));
  if (lutra_datatype_size(datatype) == 0)
    return refuse_datatype("datatype", datatype, "one of the eight");
  if (index_datatype != lutra_datatype_int32 && index_datatype != lutra_datatype_int64 &&
      index_datatype != lutra_datatype_quint8)
    return refuse_datatype("index_datatype", index_datatype, "int32, int64 or quint8");
  if ((uint32_t)mode > lutra_take_mode_wrap)
    return LUTRA_FAIL(invalid_parameter, "mode is %d; it must be checked, clip or wrap", (int)mode);
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  op->take = (struct lutra_take){
      .element_size = size_of(datatype), .index_datatype = index_datatype, .mode = mode};
  op->kernel_name = "take_scalar";
  return lutra_status_success;
}

static enum lutra_status run(const struct lutra_operator* op, pthreadpool_t threadpool) {
  if (op->footprints[output_tensor].span == 0) return lutra_status_success;
  return lutra_run_take(&op->take, op->addresses[data_tensor], op->addresses[indices_tensor],
                        op->addresses[output_tensor], threadpool);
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

static enum lutra_status reshape(struct lutra_operator* op, size_t num_data_dims,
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
  struct lutra_footprint footprints[tensor_count];
  LUTRA_RETURN_IF_ERROR(
      lutra_dense_footprint("data", take->element_size, &data, &footprints[data_tensor]));
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint("indices", size_of(take->index_datatype), &indices,
                                              &footprints[indices_tensor]));
  LUTRA_RETURN_IF_ERROR(
      lutra_dense_footprint("output", take->element_size, &output, &footprints[output_tensor]));
  if (data.extents[index] == 0 && footprints[output_tensor].span != 0)
    return LUTRA_FAIL(invalid_parameter, "data_shape[%zu] is 0; there is nothing to take", index);
  take->batches = count_elements(&data, 0, batch_dims);
  take->outer = count_elements(&data, batch_dims, index);
  take->length = data.extents[index];
  take->picks = count_elements(&indices, batch_dims, indices.rank);
  take->item_size = count_elements(&data, index + 1, data.rank) * take->element_size;
  commit_reshape(op, tensor_count, footprints, &output, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_take_nd(enum lutra_datatype datatype,
                                       enum lutra_datatype index_datatype,
                                       enum lutra_take_mode mode, uint32_t flags,
                                       lutra_operator_t* op_out) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, mode, flags));
  return lutra_publish_operator(&op, op_out);
}

enum lutra_status lutra_reshape_take_nd(lutra_operator_t op, size_t num_data_dims,
                                        const size_t* data_shape, size_t num_indices_dims,
                                        const size_t* indices_shape, int32_t axis,
                                        size_t batch_dims, pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, lutra_family_take));
  return reshape(op, num_data_dims, data_shape, num_indices_dims, indices_shape, axis, batch_dims);
}

enum lutra_status lutra_setup_take_nd(lutra_operator_t op, const void* data, const void* indices,
                                      void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, lutra_family_take));
  return lutra_setup_lookup(op, data, indices, output);
}

enum lutra_status lutra_run_take_nd(enum lutra_datatype datatype,
                                    enum lutra_datatype index_datatype, enum lutra_take_mode mode,
                                    uint32_t flags, size_t num_data_dims, const size_t* data_shape,
                                    size_t num_indices_dims, const size_t* indices_shape,
                                    int32_t axis, size_t batch_dims, const void* data,
                                    const void* indices, void* output, pthreadpool_t threadpool) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, mode, flags));
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, num_data_dims, data_shape, num_indices_dims, indices_shape, axis, batch_dims));
  LUTRA_RETURN_IF_ERROR(lutra_setup_lookup(&op, data, indices, output));
  return run(&op, threadpool);
}
