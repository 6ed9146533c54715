#include "test/support/internals.h"

#include <stdlib.h>

#include "src/core/default_target.h"
#include "src/operators/ordering/sort.h"

const struct lutra_target* exchange_default_target(const struct lutra_target* target) {
  if (lutra_detect_target() != lutra_status_success) abort();
  return target == NULL ? lutra_default_target : atomic_exchange(&lutra_default_target, target);
}

static struct lutra_key_kernels* kernels_of(lutra_operator_t op) {
  return &((struct lutra_sort*)op)->ordering.keys.kernels;
}

static lutra_partition_fn* partition;
static size_t partitioned_keys;

static size_t count_and_partition(size_t count, struct lutra_keyed run, int32_t pivot,
                                  struct lutra_keyed front) {
  partitioned_keys += count;
  return partition(count, run, pivot, front);
}

size_t run_counting_partitioned_keys(lutra_operator_t op) {
  partitioned_keys = 0;
  partition = kernels_of(op)->partition;
  kernels_of(op)->partition = count_and_partition;
  if (lutra_run_operator(op, NULL) != lutra_status_success) abort();
  kernels_of(op)->partition = partition;
  return partitioned_keys;
}

size_t count_pivot_samples(lutra_operator_t op) {
  return size_min(64, network_capacity(kernels_of(op)));
}

size_t place_of_sample(size_t stretch, uint32_t number) { return sample_place(stretch, number); }
