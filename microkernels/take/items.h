// Reads indices, and copies the items that they stand for.
#pragma once

#include "microkernels/datatypes.h"
#include "microkernels/simd/simd.h"
#include "microkernels/take/kernels.h"

SIMD_INLINE int64_t index_at(enum lutra_datatype type, const void* indices, size_t place) {
  if (size_of(type) == 1) return ((const uint8_t*)indices)[place];
  return size_of(type) == 4 ? ((const int32_t*)indices)[place] : ((const int64_t*)indices)[place];
}

struct item_size {
  size_t bytes;
  // Known at compile time: 0, or the size of two pieces that overlap and cover the item.
  size_t piece;
};

SIMD_INLINE void copy_item(char* to, const char* from, struct item_size size) {
  if (size.piece == 0) {
    memcpy(to, from, size.bytes);
  } else {
    memcpy(to, from, size.piece);
    memcpy(to + size.bytes - size.piece, from + size.bytes - size.piece, size.piece);
  }
}

typedef void sized_loop_fn(const void* context, struct item_size size);

// Gives the loop a size that is constant enough that a small item needs no call of memcpy.
SIMD_INLINE void with_item_size(size_t bytes, sized_loop_fn* loop, const void* context) {
  if (bytes == 1) {
    loop(context, (struct item_size){1, 0});
  } else if (bytes == 2) {
    loop(context, (struct item_size){2, 0});
  } else if (bytes == 4) {
    loop(context, (struct item_size){4, 0});
  } else if (bytes == 8) {
    loop(context, (struct item_size){8, 0});
  } else if (bytes == 3) {
    loop(context, (struct item_size){3, 0});
  } else if (bytes < 8) {
    loop(context, (struct item_size){bytes, 4});
  } else if (bytes <= 16) {
    loop(context, (struct item_size){bytes, 8});
  } else if (bytes <= 32) {
    loop(context, (struct item_size){bytes, 16});
  } else {
    loop(context, (struct item_size){bytes, 0});
  }
}
