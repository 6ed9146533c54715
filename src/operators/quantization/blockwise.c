// The public calls of blockwise quantize and dequantize.
#include "microkernels/simd/elements.h"
#include "src/operators/quantization/grouped.h"

struct blockwise {
  struct lutra_grouped grouped;
  size_t block_size;
};

static const struct lutra_family family = {
    "a blockwise", sizeof(struct blockwise), {lutra_grouped_tensors, lutra_grouped_roles, NULL}};

static enum lutra_status init(struct blockwise* op, enum lutra_datatype input,
                              enum lutra_datatype output, enum lutra_datatype scale_datatype,
                              size_t block_size, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(
      lutra_init_grouped(&op->grouped, "blockwise", input, output, scale_datatype, flags));
  if (block_size == 0)
    return LUTRA_FAIL(invalid_parameter, "block_size is 0; it must be at least 1");
  op->block_size = block_size;
  return lutra_status_success;
}

// The checks look only at bits, and so raise no floating-point flag. They compare magnitudes: a
// scale's bits without the sign, moved to the top of 32 bits.
ALWAYS_INLINE uint32_t magnitude_of(size_t size, const char* scale) {
  return (uint32_t)element_load(size, scale) << (33 - 8 * size);
}

// A valid magnitude is from `least` up to `end`, or is below `zero_end`, which is 0 or 1.
struct valid_scales {
  uint32_t least, end, zero_end;
};

ALWAYS_INLINE bool is_bad_scale(size_t size, struct valid_scales valid, const char* scale) {
  const uint32_t magnitude = magnitude_of(size, scale);
  return (magnitude - valid.least >= valid.end - valid.least) & (magnitude >= valid.zero_end);
}

// The index of the first bad scale, or `count`.
ALWAYS_INLINE size_t find_bad_scale(size_t size, struct valid_scales valid, size_t count,
                                    const char* scales) {
  enum { batch = 32 };
  size_t first = 0;
  // With a constant size and no branch, the compiler vectorizes the inner loop.
  for (; count - first >= batch; first += batch) {
    uint32_t faults = 0;
    for (size_t i = 0; i < batch; i++)
      faults += is_bad_scale(size, valid, scales + (first + i) * size);
    if (faults != 0) break;
  }
  while (first < count && !is_bad_scale(size, valid, scales + first * size)) first++;
  return first;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct lutra_grouped* op = (const struct lutra_grouped*)base;
  const enum lutra_datatype datatype = op->scale_datatype;
  const char* scales = base->addresses[lutra_grouped_scales];
  const size_t size = size_of(datatype), count = base->tensors[lutra_grouped_scales].span / size;
  const uint32_t infinity = infinity_in_top_bits(datatype) << 1;
  // Every fp16 or fp8 number but 0 is normal in fp32. e4m3 is finite up to its one NaN.
  const struct valid_scales valid = {
      .least = lutra_datatypes[datatype].exponent_bits < 8 ? 1 : float_bits(0x1p-126f) << 1,
      .end = datatype == lutra_datatype_fp8_e4m3 ? 0x7FU << 25 : infinity,
      .zero_end = !quantizes(op)};
  const size_t bad = size == 4   ? find_bad_scale(4, valid, count, scales)
                     : size == 2 ? find_bad_scale(2, valid, count, scales)
                                 : find_bad_scale(1, valid, count, scales);
  if (bad == count) return lutra_run_grouped(base, threadpool);
  const uint32_t magnitude = magnitude_of(size, scales + bad * size);
  const char* fault = magnitude > infinity    ? "NaN"
                      : magnitude == infinity ? "infinite"
                      : magnitude == 0        ? "0"
                                              : "subnormal";
  return LUTRA_FAIL(invalid_parameter, "scales[%zu] is %s; it must be a normal fp32 value%s", bad,
                    fault, quantizes(op) ? "" : ", or 0");
}

static enum lutra_status reshape(struct blockwise* op, size_t num_dims, const size_t* shape,
                                 int32_t axis) {
  struct lutra_shape tensor;
  size_t index;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, shape, &tensor));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&tensor, axis, &index));
  struct lutra_shape blocks = tensor;
  blocks.extents[index] = divide_up(shape[index], op->block_size);
  struct lutra_reshape next;
  begin_reshape(&next, &op->grouped.base);
  LUTRA_RETURN_IF_ERROR(
      measure_packed(&next, lutra_grouped_scales, op->grouped.scale_datatype, &blocks));
  LUTRA_RETURN_IF_ERROR(
      measure_packed(&next, lutra_grouped_zero_points, scaled_datatype(&op->grouped), &blocks));
  struct lutra_grouping grouping = {.length = shape[index],
                                    .inner = count_elements(&tensor, index + 1, num_dims),
                                    .block = size_min(op->block_size, shape[index]),
                                    .outer_step = count_elements(&blocks, index, num_dims)};
  // If every block is whole, the outer dimensions merge into the axis.
  if (grouping.block != 0 && grouping.length % grouping.block == 0)
    grouping.length *= count_elements(&tensor, 0, index);
  return lutra_reshape_grouped(&next, &tensor, grouping, run);
}

static enum lutra_status check_zero_points(const struct blockwise* op, const void* zero_points) {
  const enum lutra_datatype datatype = scaled_datatype(&op->grouped);
  if (zero_points == NULL || !is_small_float(datatype)) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "zero_points is given, but %s takes only scales",
                    lutra_datatype_name(datatype));
}

enum lutra_status lutra_create_convert_blockwise_nd(enum lutra_datatype input_datatype,
                                                    enum lutra_datatype output_datatype,
                                                    enum lutra_datatype scale_datatype,
                                                    size_t block_size, uint32_t flags,
                                                    lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op,
                                init((struct blockwise*)op, input_datatype, output_datatype,
                                     scale_datatype, block_size, flags),
                                op_out);
}

enum lutra_status lutra_reshape_convert_blockwise_nd(lutra_operator_t op, size_t num_dims,
                                                     const size_t* shape, int32_t axis,
                                                     pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct blockwise*)op, num_dims, shape, axis);
}

enum lutra_status lutra_setup_convert_blockwise_nd(lutra_operator_t op, const void* input,
                                                   const void* scales, const void* zero_points,
                                                   void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_reshaped(op));
  LUTRA_RETURN_IF_ERROR(check_zero_points((struct blockwise*)op, zero_points));
  return lutra_setup_operator(op, &family,
                              (const void* const[]){input, scales, zero_points, output});
}

enum lutra_status lutra_run_convert_blockwise_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype,
    enum lutra_datatype scale_datatype, size_t block_size, uint32_t flags, size_t num_dims,
    const size_t* shape, int32_t axis, const void* input, const void* scales,
    const void* zero_points, void* output, pthreadpool_t threadpool) {
  struct blockwise op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.grouped.base, &family));
  LUTRA_RETURN_IF_ERROR(
      init(&op, input_datatype, output_datatype, scale_datatype, block_size, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, num_dims, shape, axis));
  LUTRA_RETURN_IF_ERROR(check_zero_points(&op, zero_points));
  return lutra_run_once(&op.grouped.base, (const void*[]){input, scales, zero_points, output},
                        threadpool);
}
