// What sort, argsort and topk have in common: each orders the rows along an axis, and writes the
// first values of each, or their indices, or both.
#pragma once

#include "src/operators/ordering/method.h"

// Completes an ordering that has its plan's two lengths and its axis's two extents, none of them 0.
enum lutra_status lutra_plan_ordering(struct lutra_ordering* ordering, pthreadpool_t threadpool,
                                      size_t* workspace_size);

// The address of an output that is not wanted is NULL.
void lutra_run_ordering(const struct lutra_ordering* ordering,
                        char* const addresses[lutra_most_axis_tensors], void* workspace,
                        pthreadpool_t threadpool);
