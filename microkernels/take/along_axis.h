// Gathers and scatters along an axis.
#pragma once

#include "microkernels/loops/cursor.h"
#include "microkernels/take/items.h"

SIMD_INLINE char* indexed_item(enum lutra_datatype index_type, const struct lutra_indexed* at,
                               size_t i) {
  const int64_t index = index_at(index_type, at->indices + i * at->index_step, 0);
  const size_t place = rarely(index < 0) ? (size_t)index + at->length : (size_t)index;
  return at->data + i * at->data_step + place * at->axis_stride;
}

struct indexed_move {
  enum lutra_datatype index_type;
  bool scatters;
  struct lutra_indexed at;
};

SIMD_INLINE void move_items(const struct indexed_move* move, const struct lutra_indexed* at,
                            struct item_size size) {
  _Pragma("GCC unroll 4") for (size_t i = 0; i < at->count; i++) {
    char *data = indexed_item(move->index_type, at, i), *dense = at->dense + i * at->dense_step;
    copy_item(move->scatters ? data : dense, move->scatters ? dense : data, size);
  }
}

SIMD_INLINE void move_indexed(const void* context, struct item_size size) {
  const struct indexed_move* move = context;
  struct lutra_indexed at = move->at;
  if (size.piece != 0 || size.bytes > sizeof(uint64_t) || at.data_step != 0 ||
      at.axis_stride != size.bytes || at.dense_step != size.bytes ||
      at.index_step != size_of(move->index_type)) {
    move_items(move, &at, size);
    return;
  }
  // Along the last axis of dense tensors, the steps are constants that addressing can apply.
  at.data_step = 0, at.axis_stride = at.dense_step = size.bytes,
  at.index_step = size_of(move->index_type);
  move_items(move, &at, size);
}

SIMD_INLINE void gather(struct map_types types, const struct lutra_indexed* at) {
  with_item_size(at->size, move_indexed, &(struct indexed_move){types.a, false, *at});
}

SIMD_INLINE void scatter(struct map_types types, const struct lutra_indexed* at) {
  with_item_size(at->size, move_indexed, &(struct indexed_move){types.a, true, *at});
}

SIMD_INLINE void add_element(enum lutra_datatype type, char* sum, const char* term) {
  if (is_float(type)) {
    f32_store(type, sum, f32_load(type, sum) + f32_load(type, term));
  } else if (size_of(type) == 4) {
    *(any32*)sum += *(const any32*)term;
  } else {
    *(any64*)sum += *(const any64*)term;
  }
}

SIMD_INLINE void scatter_add(struct map_types types, const struct lutra_indexed* shared) {
  const struct lutra_indexed at = *shared;
  for (size_t i = 0; i < at.count; i++) {
    char* data = indexed_item(types.a, &at, i);
    size_t offset = 0;
    do {
      add_element(types.y, data + offset, at.dense + i * at.dense_step + offset);
    } while ((offset += size_of(types.y)) < at.size);
  }
}

#define WITH_TYPES_lutra_indexed_fn(name, function, types) \
  static void name(const struct lutra_indexed* at) { function(types, at); }
