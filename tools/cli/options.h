// The command line of `lutra run`.
#pragma once

#include <stdbool.h>

#include "tools/cli/tensor.h"

// --input-quantization can be given for each of two inputs. No other option can be repeated.
enum { max_repeats = 2 };

enum option_id {
  option_output,
  option_input_type,
  option_output_type,
  option_input_quantization,
  option_output_quantization,
  option_arithmetic,
  option_min,
  option_max,
  option_alpha,
  option_negative_slope,
  option_axis,
  option_scheme,
  option_block_size,
  option_zero_points,
  option_scale_type,
  option_format,
  option_parameters,
  option_threads,
  option_order,
  option_k,
  option_indices,
  option_index_type,
  option_side,
  option_mode,
  option_batch_dims,
  option_slice,
  option_permutation,
  option_padding,
  option_padding_before,
  option_padding_after,
  option_value,
  option_window,
  option_stride,
  option_dilation,
  option_scale,
  option_mask,
  option_epsilon,
  option_weight,
  option_bias,
  option_residual,
  option_sum,
  option_temperature,
  option_top_k,
  option_top_p,
  option_min_p,
  option_truncate,
  option_no_saturation,
  option_zero_k_is_empty,
  option_keep_dims,
  option_ceil_mode,
  option_count_padding,
  option_causal,
  option_masked_rows_zero,
  option_interleaved,
  option_count,
};

struct options {
  const char* operator_name;
  const char** inputs;
  size_t input_count;
  // What was typed for each option.
  const char* values[option_count][max_repeats];
  bool is_used[option_count];
};

struct integers {
  bool is_given;
  size_t count;
  int64_t each[tensor_max_rank];
};

// Everything here dies on a mistake, and names it. Reading an option marks it as used.
// The caller frees `inputs`.
struct options parse_options(int argc, char** argv);
void refuse_unused_options(const struct options* options);

// Unlike the functions below, this does not mark the option as used.
static inline bool is_given(const struct options* options, enum option_id id) {
  return options->values[id][0] != NULL;
}

// For an option that takes no value.
bool switch_option(struct options* options, enum option_id id);
// NULL if it was not given.
const char* text_option(struct options* options, enum option_id id);
float float_option(struct options* options, enum option_id id, float otherwise);
int64_t integer_option(struct options* options, enum option_id id, int64_t otherwise, int64_t min,
                       int64_t max);
struct integers integers_option(struct options* options, enum option_id id, int64_t min,
                                int64_t max);
// One size for each of `count` axes, or one for them all. These two say whether they were given,
// and change nothing if not.
bool sizes_option(struct options* options, enum option_id id, size_t count, size_t* sizes);
bool padding_options(struct options* options, size_t count, size_t* before, size_t* after);
enum lutra_datatype datatype_option(struct options* options, enum option_id id,
                                    enum lutra_datatype otherwise);
// A value of one of the library's enums, by the name that `name_of` gives it.
int enumerator_option(struct options* options, enum option_id id, const char* (*name_of)(int),
                      int otherwise);
int32_t axis_option(struct options* options, int32_t otherwise);
uint32_t arithmetic_option(struct options* options);
uint32_t saturation_option(struct options* options, enum lutra_datatype output);
// Required for codes, optional for a small float, and not read for another datatype. One value
// serves every input.
struct lutra_quantization_params quantization_option(struct options* options, enum option_id id,
                                                     size_t input, enum lutra_datatype datatype);
