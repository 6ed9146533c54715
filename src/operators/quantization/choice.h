// Quantization parameters from a range. docs/quantization.md has the formulas.
#pragma once

#include "microkernels/range/kernels.h"
#include "src/core/operator.h"

// The checked arguments: the scheme, the range of codes, and a LUTRA_FLAG_ARITHMETIC_* flag or 0.
struct lutra_choice {
  enum lutra_scheme scheme;
  int32_t min, max;
  uint32_t flag;
};

// `name` is that of the datatype's argument, and `datatypes` the set that it must be in.
enum lutra_status lutra_check_choice(const char* name, enum lutra_datatype datatype,
                                     uint32_t datatypes, enum lutra_scheme scheme,
                                     int32_t quant_min, int32_t quant_max, uint32_t flags,
                                     struct lutra_choice* choice);

// For a finite range, in the default floating-point environment.
struct lutra_quantization_params lutra_choose(const struct lutra_choice* choice,
                                              struct lutra_reach reach);

// Measures an array of structs of `size` bytes, whose fields have 4 bytes each.
static inline enum lutra_status measure_records(struct lutra_reshape* next, size_t index,
                                                size_t size, size_t count) {
  return measure_dense(next, index, sizeof(int32_t),
                       &(struct lutra_shape){2, {count, size / sizeof(int32_t)}});
}
