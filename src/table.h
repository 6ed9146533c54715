// Operators from 8 bits to 8 bits: their 256-entry tables, and the cheaper kernels that give the
// same entries. A table is indexed by a code's byte.
#pragma once

#include "src/unary_step.h"

// The two sides of such an operator, checked.
struct lutra_recoding {
  enum lutra_datatype input_datatype, output_datatype;
  struct lutra_quantization_params input, output;
};

// The bytes 0 to 255.
extern const uint8_t lutra_every_byte[256];

// Looks up `count` adjacent bytes.
void lutra_look_up(const uint8_t table[256], size_t count, const void* input, void* output,
                   pthreadpool_t threadpool);

// Each entry is the operator in double, rounded once. `estimate` is the same operator in fp32, or
// NULL for convert.
void lutra_tabulate(uint8_t table[256], const struct lutra_recoding* recoding,
                    const struct lutra_unary* unary, const struct lutra_step* estimate);

// For convert and clamp: if both sides are quantized alike, makes the step a clamp of the codes.
bool lutra_try_clamp_step(struct lutra_step* step, const struct lutra_recoding* recoding,
                          const struct lutra_unary* unary);

// Replaces a table step by a multiplication, if one gives every entry and is worth the search.
// The operator's slope is 1 above zero, and lower_slope below.
void lutra_try_affine_step(struct lutra_step* step, const struct lutra_recoding* recoding,
                           float lower_slope, size_t expected_elements);
