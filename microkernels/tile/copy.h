// The map kernels that only move bytes.
#pragma once

#include "microkernels/loops/map_narrow.h"

SIMD_INLINE vu8 same_bytes(vu8 a, vu8 b, const void* context) { return a; }

SIMD_INLINE void copy(struct map_types types, struct map_operands operands,
                      const struct lutra_kernel_params* params) {
  if (SIMD_LANES > 1)
    map_narrow_in_context(types, (struct narrow_lanes){.bytes = same_bytes}, operands, NULL);
  for (size_t row = 0; SIMD_LANES == 1 && row < operands.rows->count; row++) {
    const struct map_cursor at = map_row(operands, types, row, 1, (struct map_copies){0});
    memmove(at.y, at.a, operands.count * size_of(types.y));
  }
}

SIMD_INLINE vu8 bytes_in_context(vu8 a, vu8 b, const void* bytes) { return *(const vu8*)bytes; }

// It reads no input, but a must be as large as y.
SIMD_INLINE void fill(struct map_types types, struct map_operands operands,
                      const struct lutra_kernel_params* params) {
  const uint64_t constant = params->constant;
  const size_t size = size_of(types.y);
#if SIMD_LANES > 1
  const vu8 bytes = (vu8)repeat_element((const char*)&constant, size);
  map_narrow_in_context(types, (struct narrow_lanes){.bytes = bytes_in_context}, operands, &bytes);
#else
  for (size_t row = 0; row < operands.rows->count; row++) {
    char* y = operands.y + row * operands.rows->y_stride;
    for (size_t i = 0; i < operands.count; i++) memcpy(y + i * size, &constant, size);
  }
#endif
}
