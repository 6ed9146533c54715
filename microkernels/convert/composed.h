// A unary operator as up to three other kernels in turn: convert to fp32, the fp32 operator, and
// convert from fp32. It serves the datatypes that have no kernel of their own for it.
#pragma once

#include "microkernels/loops/piece.h"

// A kernel that takes a scale and a zero point for each element gets them as its repeated inputs b
// and c. Any other kernel ignores those inputs.
SIMD_INLINE void run_part(const struct lutra_kernel* kernel, size_t count, const void* x, void* y,
                          const struct lutra_quantization_params* quantization,
                          const struct lutra_kernel_params* params, unsigned hints) {
  const struct lutra_rows row = {.count = 1, .hints = hints | lutra_repeats_b | lutra_repeats_c};
  map_function(kernel)(count, x, &quantization->scale, &quantization->zero_point, y, params, &row);
}

// With fp32 on one side, the operator is a convert, and has one part.
SIMD_INLINE void compose_piece(size_t count, const char* x, char* y,
                               const struct lutra_kernel_params* params,
                               const struct lutra_kernel_params* own, unsigned hints) {
  const struct lutra_kernel *widen = params->composed.widen, *narrow = params->composed.narrow;
  if (widen == NULL || narrow == NULL) {
    run_part(widen == NULL ? narrow : widen, count, x, y, widen == NULL ? &own->y : &own->a, own,
             hints);
    return;
  }
  _Alignas(64) float wide[composed_piece];
  run_part(widen, count, x, wide, &own->a, own, hints & lutra_prefetches_a);
  if (params->composed.operate != NULL) map_dense(params->composed.operate, count, wide, wide, own);
  run_part(narrow, count, wide, y, &own->y, own, hints & ~(unsigned)lutra_prefetches_a);
}

SIMD_SHARED void compose_unary(size_t count, const void* a, const void* b, const void* c, void* y,
                               const struct lutra_kernel_params* params,
                               const struct lutra_rows* rows) {
  const struct lutra_kernel *widen = params->composed.widen, *narrow = params->composed.narrow;
  const size_t a_size = widen == NULL ? sizeof(float) : size_of(widen->key.a);
  const size_t y_size = narrow == NULL ? sizeof(float) : size_of(narrow->key.y);
  const size_t piece = widen == NULL || narrow == NULL ? count : composed_piece;
  const unsigned hints = rows->hints & (lutra_prefetches_a | lutra_prefetches_y | lutra_streams_y);
  struct lutra_kernel_params own;
  own.a = params->a;
  own.y = params->y;
  memcpy(own.clamp.bits32, params->composed.arguments, sizeof own.clamp.bits32);
  for (size_t row = 0; row < rows->count; row++) {
    for (size_t done = 0; done < count; done += piece) {
      compose_piece(size_min(count - done, piece),
                    (const char*)a + row * rows->a_stride + done * a_size,
                    (char*)y + row * rows->y_stride + done * y_size, params, &own, hints);
    }
  }
}
