// Turns stretches of steps into tables, by running their own kernels on all 256 codes.
#include <stdalign.h>

#include "src/dispatch.h"
#include "src/fusion/graph.h"
#include "src/table.h"

// A value's source is the earliest 8-bit value that settles it, which may be itself, or one of
// these.
enum { only_constants = lutra_most_values, no_one_code };

static void find_sources(const struct lutra_graph* graph, uint8_t sources[]) {
  for (size_t value = 0; value < graph->values; value++) {
    uint8_t source = no_one_code;
    if (value >= graph->inputs) {
      const struct lutra_step* step = &graph->steps[value - graph->inputs];
      sources[value] = only_constants;
      const uint8_t a = sources[step->a], b = sources[step->b];
      if (a == b || b == only_constants) source = a;
      if (a == only_constants) source = b;
    }
    sources[value] =
        source == no_one_code && graph->element_sizes[value] == 1 ? (uint8_t)value : source;
  }
}

static bool becomes_table(const struct lutra_graph* graph, const uint8_t sources[], size_t value) {
  const struct lutra_step* step = &graph->steps[value - graph->inputs];
  // A unary step on the source is a table already, or something faster.
  return graph->element_sizes[value] == 1 && sources[value] < value &&
         !(step->kernel->b_size == 0 && step->a == sources[value]);
}

static void tabulate(const struct lutra_graph* graph, const uint8_t sources[],
                     uint8_t tables[][256]) {
  enum { piece = 64 };
  alignas(64) uint32_t results[lutra_most_values][piece];
  for (size_t first = 0; first < 256; first += piece) {
    for (size_t value = 0; value < graph->values; value++) {
      if (sources[value] == value) {
        memcpy(results[value], lutra_every_byte + first, piece);
      } else if (sources[value] != no_one_code) {
        const struct lutra_step* step = &graph->steps[value - graph->inputs];
        run_step(step, piece, results[step->a], results[step->b], results[value]);
        memcpy(tables[value - graph->inputs] + first, results[value], piece);
      }
    }
  }
}

void lutra_collapse_tables(struct lutra_graph* graph) {
  uint8_t sources[lutra_most_values], tables[LUTRA_FUSED_MAX_STEPS][256];
  find_sources(graph, sources);
  bool has_tables = false;
  for (size_t value = graph->inputs; value < graph->values; value++) {
    if (!becomes_table(graph, sources, value)) continue;
    if (!has_tables) tabulate(graph, sources, tables);
    has_tables = true;
    struct lutra_step* step = &graph->steps[value - graph->inputs];
    step->kernel = &best_kernels()->lut;
    step->a = step->b = sources[value];
    memcpy(step->params.table, tables[value - graph->inputs], sizeof step->params.table);
  }
}
