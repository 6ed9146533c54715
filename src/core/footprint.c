#include "src/core/footprint.h"

static enum lutra_status refuse_overlap(const struct lutra_footprint* output, const void* address,
                                        const struct lutra_footprint* other,
                                        const void* other_address) {
  return LUTRA_FAIL(invalid_parameter, "%s (%p) overlaps %s (%p); they must be apart", output->name,
                    address, other->name, other_address);
}

enum lutra_status lutra_check_dense_tensors(size_t inputs, size_t count,
                                            const struct lutra_footprint footprints[],
                                            const void* const addresses[]) {
  for (size_t i = 0; i < count; i++) {
    if (footprints[i].span == 0) continue;
    LUTRA_RETURN_IF_ERROR(check_address(&footprints[i], addresses[i]));
    for (size_t j = 0; i >= inputs && j < i; j++) {
      if (footprints[j].span != 0 &&
          spans_meet(&footprints[i], addresses[i], &footprints[j], addresses[j])) {
        return refuse_overlap(&footprints[i], addresses[i], &footprints[j], addresses[j]);
      }
    }
  }
  return lutra_status_success;
}

enum lutra_status lutra_measure_rows(const char* name, size_t element_size, size_t rows,
                                     size_t channels, size_t stride,
                                     struct lutra_gapped_rows* measured) {
  *measured = (struct lutra_gapped_rows){
      .rows = rows, .row_size = channels * element_size, .pitch = stride * element_size};
  return strided_footprint(name, element_size, rows, channels, stride, &measured->footprint);
}

static bool rows_meet(const struct lutra_gapped_rows* a, const void* a_address,
                      const struct lutra_gapped_rows* b, const void* b_address) {
  if (b->footprint.span == 0 || !spans_meet(&a->footprint, a_address, &b->footprint, b_address))
    return false;
  struct lutra_lattice first = lattice_of_bytes(a->row_size),
                       second = lattice_of_bytes(b->row_size);
  lutra_repeat_lattice(&first, a->rows, a->pitch);
  lutra_repeat_lattice(&second, b->rows, b->pitch);
  return lutra_lattices_meet(&first, a_address, &second, b_address);
}

enum lutra_status lutra_check_gapped_tensors(size_t inputs, size_t count,
                                             const struct lutra_gapped_rows tensors[],
                                             const void* const addresses[]) {
  for (size_t i = 0; i < count; i++) {
    if (tensors[i].footprint.span == 0) continue;
    LUTRA_RETURN_IF_ERROR(check_address(&tensors[i].footprint, addresses[i]));
    for (size_t j = 0; i >= inputs && j < i; j++) {
      if (rows_meet(&tensors[i], addresses[i], &tensors[j], addresses[j]))
        return refuse_overlap(&tensors[i].footprint, addresses[i], &tensors[j].footprint,
                              addresses[j]);
    }
  }
  return lutra_status_success;
}

void lutra_repeat_lattice(struct lutra_lattice* lattice, size_t count, size_t stride) {
  if (count == 1 || stride == 0) return;
  size_t level = ++lattice->rank;
  for (; level > 1 && lattice->levels[level - 1].stride > stride; level--)
    lattice->levels[level] = lattice->levels[level - 1];
  lattice->levels[level].count = count;
  lattice->levels[level].stride = stride;
}

// The levels of a lattice up to one of them.
struct block {
  const struct lutra_lattice* lattice;
  size_t level;
  int64_t span;
};

static struct block whole(const struct lutra_lattice* lattice) {
  int64_t span = 1;
  for (size_t level = 0; level <= lattice->rank; level++)
    span += (int64_t)((lattice->levels[level].count - 1) * lattice->levels[level].stride);
  return (struct block){lattice, lattice->rank, span};
}

static int64_t count_of(struct block block) {
  return (int64_t)block.lattice->levels[block.level].count;
}

static int64_t stride_of(struct block block) {
  return block.level == 0 ? 0 : (int64_t)block.lattice->levels[block.level].stride;
}

static struct block first_copy(struct block block) {
  return (struct block){block.lattice, block.level - 1,
                        block.span - (count_of(block) - 1) * stride_of(block)};
}

bool lutra_is_lattice_distinct(const struct lutra_lattice* lattice) {
  for (struct block block = whole(lattice); block.level != 0; block = first_copy(block)) {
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

bool lutra_lattices_meet(const struct lutra_lattice* a, const void* a_address,
                         const struct lutra_lattice* b, const void* b_address) {
  const struct block first = whole(a), second = whole(b);
  // No memory is this large, and the sums above would overflow.
  if ((first.span | second.span) > INT64_MAX / 4) return true;
  return blocks_meet(first, second,
                     (int64_t)((uint64_t)(uintptr_t)b_address - (uintptr_t)a_address));
}
