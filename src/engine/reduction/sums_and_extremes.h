// The methods of every reduction but argmax and argmin.
#pragma once

#include "src/engine/reduction/method.h"

// The datatypes of a reduction, which are checked. Only codes have quantizations.
struct lutra_reduce_types {
  enum lutra_datatype input, output;
  struct lutra_quantization_params input_quantization, output_quantization;
};

// These three need the default floating-point environment.

void lutra_choose_extreme(lutra_features features, const struct lutra_reduce_types* types,
                          bool is_min, struct lutra_method* method);

// It is not ready until it is scaled.
void lutra_choose_sum(lutra_features features, const struct lutra_reduce_types* types, bool squares,
                      struct lutra_method* method);

// Makes a sum's method ready for rows of `length` elements, and divides its sums. May be repeated.
void lutra_scale_sum(size_t length, size_t divisor, struct lutra_method* method);

// The bits of the sum or the mean of no elements.
uint64_t lutra_empty_sum(const struct lutra_reduce_types* types, bool is_mean);
