// The public calls that choose quantization parameters, for a range or for a tensor.
#include <math.h>

#include "microkernels/range/registry.h"
#include "src/engine/atomic_min.h"
#include "src/engine/parallel.h"
#include "src/operators/quantization/choice.h"
#include "src/platform/float_env.h"

enum { chosen_types = lutra_byte_codes | DATATYPE(qint16) | DATATYPE(qint4) | DATATYPE(quint4) };

static const char* const granularity_names[] = {
    [lutra_granularity_per_tensor] = "per_tensor", [lutra_granularity_per_row] = "per_row"};

const char* lutra_granularity_name(enum lutra_granularity granularity) {
  return name_among(LUTRA_NAMES(granularity_names), granularity);
}

// Not inlined, so that its arithmetic stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status choose_for_range(
    const struct lutra_choice* choice, float min, float max,
    struct lutra_quantization_params* quantization) {
  if (!isfinite(min) || !isfinite(max) || min > max) {
    return LUTRA_FAIL(invalid_parameter,
                      "min is %g and max is %g; they must be finite, with min <= max", min, max);
  }
  *quantization = lutra_choose(
      choice, (struct lutra_reach){min < 0 ? float_bits(-min) : 0, max > 0 ? float_bits(max) : 0});
  return lutra_status_success;
}

enum lutra_status lutra_choose_quantization(enum lutra_datatype datatype, enum lutra_scheme scheme,
                                            int32_t quant_min, int32_t quant_max, float min,
                                            float max,
                                            struct lutra_quantization_params* quantization_out) {
  struct lutra_choice choice;
  LUTRA_RETURN_IF_ERROR(lutra_check_choice("datatype", datatype, chosen_types, scheme, quant_min,
                                           quant_max, 0, &choice));
  LUTRA_RETURN_IF_ERROR(check_pointer("quantization_out", quantization_out));
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = choose_for_range(&choice, min, max, quantization_out);
  leave_default_float_env(saved);
  return status;
}

// ---- For a tensor. This operator has only an eager call. ----

enum { input_tensor, output_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"}, {"quantization_out", .is_output = true}};

struct chooser {
  struct lutra_operator base;
  lutra_range_fn* range;
  struct lutra_choice choice;
  size_t element_size, channels, stride;
  // Each output is chosen for this many elements: a row's, or the whole tensor's.
  size_t outputs, elements;
};

static const struct lutra_family family = {
    "a choose_quantization", sizeof(struct chooser), {tensor_count, roles, NULL}};

// The range of the elements from `begin` up to `end`, counted from the start of `row` without gaps.
static struct lutra_reach find_range(const struct chooser* op, size_t row, size_t begin,
                                     size_t end) {
  struct lutra_reach reach = {0, 0};
  size_t column = begin;
  if (begin != 0) row += begin / op->channels, column %= op->channels;
  for (size_t count; begin < end; begin += count, row++, column = 0) {
    count = size_min(end - begin, op->channels - column);
    op->range(count,
              op->base.addresses[input_tensor] + (row * op->stride + column) * op->element_size,
              &reach);
  }
  return reach;
}

// The bits of magnitudes sort as the magnitudes do, so the greatest has the least complement.
struct shared_search {
  const struct chooser* op;
  size_t first_row;
  atomic_size_t *not_below, *not_above;
};

static void search_part(const void* context, size_t begin, size_t end) {
  const struct shared_search* search = context;
  const struct lutra_reach reach = find_range(search->op, search->first_row, begin, end);
  lower_to(search->not_below, ~reach.below);
  lower_to(search->not_above, ~reach.above);
}

static struct lutra_reach find_range_on_pool(const struct chooser* op, size_t row,
                                             pthreadpool_t threadpool) {
  enum { granule = 128 };
  atomic_size_t not_below = UINT32_MAX, not_above = UINT32_MAX;
  const struct shared_search search = {op, row, &not_below, &not_above};
  lutra_parallelize(threadpool, search_part, &search, op->elements, granule, op->element_size);
  return (struct lutra_reach){~(uint32_t)not_below, ~(uint32_t)not_above};
}

struct job {
  const struct chooser* op;
  // For the elements of each output, if there are too few outputs to share among the threads.
  pthreadpool_t threadpool;
};

static void choose_outputs(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct chooser* op = job->op;
  struct lutra_quantization_params* outputs = (void*)op->base.addresses[output_tensor];
  for (size_t i = begin; i < end; i++) {
    outputs[i] = lutra_choose(&op->choice, job->threadpool == NULL
                                               ? find_range(op, i, 0, op->elements)
                                               : find_range_on_pool(op, i, job->threadpool));
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  // In the time that copying a byte takes.
  enum { cost_of_choosing = 2000 };
  const struct chooser* op = (const struct chooser*)base;
  const size_t cost = op->elements * op->element_size + cost_of_choosing;
  const bool shares_outputs = op->outputs >= lutra_count_workers(threadpool, op->outputs, cost);
  lutra_parallelize(shares_outputs ? threadpool : NULL, choose_outputs,
                    &(struct job){op, shares_outputs ? NULL : threadpool}, op->outputs, 1, cost);
  return lutra_status_success;
}

static enum lutra_status reshape(struct chooser* op, bool is_per_row, size_t batch_size,
                                 size_t channels, size_t stride) {
  op->outputs = is_per_row ? batch_size : 1;
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, input_tensor, op->element_size, batch_size, channels, stride));
  LUTRA_RETURN_IF_ERROR(
      measure_records(&next, output_tensor, sizeof(struct lutra_quantization_params), op->outputs));
  op->elements = is_per_row ? channels : batch_size * channels;
  // Rows without gaps are searched as one.
  op->channels = stride == channels ? op->elements : channels;
  op->stride = stride;
  lutra_commit_reshape(&next, &(struct lutra_shape){1, {op->outputs}}, run);
  return lutra_status_success;
}

enum lutra_status lutra_run_choose_quantization_nc(
    enum lutra_datatype input_datatype, enum lutra_datatype quantized_datatype,
    enum lutra_scheme scheme, int32_t quant_min, int32_t quant_max,
    enum lutra_granularity granularity, uint32_t flags, size_t batch_size, size_t channels,
    size_t input_stride, pthreadpool_t threadpool, const void* input,
    struct lutra_quantization_params* quantization_out) {
  struct chooser op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(check_datatype("input_datatype", input_datatype, lutra_floats));
  LUTRA_RETURN_IF_ERROR(lutra_check_choice("quantized_datatype", quantized_datatype, chosen_types,
                                           scheme, quant_min, quant_max, flags, &op.choice));
  LUTRA_RETURN_IF_ERROR(
      lutra_check_enumerator("granularity", granularity, LUTRA_NAMES(granularity_names)));
  const struct lutra_kernel_key key = {.operation = lutra_range_finite, .a = input_datatype};
  op.range = (lutra_range_fn*)find_range_kernel(op.base.target.features, key)->function;
  op.element_size = size_of(input_datatype);
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, granularity == lutra_granularity_per_row, batch_size, channels, input_stride));
  return lutra_run_once(&op.base, (const void*[]){input, quantization_out}, threadpool);
}
