// Quantizes short runs, such as the blocks of 32 along a weight's rows. A run's scale and zero
// point stay in registers, where a map kernel would need them expanded to one for each element.
#pragma once

#include "microkernels/convert/kernels.h"
#include "microkernels/convert/scaled.h"

SIMD_INLINE void quantize_runs(enum lutra_datatype type, bool divides,
                               const struct lutra_runs* shared,
                               const struct lutra_kernel_params* shared_params) {
  // The compiler cannot tell that the stores leave the originals alone.
  struct lutra_runs runs = *shared;
  const struct lutra_kernel_params params = *shared_params;
  vf32 scale = f32(0);
  vi32 zero_point = i32(0);
  for (size_t first = 0, run_end = 0; first < runs.elements; first += SIMD_BLOCK) {
    vu32 codes[SIMD_BLOCK_VECTORS];
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
      if (first + i * SIMD_LANES == run_end) {
        run_end += runs.length;
        scale = f32(*runs.scales++);
        if (runs.zero_points != NULL) {
          const uint8_t byte = *runs.zero_points++;
          zero_point = i32(type == lutra_datatype_qint8 ? (int8_t)byte : byte);
        }
      }
      const vf32 x = f32_from_bits(u32_load(runs.input + first + i * SIMD_LANES));
      codes[i] = (vu32)(divides ? code_by_quotient(x, scale, zero_point, &params)
                                : code_by_inverse(x, scale, zero_point));
    }
    block_store(type, runs.output + first, codes, &params.y);
  }
}

#define WITH_TYPES_lutra_runs_fn(name, divides, types)                                        \
  static void name(const struct lutra_runs* runs, const struct lutra_kernel_params* params) { \
    quantize_runs((types).y, divides, runs, params);                                          \
  }

enum { runs_by_inverse = false, runs_scaled = true };
