#include "src/core/overlap.h"

// The first `rank` dimensions of a view whose strides are positive and rising. With none, it is one
// element.
struct block {
  const struct lutra_view* view;
  size_t rank;
  int64_t span;
};

// Makes the view a block of the same bytes, and moves *address to the lowest of them.
static struct block normalize(struct lutra_view* view, size_t element_size, uintptr_t* address) {
  size_t span = element_size;
  for (size_t d = 0; d < view->loops.rank; d++) {
    const size_t stride = magnitude(view->strides[d]),
                 reach = (view->loops.extents[d] - 1) * stride;
    if (view->strides[d] < 0) *address -= reach;
    if (stride == 0) view->loops.extents[d] = 1;
    view->strides[d] = (ptrdiff_t)stride;
    span += reach;
  }
  sort_dimensions(&view->loops, 1, &view->strides, 0);
  merge_dimensions(&view->loops, 1, &view->strides);
  return (struct block){view, view->loops.rank, (int64_t)span};
}

// A block is this many copies of a smaller one, this far apart.
static int64_t count_of(struct block block) {
  return (int64_t)block.view->loops.extents[block.rank - 1];
}

static int64_t stride_of(struct block block) {
  return block.rank == 0 ? 0 : block.view->strides[block.rank - 1];
}

static struct block first_copy(struct block block) {
  return (struct block){block.view, block.rank - 1,
                        block.span - (count_of(block) - 1) * stride_of(block)};
}

bool lutra_are_elements_distinct(struct lutra_view view, size_t element_size) {
  uintptr_t unused = 0;
  for (struct block block = normalize(&view, element_size, &unused); block.rank != 0;
       block = first_copy(block)) {
    if (stride_of(block) < first_copy(block).span) return false;
  }
  return true;
}

// b starts `distance` bytes after a. Takes apart the block with the longer stride, and tries those
// of its copies that are within reach of the other.
static bool blocks_meet(struct block a, struct block b, int64_t distance) {
  if (distance >= a.span || -distance >= b.span) return false;
  if (stride_of(a) < stride_of(b)) return blocks_meet(b, a, -distance);
  const int64_t stride = stride_of(a);
  if (stride == 0) return true;
  // With equal strides, only the difference between the two copies' numbers matters.
  const int64_t least = stride_of(b) == stride ? 1 - count_of(b) : 0;
  const struct block copy = first_copy(a), other = stride_of(b) == stride ? first_copy(b) : b;
  const int64_t nearest = (distance - copy.span) / stride;
  for (int64_t i = nearest < least ? least : nearest;
       i < count_of(a) && i * stride < distance + other.span; i++) {
    if (blocks_meet(copy, other, distance - i * stride)) return true;
  }
  return false;
}

bool lutra_views_overlap(struct lutra_view* a, size_t a_size, const void* a_address,
                         struct lutra_view* b, size_t b_size, const void* b_address) {
  uintptr_t a_start = (uintptr_t)a_address, b_start = (uintptr_t)b_address;
  const struct block first = normalize(a, a_size, &a_start),
                     second = normalize(b, b_size, &b_start);
  const uintptr_t distance = b_start - a_start;
  if (distance >= (uintptr_t)first.span && 0 - distance >= (uintptr_t)second.span) return false;
  // No memory is this large, and the sums above would overflow.
  if ((first.span | second.span) > INT64_MAX / 4) return true;
  return blocks_meet(first, second, (intptr_t)distance);
}
