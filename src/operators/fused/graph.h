// A fused operator's graph, between the caller's description and the map engine's program.
#pragma once

#include "src/core/target.h"
#include "src/engine/program.h"

enum { lutra_most_values = LUTRA_FUSED_MAX_INPUTS + LUTRA_FUSED_MAX_STEPS };

// The arguments of create.
struct lutra_fused {
  size_t num_inputs, num_steps, num_outputs;
  const struct lutra_fused_input* inputs;
  const struct lutra_fused_step* steps;
  const uint32_t* outputs;
};

struct lutra_node {
  struct lutra_step step;
  // The values that it reads. Unused entries repeat the first, and a constant lists its own value.
  uint8_t operands[lutra_most_kernel_inputs];
  // NULL, or a node that gives the same value and also does the work of some earlier ones.
  const struct lutra_node* joined;
  // A bit for each of those earlier values, which nothing else reads.
  uint64_t absorbed;
};

// The values are numbered: the inputs from 0, and then each node's result.
struct lutra_graph {
  size_t inputs, values, output_count;
  uint8_t element_sizes[lutra_most_values], outputs[LUTRA_FUSED_MAX_OUTPUTS];
  struct lutra_node* nodes;
  // For each output, the step that copies it.
  struct lutra_step* copies;
};

static inline struct lutra_node* node_of(const struct lutra_graph* graph, size_t value) {
  return &graph->nodes[value - graph->inputs];
}

// Checks the counts, the pointers, the inputs and the outputs. This and the next two functions need
// the default floating-point environment.
enum lutra_status lutra_check_fused(const struct lutra_fused* fused);

// Checks each step and chooses its kernel, into graph->nodes, and fills graph->copies.
enum lutra_status lutra_build_graph(const struct lutra_fused* fused,
                                    const struct lutra_target* target, struct lutra_graph* graph);

// Makes each 8-bit value that depends on only one other 8-bit value a lookup of that.
void lutra_collapse_tables(struct lutra_graph* graph, const struct lutra_target* target);

// Finds the nodes that one kernel can do together. There is room in `joined` for half of the nodes.
void lutra_join_steps(struct lutra_graph* graph, const struct lutra_target* target,
                      struct lutra_node* joined);

// The part of a graph that computes the given outputs from the given inputs, which may be any
// values.
struct lutra_subgraph {
  uint8_t input_count, output_count;
  uint8_t inputs[LUTRA_FUSED_MAX_INPUTS], outputs[LUTRA_FUSED_MAX_OUTPUTS];
};

// Makes the program of a subgraph: the nodes that its outputs need, with their registers. There is
// room in `instructions` for one for each node and each output.
void lutra_schedule(const struct lutra_graph* graph, const struct lutra_subgraph* subgraph,
                    struct lutra_instruction* instructions, struct lutra_program* program);
