// Quantization parameters from a range, and ranges from tensors.
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "src/datatype.h"
#include "src/dispatch.h"
#include "src/float_env.h"
#include "src/footprint.h"
#include "src/parallel.h"

// What is chosen for, checked.
struct codes {
  enum lutra_scheme scheme;
  int32_t min, max;
};

static enum lutra_status check_codes(const char* name, enum lutra_datatype datatype,
                                     enum lutra_scheme scheme, int32_t quant_min, int32_t quant_max,
                                     struct codes* codes) {
  LUTRA_RETURN_IF_ERROR(check_element_type(name, datatype));
  if (!is_quantized(datatype)) {
    return LUTRA_FAIL(unsupported_parameter, "%s is %s; it must be qint8 or quint8", name,
                      lutra_datatype_name(datatype));
  }
  if (scheme != lutra_scheme_asymmetric && scheme != lutra_scheme_symmetric) {
    return LUTRA_FAIL(invalid_parameter, "scheme is %d; it must be asymmetric or symmetric",
                      (int)scheme);
  }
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
  const uint64_t saved = enter_default_float_env();
  const enum lutra_status status = choose_for_range(&codes, min, max, quantization_out);
  leave_default_float_env(saved);
  return status;
}

// The bits of magnitudes are in the magnitudes' order, so threads can share them as integers.
struct shared_reach {
  _Atomic uint32_t below, above;
};

struct job {
  const struct lutra_kernel* kernel;
  struct codes codes;
  const char* input;
  size_t channels, row_stride;
  struct shared_reach* reach;
  struct lutra_quantization_params* output;
};

static void choose_for_rows(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  for (size_t row = begin; row < end; row++) {
    struct lutra_reach reach = {0, 0};
    if (job->channels != 0)
      job->kernel->range(job->channels, job->input + row * job->row_stride, &reach);
    job->output[row] =
        choose(&job->codes, float_from_bits(reach.below), float_from_bits(reach.above));
  }
}

static void raise_to(_Atomic uint32_t* shared, uint32_t value) {
  uint32_t seen = *shared;
  while (seen < value && !atomic_compare_exchange_weak(shared, &seen, value)) {
  }
}

static void reach_elements(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  struct lutra_reach reach = {0, 0};
  for (size_t row = begin / job->channels, column = begin % job->channels; begin < end;
       row++, column = 0) {
    const size_t count =
        end - begin < job->channels - column ? end - begin : job->channels - column;
    job->kernel->range(count, job->input + row * job->row_stride + column * job->kernel->a_size,
                       &reach);
    begin += count;
  }
  raise_to(&job->reach->below, reach.below);
  raise_to(&job->reach->above, reach.above);
}

static void choose_for_tensor(struct job job, size_t rows, pthreadpool_t threadpool) {
  struct shared_reach reach = {0, 0};
  job.reach = &reach;
  const size_t elements = rows * job.channels;
  if (job.row_stride == job.channels * job.kernel->a_size) job.channels = elements;
  if (elements != 0)
    lutra_parallelize(threadpool, reach_elements, &job, elements, 128, job.kernel->cost);
  const uint64_t saved = enter_default_float_env();
  (void)choose_for_range(&job.codes, -float_from_bits(reach.below), float_from_bits(reach.above),
                         job.output);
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
  LUTRA_RETURN_IF_ERROR(lutra_initialize(NULL));
  LUTRA_RETURN_IF_ERROR(check_element_type("input_datatype", input_datatype));
  struct job job = {.kernel = &best_kernels()->range[input_datatype],
                    .input = input,
                    .channels = channels,
                    .output = quantization_out};
  if (job.kernel->name == NULL) {
    return LUTRA_FAIL(unsupported_parameter, "input_datatype is %s; it must be fp32, fp16 or bf16",
                      lutra_datatype_name(input_datatype));
  }
  LUTRA_RETURN_IF_ERROR(check_codes("quantized_datatype", quantized_datatype, scheme, quant_min,
                                    quant_max, &job.codes));
  if (granularity != lutra_granularity_per_tensor && granularity != lutra_granularity_per_row) {
    return LUTRA_FAIL(invalid_parameter, "granularity is %d; it must be per_tensor or per_row",
                      (int)granularity);
  }
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  struct lutra_footprint footprint;
  LUTRA_RETURN_IF_ERROR(strided_footprint("input", job.kernel->a_size, batch_size, channels,
                                          input_stride, &footprint));
  const size_t count = granularity == lutra_granularity_per_row ? batch_size : 1;
  job.row_stride = input_stride * job.kernel->a_size;
  LUTRA_RETURN_IF_ERROR(check_buffers(&job, &footprint, batch_size, count));

  if (count == 1) {
    choose_for_tensor(job, batch_size, threadpool);
  } else {
    enum { cost_of_choosing = 2000 };
    lutra_parallelize(threadpool, choose_for_rows, &job, count, 1,
                      channels * job.kernel->cost + cost_of_choosing);
  }
  return lutra_status_success;
}
