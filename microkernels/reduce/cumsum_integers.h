// Running sums of integers, which wrap.
#pragma once

#include "microkernels/reduce/kernels.h"
#include "microkernels/simd/sized_lanes.h"

// Returns how many elements it did, in whole vectors. Below 16 lanes, the scalar loop is faster.
SIMD_INLINE size_t cumsum_vectors_of_row(uint32_t start, size_t length, const char* input,
                                         char* output) {
  size_t done = 0;
#if SIMD_LANES >= 16
  vu32 earlier = u32(start);
  for (; done + SIMD_LANES <= length; done += SIMD_LANES) {
    // Each step doubles the span of lanes that `total` is the sum of.
    vu32 running = u32_load(input + 4 * done), total = running;
    SIMD_UNROLLED
    for (int bit = 0; bit < __builtin_ctz(SIMD_LANES); bit++) {
      vi32 lower = (vi32)total, upper = lower;
      i32_swap_lanes(&lower, &upper, bit);
      running += (vu32)(lower & -(i32_lane_index() >> bit & 1));
      total = (vu32)lower + (vu32)upper;
    }
    u32_store(output + 4 * done, running + earlier);
    earlier += total;
  }
#endif
  return done;
}

SIMD_INLINE void cumsum_integer_row(size_t size, uint64_t start, size_t length, const char* input,
                                    char* output) {
  size_t i = size == 4 ? cumsum_vectors_of_row((uint32_t)start, length, input, output) : 0;
  uint64_t sum = i == 0 ? start : element_load(size, output + (i - 1) * size);
  for (; i < length; i++)
    element_store(size, output + i * size, sum += element_load(size, input + i * size));
}

// Each row is added to the row of results before it.
SIMD_INLINE void cumsum_integer_columns(size_t size, const struct lutra_cumsum* job,
                                        const char* input, char* output) {
  const size_t bytes = job->width * size, pitch = job->pitch * size, step = sized_bytes(size);
  memmove(output, input, bytes);
  for (size_t row = 1; row < job->length; row++) {
    const char *x = input + row * pitch, *before = output + (row - 1) * pitch;
    char* y = output + row * pitch;
    size_t i = 0;
    for (; i + step <= bytes; i += step) {
      const vsized sum = sized_add(size, sized_load(size, before + i), sized_load(size, x + i));
      sized_store(size, y + i, sum, sized_lanes(size));
    }
    for (; SIMD_LANES > 1 && i < bytes; i += size)
      element_store(size, y + i, element_load(size, before + i) + element_load(size, x + i));
  }
}

SIMD_INLINE void cumsum_integers(size_t size, const struct lutra_cumsum* shared) {
  const struct lutra_cumsum job = *shared;
  const size_t item_bytes = job.length * job.pitch * size;
  for (size_t offset = 0; offset < job.items * item_bytes; offset += item_bytes) {
    if (job.pitch == 1) {
      cumsum_integer_row(size, job.start, job.length, job.input + offset, job.output + offset);
    } else {
      cumsum_integer_columns(size, &job, job.input + offset, job.output + offset);
    }
  }
}

SIMD_SHARED void cumsum_int32(const struct lutra_cumsum* job) { cumsum_integers(4, job); }
SIMD_SHARED void cumsum_int64(const struct lutra_cumsum* job) { cumsum_integers(8, job); }
