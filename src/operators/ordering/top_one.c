// A descending topk with k = 1 is argmax, whose kernel needs no keys.
#include "src/engine/reduction/argmax.h"
#include "src/operators/ordering/method.h"

enum { chunk_length = lutra_longest_narrow_row, most_at_once = 128 };

void lutra_prepare_top_one(struct lutra_ordering* ordering, enum lutra_datatype datatype,
                           bool is_descending_topk) {
  ordering->argmax.rows = NULL;
  if (!is_descending_topk) return;
  struct lutra_method method;
  lutra_choose_argmax(ordering->keys.target->features, datatype, lutra_datatype_int32, false,
                      &method);
  ordering->argmax = method.reducer;
}

static void find_in_rows(const struct lutra_reducer* argmax, size_t count, size_t length,
                         const char* input, uint32_t* positions) {
  argmax->rows(
      &(struct lutra_reduce_rows){count, length, input, input + count * length * argmax->size,
                                  (char*)positions, false},
      &argmax->params);
}

// The first greatest of the chunks' own is the first greatest of the row.
static size_t find_in_long_row(const struct lutra_reducer* argmax, size_t length,
                               const char* input) {
  const size_t size = argmax->size, whole = length / chunk_length, rest = length % chunk_length;
  const size_t chunks = whole + (rest != 0);
  uint32_t positions[most_at_once], winner;
  _Alignas(int64_t) char greatest[most_at_once * sizeof(int64_t)];
  find_in_rows(argmax, whole, chunk_length, input, positions);
  if (rest != 0) find_in_rows(argmax, 1, rest, input + (length - rest) * size, positions + whole);
  for (size_t i = 0; i < chunks; i++)
    memcpy(greatest + i * size, input + (i * chunk_length + positions[i]) * size, size);
  find_in_rows(argmax, 1, chunks, greatest, &winner);
  return (size_t)winner * chunk_length + positions[winner];
}

bool lutra_try_top_one(const struct lutra_ordering* ordering, const struct lutra_axis_rows* rows) {
  const struct lutra_reducer* argmax = &ordering->argmax;
  const size_t length = ordering->plan.length, pitch = rows->pitches[lutra_ordering_input];
  if (argmax->rows == NULL || ordering->plan.kept != 1 || ordering->plan.parts != 1 ||
      rows->stride != 1 || length > (size_t)most_at_once * chunk_length)
    return false;
  const bool is_long = length > chunk_length;
  const size_t step = !is_long && pitch == length * argmax->size ? most_at_once : 1;
  struct lutra_row row = first_row(rows);
  for (size_t done = 0; done < rows->count; done += step) {
    const size_t count = size_min(step, rows->count - done);
    uint32_t positions[most_at_once];
    if (!is_long) find_in_rows(argmax, count, length, row.input, positions);
    for (size_t i = 0; i < count; i++, skip_rows(&row, rows, 1)) {
      const size_t position = is_long ? find_in_long_row(argmax, length, row.input) : positions[i];
      if (row.values != NULL) store_value(argmax->size, &row, 0, position);
      if (row.indices != NULL) store_index(ordering->index_type.datatype, &row, 0, position);
    }
  }
  return true;
}
