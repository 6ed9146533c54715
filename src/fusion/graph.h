// A fused operator's graph, between the caller's description and the loop engine's program.
#pragma once

#include "src/step.h"

enum { lutra_most_values = LUTRA_FUSED_MAX_INPUTS + LUTRA_FUSED_MAX_STEPS };

// The arguments of create.
struct lutra_fused {
  size_t num_inputs, num_steps, num_outputs;
  const struct lutra_fused_input* inputs;
  const struct lutra_fused_step* steps;
  const uint32_t* outputs;
};

struct lutra_graph {
  size_t inputs, values;
  uint8_t element_sizes[lutra_most_values];
  // Step i makes value inputs + i. Its a and b are values here, and a constant's are its own.
  struct lutra_step* steps;
};

// Checks the counts, the pointers, the inputs and the outputs.
enum lutra_status lutra_check_fused(const struct lutra_fused* fused);

// Checks each step and chooses its kernel, into graph->steps. It and lutra_collapse_tables need the
// default floating-point environment.
enum lutra_status lutra_build_graph(const struct lutra_fused* fused, struct lutra_graph* graph);

// Makes each 8-bit value that depends on only one other 8-bit value a lookup of that.
void lutra_collapse_tables(struct lutra_graph* graph);

// Drops the steps that no output needs, and gives the rest registers. The program takes over
// graph->steps, which has room for one more step for each output.
void lutra_schedule(const struct lutra_graph* graph, size_t num_outputs, const uint32_t outputs[],
                    struct lutra_program* program);
