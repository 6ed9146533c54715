// Quantization parameters from a range. docs/quantization.md has the formulas.
#pragma once

#include "microkernels/range/kernels.h"
#include "src/core/footprint.h"

// What is chosen for, checked.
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

// For a finite reach, in the default floating-point environment.
struct lutra_quantization_params lutra_choose(const struct lutra_choice* choice,
                                              struct lutra_reach reach);

// An array of structs of `size` bytes, whose fields have 4.
static inline enum lutra_status measure_records(const char* name, size_t size, size_t count,
                                                struct lutra_gapped_rows* records) {
  const size_t fields = size / sizeof(int32_t);
  return lutra_measure_rows(name, sizeof(int32_t), count, fields, fields, records);
}
