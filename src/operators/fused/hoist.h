// Computes a value that is broadcast once for each of its own elements, and not once for each of
// the output's. Such a value is hoisted: a program of its own makes it in a buffer, and the main
// program reads that as one more input. The tensors are taken in boxes, whose share of it fits the
// buffer.
#pragma once

#include "src/operators/elementwise/elementwise.h"
#include "src/operators/fused/graph.h"

enum { lutra_most_hoisted = 4 };

struct lutra_hoisted_program {
  struct lutra_cut cut;
  struct lutra_program program;
  // A bit for each dimension of the operator's plan that it runs along.
  unsigned dimensions;
};

struct lutra_hoisting {
  // The programs of the hoisted values, and then the main one.
  size_t count;
  struct lutra_hoisted_program programs[lutra_most_hoisted + 1];
  // A box's extents, by dimension.
  size_t box[LUTRA_MAX_DIMS];
};

// For an operator that has its plan. Returns whether hoisting pays. `instructions` has room for
// lutra_most_hoisted + 1 programs of the whole graph.
bool lutra_plan_hoisting(const struct lutra_graph* graph, const struct lutra_map_plan* plan,
                         struct lutra_instruction* instructions, struct lutra_hoisting* hoisting);

void lutra_run_hoisting(const struct lutra_elementwise* op, const struct lutra_hoisting* hoisting,
                        pthreadpool_t threadpool);
