#include "src/take_loop.h"

#include <stdatomic.h>

#include "src/checks.h"
#include "src/dispatch.h"
#include "src/parallel.h"
#include "src/table.h"

enum { index_cost = 30, least_prefetched_item = 256 };

struct job {
  const struct lutra_take* take;
  const char* data;
  const void* indices;
  char* output;
  // The first place where a checked index is out of range.
  atomic_size_t* first_fault;
};

ALWAYS_INLINE int64_t index_at(enum lutra_datatype datatype, const void* indices, size_t place) {
  if (datatype == lutra_datatype_quint8) return ((const uint8_t*)indices)[place];
  return datatype == lutra_datatype_int32 ? ((const int32_t*)indices)[place]
                                          : ((const int64_t*)indices)[place];
}

// Returns `end` if there is none.
ALWAYS_INLINE size_t find_fault_as(enum lutra_datatype datatype, const struct job* job,
                                   size_t place, size_t end) {
  enum { block = 32 };
  const uint64_t length = job->take->length;
  // With no branch, the compiler makes vectors of this. A sign is set unless all are in range.
  for (; end - place >= block; place += block) {
    uint64_t signs = 0;
    for (size_t i = 0; i < block; i++) {
      const uint64_t index = (uint64_t)index_at(datatype, job->indices, place + i);
      signs |= (index + length) | (length - 1 - index);
    }
    if (signs >> 63) break;
  }
  while (place < end && (uint64_t)index_at(datatype, job->indices, place) + length < 2 * length)
    place++;
  return place;
}

static void find_fault(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const enum lutra_datatype datatype = job->take->index_datatype;
  const size_t fault =
      datatype == lutra_datatype_int32   ? find_fault_as(lutra_datatype_int32, job, begin, end)
      : datatype == lutra_datatype_int64 ? find_fault_as(lutra_datatype_int64, job, begin, end)
                                         : find_fault_as(lutra_datatype_quint8, job, begin, end);
  size_t first = *job->first_fault;
  while (fault < end && fault < first &&
         !atomic_compare_exchange_weak(job->first_fault, &first, fault)) {
  }
}

// Clips what `checked` would have refused.
__attribute__((noinline)) static size_t resolve_outside(const struct lutra_take* take,
                                                        int64_t index) {
  const int64_t length = (int64_t)take->length;
  if (take->mode != lutra_take_mode_clip && index < 0 && index >= -length)
    return (size_t)(index + length);
  if (take->mode != lutra_take_mode_wrap) return index < 0 ? 0 : take->length - 1;
  return (size_t)(index % length + (index % length < 0 ? length : 0));
}

// One slice's picks, or some of them.
struct picks {
  const struct lutra_take* take;
  const char* items;
  const void* indices;
  char* output;
  size_t count;
};

// A few of its lines are enough to look up its pages, and to start the hardware's prefetcher.
static inline void prefetch_item(struct picks picks, size_t size, uint64_t index) {
  for (size_t offset = 0; index < picks.take->length && offset < size_min(size, 4096);
       offset += 512)
    __builtin_prefetch(picks.items + index * size + offset);
}

ALWAYS_INLINE void copy_items(enum lutra_datatype datatype, size_t size, struct picks picks) {
  const uint64_t length = picks.take->length;
  _Pragma("GCC unroll 4") for (size_t i = 0; i < picks.count; i++) {
    const int64_t index = index_at(datatype, picks.indices, i);
    const size_t position = __builtin_expect((uint64_t)index < length, true)
                                ? (size_t)index
                                : resolve_outside(picks.take, index);
    if (size >= least_prefetched_item && i + 2 < picks.count)
      prefetch_item(picks, size, (uint64_t)index_at(datatype, picks.indices, i + 2));
    memcpy(picks.output + i * size, picks.items + position * size, size);
  }
}

ALWAYS_INLINE void copy_items_of_any_size(enum lutra_datatype datatype, struct picks picks) {
  switch (picks.take->item_size) {
    case 1:
      copy_items(datatype, 1, picks);
      break;
    case 2:
      copy_items(datatype, 2, picks);
      break;
    case 4:
      copy_items(datatype, 4, picks);
      break;
    case 8:
      copy_items(datatype, 8, picks);
      break;
    default:
      copy_items(datatype, picks.take->item_size, picks);
  }
}

static void copy_picks(struct picks picks) {
  switch (picks.take->index_datatype) {
    case lutra_datatype_int32:
      copy_items_of_any_size(lutra_datatype_int32, picks);
      break;
    case lutra_datatype_int64:
      copy_items_of_any_size(lutra_datatype_int64, picks);
      break;
    default:
      copy_items_of_any_size(lutra_datatype_quint8, picks);
  }
}

static void take_items(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_take* take = job->take;
  const size_t index_size = size_of(take->index_datatype);
  size_t pick = begin % take->picks, slice = begin / take->picks;
  size_t batch = slice / take->outer, batch_end = (batch + 1) * take->outer;
  for (size_t count; begin < end; begin += count, pick = 0) {
    count = size_min(end - begin, take->picks - pick);
    copy_picks((struct picks){take, job->data + slice * take->length * take->item_size,
                              (const char*)job->indices + (batch * take->picks + pick) * index_size,
                              job->output + begin * take->item_size, count});
    if (++slice == batch_end) batch++, batch_end += take->outer;
  }
}

// Bytes picked by bytes are a table lookup.
static void take_as_table(const struct job* job, pthreadpool_t threadpool) {
  uint8_t table[256];
  copy_picks((struct picks){job->take, job->data, lutra_every_byte, (char*)table, sizeof table});
  lutra_look_up(table, job->take->picks, job->indices, job->output, threadpool);
}

enum lutra_status lutra_run_take(const struct lutra_take* take, const void* data,
                                 const void* indices, void* output, pthreadpool_t threadpool) {
  atomic_size_t fault = SIZE_MAX;
  const struct job job = {take, data, indices, output, &fault};
  const bool has_byte_indices = take->index_datatype == lutra_datatype_quint8;
  if (take->mode == lutra_take_mode_checked && !(has_byte_indices && take->length >= 256))
    lutra_parallelize(threadpool, find_fault, &job, take->batches * take->picks, 1, index_cost / 2);
  if (fault != SIZE_MAX) {
    return LUTRA_FAIL(invalid_parameter, "indices[%zu] is %" PRId64 "; it must be from -%zu to %zu",
                      (size_t)fault, index_at(take->index_datatype, indices, fault), take->length,
                      take->length - 1);
  }
  const size_t slices = take->batches * take->outer;
  if (has_byte_indices && take->item_size == 1 && slices == 1 && take->picks >= 512) {
    take_as_table(&job, threadpool);
  } else {
    lutra_parallelize(threadpool, take_items, &job, slices * take->picks, 1,
                      2 * take->item_size + index_cost);
  }
  return lutra_status_success;
}
