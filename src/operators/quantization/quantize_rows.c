// The public calls of dynamic quantization.
#include <math.h>

#include "microkernels/range/registry.h"
#include "microkernels/reduce/registry.h"
#include "src/core/operator.h"
#include "src/engine/parallel.h"
#include "src/operators/elementwise/convert_kernel.h"
#include "src/operators/elementwise/framework.h"
#include "src/operators/quantization/choice.h"

enum { input_tensor, output_tensor, quantization_tensor, sums_tensor, tensor_count };

struct quantize_rows {
  struct lutra_operator base;
  // From create. `paired` does the work of the two before it at once, and may be NULL.
  struct lutra_choice choice;
  lutra_range_fn* range;
  const struct lutra_kernel* convert;
  const struct lutra_kernel* paired;
  lutra_reduce_rows_fn* sum;
  // How many copies of the last row's parameters and sum follow them.
  size_t extra_rows;
  // From reshape.
  size_t rows, channels;
  struct lutra_gapped_rows tensors[tensor_count];
  // From setup.
  const char* input;
  char* output;
  struct lutra_row_quantization* quantization;
  float* sums;
};

static const struct lutra_family family = {.name = "a quantize_rows",
                                           .size = sizeof(struct quantize_rows)};

static enum lutra_status init(struct quantize_rows* op, enum lutra_datatype input,
                              enum lutra_datatype output, enum lutra_scheme scheme,
                              int32_t quant_min, int32_t quant_max, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("input_datatype", input, lutra_floats));
  op->extra_rows = flags & LUTRA_FLAG_PAD_FOR_XNNPACK ? LUTRA_XNNPACK_EXTRA_ROWS : 0;
  flags &= ~(uint32_t)LUTRA_FLAG_PAD_FOR_XNNPACK;
  LUTRA_RETURN_IF_ERROR(lutra_check_choice("output_datatype", output, lutra_byte_codes, scheme,
                                           quant_min, quant_max, flags, &op->choice));
  const lutra_features features = op->base.target.features;
  const enum lutra_rounding rounding = framework_rounding(flags);
  const struct lutra_kernel* paired = find_range_kernel(
      features,
      (struct lutra_kernel_key){.operation = lutra_range_and_quantize, .a = input, .y = output});
  const struct lutra_kernel* range = find_range_kernel(
      features, (struct lutra_kernel_key){.operation = lutra_range_finite, .a = input});
  const struct lutra_kernel* sum =
      find_reduce_kernel(features, (struct lutra_kernel_key){.operation = lutra_reducing_sum,
                                                             .variant = lutra_reducing_rows,
                                                             .a = lutra_datatype_bits8});
  op->range = (lutra_range_fn*)range->function;
  op->convert = convert_kernel(&op->base.target, input, output, rounding);
  op->paired = rounding == lutra_rounding_reciprocal ? paired : NULL;
  op->sum = (lutra_reduce_rows_fn*)sum->function;
  op->base.kernel_name = op->paired != NULL ? paired->name : op->convert->name;
  return lutra_status_success;
}

static const char* input_row(const struct quantize_rows* op, size_t row) {
  return op->input + row * op->tensors[input_tensor].pitch;
}

static char* output_row(const struct quantize_rows* op, size_t row) {
  return op->output + row * op->tensors[output_tensor].pitch;
}

struct row_plan {
  struct lutra_quantization_params quantization;
  // 0 unless the row is known to be finite.
  float inverse_scale;
};

static struct row_plan plan_any_row(const struct quantize_rows* op, size_t row) {
  struct lutra_reach reach = {0, 0};
  if (op->channels != 0) op->range(op->channels, input_row(op, row), &reach);
  return (struct row_plan){lutra_choose(&op->choice, reach), 0};
}

static float sum_codes(const struct quantize_rows* op, const char* codes) {
  const int32_t lowest = lowest_code(op->convert->key.y);
  const struct lutra_reduce_params params = {.is_signed = lowest < 0};
  int64_t total = (int64_t)op->channels * lowest;
  for (size_t first = 0; first < op->channels; first += lutra_longest_narrow_row) {
    int32_t sum;
    op->sum(&(struct lutra_reduce_rows){.count = 1,
                                        .length = size_min(op->channels - first,
                                                           lutra_longest_narrow_row),
                                        .input = codes + first,
                                        .end = codes + op->channels,
                                        .output = (char*)&sum},
            &params);
    total += sum;
  }
  return (float)total;
}

// The paired kernel plans the row after the next, so that no row waits for its parameters. Its
// codes are right only for a row that is known to be finite, so any other is then quantized again.
static void quantize_range(const void* context, size_t begin, size_t end) {
  const struct quantize_rows* op = context;
  const bool pairs = op->paired != NULL && op->channels >= op->paired->lanes * sizeof(float);
  struct row_plan plans[2] = {{{0, 1, 0, 0}, 0}, {{0, 1, 0, 0}, 0}};
  for (size_t row = begin; row < end; row++) {
    struct row_plan* slot = &plans[row % 2];
    const struct row_plan plan = slot->inverse_scale != 0 ? *slot : plan_any_row(op, row);
    slot->inverse_scale = 0;
    if (pairs && (row + 2 < end || plan.inverse_scale != 0)) {
      const struct lutra_reach reach =
          ((lutra_quantize_row_fn*)op->paired->function)(&(struct lutra_row_pair){
              op->channels, input_row(op, row), input_row(op, row + 2 < end ? row + 2 : row),
              output_row(op, row), plan.quantization, plan.inverse_scale});
      if (reach.below < float_bits(INFINITY) && reach.above < float_bits(INFINITY)) {
        slot->quantization = lutra_choose(&op->choice, reach);
        slot->inverse_scale = 1 / slot->quantization.scale;
      }
    }
    if (plan.inverse_scale == 0 && op->channels != 0) {
      struct lutra_kernel_params params;
      params.y = plan.quantization;
      map_dense(op->convert, op->channels, input_row(op, row), output_row(op, row), &params);
    }
    op->quantization[row] =
        (struct lutra_row_quantization){plan.quantization.zero_point, plan.quantization.scale};
    if (op->sums != NULL)
      op->sums[row] = op->channels == 0 ? 0 : sum_codes(op, output_row(op, row));
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  // In the time that copying a byte takes.
  enum { element_cost = 6, row_cost = 1000 };
  const struct quantize_rows* op = (const struct quantize_rows*)base;
  lutra_parallelize(threadpool, quantize_range, op, op->rows, 1,
                    size_min(op->channels, lutra_least_task_cost) * element_cost + row_cost);
  for (size_t i = 0; op->rows != 0 && i < op->extra_rows; i++) {
    op->quantization[op->rows + i] = op->quantization[op->rows - 1];
    if (op->sums != NULL) op->sums[op->rows + i] = op->sums[op->rows - 1];
  }
  return lutra_status_success;
}

static enum lutra_status reshape(struct quantize_rows* op, size_t batch_size, size_t channels,
                                 size_t input_stride, size_t output_stride) {
  struct lutra_gapped_rows tensors[tensor_count];
  LUTRA_RETURN_IF_ERROR(lutra_measure_rows("input", size_of(op->convert->key.a), batch_size,
                                           channels, input_stride, &tensors[input_tensor]));
  LUTRA_RETURN_IF_ERROR(lutra_measure_rows("output", 1, batch_size, channels, output_stride,
                                           &tensors[output_tensor]));
  // It saturates, so that a batch_size near SIZE_MAX is refused.
  const size_t records = batch_size == 0 ? 0 : size_max(batch_size + op->extra_rows, batch_size);
  LUTRA_RETURN_IF_ERROR(measure_records("quantization", sizeof *op->quantization, records,
                                        &tensors[quantization_tensor]));
  LUTRA_RETURN_IF_ERROR(
      measure_records("row_sums", sizeof *op->sums, records, &tensors[sums_tensor]));
  memcpy(op->tensors, tensors, sizeof tensors);
  op->rows = batch_size;
  op->channels = channels;
  commit_reshape(&op->base, &(struct lutra_shape){2, {batch_size, channels}}, run);
  return lutra_status_success;
}

static enum lutra_status setup(struct quantize_rows* op, const void* input, void* output,
                               struct lutra_row_quantization* quantization, float* row_sums) {
  LUTRA_RETURN_IF_ERROR(check_reshaped(&op->base));
  LUTRA_RETURN_IF_ERROR(
      lutra_check_gapped_tensors(1, row_sums == NULL ? sums_tensor : tensor_count, op->tensors,
                                 (const void* const[]){input, output, quantization, row_sums}));
  op->input = input;
  op->output = output;
  op->quantization = quantization;
  op->sums = row_sums;
  op->base.stage = lutra_stage_set_up;
  return lutra_status_success;
}

enum lutra_status lutra_create_quantize_rows_nc(enum lutra_datatype input_datatype,
                                                enum lutra_datatype output_datatype,
                                                enum lutra_scheme scheme, int32_t quant_min,
                                                int32_t quant_max, uint32_t flags,
                                                lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op,
                                init((struct quantize_rows*)op, input_datatype, output_datatype,
                                     scheme, quant_min, quant_max, flags),
                                op_out);
}

enum lutra_status lutra_reshape_quantize_rows_nc(lutra_operator_t op, size_t batch_size,
                                                 size_t channels, size_t input_stride,
                                                 size_t output_stride, pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct quantize_rows*)op, batch_size, channels, input_stride, output_stride);
}

enum lutra_status lutra_setup_quantize_rows_nc(lutra_operator_t op, const void* input, void* output,
                                               struct lutra_row_quantization* quantization,
                                               float* row_sums) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return setup((struct quantize_rows*)op, input, output, quantization, row_sums);
}

enum lutra_status lutra_run_quantize_rows_nc(enum lutra_datatype input_datatype,
                                             enum lutra_datatype output_datatype,
                                             enum lutra_scheme scheme, int32_t quant_min,
                                             int32_t quant_max, uint32_t flags, size_t batch_size,
                                             size_t channels, size_t input_stride,
                                             size_t output_stride, const void* input, void* output,
                                             struct lutra_row_quantization* quantization,
                                             float* row_sums, pthreadpool_t threadpool) {
  struct quantize_rows op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(
      init(&op, input_datatype, output_datatype, scheme, quant_min, quant_max, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, batch_size, channels, input_stride, output_stride));
  LUTRA_RETURN_IF_ERROR(setup(&op, input, output, quantization, row_sums));
  return run(&op.base, threadpool);
}
