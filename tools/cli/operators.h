// The operators that `lutra run` has.
#pragma once

#include "tools/cli/options.h"
#include "tools/cli/tensor.h"

void print_operators(void);

// A tensor that is not wanted has no data.
struct results {
  struct tensor output;
  // Of topk.
  struct tensor indices;
};

// Reads the inputs and runs the operator that the options name.
struct results run_operator(struct options* options, pthreadpool_t pool);

// For the families. `type` is the operator's number within its family.
typedef struct results run_fn(struct options* options, int type, pthreadpool_t pool);
run_fn run_unary, run_lut, run_binary, run_per_channel, run_choose_quantization;
run_fn run_sort, run_argsort, run_topk, run_searchsorted, run_take;

// In one of the six datatypes that operators compute with, and the two in the same one.
struct tensor read_input(struct options* options, size_t index);
void read_two_inputs(struct options* options, struct tensor* a, struct tensor* b);

// In the shape that reshape has given the operator's output.
struct tensor allocate_output(lutra_operator_t op, enum lutra_datatype datatype);
