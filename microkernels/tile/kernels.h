// What the kernels that move elements look like to their callers.
#pragma once

#include "microkernels/loops/map_kernel.h"

// The first two are map kernels. Each of the others has the function type of its name.
enum lutra_tile_operation {
  lutra_tile_copy,
  lutra_tile_fill,
  lutra_tile_gather,
  lutra_tile_gather_listed,
  lutra_tile_scatter,
  lutra_tile_transpose,
};

enum { lutra_tile_slack = 128 };

// Writes `rows` dense rows of `columns` elements to `tile`. The strides count bytes, and
// column_stride is 0 or element_size. May overwrite lutra_tile_slack bytes after the last row.
typedef void lutra_gather_fn(size_t rows, size_t columns, size_t element_size, const void* source,
                             size_t row_stride, size_t column_stride, void* tile);

// The same from anywhere in each row: offsets has each column's, in bytes.
typedef void lutra_gather_listed_fn(size_t rows, size_t columns, size_t element_size,
                                    const void* source, size_t row_stride, const size_t* offsets,
                                    void* tile);

// The reverse of gather, to rows whose elements are adjacent.
typedef void lutra_scatter_fn(size_t rows, size_t row_size, const void* tile, void* destination,
                              size_t row_stride);

// In bytes. A negative one has wrapped around.
struct lutra_strides {
  size_t row, column;
};

// Copies a matrix between any two layouts. It is quickest where one has adjacent columns and the
// other adjacent rows.
typedef void lutra_transpose_fn(size_t rows, size_t columns, size_t element_size,
                                const void* source, struct lutra_strides from, void* destination,
                                struct lutra_strides to);
