#include "src/operators/unary/table.h"

#include <math.h>
#include <stdalign.h>

#include "src/operators/elementwise/lookup.h"
#include "src/operators/elementwise/unary_kernel.h"

static int32_t nearest_code(double real, const struct lutra_quantization_params* output) {
  const double code = (isnan(real) ? 0 : rint(real / output->scale)) + output->zero_point;
  if (code < output->quant_min) return output->quant_min;
  return code > output->quant_max ? output->quant_max : (int32_t)code;
}

static uint8_t exact_entry(uint8_t byte, const struct lutra_code_map* map,
                           const struct lutra_real_function* function) {
  const struct lutra_unary_descriptor* descriptor = function->descriptor;
  const double exact = (double)steps_of_byte(byte, map) * map->input.scale;
  const double x = descriptor->jumps ? (float)exact : exact;
  const double real =
      descriptor->real ? descriptor->real(x) : descriptor->real_with(x, function->parameters);
  return (uint8_t)nearest_code(real, &map->output);
}

// Whether the scales suit bound_entries: nothing overflows or underflows in fp32, and the two
// points round each input are so close that the function is monotonic between them, within the
// margin.
static bool can_estimate(const struct lutra_code_map* map) {
  return map->input.scale >= 0x1p-100f && map->input.scale <= 4 && map->output.scale >= 0x1p-18f &&
         map->output.scale <= 0x1p100f;
}

// Bounds every entry with the vector kernels, which is many times faster than double. The operator
// is evaluated just below and just above each input, and the margin covers the kernel's error:
// 4 ULP of at most 256 steps, or gelu's absolute 5e-7.
static void bound_entries(uint8_t lowest[256], uint8_t highest[256],
                          const struct lutra_code_map* map, const struct lutra_step* estimate) {
  alignas(128) float ends[2][256];
  struct lutra_step step;
  step.kernel = convert_kernel(map->target, map->input_datatype, lutra_datatype_fp32, 0);
  step.params.a = map->input;
  for (int end = 0; end < 2; end++) {
    step.params.a.scale = map->input.scale * (end == 0 ? 1 - 0x1p-22f : 1 + 0x1p-22f);
    run_step(&step, 256, lutra_every_byte, NULL, ends[end]);
  }
  if (estimate != NULL) run_step(estimate, 512, ends, NULL, ends);
  step.kernel = find_table_kernel(map->target->features,
                                  (struct lutra_kernel_key){.operation = lutra_table_code_bound,
                                                            .a = lutra_datatype_fp32,
                                                            .b = lutra_datatype_fp32,
                                                            .y = map->output_datatype});
  step.params.y = map->output;
  step.params.margin = 0x1p-12f + 5e-7f / map->output.scale;
  run_step(&step, 256, ends[0], ends[1], highest);
  step.params.margin = -step.params.margin;
  run_step(&step, 256, ends[0], ends[1], lowest);
}

void lutra_tabulate(uint8_t table[256], const struct lutra_code_map* map,
                    const struct lutra_real_function* function, const struct lutra_step* estimate) {
  uint8_t highest[256];
  const bool is_bounded = can_estimate(map);
  if (is_bounded) bound_entries(table, highest, map, estimate);
  for (size_t group = 0; group < 256; group += 8) {
    if (is_bounded && memcmp(table + group, highest + group, 8) == 0) continue;
    for (size_t i = group; i < group + 8; i++) {
      if (!is_bounded || table[i] != highest[i]) table[i] = exact_entry((uint8_t)i, map, function);
    }
  }
}

void lutra_tabulate_with_bool(uint8_t table[256], const struct lutra_code_map* map) {
  const bool gives_codes = is_quantized(map->output_datatype);
  const uint8_t zero = is_quantized(map->input_datatype) ? (uint8_t)map->input.zero_point : 0;
  memset(table, gives_codes ? nearest_code(1, &map->output) : 1, 256);
  table[zero] = gives_codes ? (uint8_t)nearest_code(0, &map->output) : 0;
}

bool lutra_try_clamp_step(struct lutra_step* step, const struct lutra_code_map* map,
                          const struct lutra_real_function* function) {
  if (map->input_datatype != map->output_datatype || map->input.scale != map->output.scale ||
      map->input.zero_point != map->output.zero_point) {
    return false;
  }
  step->kernel = unary_kernel(map->target, lutra_unary_clamp, map->output_datatype);
  if (function->descriptor->parameters == lutra_parameters_bounds) {
    step->params.y.quant_min = nearest_code(function->parameters[0], &map->output);
    step->params.y.quant_max = nearest_code(function->parameters[1], &map->output);
  }
  return true;
}

bool lutra_try_direct_step(struct lutra_step* step, const struct lutra_code_map* map,
                           float lower_slope, size_t expected_elements) {
  enum { most_elements = 512 };
  if (expected_elements > most_elements) return false;
  step->kernel = find_table_kernel(
      map->target->features,
      (struct lutra_kernel_key){
          .operation = lutra_table_bent_line, .a = map->input_datatype, .y = map->output_datatype});
  step->params.factor = lower_slope;
  return true;
}

// Sets the zero points and the limits, as unsigned codes. The limits are the table's two ends.
static void set_affine_range(struct lutra_step* step, const uint8_t table[256],
                             const struct lutra_code_map* map) {
  const uint8_t input_flip = (uint8_t)lowest_code(map->input_datatype);
  const uint8_t output_flip = (uint8_t)lowest_code(map->output_datatype);
  step->params.affine.input_flip = input_flip;
  step->params.affine.output_flip = output_flip;
  step->params.affine.origin = (int16_t)(map->input.zero_point + input_flip);
  step->params.affine.offset = (int16_t)(map->output.zero_point + output_flip);
  step->params.affine.min = table[input_flip] ^ output_flip;
  step->params.affine.max = table[255 ^ input_flip] ^ output_flip;
}

static bool gives_table(const struct lutra_step* step, const uint8_t table[256]) {
  uint8_t entries[256];
  run_step(step, 256, lutra_every_byte, NULL, entries);
  return memcmp(entries, table, sizeof entries) == 0;
}

void lutra_try_affine_step(struct lutra_step* step, const struct lutra_code_map* map,
                           float lower_slope, size_t expected_elements) {
  // Below this, the search takes longer than the table's slower lookups.
  enum { least_elements = 8192 };
  const double ratio = (double)map->input.scale / map->output.scale;
  struct lutra_step candidate;
  candidate.kernel =
      table_kernel(map->target, lower_slope == 1 ? lutra_table_affine : lutra_table_affine_bent);
  if (expected_elements < least_elements || ratio >= 126 || lower_slope < 0 || lower_slope > 1 ||
      candidate.kernel->cost >= step->kernel->cost)
    return;
  set_affine_range(&candidate, step->params.table, map);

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
    // The kernel is faster without a clamp, and saturating to a byte is usually enough.
    struct lutra_step unlimited = candidate;
    unlimited.params.affine.min = 0;
    unlimited.params.affine.max = UINT8_MAX;
    *step = gives_table(&unlimited, step->params.table) ? unlimited : candidate;
    return;
  }
}
