// The public calls of cumsum.
#include "microkernels/reduce/registry.h"
#include "microkernels/simd/elements.h"
#include "src/core/operator.h"
#include "src/engine/parallel.h"

struct cumsum {
  struct lutra_operator base;
  enum lutra_datatype datatype;
  lutra_cumsum_fn* kernel;
  // NULL for floats, whose sums have to be added in order.
  lutra_reduce_rows_fn* sum;
  size_t outer, length, inner;
};

enum { input_tensor, output_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"}, {"output", .is_output = true, .in_place = 1 << input_tensor}};

static const struct lutra_family family = {
    "a cumsum", sizeof(struct cumsum), {tensor_count, roles, NULL}};

enum {
  // Threads share an item's columns in strips of this many, which are a few cache lines.
  strip_columns = 64,
  // The time for an element, where copying a byte takes 1.
  element_cost = 16,
  // Of a row of integers. Their totals are on the stack.
  most_parts = 64,
};

static enum lutra_status init(struct cumsum* op, enum lutra_datatype datatype, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_floats | lutra_integers));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  const struct lutra_kernel_key key = {.operation = lutra_reducing_cumsum, .a = datatype};
  const struct lutra_kernel* kernel = find_reduce_kernel(op->base.target.features, key);
  op->datatype = datatype;
  op->kernel = (lutra_cumsum_fn*)kernel->function;
  op->base.kernel_name = kernel->name;
  const struct lutra_kernel_key sum = {
      .operation = lutra_reducing_sum, .variant = lutra_reducing_rows, .a = datatype};
  op->sum =
      is_float(datatype)
          ? NULL
          : (lutra_reduce_rows_fn*)find_reduce_kernel(op->base.target.features, sum)->function;
  return lutra_status_success;
}

static void sum_strips(const void* context, size_t begin, size_t end) {
  const struct cumsum* op = context;
  const size_t strips = divide_up(op->inner, strip_columns);
  while (begin < end) {
    const size_t first = begin % strips, count = size_min(end - begin, strips - first);
    const size_t column = first * strip_columns;
    const size_t offset =
        (begin / strips * op->length * op->inner + column) * size_of(op->datatype);
    const struct lutra_cumsum part = {.items = count == strips ? (end - begin) / strips : 1,
                                      .length = op->length,
                                      .width = size_min(count * strip_columns, op->inner - column),
                                      .pitch = op->inner,
                                      .input = op->base.addresses[input_tensor] + offset,
                                      .output = op->base.addresses[output_tensor] + offset};
    op->kernel(&part);
    begin += part.items * count;
  }
}

struct split_row {
  const struct cumsum* op;
  size_t first, parts;
  // First each part's total, and then the total of those before it.
  uint64_t* totals;
};

static struct lutra_cumsum part_of_row(const struct split_row* row, size_t part) {
  const struct cumsum* op = row->op;
  const struct lutra_range range = part_of((struct lutra_split){op->length, 1, row->parts}, part);
  const size_t offset = (row->first + range.begin) * size_of(op->datatype);
  return (struct lutra_cumsum){.items = 1,
                               .length = range.end - range.begin,
                               .width = 1,
                               .pitch = 1,
                               .input = op->base.addresses[input_tensor] + offset,
                               .output = op->base.addresses[output_tensor] + offset};
}

static void total_part(const void* context, size_t number) {
  const struct split_row* row = context;
  const struct lutra_cumsum part = part_of_row(row, number);
  const size_t size = size_of(row->op->datatype);
  uint64_t total;
  const struct lutra_reduce_rows rows = {
      1, part.length, part.input, part.input + part.length * size, (char*)&total, false};
  row->op->sum(&rows, &(struct lutra_reduce_params){0});
  row->totals[number] = element_load(size, &total);
}

static void sum_part(const void* context, size_t number) {
  const struct split_row* row = context;
  struct lutra_cumsum part = part_of_row(row, number);
  part.start = row->totals[number];
  row->op->kernel(&part);
}

static void split_rows(const struct cumsum* op, size_t parts, pthreadpool_t threadpool) {
  for (size_t outer = 0; outer < op->outer; outer++) {
    uint64_t totals[most_parts], before = 0;
    const struct split_row row = {op, outer * op->length, parts, totals};
    lutra_run_tasks(threadpool, total_part, &row, parts);
    for (size_t part = 0; part < parts; part++) {
      before += totals[part];
      totals[part] = before - totals[part];
    }
    lutra_run_tasks(threadpool, sum_part, &row, parts);
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct cumsum* op = (const struct cumsum*)base;
  if (op->sum != NULL && op->inner == 1) {
    const size_t parts =
        size_min(lutra_count_workers(threadpool, op->length, size_of(op->datatype)), most_parts);
    if (parts > op->outer) {
      split_rows(op, parts, threadpool);
      return lutra_status_success;
    }
  }
  const size_t elements = op->length * size_min(op->inner, strip_columns);
  // The kernel takes four rows of floats at once.
  const size_t granule = op->inner == 1 && op->outer >= 64 ? 4 : 1;
  lutra_parallelize(threadpool, sum_strips, op, op->outer * divide_up(op->inner, strip_columns),
                    granule, size_min(elements, SIZE_MAX / element_cost) * element_cost);
  return lutra_status_success;
}

static enum lutra_status reshape(struct cumsum* op, size_t num_dims, const size_t* extents,
                                 int32_t axis) {
  struct lutra_shape shape;
  size_t index;
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, extents, &shape));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&shape, axis, &index));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, size_of(op->datatype), &shape));
  next.tensors[output_tensor] = next.tensors[input_tensor];
  op->outer = count_elements(&shape, 0, index);
  op->length = shape.extents[index];
  op->inner = count_elements(&shape, index + 1, shape.rank);
  lutra_commit_reshape(&next, &shape, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_cumsum_nd(enum lutra_datatype datatype, uint32_t flags,
                                         lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct cumsum*)op, datatype, flags), op_out);
}

enum lutra_status lutra_reshape_cumsum_nd(lutra_operator_t op, size_t num_dims, const size_t* shape,
                                          int32_t axis, pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct cumsum*)op, num_dims, shape, axis);
}

enum lutra_status lutra_setup_cumsum_nd(lutra_operator_t op, const void* input, void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){input, output});
}

enum lutra_status lutra_run_cumsum_nd(enum lutra_datatype datatype, uint32_t flags, size_t num_dims,
                                      const size_t* shape, int32_t axis, const void* input,
                                      void* output, pthreadpool_t threadpool) {
  struct cumsum op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, num_dims, shape, axis));
  return lutra_run_once(&op.base, (const void*[]){input, output}, threadpool);
}
