// Moves fp32, fp16 and bf16 to and from fp32 vectors.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/simd/sized_lanes.h"

// A vector that may run past `end`, where the readable bytes stop. Zeros stand in for the others.
SIMD_INLINE vf32 floats_load_before(enum lutra_datatype type, const char* address,
                                    const char* end) {
#if SIMD_LANES > 1
  const size_t readable = (size_t)(end - address);
  if (rarely(readable < SIMD_LANES * size_of(type))) {
    const vsized bytes = load_last_bytes(address, readable);
    return f32_load(type, &bytes);
  }
#endif
  return f32_load(type, address);
}

// Fills whole vectors of `floats`.
SIMD_INLINE void widen_floats(enum lutra_datatype type, bool squares, size_t count,
                              const char* input, float* floats) {
  const char* end = input + count * size_of(type);
  for (size_t i = 0; i < count; i += SIMD_LANES) {
    const vf32 x = floats_load_before(type, input + i * size_of(type), end);
    u32_store(floats + i, f32_bits(squares ? f32_multiply(x, x) : x));
  }
}

// Reads whole vectors of `floats`.
SIMD_INLINE void narrow_floats(enum lutra_datatype type, size_t count, const float* floats,
                               char* output) {
  const size_t whole = count / SIMD_LANES * SIMD_LANES;
  for (size_t i = 0; i < whole; i += SIMD_LANES)
    f32_store(type, output + i * size_of(type), f32_from_bits(u32_load(floats + i)));
  if (whole != count)
    lanes_store(type, output + whole * size_of(type), u32_load(floats + whole), count - whole,
                NULL);
}
