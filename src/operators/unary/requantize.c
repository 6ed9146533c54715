#include "src/core/checks.h"
#include "src/core/every_byte.h"
#include "src/operators/elementwise/framework.h"
#include "src/operators/unary/table.h"

static int64_t shift_ties_up(int64_t x, int shift) {
  return (x + (INT64_C(1) << shift >> 1)) >> shift;
}

static int64_t shift_ties_away(int64_t x, int shift) {
  return x < 0 ? -shift_ties_up(-x, shift) : shift_ties_up(x, shift);
}

// x has at most 9 bits, so the limits on the exponent change nothing that survives saturation.
static int64_t requantize_steps(int32_t x, struct fixed_point ratio, uint32_t flag) {
  if (ratio.exponent < -31) return 0;
  const int exponent = ratio.exponent < 16 ? ratio.exponent : 16;
  const int64_t product = x * ratio.significand;
  if (flag == LUTRA_FLAG_ARITHMETIC_TVM || exponent >= 0)
    return shift_ties_up(product, 31 - exponent);
  return shift_ties_away(shift_ties_up(product, 31), -exponent);
}

// Inputs below the zero point are multiplied by lower_ratio, and the others by upper_ratio.
static void tabulate_in_integers(uint8_t table[256], const struct lutra_code_map* map,
                                 double lower_ratio, double upper_ratio, uint32_t flag) {
  const struct lutra_quantization_params* output = &map->output;
  const struct fixed_point lower = to_fixed_point(fabs(lower_ratio)),
                           upper = to_fixed_point(upper_ratio);
  for (int byte = 0; byte < 256; byte++) {
    const int32_t steps = steps_of_byte((uint8_t)byte, map);
    const int64_t scaled = requantize_steps(steps, steps < 0 ? lower : upper, flag);
    // TFLite rounds before it applies a negative slope's sign.
    const int64_t code = (steps < 0 && lower_ratio < 0 ? -scaled : scaled) + output->zero_point;
    table[byte] = (uint8_t)limit_code(code, output);
  }
}

static void tabulate_in_floats(uint8_t table[256], const struct lutra_code_map* map,
                               uint32_t flag) {
  float reals[256];
  const struct lutra_kernel_params params = {.a = map->input, .y = map->output};
  map_dense(convert_kernel(map->target, map->input_datatype, lutra_datatype_fp32, 0), 256,
            lutra_every_byte, reals, &params);
  map_dense(convert_kernel(map->target, lutra_datatype_fp32, map->output_datatype,
                           framework_rounding(flag)),
            256, reals, table, &params);
}

void lutra_tabulate_framework_requantize(uint8_t table[256], const struct lutra_code_map* map,
                                         uint32_t flag) {
  if (computes_in_integers(flag)) {
    const double ratio = (double)map->input.scale / map->output.scale;
    tabulate_in_integers(table, map, ratio, ratio, flag);
  } else {
    tabulate_in_floats(table, map, flag);
  }
}

bool lutra_tabulate_tflite_leaky_relu(uint8_t table[256], const struct lutra_code_map* map,
                                      float slope) {
  const float upper = map->input.scale / map->output.scale;
  const float lower = map->input.scale * slope / map->output.scale;
  if (!isfinite(upper) || !isfinite(lower)) return false;
  tabulate_in_integers(table, map, lower, upper, LUTRA_FLAG_ARITHMETIC_TFLITE);
  return true;
}
