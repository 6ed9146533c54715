#include "src/operators/take/take_loop.h"

#include <stdatomic.h>

#include "src/core/checks.h"
#include "src/engine/parallel.h"
#include "src/operators/elementwise/lookup.h"

// The time to follow one index, where copying a byte takes 1. Checking an index takes half as long.
enum { index_cost = 30 };

struct job {
  const struct lutra_take* take;
  const char* data;
  const char* indices;
  char* output;
  // The position of the first index that is out of range, or SIZE_MAX.
  atomic_size_t* first_fault;
};

static const void* index_at(const struct job* job, size_t place) {
  return job->indices + place * size_of(job->take->index_datatype);
}

static void find_fault(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const size_t fault =
      begin + job->take->find_fault(end - begin, index_at(job, begin), job->take->length);
  size_t first = *job->first_fault;
  while (fault < end && fault < first &&
         !atomic_compare_exchange_weak(job->first_fault, &first, fault)) {
  }
}

static enum lutra_status refuse_index(const struct job* job, size_t place) {
  const void* at = index_at(job, place);
  const size_t size = size_of(job->take->index_datatype), length = job->take->length;
  const int64_t index = size == 1   ? *(const uint8_t*)at
                        : size == 4 ? *(const int32_t*)at
                                    : *(const int64_t*)at;
  return LUTRA_FAIL(invalid_parameter, "indices[%zu] is %" PRId64 "; it must be from -%zu to %zu",
                    place, index, length, length - 1);
}

static struct lutra_items items_of(const struct job* job, size_t slice) {
  const struct lutra_take* take = job->take;
  return (struct lutra_items){job->data + slice * take->length * take->item_size, take->length,
                              take->item_size, take->mode};
}

static void take_items(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_take* take = job->take;
  size_t pick = begin % take->picks, slice = begin / take->picks;
  size_t batch = slice / take->outer, batch_end = (batch + 1) * take->outer;
  for (size_t count; begin < end; begin += count, pick = 0) {
    count = size_min(end - begin, take->picks - pick);
    const struct lutra_items items = items_of(job, slice);
    take->pick(count, index_at(job, batch * take->picks + pick), &items,
               job->output + begin * take->item_size);
    if (++slice == batch_end) batch++, batch_end += take->outer;
  }
}

// Taking single bytes by 8-bit indices is a table lookup, which is faster if there are many.
static bool try_table(const struct job* job, const struct lutra_target* target,
                      pthreadpool_t threadpool) {
  enum { least_picks = 512 };
  const struct lutra_take* take = job->take;
  if (size_of(take->index_datatype) != 1 || take->item_size != 1 ||
      take->batches * take->outer != 1 || take->picks < least_picks)
    return false;
  uint8_t table[256];
  const struct lutra_items items = items_of(job, 0);
  take->pick(sizeof table, lutra_every_byte, &items, table);
  lutra_look_up(target, table, take->picks, job->indices, job->output, threadpool);
  return true;
}

enum lutra_status lutra_run_take(const struct lutra_take* take, const struct lutra_target* target,
                                 const void* data, const void* indices, void* output,
                                 pthreadpool_t threadpool) {
  atomic_size_t fault = SIZE_MAX;
  const struct job job = {take, data, indices, output, &fault};
  const bool is_always_in_range = size_of(take->index_datatype) == 1 && take->length >= 256;
  if (take->mode == lutra_take_mode_checked && !is_always_in_range)
    lutra_parallelize(threadpool, find_fault, &job, take->batches * take->picks, 1, index_cost / 2);
  if (fault != SIZE_MAX) return refuse_index(&job, fault);
  if (!try_table(&job, target, threadpool)) {
    lutra_parallelize(threadpool, take_items, &job, take->batches * take->outer * take->picks, 1,
                      2 * take->item_size + index_cost);
  }
  return lutra_status_success;
}
