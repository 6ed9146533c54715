// The public calls that choose quantization parameters, for a range or for a tensor.
#include <math.h>
#include <stdatomic.h>

#include "microkernels/range/registry.h"
#include "src/core/default_target.h"
#include "src/core/footprint.h"
#include "src/core/library.h"
#include "src/core/names.h"
#include "src/engine/axis.h"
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

// The bits of magnitudes are in the magnitudes' order, so threads can share them as integers.
struct shared_reach {
  _Atomic uint32_t below, above;
};

struct job {
  const struct lutra_target* target;
  lutra_range_fn* range;
  struct lutra_choice choice;
  const char* input;
  size_t element_size, channels, row_stride;
  // For the whole tensor, or NULL to choose for each row.
  struct shared_reach* reach;
  struct lutra_quantization_params* output;
};

static void raise_to(_Atomic uint32_t* shared, uint32_t value) {
  uint32_t seen = *shared;
  while (seen < value && !atomic_compare_exchange_weak(shared, &seen, value)) {
  }
}

static void share_reach(const struct job* job, struct lutra_reach reach) {
  raise_to(&job->reach->below, reach.below);
  raise_to(&job->reach->above, reach.above);
}

static void reach_part(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  struct lutra_reach reach = {0, 0};
  job->range(end - begin, job->input + begin * job->element_size, &reach);
  share_reach(job, reach);
}

// A pool comes only with rows that are few and long.
static struct lutra_reach reach_of_row(const struct job* job, const char* row,
                                       pthreadpool_t threadpool) {
  enum { granule = 128 };
  struct lutra_reach reach = {0, 0};
  if (threadpool == NULL) {
    job->range(job->channels, row, &reach);
    return reach;
  }
  struct shared_reach shared = {0, 0};
  struct job parts = *job;
  parts.input = row;
  parts.reach = &shared;
  lutra_parallelize(threadpool, reach_part, &parts, job->channels, granule, job->element_size);
  return (struct lutra_reach){shared.below, shared.above};
}

static void visit_rows(const void* context, const struct lutra_axis_rows* rows) {
  const struct job* job = context;
  struct lutra_reach widest = {0, 0};
  for (size_t i = 0; i < rows->count; i++) {
    const struct lutra_reach reach =
        reach_of_row(job, rows->data[0] + i * rows->pitches[0], rows->threadpool);
    if (job->reach == NULL) job->output[rows->first + i] = lutra_choose(&job->choice, reach);
    widest.below = reach.below > widest.below ? reach.below : widest.below;
    widest.above = reach.above > widest.above ? reach.above : widest.above;
  }
  if (job->reach != NULL) share_reach(job, widest);
}

static void run_on_rows(const struct job* job, size_t rows, pthreadpool_t threadpool) {
  // Against an element's bytes, which is its cost.
  enum { cost_of_choosing = 2000 };
  const size_t cost =
      job->element_size + (job->reach == NULL ? cost_of_choosing / job->channels : 0);
  const size_t least_share = lutra_least_task_cost / cost;
  struct lutra_axis axis = {.outer = rows,
                            .inner = 1,
                            .tensors = {{.element_size = job->element_size,
                                         .length = job->channels,
                                         .outer_stride = job->row_stride / job->element_size}}};
  lutra_share_axis(&axis, (struct lutra_axis_costs){least_share, least_share, SIZE_MAX},
                   threadpool);
  char* const addresses[lutra_most_axis_tensors] = {(char*)job->input};
  lutra_run_axis(&axis, job->target, addresses, NULL, visit_rows, job,
                 axis.workers * axis.parts > 1 ? threadpool : NULL);
}

// Every output has the same parameters, unless there are several rows with elements.
static void choose_for_tensor(struct job job, size_t rows, size_t outputs,
                              pthreadpool_t threadpool) {
  struct shared_reach reach = {0, 0};
  job.reach = &reach;
  if (rows != 0 && job.channels != 0) {
    if (job.row_stride == job.channels * job.element_size) job.channels *= rows, rows = 1;
    run_on_rows(&job, rows, threadpool);
  }
  const struct lutra_float_env saved = enter_default_float_env();
  for (size_t i = 0; i < outputs; i++)
    job.output[i] = lutra_choose(&job.choice, (struct lutra_reach){reach.below, reach.above});
  leave_default_float_env(saved);
}

enum lutra_status lutra_run_choose_quantization_nc(
    enum lutra_datatype input_datatype, enum lutra_datatype quantized_datatype,
    enum lutra_scheme scheme, int32_t quant_min, int32_t quant_max,
    enum lutra_granularity granularity, uint32_t flags, size_t batch_size, size_t channels,
    size_t input_stride, pthreadpool_t threadpool, const void* input,
    struct lutra_quantization_params* quantization_out) {
  LUTRA_RETURN_IF_ERROR(ensure_initialized());
  LUTRA_RETURN_IF_ERROR(check_datatype("input_datatype", input_datatype, lutra_floats));
  const struct lutra_target* target = lutra_default_target;
  const struct lutra_kernel* kernel = find_range_kernel(
      target->features,
      (struct lutra_kernel_key){.operation = lutra_range_finite, .a = input_datatype});
  struct job job = {.target = target,
                    .range = (lutra_range_fn*)kernel->function,
                    .input = input,
                    .element_size = size_of(input_datatype),
                    .channels = channels,
                    .row_stride = input_stride * size_of(input_datatype),
                    .output = quantization_out};
  LUTRA_RETURN_IF_ERROR(lutra_check_choice("quantized_datatype", quantized_datatype, chosen_types,
                                           scheme, quant_min, quant_max, flags, &job.choice));
  LUTRA_RETURN_IF_ERROR(
      lutra_check_enumerator("granularity", granularity, LUTRA_NAMES(granularity_names)));
  const size_t count = granularity == lutra_granularity_per_row ? batch_size : 1;
  struct lutra_gapped_rows tensors[2];
  LUTRA_RETURN_IF_ERROR(lutra_measure_rows("input", job.element_size, batch_size, channels,
                                           input_stride, &tensors[0]));
  LUTRA_RETURN_IF_ERROR(
      measure_records("quantization_out", sizeof *quantization_out, count, &tensors[1]));
  LUTRA_RETURN_IF_ERROR(
      lutra_check_gapped_tensors(1, 2, tensors, (const void* const[]){input, quantization_out}));

  if (count <= 1 || channels == 0) {
    choose_for_tensor(job, batch_size, count, threadpool);
  } else {
    run_on_rows(&job, batch_size, threadpool);
  }
  return lutra_status_success;
}
