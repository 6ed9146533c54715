// Hoists broadcast values out of the main loop, so that each of their elements is computed once and
// not once for every output that uses it. A separate program computes such a value into a buffer,
// which the main program reads as one more input. The tensors are processed in boxes: blocks in all
// dimensions, small enough that the hoisted values of one box fit the buffer.
#pragma once

#include "src/operators/elementwise/elementwise.h"
#include "src/operators/fused/graph.h"

enum { lutra_most_hoisted = 4 };

struct lutra_hoisted_program {
  struct lutra_subgraph subgraph;
  struct lutra_program program;
  // A bit for each dimension of the operator's plan that it runs along.
  unsigned dimensions;
};

struct lutra_hoisting {
  // The programs of the hoisted values, and then the main one.
  size_t count;
  struct lutra_hoisted_program programs[lutra_most_hoisted + 1];
  // By dimension: a box's extent, and the number of boxes.
  size_t box[LUTRA_MAX_DIMS];
  struct lutra_loops boxes;
};

// For an operator that has its plan. Returns whether hoisting pays. `instructions` has room for
// lutra_most_hoisted + 1 programs of the whole graph.
bool lutra_plan_hoisting(const struct lutra_graph* graph, const struct lutra_map_plan* plan,
                         struct lutra_instruction* instructions, struct lutra_hoisting* hoisting);

void lutra_run_hoisting(const struct lutra_elementwise* op, const struct lutra_hoisting* hoisting,
                        pthreadpool_t threadpool);
