// The operators that `lutra run` has.
#pragma once

#include "tools/cli/options.h"
#include "tools/cli/tensor.h"

void print_operators(void);

// A tensor that is not wanted has no data.
struct results {
  struct tensor output;
  // topk's indices, a norm's sum, or the rows' quantization.
  struct tensor second;
};

// Reads the inputs and runs the operator that the options name.
struct results run_operator(struct options* options, pthreadpool_t pool);

// For the families. `type` is the operator's number within its family, or for softmax its flag.
typedef struct results run_fn(struct options* options, int type, pthreadpool_t pool);
run_fn run_unary, run_lut, run_binary;
run_fn run_per_channel, run_blockwise, run_choose_quantization, run_quantize_rows;
run_fn run_quantize_blocks, run_dequantize_blocks;
run_fn run_sort, run_argsort, run_topk, run_searchsorted, run_take;
run_fn run_select, run_slice, run_transpose, run_pad, run_concatenate;
run_fn run_reduce, run_cumsum, run_pooling;
run_fn run_softmax, run_norm, run_rope, run_sample;

// Replaces the tensor by one of that datatype. Codes have a scale of 1 here.
void convert_tensor(struct tensor* tensor, enum lutra_datatype datatype, uint32_t flags,
                    pthreadpool_t pool);

// A tensor with the shape of the reshaped operator's output.
struct tensor allocate_output(lutra_operator_t op, enum lutra_datatype datatype);

void run_and_delete(lutra_operator_t op, pthreadpool_t pool);
