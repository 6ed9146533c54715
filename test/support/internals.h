// The little of the library's inside that suites reach for, behind calls that C++ can make.
#pragma once

#include "lutra.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "src/core/target.h"
#include "src/operators/ordering/key_format.h"

// Every family's, and then NULL.
extern const struct lutra_registry* const lutra_all_registries[];

// Makes this the target of new operators, and returns the one that was. NULL changes nothing.
const struct lutra_target* exchange_default_target(const struct lutra_target* target);

// Runs a sort, argsort or topk on this thread, and returns how many keys it partitioned.
size_t run_counting_partitioned_keys(lutra_operator_t op);

// How many keys the sorter samples for a pivot, and where the numbered one is in its stretch.
size_t count_pivot_samples(lutra_operator_t op);
size_t place_of_sample(size_t stretch, uint32_t number);

#ifdef __cplusplus
}
#endif
