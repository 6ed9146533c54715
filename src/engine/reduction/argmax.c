#include "src/engine/reduction/argmax.h"

#include "microkernels/argmax/registry.h"
#include "microkernels/simd/elements.h"

// It is greatest for the element to find.
static int64_t key_at(const struct lutra_reducer* reducer, const char* address) {
  const struct lutra_reduce_params* params = &reducer->params;
  const unsigned unused_bits = 64 - 8 * (unsigned)reducer->size;
  const uint64_t bits = element_load(reducer->size, address);
  int64_t key = (int64_t)(bits << unused_bits) >> unused_bits;
  if (params->infinity != 0) {
    const int64_t magnitude = (int64_t)(bits & (uint64_t)INT64_MAX >> unused_bits);
    if (magnitude > params->infinity) return INT64_MAX;
    key = key < 0 ? -magnitude : magnitude;
  } else if (!params->is_signed) {
    key = params->is_bool ? bits != 0 : (int64_t)bits;
  }
  return params->is_min ? ~key : key;
}

static void merge_positions(const struct lutra_method* method,
                            const struct lutra_partials* partials, char* output) {
  int64_t best_key = INT64_MIN;
  size_t best = SIZE_MAX;
  for (size_t i = 0, start = 0; i < partials->count; start += partials->chunk_length) {
    for (size_t lane = 0; lane < partials->lanes && i < partials->count; lane++, i++) {
      const size_t found = *(const any32*)(partials->results + i * partials->pitch);
      const size_t position = start + found * partials->lanes + lane;
      const int64_t key =
          key_at(&method->reducer, partials->input + view_offset(partials->row, position));
      if (key > best_key || (key == best_key && position < best)) {
        best_key = key;
        best = position;
      }
    }
  }
  element_store(method->output_size, output, best);
}

void lutra_choose_argmax(lutra_features features, enum lutra_datatype datatype,
                         enum lutra_datatype index_datatype, bool is_min,
                         struct lutra_method* method) {
  const size_t size = size_of(datatype);
  struct lutra_kernel_key key = {
      .operation = is_float(datatype) ? lutra_argmax_of_floats : lutra_argmax_of_integers,
      .variant = lutra_reducing_rows,
      .a = bits_of_size(size)};
  const struct lutra_kernel* rows = find_argmax_kernel(features, key);
  key.variant = lutra_reducing_band;
  *method =
      (struct lutra_method){.kernel_name = rows->name,
                            .merge = merge_positions,
                            .finish = index_datatype == lutra_datatype_int64 ? widen_results : NULL,
                            .output_size = size_of(index_datatype)};
  struct lutra_reducer* reducer = &method->reducer;
  set_plain_reducer(reducer, rows, find_argmax_kernel(features, key), datatype);
  reducer->params.is_min = is_min;
  reducer->result_size = sizeof(uint32_t);
  reducer->state_size = 2 * size;
  reducer->longest_row = lutra_longest_narrow_row;
  reducer->longest_column = size == 1 ? lutra_longest_byte_column : lutra_longest_narrow_row;
}
