// What the transposing loops are given.
#pragma once

#include "microkernels/loops/block.h"

// The source has `rows` rows of `columns` adjacent elements, and the destination `columns` rows of
// `rows`. The strides count the bytes from one such row to the next, and may be negative.
struct matrix {
  ptrdiff_t rows, columns;
  const char* source;
  ptrdiff_t source_stride;
  char* destination;
  ptrdiff_t destination_stride;
};

SIMD_INLINE ptrdiff_t lesser(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }

// Moves an address on to the next row. If the compiler saw through this, it would keep every
// multiple of the stride on the stack, and load one before each access.
#define STEP_TO_NEXT_ROW(address, stride) \
  do {                                    \
    (address) += (stride);                \
    __asm__("" : "+r"(address));          \
  } while (0)

// Calls function(..., size) with the size as a constant.
#define WITH_CONSTANT_SIZE(size, function, ...) \
  ((size) == 1   ? function(__VA_ARGS__, 1)     \
   : (size) == 2 ? function(__VA_ARGS__, 2)     \
   : (size) == 4 ? function(__VA_ARGS__, 4)     \
                 : function(__VA_ARGS__, 8))
