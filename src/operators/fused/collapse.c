// Replaces chains of steps from one 8-bit value to another by lookup tables. A table is built by
// running the steps' own kernels on all 256 codes.
#include <stdalign.h>

#include "src/operators/elementwise/lookup.h"
#include "src/operators/fused/graph.h"
#include "src/platform/stack.h"

// A value's source is the earliest 8-bit value that it is a function of, which may be itself. A
// value that has no source gets one of these.
enum { depends_on_constants = lutra_most_values, not_tabulable };

static void find_sources(const struct lutra_graph* graph, uint8_t sources[]) {
  for (size_t value = 0; value < graph->values; value++) {
    uint8_t source = not_tabulable;
    if (value >= graph->inputs) {
      source = sources[value] = depends_on_constants;
      for (size_t i = 0; i < lutra_most_kernel_inputs; i++) {
        const uint8_t other = sources[node_of(graph, value)->operands[i]];
        if (other != depends_on_constants)
          source = source == depends_on_constants || source == other ? other : not_tabulable;
      }
    }
    sources[value] =
        source == not_tabulable && graph->element_sizes[value] == 1 ? (uint8_t)value : source;
  }
}

static bool becomes_table(const struct lutra_graph* graph, const uint8_t sources[], size_t value) {
  const struct lutra_node* node = node_of(graph, value);
  // A unary step on the source is a table already, or something faster.
  return graph->element_sizes[value] == 1 && sources[value] < value &&
         !(count_inputs(node->step.kernel) == 1 && node->operands[0] == sources[value]);
}

// Runs the steps from the source to `last`, on as many codes at a time as there is room for.
static void tabulate(const struct lutra_graph* graph, const uint8_t sources[], size_t last,
                     uint8_t table[256]) {
  enum { room = lutra_has_small_stack ? 256 : 1024 };
  alignas(64) uint64_t results[room];
  const size_t source = sources[last];
  // NOLINTNEXTLINE(clang-analyzer-core.*): a graph has fewer values than `room`.
  const size_t piece = size_min((size_t)1 << (bit_width(room / (last + 1)) - 1), 256);
  for (size_t first = 0; first < 256; first += piece) {
    memcpy(results + source * piece, lutra_every_byte + first, piece);
    for (size_t value = graph->inputs; value <= last; value++) {
      if (value == source || (sources[value] != source && sources[value] != depends_on_constants))
        continue;
      const struct lutra_node* node = node_of(graph, value);
      const uint8_t* from = node->operands;
      map_function(node->step.kernel)(piece, results + from[0] * piece, results + from[1] * piece,
                                      results + from[2] * piece, results + value * piece,
                                      &node->step.params, &lutra_one_row);
    }
    memcpy(table + first, results + last * piece, piece);
  }
}

// From the outputs back, so that no table is made for a value that only led to a later table.
void lutra_collapse_tables(struct lutra_graph* graph, const struct lutra_target* target) {
  uint8_t sources[lutra_most_values];
  find_sources(graph, sources);
  uint64_t needed = 0;
  for (size_t i = 0; i < graph->output_count; i++) needed |= UINT64_C(1) << graph->outputs[i];
  for (size_t value = graph->values; value-- > graph->inputs;) {
    if ((needed >> value & 1) == 0) continue;
    struct lutra_node* node = node_of(graph, value);
    if (becomes_table(graph, sources, value)) {
      uint8_t table[256];
      tabulate(graph, sources, value, table);
      make_lookup_step(&node->step, target, table);
      memset(node->operands, sources[value], sizeof node->operands);
    }
    for (size_t i = 0; i < lutra_most_kernel_inputs; i++)
      needed |= UINT64_C(1) << node->operands[i];
  }
}
