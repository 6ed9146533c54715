// The bytes that a tensor occupies, and the checks on where the caller puts them.
#pragma once

#include "src/core/checks.h"

struct lutra_footprint {
  const char* name;
  size_t element_size;
  // From the first byte to past the last, gaps included. 0 for an empty tensor.
  size_t span;
};

// For rows of channels. Checks that the stride holds a row and that the size does not overflow.
static inline enum lutra_status strided_footprint(const char* name, size_t element_size,
                                                  size_t rows, size_t channels, size_t stride,
                                                  struct lutra_footprint* footprint) {
  if (stride < channels) {
    return LUTRA_FAIL(invalid_parameter, "%s_stride is %zu; it must be at least channels, %zu",
                      name, stride, channels);
  }
  size_t span = 0;
  if (rows != 0 && channels != 0 &&
      !(size_multiply_add(rows - 1, stride, channels, &span) &&
        size_multiply_add(span, element_size, 0, &span))) {
    return LUTRA_FAIL(invalid_parameter,
                      "the size of %s overflows: batch_size is %zu, channels %zu and %s_stride %zu",
                      name, rows, channels, name, stride);
  }
  *footprint = (struct lutra_footprint){name, element_size, span};
  return lutra_status_success;
}

// The address is present and aligned. The tensor is not empty.
static inline enum lutra_status check_address(const struct lutra_footprint* tensor,
                                              const void* address) {
  LUTRA_RETURN_IF_ERROR(check_pointer(tensor->name, address));
  if (((uintptr_t)address & (tensor->element_size - 1)) != 0) {
    return LUTRA_FAIL(invalid_parameter, "%s is %p; it must be aligned to its elements' %zu bytes",
                      tensor->name, address, tensor->element_size);
  }
  return lutra_status_success;
}

static inline bool spans_meet(const struct lutra_footprint* a, const void* a_address,
                              const struct lutra_footprint* b, const void* b_address) {
  const uintptr_t distance = (uintptr_t)b_address - (uintptr_t)a_address;
  return distance < a->span || 0 - distance < b->span;
}

// For dense tensors, the inputs first: each that is not empty has a valid address, and no output
// shares a byte with another tensor.
enum lutra_status lutra_check_dense_tensors(size_t inputs, size_t count,
                                            const struct lutra_footprint footprints[],
                                            const void* const addresses[]);

// Exactly which bytes of its span a tensor has: each level repeats the one before it.
struct lutra_lattice {
  size_t rank;
  // By rising stride. Level 0 is one run of adjacent bytes.
  struct {
    size_t count, stride;
  } levels[LUTRA_MAX_DIMS + 1];
};

static inline struct lutra_lattice lattice_of_bytes(size_t size) {
  return (struct lutra_lattice){0, {{size, 1}}};
}

// Adds one of up to LUTRA_MAX_DIMS dimensions, in any order.
void lutra_repeat_lattice(struct lutra_lattice* lattice, size_t count, size_t stride);

// Rows with gaps between them, which another tensor may lie in. Sizes are in bytes.
struct lutra_gapped_rows {
  struct lutra_footprint footprint;
  size_t rows, row_size, pitch;
};

// Of bytes, or of a dense tensor as one row.
static inline struct lutra_gapped_rows as_one_row(struct lutra_footprint footprint) {
  return (struct lutra_gapped_rows){footprint, 1, footprint.span, footprint.span};
}

// As strided_footprint.
enum lutra_status lutra_measure_rows(const char* name, size_t element_size, size_t rows,
                                     size_t channels, size_t stride,
                                     struct lutra_gapped_rows* measured);

// As lutra_check_dense_tensors.
enum lutra_status lutra_check_gapped_tensors(size_t inputs, size_t count,
                                             const struct lutra_gapped_rows tensors[],
                                             const void* const addresses[]);

// Whether each level's copies are clear of one another, so that no element is there twice.
bool lutra_is_lattice_distinct(const struct lutra_lattice* lattice);

// Whether two tensors whose spans meet share a byte.
bool lutra_lattices_meet(const struct lutra_lattice* a, const void* a_address,
                         const struct lutra_lattice* b, const void* b_address);
