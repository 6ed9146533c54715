// Running sums of floats, which are added in order in fp64.
#pragma once

#include "microkernels/reduce/floats.h"
#include "microkernels/reduce/kernels.h"

// The bits of a double that fp32 lacks. A 16-bit result is first rounded to odd in fp32, so that
// rounding it again gives what rounding once would. A sum of bf16 that is subnormal in fp32 is
// exact.
#define BEYOND_FP32 UINT64_C(0x1FFFFFFF)
#define ROUNDED_TO_ODD(bits) (((bits) | (((bits)&BEYOND_FP32) + BEYOND_FP32)) & ~BEYOND_FP32)

SIMD_INLINE float round_sum(enum lutra_datatype type, double sum) {
  if (type == lutra_datatype_fp32) return (float)sum;
  uint64_t bits;
  memcpy(&bits, &sum, sizeof bits);
  bits = ROUNDED_TO_ODD(bits);
  memcpy(&sum, &bits, sizeof bits);
  return (float)sum;
}

// Adds a vector to SIMD_LANES sums, and gives them rounded.
SIMD_INLINE vf32 add_to_sums(enum lutra_datatype type, double* sums, vf32 x) {
#if SIMD_LANES > 1
  typedef uint64_t vf64_bits __attribute__((vector_size(sizeof(vf64))));
  vf64 sum = *(vf64*)sums + SIMD_CONVERT(x, vf64);
  *(vf64*)sums = sum;
  if (type != lutra_datatype_fp32) sum = (vf64)ROUNDED_TO_ODD((vf64_bits)sum);
  return SIMD_CONVERT(sum, vf32);
#else
  return round_sum(type, *sums += x);
#endif
}

// As many columns as have their sums on the stack at once.
enum { cumsum_columns = 256 };

SIMD_INLINE void cumsum_wide(enum lutra_datatype type, size_t length, size_t width, size_t pitch,
                             const char* input, char* output) {
  const size_t size = size_of(type), whole = width / SIMD_LANES * SIMD_LANES;
  _Alignas(8 * SIMD_LANES) double sums[cumsum_columns];
  memset(sums, 0, round_up(width, SIMD_LANES) * sizeof *sums);
  for (size_t row = 0; row < length; row++) {
    const char* x = input + row * pitch * size;
    char* y = output + row * pitch * size;
    for (size_t i = 0; i < whole; i += SIMD_LANES) {
      const vf32 sum = add_to_sums(type, sums + i, f32_load(type, x + i * size));
      f32_store(type, y + i * size, sum);
    }
    if (whole == width) continue;
    const vf32 last = floats_load_before(type, x + whole * size, x + width * size);
    const vf32 sum = add_to_sums(type, sums + whole, last);
    lanes_store(type, y + whole * size, f32_bits(sum), width - whole, NULL);
  }
}

// Of the floats that 16-bit elements go through.
enum { piece_floats = 256 };

// For whole rows of at most SIMD_LANES columns. It goes down each column of a piece in turn.
SIMD_INLINE void cumsum_narrow(enum lutra_datatype type, size_t length, size_t width,
                               const char* input, char* output) {
  const size_t size = size_of(type), total = length * width;
  const size_t piece = total <= piece_floats ? total : piece_floats / width * width;
  float staged[piece_floats];
  double sums[SIMD_LANES];
  for (size_t first = 0; first < total; first += piece) {
    const size_t count = size_min(total - first, piece);
    const float* x = size == 4 ? (const float*)input + first : staged;
    float* y = size == 4 ? (float*)output + first : staged;
    if (size != 4) widen_floats(type, false, count, input + first * size, staged);
    for (size_t column = 0; column < width; column++) {
      double sum = first == 0 ? 0 : sums[column];
      for (size_t i = column; i < count; i += width) y[i] = round_sum(type, sum += x[i]);
      sums[column] = sum;
    }
    if (size != 4) narrow_floats(type, count, staged, output + first * size);
  }
}

// For 16-bit items so small that a piece holds several. They are converted together.
SIMD_INLINE void cumsum_small_items(enum lutra_datatype type, const struct lutra_cumsum* job) {
  const size_t width = job->pitch, item = job->length * width, total = job->items * item;
  const size_t piece = piece_floats / item * item;
  float staged[piece_floats];
  for (size_t first = 0; first < total; first += piece) {
    const size_t count = size_min(total - first, piece);
    widen_floats(type, false, count, job->input + first * size_of(type), staged);
    for (size_t column = 0; column < width; column++) {
      for (size_t start = column; start < count; start += item) {
        double sum = 0;
        for (size_t i = start; i < start + item; i += width)
          staged[i] = round_sum(type, sum += staged[i]);
      }
    }
    narrow_floats(type, count, staged, job->output + first * size_of(type));
  }
}

// An addition waits for the one before it in its row, so several rows go side by side.
enum { interleaved_rows = 4 };

SIMD_INLINE void cumsum_rows_interleaved(size_t length, const float* x, float* y) {
  double sums[interleaved_rows] = {0};
  for (size_t i = 0; i < length; i++) {
    SIMD_UNROLLED
    for (size_t row = 0; row < interleaved_rows; row++) sums[row] += x[row * length + i];
    SIMD_UNROLLED
    for (size_t row = 0; row < interleaved_rows; row++) y[row * length + i] = (float)sums[row];
  }
}

SIMD_INLINE void cumsum_floats(enum lutra_datatype type, const struct lutra_cumsum* shared) {
  const struct lutra_cumsum job = *shared;
  const size_t size = size_of(type), item_bytes = job.length * job.pitch * size;
  const bool is_narrow = job.pitch == 1 || job.pitch < SIMD_LANES;
  if (size != 4 && is_narrow && item_bytes != 0 && item_bytes <= piece_floats / 2 * size) {
    cumsum_small_items(type, &job);
    return;
  }
  for (size_t item = 0; item < job.items; item++) {
    const char* input = job.input + item * item_bytes;
    char* output = job.output + item * item_bytes;
    if (size == 4 && job.pitch == 1 && job.items - item >= interleaved_rows) {
      cumsum_rows_interleaved(job.length, (const float*)input, (float*)output);
      item += interleaved_rows - 1;
    } else if (is_narrow) {
      cumsum_narrow(type, job.length, job.pitch, input, output);
    } else {
      for (size_t first = 0; first < job.width; first += cumsum_columns) {
        cumsum_wide(type, job.length, size_min(job.width - first, cumsum_columns), job.pitch,
                    input + first * size, output + first * size);
      }
    }
  }
}

SIMD_SHARED void cumsum_fp32(const struct lutra_cumsum* job) {
  cumsum_floats(lutra_datatype_fp32, job);
}
SIMD_SHARED void cumsum_fp16(const struct lutra_cumsum* job) {
  cumsum_floats(lutra_datatype_fp16, job);
}
SIMD_SHARED void cumsum_bf16(const struct lutra_cumsum* job) {
  cumsum_floats(lutra_datatype_bf16, job);
}
