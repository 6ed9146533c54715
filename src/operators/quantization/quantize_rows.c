// The public calls of dynamic quantization.
#include <math.h>

#include "microkernels/range/registry.h"
#include "microkernels/reduce/registry.h"
#include "src/core/operator.h"
#include "src/engine/convert_kernel.h"
#include "src/engine/parallel.h"
#include "src/operators/elementwise/framework.h"
#include "src/operators/quantization/choice.h"

enum { input_tensor, output_tensor, quantization_tensor, sums_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"},
    {"output", .is_output = true},
    {"quantization", .is_output = true},
    {"row_sums", .is_output = true, .is_optional = true}};

struct quantize_rows {
  struct lutra_operator base;
  // From create. `paired` quantizes one row while it finds the range of another. It may be NULL.
  struct lutra_choice choice;
  lutra_range_fn* range;
  const struct lutra_kernel* convert;
  const struct lutra_kernel* paired;
  lutra_reduce_rows_fn* sum;
  // How many copies of the last row's parameters and sum follow them.
  size_t extra_rows;
  // From reshape. The pitches are in bytes.
  size_t rows, channels, input_pitch, output_pitch;
};

static const struct lutra_family family = {
    "a quantize_rows", sizeof(struct quantize_rows), {tensor_count, roles, NULL}};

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
  return op->base.addresses[input_tensor] + row * op->input_pitch;
}

static char* output_row(const struct quantize_rows* op, size_t row) {
  return op->base.addresses[output_tensor] + row * op->output_pitch;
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

// While the paired kernel quantizes row i, it finds the range of row i + 2, so that the divisions
// for that row's parameters overlap with row i + 1. Its codes are right only for a row that is
// known to be finite, so any other row is then quantized again.
static void quantize_some_rows(const void* context, size_t begin, size_t end) {
  const struct quantize_rows* op = context;
  struct lutra_row_quantization* quantization = (void*)op->base.addresses[quantization_tensor];
  float* sums = (float*)op->base.addresses[sums_tensor];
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
    quantization[row] =
        (struct lutra_row_quantization){plan.quantization.zero_point, plan.quantization.scale};
    if (sums != NULL) sums[row] = op->channels == 0 ? 0 : sum_codes(op, output_row(op, row));
  }
  for (size_t row = end; end == op->rows && row < end + op->extra_rows; row++) {
    quantization[row] = quantization[end - 1];
    if (sums != NULL) sums[row] = sums[end - 1];
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  // In the time that copying a byte takes.
  enum { element_cost = 6, row_cost = 1000 };
  const struct quantize_rows* op = (const struct quantize_rows*)base;
  lutra_parallelize(threadpool, quantize_some_rows, op, op->rows, 1,
                    size_min(op->channels, lutra_least_task_cost) * element_cost + row_cost);
  return lutra_status_success;
}

static enum lutra_status reshape(struct quantize_rows* op, size_t batch_size, size_t channels,
                                 size_t input_stride, size_t output_stride) {
  const size_t size = size_of(op->convert->key.a);
  // It saturates, so that a batch_size near SIZE_MAX is refused.
  const size_t records = batch_size == 0 ? 0 : size_max(batch_size + op->extra_rows, batch_size);
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, input_tensor, size, batch_size, channels, input_stride));
  LUTRA_RETURN_IF_ERROR(measure_rows(&next, output_tensor, 1, batch_size, channels, output_stride));
  LUTRA_RETURN_IF_ERROR(
      measure_records(&next, quantization_tensor, sizeof(struct lutra_row_quantization), records));
  LUTRA_RETURN_IF_ERROR(measure_records(&next, sums_tensor, sizeof(float), records));
  op->rows = batch_size;
  op->channels = channels;
  op->input_pitch = input_stride * size;
  op->output_pitch = output_stride;
  lutra_commit_reshape(&next, &(struct lutra_shape){2, {batch_size, channels}}, run);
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
  return lutra_setup_operator(op, &family,
                              (const void* const[]){input, output, quantization, row_sums});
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
  return lutra_run_once(&op.base, (const void*[]){input, output, quantization, row_sums},
                        threadpool);
}
