// Multiplies one input by up to three matrices, and puts the products side by side.
#pragma once

#include "tools/examples/generate_text/model.h"
#include "tools/examples/generate_text/runner.h"

struct projection {
  // Neighbouring matrices of one type make one part, which reads the input once.
  struct {
    lutra_operator_t op;
    size_t first_output;
  } parts[3];
  size_t part_count, inputs, outputs;
  // What the parts were last reshaped for.
  size_t rows;
};

// *projection starts as zeros. It keeps no pointer to the matrices.
enum lutra_status create_projection(struct projection* projection, const struct matrix* matrices,
                                    size_t count, pthreadpool_t pool);
void destroy_projection(const struct projection* projection);

// output = input x matrices + residual. The residual may be NULL, or the output.
enum lutra_status project(struct projection* projection, struct runner* runner, size_t rows,
                          const float* input, const float* residual, float* output);
