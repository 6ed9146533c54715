// The loop of the map kernels that compute on 16- or 8-bit elements as they are stored. They have
// one or two inputs, of the output's size.
#pragma once

#include "microkernels/loops/cursor.h"

typedef vu16 lanes16_fn(vu16 a, vu16 b, const void* context);
typedef vu8 lanes8_fn(vu8 a, vu8 b, const void* context);

// One of the two is set.
struct narrow_lanes {
  lanes16_fn* halves;
  lanes8_fn* bytes;
};

struct narrow_kernel {
  struct map_types types;
  struct narrow_lanes lanes;
  const void* context;
};

// A unary kernel's b is a stand-in that goes unused.
SIMD_INLINE const char* second_input(struct narrow_kernel kernel, struct map_cursor at) {
  return kernel.types.b == lutra_datatype_invalid ? at.a : at.b;
}

#if SIMD_LANES == 1

SIMD_INLINE void narrow_row(struct narrow_kernel kernel, struct map_cursor at, size_t count) {
  const struct narrow_lanes lanes = kernel.lanes;
  for (; count != 0; count--, at = map_after(at, kernel.types, 1)) {
    const char* b = second_input(kernel, at);
    if (lanes.halves) u16_store(at.y, lanes.halves(u16_load(at.a), u16_load(b), kernel.context));
    if (lanes.bytes) u8_store(at.y, lanes.bytes(u8_load(at.a), u8_load(b), kernel.context));
  }
}

#else

// The result for the first `size` bytes.
SIMD_INLINE vu32 narrow_vector(struct narrow_kernel kernel, struct map_cursor at, size_t size) {
  const vu32 a = load_up_to(at.a, size), b = load_up_to(second_input(kernel, at), size);
  return kernel.lanes.halves ? (vu32)kernel.lanes.halves((vu16)a, (vu16)b, kernel.context)
                             : (vu32)kernel.lanes.bytes((vu8)a, (vu8)b, kernel.context);
}

SIMD_INLINE void put_unrolled(char* destination, const vu32 y[], bool streams) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_NARROW_UNROLL; i++)
    u32_put(destination + i * SIMD_BYTES, y[i], streams);
}

SIMD_INLINE void narrow_row(struct narrow_kernel kernel, struct map_cursor at, size_t count) {
  const struct map_types types = kernel.types;
  const size_t size = size_of(types.y), lanes = SIMD_BYTES / size;
  if (count < lanes) {
    store_up_to(at.y, narrow_vector(kernel, at, count * size), count * size);
    return;
  }
  // The last vector may overlap the one before. It is read first, in case y is an input.
  const struct map_cursor last = map_after(at, types, count - lanes);
  const vu32 tail = narrow_vector(kernel, last, SIMD_BYTES);
  for (; last.y - at.y > (ptrdiff_t)(SIMD_NARROW_UNROLL - 1) * SIMD_BYTES;
       at = map_after(at, types, SIMD_NARROW_UNROLL * lanes)) {
    // The loads come first, since the compiler may not move a load above a store.
    vu32 y[SIMD_NARROW_UNROLL];
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_NARROW_UNROLL; i++)
      y[i] = narrow_vector(kernel, map_within(at, types, i * lanes), SIMD_BYTES);
    if (map_look_ahead(at, types, SIMD_NARROW_UNROLL * lanes)) {
      put_unrolled(at.y, y, true);
    } else {
      put_unrolled(at.y, y, false);
    }
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_NARROW_UNROLL - 1; i++) {
    const struct map_cursor next = map_within(at, types, i * lanes);
    if (last.y - at.y > (ptrdiff_t)(i * SIMD_BYTES))
      u32_store(next.y, narrow_vector(kernel, next, SIMD_BYTES));
  }
  u32_store(last.y, tail);
}

#endif

SIMD_INLINE void map_narrow_in_context(struct map_types types, struct narrow_lanes lanes,
                                       struct map_operands operands, const void* context) {
  const size_t span = SIMD_NARROW_UNROLL * sizeof(vu8) / size_of(types.y);
  vu32 a[map_copied_vectors], b[map_copied_vectors];
  size_t row = 0;
  do {
    narrow_row((struct narrow_kernel){types, lanes, context},
               map_row(operands, types, row, span, (struct map_copies){a, b, NULL}),
               operands.count);
  } while (++row != operands.rows->count);
}

SIMD_INLINE void map_narrow(struct map_types types, struct narrow_lanes lanes,
                            struct map_operands operands,
                            const struct lutra_kernel_params* params) {
  // The compiler cannot tell that the stores leave the original alone, and would reload it.
  const struct lutra_kernel_params copy = *params;
  map_narrow_in_context(types, lanes, operands, &copy);
}
