#include "src/engine/reduction/sums_and_extremes.h"

#include <math.h>

#include "microkernels/reduce/registry.h"
#include "microkernels/simd/elements.h"
#include "src/core/checks.h"
#include "src/engine/convert_kernel.h"

// `type` is the kernels', which may be only the size of the datatype. Returns the row kernel's
// name.
static const char* find_reducer(struct lutra_reducer* reducer, lutra_features features,
                                enum lutra_reduce_operation operation, enum lutra_datatype type,
                                enum lutra_datatype datatype) {
  struct lutra_kernel_key key = {.operation = operation, .variant = lutra_reducing_rows, .a = type};
  const struct lutra_kernel* rows = find_reduce_kernel(features, key);
  key.variant = lutra_reducing_band;
  const struct lutra_kernel* band = find_reduce_kernel(features, key);
  set_plain_reducer(reducer, rows, band, datatype);
  if (is_float(type)) {
    reducer->is_ordered = true;
    reducer->result_size = reducer->state_size = sizeof(float);
    reducer->vector_columns = band->lanes;
    reducer->most_in_single_band = 1 << lutra_float_band_bits;
    reducer->longest_row = lutra_longest_float_row;
  }
  return rows->name;
}

static lutra_reduce_finish_fn* find_finish(lutra_features features, enum lutra_datatype from,
                                           enum lutra_datatype to) {
  const struct lutra_kernel_key key = {.operation = lutra_reducing_finish, .a = from, .y = to};
  return (lutra_reduce_finish_fn*)find_reduce_kernel(features, key)->function;
}

static void finish_by_kernel(const struct lutra_method* method, size_t count, void* results,
                             char* output) {
  if (method->quantize == NULL) {
    method->finish_kernel(count, results, output, &method->rescale);
    return;
  }
  struct lutra_kernel_params params;
  params.y = method->output_codes;
  map_dense(method->quantize, count, results, output, &params);
}

static bool narrows(const struct lutra_method* method) {
  return method->finish_kernel != NULL || method->quantize != NULL;
}

// ---- Codes ----

// Results count codes from the lowest, and so do the fields of struct lutra_sum_rescale.
static void describe_codes(lutra_features features, const struct lutra_reduce_types* types,
                           struct lutra_method* method) {
  const struct lutra_quantization_params *from = &types->input_quantization,
                                         *to = &types->output_quantization;
  const int32_t lowest = lowest_code(types->output);
  method->origin = from->zero_point - lowest_code(types->input);
  method->ratio = (double)from->scale / to->scale;
  method->finish_kernel = find_finish(features, lutra_datatype_int32, lutra_datatype_bits8);
  method->rescale = (struct lutra_sum_rescale){.zero_point = (uint8_t)(to->zero_point - lowest),
                                               .least_code = (uint8_t)(to->quant_min - lowest),
                                               .greatest_code = (uint8_t)(to->quant_max - lowest),
                                               .flip = (uint8_t)lowest};
}

// For up to lutra_longest_narrow_row elements.
static void fit_rescale(size_t length, double factor, struct lutra_method* method) {
  // No code is this many steps from a zero point.
  const double saturating = 256;
  if (factor > saturating) factor = saturating;
  const double reach = saturating / factor;
  struct lutra_sum_rescale* rescale = &method->rescale;
  rescale->bias = -(int32_t)length * method->origin;
  rescale->limit = reach >= INT32_MAX - 1 ? INT32_MAX : (int32_t)reach + 1;
  rescale->shift = 31 - (int32_t)bit_width((uint32_t)rescale->limit);
  const uint64_t one = (uint64_t)1 << (32 + lutra_rescale_fraction_bits - rescale->shift);
  rescale->multiplier = (int32_t)(factor * (double)one + 0.5);
}

static uint8_t code_of_steps(const struct lutra_sum_rescale* rescale, double steps) {
  const double least = rescale->least_code - rescale->zero_point;
  const double greatest = rescale->greatest_code - rescale->zero_point;
  const double clamped = steps < least ? least : steps > greatest ? greatest : steps;
  const double rounded = rescale->ties_away ? round(clamped) : rint(clamped);
  return (uint8_t)(((int32_t)rounded + rescale->zero_point) ^ rescale->flip);
}

// For sums that may not fit an int32.
static void merge_long_sums(const struct lutra_method* method,
                            const struct lutra_partials* partials, char* output) {
  int64_t sum = -(int64_t)method->length * method->origin;
  for (size_t i = 0; i < partials->count; i++)
    sum += *(const any32*)(partials->results + i * partials->pitch);
  if (method->input_datatype == lutra_datatype_bool) {
    element_store(method->output_size, output, (uint64_t)sum);
  } else {
    *(uint8_t*)output =
        code_of_steps(&method->rescale, (double)sum * method->ratio / method->divisor);
  }
}

static void requantize_extremes(const struct lutra_method* method, size_t count, void* results,
                                char* output) {
  const uint8_t* codes = results;
  const uint8_t flip = (uint8_t)lowest_code(method->input_datatype);
  for (size_t first = 0; first < count; first += lutra_result_slack) {
    int32_t sums[lutra_result_slack];
    for (size_t i = 0; i < lutra_result_slack; i++) sums[i] = codes[first + i] ^ flip;
    finish_by_kernel(method, size_min(count - first, lutra_result_slack), sums, output + first);
  }
}

static bool keeps_codes(const struct lutra_reduce_types* types) {
  const struct lutra_quantization_params *from = &types->input_quantization,
                                         *to = &types->output_quantization;
  return types->input == types->output && from->scale == to->scale &&
         from->zero_point == to->zero_point && to->quant_min == lowest_code(types->output) &&
         to->quant_max == highest_code(types->output);
}

// qint16 is dequantized, reduced as fp32, and quantized.
static void describe_wide_codes(lutra_features features, const struct lutra_reduce_types* types,
                                struct lutra_method* method) {
  const struct lutra_target target = {.features = features};
  method->dequantize = convert_kernel(&target, types->input, lutra_datatype_fp32, 0);
  method->quantize = convert_kernel(&target, lutra_datatype_fp32, types->output, 0);
  method->input_codes = types->input_quantization;
  method->output_codes = types->output_quantization;
}

static void requantize_wide_extremes(const struct lutra_method* method, size_t count, void* results,
                                     char* output) {
  struct lutra_kernel_params params;
  params.a = method->input_codes;
  for (size_t first = 0; first < count; first += lutra_result_slack) {
    const size_t length = size_min(count - first, lutra_result_slack);
    float reals[lutra_result_slack];
    map_dense(method->dequantize, length, (const int16_t*)results + first, reals, &params);
    finish_by_kernel(method, length, reals, output + first * sizeof(int16_t));
  }
}

// ---- Floats ----

// For a divisor that fp32 cannot hold exactly.
static void divide_and_finish(const struct lutra_method* method, size_t count, void* results,
                              char* output) {
  float* sums = results;
  for (size_t i = 0; i < count; i++) sums[i] = (float)(sums[i] / method->divisor);
  if (narrows(method)) {
    finish_by_kernel(method, count, sums, output);
  } else {
    memcpy(output, sums, count * sizeof *sums);
  }
}

static void scale_float_sum(size_t divisor, struct lutra_method* method) {
  const size_t odd_part = divisor >> __builtin_ctzll(divisor);
  const bool fits = odd_part < 1 << 24;
  struct lutra_reduce_params* params = &method->reducer.params;
  params->divides = fits && odd_part != 1;
  params->scale = !fits ? 1 : params->divides ? (float)divisor : 1 / (float)divisor;
  method->merger.params = *params;
  method->finish = !fits ? divide_and_finish : narrows(method) ? finish_by_kernel : NULL;
}

// ---- Choosing ----

void lutra_choose_extreme(lutra_features features, const struct lutra_reduce_types* types,
                          bool is_min, struct lutra_method* method) {
  const enum lutra_datatype datatype = types->input;
  const enum lutra_reduce_operation operation = is_float(datatype) ? lutra_reducing_float_extreme
                                                : datatype == lutra_datatype_bool
                                                    ? lutra_reducing_truth_extreme
                                                    : lutra_reducing_integer_extreme;
  *method = (struct lutra_method){.output_size = size_of(datatype), .input_datatype = datatype};
  method->kernel_name = find_reducer(&method->reducer, features, operation,
                                     bits_of_size(size_of(datatype)), datatype);
  method->reducer.params.is_min = is_min;
  method->merger = method->reducer;
  if (!is_quantized(datatype) || keeps_codes(types)) return;
  if (datatype == lutra_datatype_qint16) {
    describe_wide_codes(features, types, method);
    method->finish = requantize_wide_extremes;
    return;
  }
  describe_codes(features, types, method);
  fit_rescale(1, method->ratio, method);
  method->finish = requantize_extremes;
}

void lutra_choose_sum(lutra_features features, const struct lutra_reduce_types* types, bool squares,
                      struct lutra_method* method) {
  const bool widens = types->input == lutra_datatype_qint16;
  const enum lutra_datatype datatype = widens ? lutra_datatype_fp32 : types->input;
  const bool has_bytes = size_of(datatype) == 1;
  const enum lutra_datatype result = is_float(datatype) ? lutra_datatype_fp32
                                     : has_bytes        ? lutra_datatype_int32
                                                        : datatype;
  *method =
      (struct lutra_method){.output_size = size_of(types->output), .input_datatype = datatype};
  struct lutra_reducer* reducer = &method->reducer;
  method->kernel_name =
      find_reducer(reducer, features, squares ? lutra_reducing_sum_squared : lutra_reducing_sum,
                   has_bytes ? lutra_datatype_bits8 : datatype, datatype);
  find_reducer(&method->merger, features, lutra_reducing_sum, result, result);
  if (widens) {
    describe_wide_codes(features, types, method);
    reducer->size = size_of(types->input);
    reducer->widen = method->dequantize;
    reducer->codes = method->input_codes;
  } else if (is_float(datatype) && types->output != result) {
    method->finish_kernel = find_finish(features, result, types->output);
  }
  if (!has_bytes) return;
  reducer->result_size = reducer->state_size = sizeof(int32_t);
  reducer->longest_row = reducer->longest_column = lutra_longest_narrow_row;
  // Widening a band's sums costs as much as adding several rows.
  reducer->band_rows = 16;
  reducer->most_in_single_band = lutra_most_band_rows;
  if (datatype == lutra_datatype_bool) {
    if (types->output == lutra_datatype_int64) method->finish = widen_results;
    return;
  }
  describe_codes(features, types, method);
  method->finish = finish_by_kernel;
  if (!squares) return;
  reducer->params.zero_point = types->input_quantization.zero_point;
  method->origin = 0;
  method->ratio *= types->input_quantization.scale;
}

void lutra_scale_sum(size_t length, size_t divisor, struct lutra_method* method) {
  method->length = length;
  method->divisor = (double)divisor;
  if (method->reducer.is_ordered) scale_float_sum(divisor, method);
  if (method->reducer.size != 1) return;
  method->merge = length > lutra_longest_narrow_row ? merge_long_sums : NULL;
  if (method->merge == NULL && is_quantized(method->input_datatype))
    fit_rescale(length, method->ratio / method->divisor, method);
}

uint64_t lutra_empty_sum(const struct lutra_reduce_types* types, bool is_mean) {
  if (is_quantized(types->output)) {
    // A mean too, as a NaN becomes the zero point.
    const struct lutra_quantization_params* to = &types->output_quantization;
    return (uint64_t)limit_code(to->zero_point, to);
  }
  if (!is_mean) return 0;
  const uint32_t infinity = infinity_in_top_bits(types->output);
  return (infinity | infinity >> 1) >> (32 - bits_of(types->output));
}
