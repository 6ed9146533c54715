// Moves fp32, fp16 and bf16 to and from fp32 vectors.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/simd/narrow_lanes.h"
#include "microkernels/simd/sized_lanes.h"

SIMD_INLINE vf32 floats_load(enum lutra_datatype type, const void* address) {
  if (type == lutra_datatype_fp16) return f32_from_bits(u32_load_f16(address));
  return f32_from_bits(type == lutra_datatype_bf16 ? u32_load_upper16(address) : u32_load(address));
}

SIMD_INLINE void floats_store(enum lutra_datatype type, void* address, vf32 x) {
  if (type == lutra_datatype_fp16) u32_store_f16(address, f32_bits(x));
  if (type == lutra_datatype_bf16) u32_store_upper16(address, round_any_upper16(f32_bits(x)));
  if (type == lutra_datatype_fp32) u32_store(address, f32_bits(x));
}

// A vector that may run past `end`, where the readable bytes stop. Zeros stand in for the others.
SIMD_INLINE vf32 floats_load_before(enum lutra_datatype type, const char* address,
                                    const char* end) {
#if SIMD_LANES > 1
  const size_t readable = (size_t)(end - address);
  if (rarely(readable < SIMD_LANES * size_of(type))) {
    const vsized bytes = load_last_bytes(address, readable);
    return floats_load(type, &bytes);
  }
#endif
  return floats_load(type, address);
}

// Fills whole vectors of `floats`.
SIMD_INLINE void widen_floats(enum lutra_datatype type, bool squares, size_t count,
                              const char* input, float* floats) {
  const char* end = input + count * size_of(type);
  for (size_t i = 0; i < count; i += SIMD_LANES) {
    const vf32 x = floats_load_before(type, input + i * size_of(type), end);
    u32_store(floats + i, f32_bits(squares ? x * x : x));
  }
}

// Reads whole vectors of `floats`.
SIMD_INLINE void narrow_floats(enum lutra_datatype type, size_t count, const float* floats,
                               char* output) {
  const size_t whole = count / SIMD_LANES * SIMD_LANES;
  for (size_t i = 0; i < whole; i += SIMD_LANES)
    floats_store(type, output + i * size_of(type), f32_from_bits(u32_load(floats + i)));
  if (whole != count)
    lanes_store(type, output + whole * size_of(type), u32_load(floats + whole), count - whole,
                NULL);
}
