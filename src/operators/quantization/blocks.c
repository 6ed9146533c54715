// The public calls of GGUF's block formats.
#include <stdalign.h>

#include "microkernels/blocks/registry.h"
#include "src/core/operator.h"
#include "src/engine/parallel.h"
#include "src/engine/program.h"
#include "src/operators/elementwise/convert_kernel.h"

struct blocks {
  struct lutra_operator base;
  // From create. `convert` leads to or from fp32, and is NULL for fp32 itself.
  lutra_blocks_fn* kernel;
  const struct lutra_kernel* convert;
  size_t block_size, element_size;
  // From reshape. Rows without gaps count as one.
  struct lutra_gapped_rows floats, packed;
  size_t row_blocks;
  // From setup.
  char *float_data, *packed_data;
};

// By lutra_blocks_operation.
static const struct lutra_family families[] = {
    {.name = "a quantize_blocks", .size = sizeof(struct blocks)},
    {.name = "a dequantize_blocks", .size = sizeof(struct blocks)}};

static const char* const names[] = {[lutra_block_format_q8_0] = "q8_0",
                                    [lutra_block_format_q4_0] = "q4_0",
                                    [lutra_block_format_mxfp4] = "mxfp4"};

const char* lutra_block_format_name(enum lutra_block_format format) {
  return name_among(LUTRA_NAMES(names), format);
}

size_t lutra_block_format_size(enum lutra_block_format format) {
  return (uint32_t)format < LUTRA_NAMES(names).count ? packed_block_size(format) : 0;
}

static bool quantizes(const struct blocks* op) {
  return op->base.family == &families[lutra_blocks_quantize];
}

static enum lutra_status init(struct blocks* op, enum lutra_block_format format,
                              enum lutra_datatype datatype, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("format", format, LUTRA_NAMES(names)));
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_floats));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  const struct lutra_target* target = &op->base.target;
  const struct lutra_kernel* kernel = find_blocks_kernel(
      target->features,
      (struct lutra_kernel_key){
          .operation = quantizes(op) ? lutra_blocks_quantize : lutra_blocks_dequantize,
          .variant = format});
  op->kernel = (lutra_blocks_fn*)kernel->function;
  op->base.kernel_name = kernel->name;
  op->convert = quantizes(op) ? convert_kernel(target, datatype, lutra_datatype_fp32, 0)
                              : convert_kernel(target, lutra_datatype_fp32, datatype, 0);
  op->block_size = packed_block_size(format);
  op->element_size = size_of(datatype);
  return lutra_status_success;
}

static void run_blocks(const void* context, size_t begin, size_t end) {
  const struct blocks* op = context;
  alignas(64) float wide[lutra_most_blocks * LUTRA_BLOCK_ELEMENTS];
  for (size_t first = begin, count; first < end; first += count) {
    const size_t row = first / op->row_blocks, within = first % op->row_blocks;
    count = size_min(size_min(end - first, op->row_blocks - within), lutra_most_blocks);
    const size_t elements = count * LUTRA_BLOCK_ELEMENTS;
    char* floats =
        op->float_data + row * op->floats.pitch + within * LUTRA_BLOCK_ELEMENTS * op->element_size;
    char* packed = op->packed_data + first * op->block_size;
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
  // A block takes about as long as copying this many bytes.
  enum { block_cost = 256 };
  const struct blocks* op = (const struct blocks*)base;
  lutra_parallelize(threadpool, run_blocks, op, op->packed.footprint.span / op->block_size,
                    lutra_most_blocks, block_cost);
  return lutra_status_success;
}

static enum lutra_status reshape(lutra_operator_t base, enum lutra_blocks_operation operation,
                                 size_t batch_size, size_t channels, size_t stride) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(base, &families[operation]));
  struct blocks* op = (struct blocks*)base;
  if (channels % LUTRA_BLOCK_ELEMENTS != 0) {
    return LUTRA_FAIL(invalid_parameter, "channels is %zu; it must be a multiple of %d", channels,
                      LUTRA_BLOCK_ELEMENTS);
  }
  if (stride < channels)
    return LUTRA_FAIL(invalid_parameter, "stride is %zu; it must be at least channels, %zu", stride,
                      channels);
  struct lutra_gapped_rows floats;
  LUTRA_RETURN_IF_ERROR(lutra_measure_rows(quantizes(op) ? "input" : "output", op->element_size,
                                           batch_size, channels, stride, &floats));
  const size_t row_blocks = channels / LUTRA_BLOCK_ELEMENTS, row_size = row_blocks * op->block_size;
  op->floats = floats;
  // The blocks take less room than the floats.
  op->packed = as_one_row((struct lutra_footprint){"blocks", 1, batch_size * row_size});
  op->row_blocks = stride == channels ? batch_size * row_blocks : row_blocks;
  commit_reshape(base, &(struct lutra_shape){2, {batch_size, quantizes(op) ? row_size : channels}},
                 run);
  return lutra_status_success;
}

static enum lutra_status setup(lutra_operator_t base, enum lutra_blocks_operation operation,
                               const void* input, void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(base, &families[operation]));
  LUTRA_RETURN_IF_ERROR(check_reshaped(base));
  struct blocks* op = (struct blocks*)base;
  const struct lutra_gapped_rows tensors[] = {quantizes(op) ? op->floats : op->packed,
                                              quantizes(op) ? op->packed : op->floats};
  LUTRA_RETURN_IF_ERROR(
      lutra_check_gapped_tensors(1, 2, tensors, (const void* const[]){input, output}));
  op->float_data = quantizes(op) ? (char*)input : output;
  op->packed_data = quantizes(op) ? output : (char*)input;
  base->stage = lutra_stage_set_up;
  return lutra_status_success;
}

static enum lutra_status create(enum lutra_blocks_operation operation,
                                enum lutra_block_format format, enum lutra_datatype datatype,
                                uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&families[operation], &op));
  return lutra_publish_operator(op, init((struct blocks*)op, format, datatype, flags), op_out);
}

static enum lutra_status run_once(enum lutra_blocks_operation operation,
                                  enum lutra_block_format format, enum lutra_datatype datatype,
                                  uint32_t flags, size_t batch_size, size_t channels, size_t stride,
                                  const void* input, void* output, pthreadpool_t threadpool) {
  struct blocks op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &families[operation]));
  LUTRA_RETURN_IF_ERROR(init(&op, format, datatype, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op.base, operation, batch_size, channels, stride));
  LUTRA_RETURN_IF_ERROR(setup(&op.base, operation, input, output));
  return run(&op.base, threadpool);
}

enum lutra_status lutra_create_quantize_blocks_nc(enum lutra_block_format format,
                                                  enum lutra_datatype datatype, uint32_t flags,
                                                  lutra_operator_t* op_out) {
  return create(lutra_blocks_quantize, format, datatype, flags, op_out);
}

enum lutra_status lutra_reshape_quantize_blocks_nc(lutra_operator_t op, size_t batch_size,
                                                   size_t channels, size_t stride,
                                                   pthreadpool_t threadpool) {
  (void)threadpool;
  return reshape(op, lutra_blocks_quantize, batch_size, channels, stride);
}

enum lutra_status lutra_setup_quantize_blocks_nc(lutra_operator_t op, const void* input,
                                                 void* blocks) {
  return setup(op, lutra_blocks_quantize, input, blocks);
}

enum lutra_status lutra_run_quantize_blocks_nc(enum lutra_block_format format,
                                               enum lutra_datatype datatype, uint32_t flags,
                                               size_t batch_size, size_t channels, size_t stride,
                                               const void* input, void* blocks,
                                               pthreadpool_t threadpool) {
  return run_once(lutra_blocks_quantize, format, datatype, flags, batch_size, channels, stride,
                  input, blocks, threadpool);
}

enum lutra_status lutra_create_dequantize_blocks_nc(enum lutra_block_format format,
                                                    enum lutra_datatype datatype, uint32_t flags,
                                                    lutra_operator_t* op_out) {
  return create(lutra_blocks_dequantize, format, datatype, flags, op_out);
}

enum lutra_status lutra_reshape_dequantize_blocks_nc(lutra_operator_t op, size_t batch_size,
                                                     size_t channels, size_t stride,
                                                     pthreadpool_t threadpool) {
  (void)threadpool;
  return reshape(op, lutra_blocks_dequantize, batch_size, channels, stride);
}

enum lutra_status lutra_setup_dequantize_blocks_nc(lutra_operator_t op, const void* blocks,
                                                   void* output) {
  return setup(op, lutra_blocks_dequantize, blocks, output);
}

enum lutra_status lutra_run_dequantize_blocks_nc(enum lutra_block_format format,
                                                 enum lutra_datatype datatype, uint32_t flags,
                                                 size_t batch_size, size_t channels, size_t stride,
                                                 const void* blocks, void* output,
                                                 pthreadpool_t threadpool) {
  return run_once(lutra_blocks_dequantize, format, datatype, flags, batch_size, channels, stride,
                  blocks, output, threadpool);
}
