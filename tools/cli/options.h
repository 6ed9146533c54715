// The command line of `lutra run`.
#pragma once

#include <stdbool.h>

#include "lutra.h"

enum { max_inputs = 3 };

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
  option_threads,
  option_order,
  option_k,
  option_indices,
  option_index_type,
  option_side,
  option_mode,
  option_batch_dims,
  option_count,
};

struct options {
  const char* operator_name;
  const char* inputs[max_inputs];
  size_t input_count;
  // What was typed for each option. Only --input-quantization can be repeated.
  const char* values[option_count][max_inputs];
  bool is_used[option_count];
};

struct choice {
  const char* name;
  int value;
};

// Everything here dies on a mistake, and names it. Reading an option marks it as used.
struct options parse_options(int argc, char** argv);
void refuse_unused_options(const struct options* options);

// NULL if it was not given.
const char* text_option(struct options* options, enum option_id id);
float float_option(struct options* options, enum option_id id, float otherwise);
long integer_option(struct options* options, enum option_id id, long otherwise, long min, long max);
enum lutra_datatype datatype_option(struct options* options, enum option_id id,
                                    enum lutra_datatype otherwise);
// `choices` ends in one with no name.
int choice_option(struct options* options, enum option_id id, const struct choice* choices,
                  int otherwise);
int32_t axis_option(struct options* options, int32_t otherwise);
uint32_t arithmetic_option(struct options* options);
// Required for an 8-bit datatype, and not read for another. One value serves every input.
struct lutra_quantization_params quantization_option(struct options* options, enum option_id id,
                                                     size_t input, enum lutra_datatype datatype);
