// Whole products of matrices that are too small to be worth packing.
#pragma once

#include "microkernels/matmul/transposed.h"

enum { most_small_rows = 8 };

// Up to a vector of columns, for each k.
SIMD_INLINE void load_small_columns(struct lutra_small_operand b, const char* first, size_t depth,
                                    size_t columns, vf32 lines[]) {
  if (b.column_stride == sizeof(float) || columns == 1) {
    for (size_t k = 0; k < depth; k++, first += b.row_stride)
      lines[k] = f32_from_bits(load_up_to(first, columns * sizeof(float)));
    return;
  }
  if (b.row_stride == sizeof(float) && depth >= 4) {
    for (size_t next = 0; next < depth; next += 4) {
      const size_t k = size_min(next, depth - 4);
      load_four_lines(first + k * sizeof(float), b.column_stride, columns - 1, lines + k);
    }
    return;
  }
  for (size_t column = 0; column < columns; column++, first += b.column_stride) {
    const vmask is_column = i32_equal(i32_lane_index(), i32((int32_t)column));
    for (size_t k = 0; k < depth; k++) {
      const vf32 element = f32(*(const float*)(first + (ptrdiff_t)k * b.row_stride));
      lines[k] = f32_select(is_column, element, column == 0 ? f32(0) : lines[k]);
    }
  }
}

SIMD_INLINE void multiply_small_rows(const struct lutra_small_products* products, size_t rows,
                                     const char* a, const vf32 lines[], size_t columns,
                                     float* output) {
  vf32 sums[most_small_rows];
  SIMD_UNROLLED
  for (size_t row = 0; row < rows; row++) sums[row] = f32(0);
  for (size_t k = 0; k < products->depth; k++, a += products->a.column_stride) {
    SIMD_UNROLLED
    for (size_t row = 0; row < rows; row++) {
      const float element = *(const float*)(a + (ptrdiff_t)row * products->a.row_stride);
      sums[row] = f32_fma(f32(element), lines[k], sums[row]);
    }
  }
  SIMD_UNROLLED
  for (size_t row = 0; row < rows; row++)
    store_up_to(output + row * products->columns, f32_bits(sums[row]), columns * sizeof(float));
}

SIMD_SHARED void small_products(const struct lutra_small_products* shared) {
  // The compiler cannot tell that the stores leave the original alone.
  const struct lutra_small_products products = *shared;
  const struct lutra_small_operand a = products.a, b = products.b;
  vf32 lines[lutra_most_small_depth];
  for (size_t i = 0; i < products.count; i++) {
    for (size_t first = 0; first < products.columns; first += SIMD_LANES) {
      const size_t columns = size_min(products.columns - first, SIMD_LANES);
      load_small_columns(
          b, b.data + (ptrdiff_t)i * b.batch_stride + (ptrdiff_t)first * b.column_stride,
          products.depth, columns, lines);
      for (size_t row = 0, height; row < products.rows; row += height) {
        height = products.rows - row >= most_small_rows ? most_small_rows
                                                        : size_min(products.rows - row, 4);
        const char* left = a.data + (ptrdiff_t)i * a.batch_stride + (ptrdiff_t)row * a.row_stride;
        float* output = products.output + (i * products.rows + row) * products.columns + first;
        SIMD_UNROLLED
        for (size_t rows = 1; rows <= most_small_rows; rows++) {
          if (rows == height && (rows <= 4 || rows == most_small_rows))
            multiply_small_rows(&products, rows, left, lines, columns, output);
        }
      }
    }
  }
}
