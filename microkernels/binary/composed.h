// A binary operator as three other kernels in turn: convert to fp32, the fp32 operator, and convert
// back. It serves the operators that are too slow or too seldom used to gain from a kernel of their
// own.
#pragma once

#include "microkernels/loops/piece.h"

// `hints` has this input's bits in the place of a's. An input that repeats stays one element.
SIMD_INLINE void widen_piece(const struct lutra_kernel_params* params, size_t count, const char* x,
                             unsigned hints, float* wide) {
  const struct lutra_rows row = {.count = 1, .hints = hints & lutra_prefetches_a};
  map_function(params->composed.widen)(hints & lutra_repeats_a ? 1 : count, x, NULL, NULL, wide,
                                       params, &row);
}

SIMD_SHARED void compose_row(size_t count, const char* a, const char* b, char* y,
                             const struct lutra_kernel_params* params,
                             const struct lutra_kernel_params* b_params, unsigned hints) {
  const struct lutra_kernel* narrow = params->composed.narrow;
  const size_t size = size_of(params->composed.widen->key.a), y_size = narrow == NULL ? 1 : size;
  const struct lutra_rows repeats = {.count = 1,
                                     .hints = hints & (lutra_repeats_a | lutra_repeats_b)};
  const struct lutra_rows stores = {.count = 1,
                                    .hints = hints & (lutra_prefetches_y | lutra_streams_y)};
  _Alignas(64) float wide[3][composed_piece];
  for (size_t done = 0; done < count; done += composed_piece) {
    const size_t length = size_min(count - done, composed_piece);
    char* to = y + done * y_size;
    widen_piece(params, length, a + (hints & lutra_repeats_a ? 0 : done * size), hints, wide[0]);
    widen_piece(b_params, length, b + (hints & lutra_repeats_b ? 0 : done * size), hints >> 1,
                wide[1]);
    map_function(params->composed.operate)(length, wide[0], wide[1], NULL,
                                           narrow == NULL ? to : (char*)wide[2], params, &repeats);
    if (narrow != NULL) map_function(narrow)(length, wide[2], NULL, NULL, to, params, &stores);
  }
}

// The kernels in params know the datatypes.
SIMD_SHARED void compose(size_t count, const void* a, const void* b, const void* c, void* y,
                         const struct lutra_kernel_params* params, const struct lutra_rows* rows) {
  // A convert reads the quantization of a.
  struct lutra_kernel_params b_params;
  b_params.a = params->b;
  b_params.composed = params->composed;
  for (size_t row = 0; row < rows->count; row++) {
    compose_row(count, (const char*)a + row * rows->a_stride, (const char*)b + row * rows->b_stride,
                (char*)y + row * rows->y_stride, params, &b_params, rows->hints);
  }
}
