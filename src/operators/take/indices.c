#include "src/operators/take/indices.h"

#include "src/core/checks.h"
#include "src/engine/atomic_min.h"
#include "src/engine/parallel.h"

struct index_check {
  lutra_find_fault_fn* find_fault;
  const char* indices;
  size_t index_size, length;
  // The position of the first index that is out of range, or SIZE_MAX.
  atomic_size_t* first_bad;
};

static void find_bad_index(const void* context, size_t begin, size_t end) {
  const struct index_check* check = context;
  const char* first = check->indices + begin * check->index_size;
  const size_t bad = begin + check->find_fault(end - begin, first, check->length);
  if (bad < end) lower_to(check->first_bad, bad);
}

enum lutra_status lutra_check_indices(const struct lutra_kernel* find_fault, size_t count,
                                      const void* indices, size_t length,
                                      pthreadpool_t threadpool) {
  const size_t size = size_of(find_fault->key.a);
  if (size == 1 && length >= 256) return lutra_status_success;
  atomic_size_t bad = SIZE_MAX;
  const struct index_check check = {(lutra_find_fault_fn*)find_fault->function, indices, size,
                                    length, &bad};
  lutra_parallelize(threadpool, find_bad_index, &check, count, 1, lutra_index_cost / 2);
  if (bad == SIZE_MAX) return lutra_status_success;
  const void* at = check.indices + bad * size;
  const int64_t index = size == 1   ? *(const uint8_t*)at
                        : size == 4 ? *(const int32_t*)at
                                    : *(const int64_t*)at;
  return LUTRA_FAIL(invalid_parameter, "indices[%zu] is %" PRId64 "; it must be from -%zu to %zu",
                    (size_t)bad, index, length, length - 1);
}
