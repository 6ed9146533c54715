// The public calls of take.
#include "microkernels/take/registry.h"
#include "src/core/operator.h"
#include "src/engine/parallel.h"
#include "src/operators/elementwise/lookup.h"
#include "src/operators/take/indices.h"

enum { data_tensor, indices_tensor, output_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "data"}, {.name = "indices"}, {"output", .is_output = true}};

struct take {
  struct lutra_operator base;
  // From create.
  size_t element_size, index_size;
  const struct lutra_kernel* find_fault;
  lutra_pick_fn* pick;
  // NULL unless the indices are checked, and it has their datatype.
  const struct lutra_kernel* gather;
  enum lutra_take_mode mode;
  // From reshape. An item is the item_size bytes that one index selects. The data is
  // [batches, outer, length] items, and the indices are [batches, picks].
  size_t batches, outer, length, picks, item_size;
};

static const struct lutra_family family = {
    "a take", sizeof(struct take), {tensor_count, roles, NULL}};

static const char* const mode_names[] = {
    [lutra_take_mode_checked] = "checked",
    [lutra_take_mode_clip] = "clip",
    [lutra_take_mode_wrap] = "wrap",
};

const char* lutra_take_mode_name(enum lutra_take_mode mode) {
  return name_among(LUTRA_NAMES(mode_names), mode);
}

static enum lutra_status init(struct take* op, enum lutra_datatype datatype,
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
  op->element_size = size_of(datatype);
  op->index_size = size_of(index_datatype);
  op->find_fault = find_fault;
  op->pick = (lutra_pick_fn*)pick->function;
  const struct lutra_kernel_key gather = {.operation = lutra_take_gather, .a = index_datatype};
  op->gather = mode == lutra_take_mode_checked ? find_take_kernel(features, gather) : NULL;
  op->mode = mode;
  op->base.kernel_name = pick->name;
  return lutra_status_success;
}

static const void* index_at(const struct take* op, size_t position) {
  return op->base.addresses[indices_tensor] + position * op->index_size;
}

static struct lutra_items items_of(const struct take* op, size_t slice) {
  const char* data = op->base.addresses[data_tensor] + slice * op->length * op->item_size;
  return (struct lutra_items){data, op->length, op->item_size, op->mode};
}

// With a few picks from each slice, a kernel call follows one index through many slices instead.
// Returns how many of these whole slices it has taken from, which may be none.
static size_t take_columns(const struct take* op, size_t batch, size_t slice, size_t slices) {
  enum { most_picks = 8, most_item_size = 16, least_slices = 16, most_slices = 128 };
  if (op->picks > most_picks || op->item_size > most_item_size || slices < least_slices ||
      op->gather == NULL)
    return 0;
  struct lutra_indexed column = {.count = size_min(slices, most_slices),
                                 .size = op->item_size,
                                 .data = (char*)items_of(op, slice).first,
                                 .data_step = op->length * op->item_size,
                                 .dense_step = op->picks * op->item_size,
                                 .length = op->length,
                                 .axis_stride = op->item_size};
  for (size_t pick = 0; pick < op->picks; pick++) {
    column.indices = index_at(op, batch * op->picks + pick);
    column.dense = op->base.addresses[output_tensor] + (slice * op->picks + pick) * op->item_size;
    ((lutra_indexed_fn*)op->gather->function)(&column);
  }
  return column.count;
}

static void take_items(const void* context, size_t begin, size_t end) {
  const struct take* op = context;
  size_t pick = begin % op->picks, slice = begin / op->picks;
  size_t batch = slice / op->outer, batch_end = (batch + 1) * op->outer;
  // The slices before this one end within the range.
  const size_t whole_end = end / op->picks;
  for (size_t count; begin < end; begin += count, pick = 0) {
    const size_t slices =
        pick != 0 ? 0 : take_columns(op, batch, slice, size_min(whole_end, batch_end) - slice);
    count = slices != 0 ? slices * op->picks : size_min(end - begin, op->picks - pick);
    if (slices == 0) {
      const struct lutra_items items = items_of(op, slice);
      op->pick(count, index_at(op, batch * op->picks + pick), &items,
               op->base.addresses[output_tensor] + begin * op->item_size);
    }
    slice += size_max(slices, 1);
    if (slice == batch_end) batch++, batch_end += op->outer;
  }
}

// Taking single bytes by 8-bit indices is a table lookup, which is faster if there are many.
static bool try_table(const struct take* op, pthreadpool_t threadpool) {
  enum { least_picks = 512 };
  if (op->index_size != 1 || op->item_size != 1 || op->batches * op->outer != 1 ||
      op->picks < least_picks)
    return false;
  uint8_t table[256];
  const struct lutra_items items = items_of(op, 0);
  op->pick(sizeof table, lutra_every_byte, &items, table);
  lutra_look_up(&op->base.target, table, op->picks, index_at(op, 0),
                op->base.addresses[output_tensor], threadpool);
  return true;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct take* op = (const struct take*)base;
  if (op->mode == lutra_take_mode_checked) {
    LUTRA_RETURN_IF_ERROR(lutra_check_indices(op->find_fault, op->batches * op->picks,
                                              index_at(op, 0), op->length, threadpool));
  }
  if (!try_table(op, threadpool)) {
    lutra_parallelize(threadpool, take_items, op, op->batches * op->outer * op->picks, 1,
                      2 * op->item_size + lutra_index_cost);
  }
  return lutra_status_success;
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

static enum lutra_status reshape(struct take* op, size_t num_data_dims, const size_t* data_shape,
                                 size_t num_indices_dims, const size_t* indices_shape, int32_t axis,
                                 size_t batch_dims) {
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
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, data_tensor, op->element_size, &data));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, indices_tensor, op->index_size, &indices));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, op->element_size, &output));
  if (data.extents[index] == 0 && !is_empty_tensor(&next, output_tensor))
    return LUTRA_FAIL(invalid_parameter, "data_shape[%zu] is 0; there is nothing to take", index);
  op->batches = count_elements(&data, 0, batch_dims);
  op->outer = count_elements(&data, batch_dims, index);
  op->length = data.extents[index];
  op->picks = count_elements(&indices, batch_dims, indices.rank);
  op->item_size = count_elements(&data, index + 1, data.rank) * op->element_size;
  lutra_commit_reshape(&next, &output, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_take_nd(enum lutra_datatype datatype,
                                       enum lutra_datatype index_datatype,
                                       enum lutra_take_mode mode, uint32_t flags,
                                       lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct take*)op, datatype, index_datatype, mode, flags),
                                op_out);
}

enum lutra_status lutra_reshape_take_nd(lutra_operator_t op, size_t num_data_dims,
                                        const size_t* data_shape, size_t num_indices_dims,
                                        const size_t* indices_shape, int32_t axis,
                                        size_t batch_dims, pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct take*)op, num_data_dims, data_shape, num_indices_dims, indices_shape, axis,
                 batch_dims);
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
  struct take op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, mode, flags));
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, num_data_dims, data_shape, num_indices_dims, indices_shape, axis, batch_dims));
  return lutra_run_once(&op.base, (const void*[]){data, indices, output}, threadpool);
}
