// The topic of reducing short rows. A quad is four neighbouring lanes of 32 bits. Shuffles are
// cheap within a quad, and loads can do what would be shuffles between quads.
#pragma once

#include "microkernels/simd/interleave.h"

// C's operators work on these.
typedef float vquad __attribute__((vector_size(16)));
typedef int32_t vquad_bits __attribute__((vector_size(16)));

#if __has_include(SIMD_ISA_FILE(quads.h))
#include SIMD_ISA_FILE(quads.h)
#endif

#if SIMD_LANES > 1
// In each quad, *a becomes a0 b0 a1 b1, and *b becomes a2 b2 a3 b3.
SIMD_INLINE void i32_zip_quads(vi32* a, vi32* b) {
  if (SIMD_SEGMENT == 16) {
    vu8 x = (vu8)*a, y = (vu8)*b;
    segments_zip(&x, &y, 4);
    *a = (vi32)x, *b = (vi32)y;
  } else {
    i32_swap_lanes(a, b, 0);
    i32_swap_lanes(a, b, 1);
  }
}
#endif

#if SIMD_LANES > 1 && SIMD_HAS_FLOAT
#define SIMD_HAS_QUADS

SIMD_INLINE vquad quad_load(const void* address) {
  vquad x;
  memcpy(&x, address, sizeof x);
  return x;
}

#ifndef SIMD_NATIVE_QUADS
SIMD_INLINE vf32 f32_from_quads(const vquad quads[SIMD_LANES / 4]) {
  return BY_LANE(vf32, quads[i / 4][i % 4]);
}

// Adds the upper half of the lanes to the lower until one quad is left, and stores that.
SIMD_INLINE void f32_store_folded_quad(float* address, vf32 x) {
  SIMD_UNROLLED
  for (size_t half = SIMD_LANES / 2; half >= 4; half /= 2) x += BY_LANE(vf32, x[i ^ half]);
  memcpy(address, &x, sizeof(vquad));
}
#endif

// The greater or the lesser, as fast as the ISA can. This is f32_maximum or f32_minimum, unless
// SIMD_HAS_INEXACT_EXTREMES is defined: then it gives `kept` if either is NaN or both are zeros.
#ifndef SIMD_HAS_INEXACT_EXTREMES
SIMD_INLINE vf32 f32_fast_extreme(bool is_min, vf32 kept, vf32 x) {
  return is_min ? f32_minimum(kept, x) : f32_maximum(kept, x);
}

SIMD_INLINE vquad quad_fast_extreme(bool is_min, vquad kept, vquad x) {
  const vf32 y = f32_fast_extreme(is_min, BY_LANE(vf32, kept[i % 4]), BY_LANE(vf32, x[i % 4]));
  return quad_load(&y);
}
#endif

#endif
