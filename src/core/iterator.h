// Loops over the elements of several operands at once: merging their dimensions, and walking them.
//
// Dimension 0 is the innermost. An operand is an array with its stride in each dimension, in bytes.
// A stride may be negative, or 0 to broadcast. The caller has checked that no size overflows.
#pragma once

#include "include/lutra.h"
#include "microkernels/common.h"

struct lutra_loops {
  size_t rank;
  size_t extents[LUTRA_MAX_DIMS];
};

// Loops with one operand: where each element of a tensor is, from its first.
struct lutra_view {
  struct lutra_loops loops;
  ptrdiff_t strides[LUTRA_MAX_DIMS];
};

static inline size_t magnitude(ptrdiff_t stride) {
  return stride < 0 ? 0 - (size_t)stride : (size_t)stride;
}

static inline size_t count_iterations(const struct lutra_loops* loops) {
  size_t count = 1;
  for (size_t d = 0; d < loops->rank; d++) count *= loops->extents[d];
  return count;
}

// These two make a view from the inside out. An initializer would spend longer on unused zeros.
static inline void add_to_view(struct lutra_view* view, size_t extent, size_t stride) {
  view->loops.extents[view->loops.rank] = extent;
  view->strides[view->loops.rank++] = (ptrdiff_t)stride;
}

static inline void begin_view(struct lutra_view* view, size_t extent, size_t stride) {
  view->loops.rank = 0;
  add_to_view(view, extent, stride);
}

// ---- Rearranging ----

static inline void move_dimension(struct lutra_loops* loops, size_t operands,
                                  ptrdiff_t strides[][LUTRA_MAX_DIMS], size_t from, size_t to) {
  loops->extents[to] = loops->extents[from];
  for (size_t i = 0; i < operands; i++) strides[i][to] = strides[i][from];
}

static inline void swap_dimensions(struct lutra_loops* loops, size_t operands,
                                   ptrdiff_t strides[][LUTRA_MAX_DIMS], size_t a, size_t b) {
  const size_t extent = loops->extents[a];
  loops->extents[a] = loops->extents[b];
  loops->extents[b] = extent;
  for (size_t i = 0; i < operands; i++) {
    const ptrdiff_t stride = strides[i][a];
    strides[i][a] = strides[i][b];
    strides[i][b] = stride;
  }
}

static inline void remove_dimension(struct lutra_loops* loops, size_t operands,
                                    ptrdiff_t strides[][LUTRA_MAX_DIMS], size_t d) {
  for (loops->rank--; d < loops->rank; d++) move_dimension(loops, operands, strides, d + 1, d);
}

// Orders the dimensions by the size of one operand's strides, the smallest innermost.
static inline void sort_dimensions(struct lutra_loops* loops, size_t operands,
                                   ptrdiff_t strides[][LUTRA_MAX_DIMS], size_t by) {
  for (size_t next = 1; next < loops->rank; next++) {
    for (size_t d = next; d != 0 && magnitude(strides[by][d]) < magnitude(strides[by][d - 1]); d--)
      swap_dimensions(loops, operands, strides, d, d - 1);
  }
}

// Drops the dimensions of one element, and joins neighbours that every operand runs straight
// through. The order of the elements stays. If the rank falls to 0, dimension 0 is left with an
// extent of 1 and strides of 0.
static inline void merge_dimensions(struct lutra_loops* loops, size_t operands,
                                    ptrdiff_t strides[][LUTRA_MAX_DIMS]) {
  size_t rank = 0;
  for (size_t d = 0; d < loops->rank; d++) {
    if (loops->extents[d] == 1) continue;
    bool joins = rank != 0;
    for (size_t i = 0; joins && i < operands; i++) {
      ptrdiff_t end;
      joins = !__builtin_mul_overflow(strides[i][rank - 1], (ptrdiff_t)loops->extents[rank - 1],
                                      &end) &&
              strides[i][d] == end;
    }
    if (joins) {
      loops->extents[rank - 1] *= loops->extents[d];
    } else if (rank++ != d) {
      move_dimension(loops, operands, strides, d, rank - 1);
    }
  }
  loops->rank = rank;
  if (rank != 0) return;
  loops->extents[0] = 1;
  for (size_t i = 0; i < operands; i++) strides[i][0] = 0;
}

// ---- Walking ----

// The offset of the element with this flat index, which is below count_iterations.
static inline ptrdiff_t offset_at(const struct lutra_loops* loops, const ptrdiff_t strides[],
                                  size_t index) {
  ptrdiff_t offset = 0;
  size_t d = 0;
  for (; d + 1 < loops->rank && index >= loops->extents[d]; d++) {
    // NOLINTNEXTLINE(clang-analyzer-core.*): loops that are walked have no empty dimension.
    offset += (ptrdiff_t)(index % loops->extents[d]) * strides[d];
    index /= loops->extents[d];
  }
  return offset + (ptrdiff_t)index * strides[d];
}

static inline ptrdiff_t view_offset(const struct lutra_view* view, size_t index) {
  return offset_at(&view->loops, view->strides, index);
}

// A place in the dimensions from `first` on.
struct lutra_iterator {
  const struct lutra_loops* loops;
  size_t first, indices[LUTRA_MAX_DIMS];
};

// At the element with this flat index.
static inline void begin_iterating(struct lutra_iterator* iterator, const struct lutra_loops* loops,
                                   size_t first, size_t index) {
  iterator->loops = loops;
  iterator->first = first;
  memset(iterator->indices, 0, sizeof iterator->indices);
  for (size_t d = first; index != 0 && d < loops->rank; d++) {
    // NOLINTNEXTLINE(clang-analyzer-core.*): loops that are walked have no empty dimension.
    iterator->indices[d] = index % loops->extents[d];
    index /= loops->extents[d];
  }
}

static inline ptrdiff_t iterator_offset(const struct lutra_iterator* iterator,
                                        const ptrdiff_t strides[]) {
  ptrdiff_t offset = 0;
  for (size_t d = iterator->first; d < iterator->loops->rank; d++)
    offset += (ptrdiff_t)iterator->indices[d] * strides[d];
  return offset;
}

// How many steps are left in dimension `first`.
static inline size_t steps_left(const struct lutra_iterator* iterator) {
  return iterator->loops->extents[iterator->first] - iterator->indices[iterator->first];
}

// Past the last element it returns false, and goes on from the first. Up to steps_left, it does
// not divide.
static inline bool advance(struct lutra_iterator* iterator, size_t steps) {
  for (size_t d = iterator->first; d < iterator->loops->rank; d++) {
    const size_t index = iterator->indices[d] + steps, extent = iterator->loops->extents[d];
    iterator->indices[d] = index;
    if (index < extent) return true;
    steps = index == extent ? 1 : index / extent;
    iterator->indices[d] -= steps * extent;
  }
  return false;
}
