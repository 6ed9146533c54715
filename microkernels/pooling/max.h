// The kernels of max pooling.
#pragma once

#include "microkernels/pooling/kernels.h"
#include "microkernels/reduce/fold_loops.h"

SIMD_SHARED void max_qint8_band(const struct lutra_reduce_band* band,
                                const struct lutra_reduce_params* params) {
  fold_band(fold_signed_max, 1, false, band, params);
}

SIMD_SHARED void max_quint8_band(const struct lutra_reduce_band* band,
                                 const struct lutra_reduce_params* params) {
  fold_band(fold_unsigned_max, 1, false, band, params);
}

SIMD_INLINE vsized greater_of(const struct fold* fold, vsized a, vsized b) {
  return fold_join(fold, partial_of(a), partial_of(b)).value;
}

// A fast max keeps the NaN of its first operand, so the top row's is seen in the result.
SIMD_INLINE vsized column_max(struct fold* fold, const char* const rows[], size_t offset) {
  const vsized middle = fold_load(fold, rows[1] + offset);
  const vsized bottom = fold_load(fold, rows[2] + offset);
  fold_check_inputs(fold, middle, bottom);
  return greater_of(fold, greater_of(fold, sized_load(fold->size, rows[0] + offset), middle),
                    bottom);
}

// The bytes of each row in one piece. Its three rows stay in L1 from one strip to the next.
enum { piece_size = 4096 };

// Slides along some pixels, with these vectors of their channels.
SIMD_INLINE void slide_strip(struct fold* fold, size_t stride, size_t vectors, size_t pixels,
                             size_t pixel_size, const char* const rows[], size_t offset,
                             char* output) {
  const size_t size = fold->size, step = sized_bytes(size);
  vsized left[widest_strip], middle[widest_strip];
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    left[i] = column_max(fold, rows, offset + i * step);
    if (stride == 1) middle[i] = column_max(fold, rows, offset + pixel_size + i * step);
    fold_check_inputs(fold, left[i], stride == 1 ? middle[i] : left[i]);
  }
  for (; pixels != 0; pixels--, offset += stride * pixel_size, output += pixel_size) {
    vsized right[widest_strip];
    // Prefetches the next piece of the rows that the last call did not read. That made fp32 8%
    // faster on Zen 1, and bytes slower.
    SIMD_UNROLLED
    for (size_t i = 0; i < stride * stride; i++) {
      if (size == 4 && SIMD_PREFETCHES_FROM_L2)
        prefetch(rows[2 - i / stride] + offset + i % stride * pixel_size + piece_size);
    }
    SIMD_UNROLLED
    for (size_t i = 0; i < vectors; i++) {
      if (stride == 2) middle[i] = column_max(fold, rows, offset + pixel_size + i * step);
      right[i] = column_max(fold, rows, offset + 2 * pixel_size + i * step);
      if (stride == 2) fold_check_inputs(fold, middle[i], right[i]);
      const vsized y = greater_of(fold, greater_of(fold, left[i], middle[i]), right[i]);
      fold_check_result(fold, y);
      sized_store(size, output + i * step, y, sized_lanes(size));
      left[i] = stride == 2 ? right[i] : middle[i];
      middle[i] = right[i];
    }
    SIMD_UNROLLED
    for (size_t i = 0; stride == 1 && i < vectors; i += 2)
      fold_check_inputs(fold, right[i], right[size_min(i + 1, vectors - 1)]);
  }
}

SIMD_INLINE bool slide_max(enum fold_kind kind, size_t size, size_t stride,
                           const struct lutra_slide* shared) {
  const struct lutra_slide slide = *shared;
  const size_t step = sized_bytes(size), pixel_size = slide.channels * size;
  struct fold fold =
      fold_begin(kind, size, &(struct lutra_reduce_params){.infinity = F32_INFINITY});
  // A missing row is replaced by one of the others.
  const char* const rows[] = {slide.input, slide.input + slide.rows / 2 * slide.row_pitch,
                              slide.input + (slide.rows - 1) * slide.row_pitch};
  const size_t piece = size_max(piece_size / stride / pixel_size, 4);
  for (size_t first = 0; first < slide.pixels; first += piece) {
    const size_t pixels = size_min(slide.pixels - first, piece),
                 offset = first * stride * pixel_size;
    char* output = slide.output + first * pixel_size;
    size_t done = 0;
    // Four lines are all of a pixel with 64 channels, which is then read in order.
    for (; SIMD_FILLS_CACHE_LINE && size == 4 && done + 4 * step <= pixel_size; done += 4 * step)
      slide_strip(&fold, stride, 4, pixels, pixel_size, rows, offset + done, output + done);
    for (; done + 2 * step <= pixel_size; done += 2 * step)
      slide_strip(&fold, stride, 2, pixels, pixel_size, rows, offset + done, output + done);
    for (; done < pixel_size; done += step) {
      // The last vector overlaps the one before.
      done = size_min(done, pixel_size - step);
      slide_strip(&fold, stride, 1, pixels, pixel_size, rows, offset + done, output + done);
    }
  }
  return !fold_needs_exact_pass(&fold);
}

#define SLIDE_KERNELS(type, kind, size)                                  \
  SIMD_SHARED bool slide_##type##_by1(const struct lutra_slide* slide) { \
    return slide_max(kind, size, 1, slide);                              \
  }                                                                      \
  SIMD_SHARED bool slide_##type##_by2(const struct lutra_slide* slide) { \
    return slide_max(kind, size, 2, slide);                              \
  }

SLIDE_KERNELS(qint8, fold_signed_max, 1)
SLIDE_KERNELS(quint8, fold_unsigned_max, 1)
#ifdef SIMD_HAS_QUADS
SLIDE_KERNELS(fp32, fold_fast_max, 4)
#else
// Without a quick max of floats, the band kernels do as well.
SIMD_SHARED bool slide_fp32_by1(const struct lutra_slide* slide) { return false; }
SIMD_SHARED bool slide_fp32_by2(const struct lutra_slide* slide) { return false; }
#endif
