#include "src/operators/unary/table.h"

#include <math.h>
#include <stdalign.h>

#include "microkernels/unary/registry.h"
#include "src/operators/elementwise/lookup.h"

static int32_t nearest_code(double real, const struct lutra_quantization_params* output) {
  const double code = (isnan(real) ? 0 : rint(real / output->scale)) + output->zero_point;
  if (code < output->quant_min) return output->quant_min;
  return code > output->quant_max ? output->quant_max : (int32_t)code;
}

static uint8_t exact_entry(uint8_t byte, const struct lutra_recoding* recoding,
                           const struct lutra_real_function* function) {
  const struct lutra_unary_descriptor* descriptor = function->descriptor;
  const double exact = (double)steps_of_byte(byte, recoding) * recoding->input.scale;
  const double x = descriptor->jumps ? (float)exact : exact;
  const double real =
      descriptor->real ? descriptor->real(x) : descriptor->real_with(x, function->parameters);
  return (uint8_t)nearest_code(real, &recoding->output);
}

// Whether fp32 has the range for bound_entries, and no function turns within an input's bracket.
static bool can_estimate(const struct lutra_recoding* recoding) {
  return recoding->input.scale >= 0x1p-100f && recoding->input.scale <= 4 &&
         recoding->output.scale >= 0x1p-18f && recoding->output.scale <= 0x1p100f;
}

// Bounds every entry with the vector kernels, which is many times faster than double. The operator
// is evaluated just below and just above each input, and the margin covers the kernel's error:
// 4 ULP of at most 256 steps, or gelu's absolute 5e-7.
static void bound_entries(uint8_t lowest[256], uint8_t highest[256],
                          const struct lutra_recoding* recoding,
                          const struct lutra_step* estimate) {
  alignas(128) float ends[2][256];
  struct lutra_step step;
  step.kernel = convert_kernel(recoding->target, recoding->input_datatype, lutra_datatype_fp32, 0);
  step.params.a = recoding->input;
  for (int end = 0; end < 2; end++) {
    step.params.a.scale = recoding->input.scale * (end == 0 ? 1 - 0x1p-22f : 1 + 0x1p-22f);
    run_step(&step, 256, lutra_every_byte, NULL, ends[end]);
  }
  if (estimate != NULL) run_step(estimate, 512, ends, NULL, ends);
  step.kernel = find_table_kernel(recoding->target->features,
                                  (struct lutra_kernel_key){.operation = lutra_table_code_bound,
                                                            .a = lutra_datatype_fp32,
                                                            .b = lutra_datatype_fp32,
                                                            .y = recoding->output_datatype});
  step.params.y = recoding->output;
  step.params.margin = 0x1p-12f + 5e-7f / recoding->output.scale;
  run_step(&step, 256, ends[0], ends[1], highest);
  step.params.margin = -step.params.margin;
  run_step(&step, 256, ends[0], ends[1], lowest);
}

void lutra_tabulate(uint8_t table[256], const struct lutra_recoding* recoding,
                    const struct lutra_real_function* function, const struct lutra_step* estimate) {
  uint8_t highest[256];
  const bool is_bounded = can_estimate(recoding);
  if (is_bounded) bound_entries(table, highest, recoding, estimate);
  for (size_t group = 0; group < 256; group += 8) {
    if (is_bounded && memcmp(table + group, highest + group, 8) == 0) continue;
    for (size_t i = group; i < group + 8; i++) {
      if (!is_bounded || table[i] != highest[i])
        table[i] = exact_entry((uint8_t)i, recoding, function);
    }
  }
}

void lutra_tabulate_with_bool(uint8_t table[256], const struct lutra_recoding* recoding) {
  const bool gives_codes = is_quantized(recoding->output_datatype);
  const uint8_t zero =
      is_quantized(recoding->input_datatype) ? (uint8_t)recoding->input.zero_point : 0;
  memset(table, gives_codes ? nearest_code(1, &recoding->output) : 1, 256);
  table[zero] = gives_codes ? (uint8_t)nearest_code(0, &recoding->output) : 0;
}

bool lutra_try_clamp_step(struct lutra_step* step, const struct lutra_recoding* recoding,
                          const struct lutra_real_function* function) {
  if (recoding->input_datatype != recoding->output_datatype ||
      recoding->input.scale != recoding->output.scale ||
      recoding->input.zero_point != recoding->output.zero_point) {
    return false;
  }
  const enum lutra_datatype datatype = recoding->output_datatype;
  step->kernel = find_unary_kernel(
      recoding->target->features,
      (struct lutra_kernel_key){.operation = lutra_unary_clamp, .a = datatype, .y = datatype});
  if (function->descriptor->parameters == lutra_parameters_bounds) {
    step->params.y.quant_min = nearest_code(function->parameters[0], &recoding->output);
    step->params.y.quant_max = nearest_code(function->parameters[1], &recoding->output);
  }
  return true;
}

bool lutra_try_line_step(struct lutra_step* step, const struct lutra_recoding* recoding,
                         float lower_slope, size_t expected_elements) {
  enum { most_elements = 512 };
  if (expected_elements > most_elements) return false;
  step->kernel = find_table_kernel(recoding->target->features,
                                   (struct lutra_kernel_key){.operation = lutra_table_bent_line,
                                                             .a = recoding->input_datatype,
                                                             .y = recoding->output_datatype});
  step->params.factor = lower_slope;
  return true;
}

// Where the table's entries lie, as unsigned codes.
static void set_affine_range(struct lutra_step* step, const uint8_t table[256],
                             const struct lutra_recoding* recoding) {
  const uint8_t input_flip = (uint8_t)lowest_code(recoding->input_datatype);
  const uint8_t output_flip = (uint8_t)lowest_code(recoding->output_datatype);
  step->params.affine.input_flip = input_flip;
  step->params.affine.output_flip = output_flip;
  step->params.affine.origin = (int16_t)(recoding->input.zero_point + input_flip);
  step->params.affine.offset = (int16_t)(recoding->output.zero_point + output_flip);
  step->params.affine.min = table[input_flip] ^ output_flip;
  step->params.affine.max = table[255 ^ input_flip] ^ output_flip;
}

static bool gives_table(const struct lutra_step* step, const uint8_t table[256]) {
  uint8_t entries[256];
  run_step(step, 256, lutra_every_byte, NULL, entries);
  return memcmp(entries, table, sizeof entries) == 0;
}

void lutra_try_affine_step(struct lutra_step* step, const struct lutra_recoding* recoding,
                           float lower_slope, size_t expected_elements) {
  // Below this, the search takes longer than the table's slower lookups.
  enum { least_elements = 8192 };
  const double ratio = (double)recoding->input.scale / recoding->output.scale;
  struct lutra_step candidate;
  candidate.kernel = table_kernel(recoding->target,
                                  lower_slope == 1 ? lutra_table_affine : lutra_table_affine_bent);
  if (expected_elements < least_elements || ratio >= 126 || lower_slope < 0 || lower_slope > 1 ||
      candidate.kernel->cost >= step->kernel->cost)
    return;
  set_affine_range(&candidate, step->params.table, recoding);

  // Each way to factor the ratio rounds it differently. Try those that come closer than any before.
  const double slopes[] = {ratio * lower_slope * 32768, ratio * 32768};
  double least_error = INFINITY;
  for (int prescale = (int)(ratio * 1.0001) + 1; prescale <= 127; prescale++) {
    double error = 0;
    for (size_t side = 0; side < 2; side++) {
      const int multiplier = (int)(slopes[side] / prescale + 0.5);
      error += fabs(multiplier * prescale - slopes[side]);
      candidate.params.affine.multipliers[side] = (int16_t)multiplier;
    }
    if (error >= least_error) continue;
    least_error = error;
    candidate.params.affine.prescale = (int16_t)prescale;
    if (!gives_table(&candidate, step->params.table)) continue;
    // The kernel is quicker without limits, which most lines reach by themselves.
    struct lutra_step unlimited = candidate;
    unlimited.params.affine.min = 0;
    unlimited.params.affine.max = UINT8_MAX;
    *step = gives_table(&unlimited, step->params.table) ? unlimited : candidate;
    return;
  }
}
