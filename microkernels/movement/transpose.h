// Transposes a large matrix past the caches.
#pragma once

#include "microkernels/movement/kernels.h"
#include "microkernels/tile/transpose.h"

#ifdef SIMD_HAS_STREAMING_STORES

// A band is one line of each destination row. A streaming store fetches nothing, so it is best to
// read as few source rows at a time as possible.
SIMD_INLINE void stream_bands(struct matrix m, ptrdiff_t size) {
  for (ptrdiff_t row = 0; row < m.rows; row += line_size / size)
    transpose_band(m, row, row + line_size / size, true, size);
}

#endif

SIMD_INLINE void stream_transposed(const struct lutra_move* move) {
  const ptrdiff_t size = (ptrdiff_t)move->element_size;
  const struct matrix m = {(ptrdiff_t)move->rows, (ptrdiff_t)move->row_size / size,
                           move->source,          move->source_stride,
                           move->destination,     move->destination_stride};
#ifdef SIMD_HAS_STREAMING_STORES
  WITH_CONSTANT_SIZE(size, stream_bands, m);
#else
  copy_bands(m.rows, m.columns, size, m.source, (struct steps){m.source_stride, size},
             m.destination, (struct steps){size, m.destination_stride});
#endif
}
