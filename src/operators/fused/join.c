// Finds an activation and the fp32 sums or products around it, where one kernel does them all.
#include "microkernels/binary/registry.h"
#include "microkernels/joined/registry.h"
#include "microkernels/unary/registry.h"
#include "src/operators/fused/graph.h"

enum { most_links = 3 };

// In a chain, this stands for any activation function.
enum { activation = -1 };

// The patterns that have kernels. Each lists its steps from the last to the first, and each step
// reads the one that runs before it. Longer chains are tried first.
static const struct chain {
  enum lutra_joined_operation operation;
  unsigned length;
  int steps[most_links];
} chains[] = {
    {lutra_joined_gated_twice, 3, {lutra_binary_multiply, lutra_binary_multiply, activation}},
    {lutra_joined_residual, 3, {lutra_binary_add, activation, lutra_binary_add}},
    {lutra_joined_gated, 2, {lutra_binary_multiply, activation}},
    {lutra_joined_biased, 2, {activation, lutra_binary_add}},
};

struct search {
  const struct lutra_graph* graph;
  lutra_features features;
  // By value: how often a step or an output reads it.
  uint8_t reads[lutra_most_values];
};

// A chain that was found in the graph: a bit for each of its values, and its operands in reverse.
struct match {
  uint64_t values;
  uint8_t activation, operands[lutra_most_kernel_inputs];
  size_t operand_count;
};

static bool is_step(const struct search* search, const struct lutra_kernel* kernel, int step) {
  struct lutra_kernel_key key = {
      .operation = kernel->key.operation, .a = lutra_datatype_fp32, .y = lutra_datatype_fp32};
  if (step == activation) return kernel == find_unary_kernel(search->features, key);
  key.b = lutra_datatype_fp32;
  return key.operation == step && kernel == find_binary_kernel(search->features, key);
}

// Sums and products commute, so `sides` has a bit for each link that reads the one before as its b.
static bool matches(const struct search* search, const struct chain* chain, size_t value,
                    unsigned sides, struct match* match) {
  *match = (struct match){0};
  for (size_t link = 0; link < chain->length; link++) {
    if (value < search->graph->inputs || (link != 0 && search->reads[value] != 1)) return false;
    const struct lutra_node* node = node_of(search->graph, value);
    if (!is_step(search, node->step.kernel, chain->steps[link])) return false;
    match->values |= UINT64_C(1) << value;
    const size_t side = sides >> link & 1;
    if (chain->steps[link] == activation) {
      match->activation = node->step.kernel->key.operation;
    } else {
      match->operands[match->operand_count++] = node->operands[1 - side];
    }
    value = node->operands[side];
  }
  match->operands[match->operand_count++] = (uint8_t)value;
  return true;
}

static bool try_joining(const struct search* search, size_t value, struct lutra_node* joined) {
  const uint8_t fp32 = lutra_datatype_fp32;
  for (const struct chain* chain = chains; chain < chains + sizeof chains / sizeof *chains;
       chain++) {
    // The step that runs first reads no other step of the chain, so its side does not matter.
    for (unsigned sides = 0; sides < (1u << chain->length) / 2; sides++) {
      struct match match;
      if (!matches(search, chain, value, sides, &match)) continue;
      const size_t count = match.operand_count;
      joined->step.kernel = find_joined_kernel(
          search->features, (struct lutra_kernel_key){chain->operation, match.activation, fp32,
                                                      fp32, count == 3 ? fp32 : 0, fp32});
      if (joined->step.kernel == NULL) continue;
      for (size_t i = 0; i < lutra_most_kernel_inputs; i++)
        joined->operands[i] = match.operands[count - 1 - (i < count ? i : 0)];
      node_of(search->graph, value)->joined = joined;
      node_of(search->graph, value)->absorbed = match.values & ~(UINT64_C(1) << value);
      return true;
    }
  }
  return false;
}

void lutra_join_steps(struct lutra_graph* graph, const struct lutra_target* target,
                      struct lutra_node* joined) {
  struct search search = {graph, target->features, {0}};
  for (size_t i = 0; i < graph->output_count; i++) search.reads[graph->outputs[i]]++;
  for (size_t value = graph->inputs; value < graph->values; value++) {
    struct lutra_node* node = node_of(graph, value);
    node->joined = NULL;
    node->absorbed = 0;
    for (size_t i = 0; i < count_inputs(node->step.kernel); i++) search.reads[node->operands[i]]++;
  }
  uint64_t absorbed = 0;
  for (size_t value = graph->values; value-- > graph->inputs;) {
    if ((absorbed >> value & 1) == 0 && try_joining(&search, value, joined)) joined++;
    absorbed |= node_of(graph, value)->absorbed;
  }
}
