// Where a query comes in, and where its result goes out.
#pragma once

#include "microkernels/attention/kernels.h"
#include "microkernels/loops/cursor.h"

SIMD_INLINE void attention_query(enum lutra_datatype type, size_t channels, const char* query,
                                 float scale, float* scaled) {
  size_t done = 0;
  for (; channels - done >= SIMD_LANES; done += SIMD_LANES)
    f32_store(lutra_datatype_fp32, scaled + done,
              f32_load(type, query + done * size_of(type)) * scale);
  if (done == channels) return;
  const vu32 last = lanes_load(type, query + done * size_of(type), channels - done);
  f32_store(lutra_datatype_fp32, scaled + done, f32_from_bits(last) * scale);
}

#define WITH_TYPES_lutra_attention_query_fn(name, function, types)                   \
  static void name(size_t channels, const void* query, float scale, float* scaled) { \
    function((types).a, channels, query, scale, scaled);                             \
  }

SIMD_INLINE bool attention_result(enum lutra_datatype type, size_t channels, const float* sums,
                                  float total, char* output) {
  const vf32 inverse = f32(1 / total);
  vi32 largest = i32(0);
  for (size_t done = 0; done < channels; done += SIMD_LANES) {
    const vf32 x = f32_load(lutra_datatype_fp32, sums + done);
    // A hidden key's weight of 0 can turn a sum of -0 into +0, and adding 0 does so always.
    const vf32 y = f32_fma(x, inverse, f32(0));
    largest = i32_max(largest, (vi32)f32_bits(f32_abs(x)));
    if (channels - done >= SIMD_LANES) {
      f32_store(type, output + done * size_of(type), y);
    } else {
      lanes_store(type, output + done * size_of(type), f32_bits(y), channels - done, NULL);
    }
  }
  return !mask_any(i32_less(i32(F32_INFINITY - 1), largest));
}

#define WITH_TYPES_lutra_attention_result_fn(name, function, types)                 \
  static bool name(size_t channels, const float* sums, float total, void* output) { \
    return function((types).y, channels, sums, total, output);                      \
  }
