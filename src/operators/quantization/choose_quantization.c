// Quantization parameters from a range, and ranges from tensors.
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "microkernels/range/registry.h"
#include "src/core/default_target.h"
#include "src/core/footprint.h"
#include "src/core/library.h"
#include "src/core/names.h"
#include "src/engine/axis.h"
#include "src/engine/parallel.h"
#include "src/platform/float_env.h"

static const char* const scheme_names[] = {
    [lutra_scheme_asymmetric] = "asymmetric", [lutra_scheme_symmetric] = "symmetric"};
static const char* const granularity_names[] = {
    [lutra_granularity_per_tensor] = "per_tensor", [lutra_granularity_per_row] = "per_row"};

const char* lutra_scheme_name(enum lutra_scheme scheme) {
  return name_among(LUTRA_NAMES(scheme_names), scheme);
}

const char* lutra_granularity_name(enum lutra_granularity granularity) {
  return name_among(LUTRA_NAMES(granularity_names), granularity);
}

// What is chosen for, checked.
struct codes {
  enum lutra_scheme scheme;
  int32_t min, max;
};

static enum lutra_status check_codes(const char* name, enum lutra_datatype datatype,
                                     enum lutra_scheme scheme, int32_t quant_min, int32_t quant_max,
                                     struct codes* codes) {
  LUTRA_RETURN_IF_ERROR(check_datatype(name, datatype, lutra_byte_codes));
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("scheme", scheme, LUTRA_NAMES(scheme_names)));
  const int32_t lowest = lowest_code(datatype), highest = highest_code(datatype);
  const int32_t least_span = scheme == lutra_scheme_symmetric ? 2 : 1;
  *codes = quant_min == 0 && quant_max == 0 ? (struct codes){scheme, lowest, highest}
                                            : (struct codes){scheme, quant_min, quant_max};
  if (codes->min < lowest || codes->max > highest ||
      (int64_t)codes->max - codes->min < least_span) {
    return LUTRA_FAIL(
        invalid_parameter,
        "quant_min is %" PRId32 " and quant_max %" PRId32 "; for %s they must be from %" PRId32
        " to %" PRId32 ", with quant_max at least %" PRId32 " higher",
        quant_min, quant_max, lutra_datatype_name(datatype), lowest, highest, least_span);
  }
  return lutra_status_success;
}

// For a range from -below to above.
static struct lutra_quantization_params choose(const struct codes* codes, double below,
                                               double above) {
  int32_t zero_point = (codes->min + codes->max + 1) >> 1;
  double scale = (below > above ? below : above) / (codes->max - zero_point);
  if (codes->scheme == lutra_scheme_asymmetric) {
    scale = (above + below) / (codes->max - codes->min);
    const double zero = scale == 0 ? fmin(fmax(0, codes->min), codes->max)
                                   : (above * codes->min + below * codes->max) / (above + below);
    zero_point = (int32_t)rint(zero);
  }
  const float valid_scale = scale == 0 ? 1 : (float)fmin(fmax(scale, FLT_MIN), FLT_MAX);
  return (struct lutra_quantization_params){zero_point, valid_scale, codes->min, codes->max};
}

// Not inlined, so that its arithmetic stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status choose_for_range(
    const struct codes* codes, float min, float max,
    struct lutra_quantization_params* quantization) {
  if (!isfinite(min) || !isfinite(max) || min > max) {
    return LUTRA_FAIL(invalid_parameter,
                      "min is %g and max is %g; they must be finite, with min <= max", min, max);
  }
  *quantization = choose(codes, min < 0 ? -min : 0, max > 0 ? max : 0);
  return lutra_status_success;
}

enum lutra_status lutra_choose_quantization(enum lutra_datatype datatype, enum lutra_scheme scheme,
                                            int32_t quant_min, int32_t quant_max, float min,
                                            float max,
                                            struct lutra_quantization_params* quantization_out) {
  struct codes codes;
  LUTRA_RETURN_IF_ERROR(check_codes("datatype", datatype, scheme, quant_min, quant_max, &codes));
  LUTRA_RETURN_IF_ERROR(check_pointer("quantization_out", quantization_out));
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = choose_for_range(&codes, min, max, quantization_out);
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
  struct codes codes;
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

static struct lutra_quantization_params choose_for_reach(const struct job* job,
                                                         struct lutra_reach reach) {
  return choose(&job->codes, float_from_bits(reach.below), float_from_bits(reach.above));
}

static void visit_rows(const void* context, const struct lutra_axis_rows* rows) {
  const struct job* job = context;
  struct lutra_reach widest = {0, 0};
  for (size_t i = 0; i < rows->count; i++) {
    const struct lutra_reach reach =
        reach_of_row(job, rows->data[0] + i * rows->pitches[0], rows->threadpool);
    if (job->reach == NULL) job->output[rows->first + i] = choose_for_reach(job, reach);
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
    (void)choose_for_range(&job.codes, -float_from_bits(reach.below), float_from_bits(reach.above),
                           job.output + i);
  leave_default_float_env(saved);
}

static enum lutra_status check_buffers(const struct job* job, const struct lutra_footprint* input,
                                       size_t rows, size_t count) {
  if (count == 0) return lutra_status_success;
  LUTRA_RETURN_IF_ERROR(check_pointer("quantization_out", job->output));
  struct lutra_footprint output;
  LUTRA_RETURN_IF_ERROR(
      strided_footprint("quantization_out", sizeof *job->output, count, 1, 1, &output));
  if (input->span == 0) return lutra_status_success;
  LUTRA_RETURN_IF_ERROR(check_address(input, job->input));
  if (!spans_meet(input, job->input, &output, job->output)) return lutra_status_success;
  struct lutra_lattice read = lattice_of_bytes(job->channels * input->element_size);
  lutra_repeat_lattice(&read, rows, job->row_stride);
  const struct lutra_lattice written = lattice_of_bytes(output.span);
  if (!lutra_lattices_meet(&read, job->input, &written, job->output)) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "quantization_out (%p) overlaps input (%p); they must be apart",
                    (void*)job->output, (const void*)job->input);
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
      target->isa, (struct lutra_kernel_key){.operation = lutra_range_finite, .a = input_datatype});
  struct job job = {.target = target,
                    .range = (lutra_range_fn*)kernel->function,
                    .input = input,
                    .element_size = size_of(input_datatype),
                    .channels = channels,
                    .row_stride = input_stride * size_of(input_datatype),
                    .output = quantization_out};
  LUTRA_RETURN_IF_ERROR(check_codes("quantized_datatype", quantized_datatype, scheme, quant_min,
                                    quant_max, &job.codes));
  LUTRA_RETURN_IF_ERROR(
      lutra_check_enumerator("granularity", granularity, LUTRA_NAMES(granularity_names)));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  struct lutra_footprint footprint;
  LUTRA_RETURN_IF_ERROR(
      strided_footprint("input", job.element_size, batch_size, channels, input_stride, &footprint));
  const size_t count = granularity == lutra_granularity_per_row ? batch_size : 1;
  LUTRA_RETURN_IF_ERROR(check_buffers(&job, &footprint, batch_size, count));

  if (count <= 1 || channels == 0) {
    choose_for_tensor(job, batch_size, count, threadpool);
  } else {
    run_on_rows(&job, batch_size, threadpool);
  }
  return lutra_status_success;
}
