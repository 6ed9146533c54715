// The public calls of GGUF's block formats.
#include <stdalign.h>

#include "microkernels/blocks/registry.h"
#include "src/core/operator.h"
#include "src/engine/convert_kernel.h"
#include "src/engine/parallel.h"
#include "src/engine/program.h"
#include "src/operators/quantization/block_format.h"

enum { input_tensor, output_tensor, tensor_count };

static const struct lutra_tensor_role quantize_roles[tensor_count] = {
    {.name = "input"}, {"blocks", .is_output = true}};
static const struct lutra_tensor_role dequantize_roles[tensor_count] = {
    {.name = "blocks"}, {"output", .is_output = true}};

struct blocks {
  struct lutra_operator base;
  // From create. `convert` leads to or from fp32, and is NULL for fp32 itself.
  lutra_blocks_fn* kernel;
  const struct lutra_kernel* convert;
  enum lutra_block_format format;
  size_t element_size;
  // From reshape. Rows without gaps count as one. The pitch is that of the floats, in bytes.
  size_t blocks, row_blocks, pitch;
};

static const struct lutra_family quantize_family = {
    "a quantize_blocks", sizeof(struct blocks), {tensor_count, quantize_roles, NULL}};
static const struct lutra_family dequantize_family = {
    "a dequantize_blocks", sizeof(struct blocks), {tensor_count, dequantize_roles, NULL}};

static bool quantizes(const struct blocks* op) { return op->base.family == &quantize_family; }

static size_t float_tensor(const struct blocks* op) {
  return quantizes(op) ? input_tensor : output_tensor;
}
static size_t packed_tensor(const struct blocks* op) {
  return quantizes(op) ? output_tensor : input_tensor;
}

static enum lutra_status init(struct blocks* op, enum lutra_block_format format,
                              enum lutra_datatype datatype, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_block_format(format));
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_floats));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  const struct lutra_target* target = &op->base.target;
  const struct lutra_kernel* kernel = find_blocks_kernel(
      target->features,
      (struct lutra_kernel_key){
          .operation = quantizes(op) ? lutra_blocks_quantize : lutra_blocks_dequantize,
          .variant = format});
  if (kernel == NULL) {
    return LUTRA_FAIL(unsupported_parameter,
                      "format is %s; only q8_0, q4_0 and mxfp4 can be written",
                      lutra_block_format_name(format));
  }
  op->kernel = (lutra_blocks_fn*)kernel->function;
  op->base.kernel_name = kernel->name;
  op->convert = quantizes(op) ? convert_kernel(target, datatype, lutra_datatype_fp32, 0)
                              : convert_kernel(target, lutra_datatype_fp32, datatype, 0);
  op->format = format;
  op->element_size = size_of(datatype);
  return lutra_status_success;
}

static void run_blocks(const void* context, size_t begin, size_t end) {
  const struct blocks* op = context;
  alignas(64) float wide[lutra_most_blocks * LUTRA_BLOCK_ELEMENTS];
  const struct lutra_block_format_row* format = &lutra_block_formats[op->format];
  const size_t most_blocks = sizeof wide / sizeof *wide / format->elements;
  for (size_t first = begin, count; first < end; first += count) {
    const size_t row = first / op->row_blocks, within = first % op->row_blocks;
    count = size_min(size_min(end - first, op->row_blocks - within), most_blocks);
    const size_t elements = count * format->elements;
    char* floats = op->base.addresses[float_tensor(op)] + row * op->pitch +
                   within * format->elements * op->element_size;
    char* packed = op->base.addresses[packed_tensor(op)] + first * format->size;
    void* fp32 = op->convert == NULL ? (void*)floats : wide;
    if (quantizes(op)) {
      if (op->convert != NULL) map_dense(op->convert, elements, floats, wide, &lutra_no_params);
      op->kernel(count, fp32, packed);
    } else {
      op->kernel(count, packed, fp32);
      if (op->convert != NULL) map_dense(op->convert, elements, wide, floats, &lutra_no_params);
    }
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  // An element takes about as long as copying this many bytes.
  enum { element_cost = 8 };
  const struct blocks* op = (const struct blocks*)base;
  lutra_parallelize(threadpool, run_blocks, op, op->blocks, lutra_most_blocks,
                    element_cost * lutra_block_format_elements(op->format));
  return lutra_status_success;
}

static enum lutra_status reshape(lutra_operator_t base, const struct lutra_family* family,
                                 size_t batch_size, size_t channels, size_t stride) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(base, family));
  struct blocks* op = (struct blocks*)base;
  const struct lutra_block_format_row* format = &lutra_block_formats[op->format];
  LUTRA_RETURN_IF_ERROR(lutra_check_whole_blocks(op->format, "channels", channels));
  if (stride < channels)
    return LUTRA_FAIL(invalid_parameter, "stride is %zu; it must be at least channels, %zu", stride,
                      channels);
  struct lutra_reshape next;
  begin_reshape(&next, base);
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, float_tensor(op), op->element_size, batch_size, channels, stride));
  const size_t row_blocks = channels / format->elements, row_size = row_blocks * format->size;
  // The blocks take less room than the floats, so this does not overflow.
  next.tensors[packed_tensor(op)] = dense_tensor(1, batch_size * row_size);
  op->blocks = batch_size * row_blocks;
  op->row_blocks = stride == channels ? op->blocks : row_blocks;
  op->pitch = stride * op->element_size;
  lutra_commit_reshape(
      &next, &(struct lutra_shape){2, {batch_size, quantizes(op) ? row_size : channels}}, run);
  return lutra_status_success;
}

static enum lutra_status create(const struct lutra_family* family, enum lutra_block_format format,
                                enum lutra_datatype datatype, uint32_t flags,
                                lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(family, &op));
  return lutra_publish_operator(op, init((struct blocks*)op, format, datatype, flags), op_out);
}

static enum lutra_status run_eagerly(const struct lutra_family* family,
                                     enum lutra_block_format format, enum lutra_datatype datatype,
                                     uint32_t flags, size_t batch_size, size_t channels,
                                     size_t stride, const void* input, void* output,
                                     pthreadpool_t threadpool) {
  struct blocks op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, family));
  LUTRA_RETURN_IF_ERROR(init(&op, format, datatype, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op.base, family, batch_size, channels, stride));
  return lutra_run_once(&op.base, (const void*[]){input, output}, threadpool);
}

enum lutra_status lutra_create_quantize_blocks_nc(enum lutra_block_format format,
                                                  enum lutra_datatype datatype, uint32_t flags,
                                                  lutra_operator_t* op_out) {
  return create(&quantize_family, format, datatype, flags, op_out);
}

enum lutra_status lutra_reshape_quantize_blocks_nc(lutra_operator_t op, size_t batch_size,
                                                   size_t channels, size_t stride,
                                                   pthreadpool_t threadpool) {
  (void)threadpool;
  return reshape(op, &quantize_family, batch_size, channels, stride);
}

enum lutra_status lutra_setup_quantize_blocks_nc(lutra_operator_t op, const void* input,
                                                 void* blocks) {
  return lutra_setup_operator(op, &quantize_family, (const void* const[]){input, blocks});
}

enum lutra_status lutra_run_quantize_blocks_nc(enum lutra_block_format format,
                                               enum lutra_datatype datatype, uint32_t flags,
                                               size_t batch_size, size_t channels, size_t stride,
                                               const void* input, void* blocks,
                                               pthreadpool_t threadpool) {
  return run_eagerly(&quantize_family, format, datatype, flags, batch_size, channels, stride, input,
                     blocks, threadpool);
}

enum lutra_status lutra_create_dequantize_blocks_nc(enum lutra_block_format format,
                                                    enum lutra_datatype datatype, uint32_t flags,
                                                    lutra_operator_t* op_out) {
  return create(&dequantize_family, format, datatype, flags, op_out);
}

enum lutra_status lutra_reshape_dequantize_blocks_nc(lutra_operator_t op, size_t batch_size,
                                                     size_t channels, size_t stride,
                                                     pthreadpool_t threadpool) {
  (void)threadpool;
  return reshape(op, &dequantize_family, batch_size, channels, stride);
}

enum lutra_status lutra_setup_dequantize_blocks_nc(lutra_operator_t op, const void* blocks,
                                                   void* output) {
  return lutra_setup_operator(op, &dequantize_family, (const void* const[]){blocks, output});
}

enum lutra_status lutra_run_dequantize_blocks_nc(enum lutra_block_format format,
                                                 enum lutra_datatype datatype, uint32_t flags,
                                                 size_t batch_size, size_t channels, size_t stride,
                                                 const void* blocks, void* output,
                                                 pthreadpool_t threadpool) {
  return run_eagerly(&dequantize_family, format, datatype, flags, batch_size, channels, stride,
                     blocks, output, threadpool);
}
