// An operator's tensors: what its family says of each, what a reshape finds of each, and the checks
// on where the caller puts them.
#pragma once

#include "src/core/iterator.h"
#include "src/core/shape.h"

// A workspace counts as one.
enum { lutra_most_tensors = LUTRA_FUSED_MAX_INPUTS + LUTRA_FUSED_MAX_OUTPUTS };

// A family lists its inputs first. An output shares no byte with any other tensor, except in place.
struct lutra_tensor_role {
  // The argument's, for messages.
  const char* name;
  bool is_output;
  // Its address may be NULL.
  bool is_optional;
  bool is_workspace;
  // A bit for each input that this output may be: with the same address, element size and layout.
  uint16_t in_place;
};

// The last role of a family that has a workspace.
#define LUTRA_WORKSPACE_ROLE \
  { "workspace", .is_output = true, .is_workspace = true }

// The bytes that a tensor occupies.
struct lutra_tensor {
  // From its lowest byte to past its highest, gaps included. 0 if it is empty or is not used.
  size_t span;
  // For rows with gaps between them: a row's bytes, and those from one to the next. Otherwise 0.
  size_t row_size, pitch;
  // Also what its address must be a multiple of.
  uint8_t element_size;
  // Whether it has strides of the caller's choice, and whether one of them is negative.
  bool has_strides, is_reversed;
};

// These two name every field, or gcc would build the result on the stack and stall in copying it.

static inline struct lutra_tensor dense_tensor(size_t element_size, size_t span) {
  return (struct lutra_tensor){span, 0, 0, (uint8_t)element_size, false, false};
}

// In bytes, which have been checked.
static inline struct lutra_tensor tensor_of_rows(size_t element_size, size_t rows, size_t row_size,
                                                 size_t pitch) {
  const bool has_gaps = rows > 1 && row_size != 0 && row_size != pitch;
  if (!has_gaps) return dense_tensor(element_size, rows * row_size);
  const size_t span = (rows - 1) * pitch + row_size;
  return (struct lutra_tensor){span, row_size, pitch, (uint8_t)element_size, false, false};
}

static inline void loop_over_shape(struct lutra_loops* loops, const struct lutra_shape* shape) {
  loops->rank = shape->rank;
  for (size_t d = 0; d < shape->rank; d++) loops->extents[d] = shape->extents[shape->rank - 1 - d];
}

// ---- Measuring, which checks that no size overflows ----

enum lutra_status lutra_measure_dense(const struct lutra_tensor_role* role, size_t element_size,
                                      const struct lutra_shape* shape, struct lutra_tensor* tensor);

// Rows of `channels` elements that start `stride` elements apart.
static inline enum lutra_status measure_row_major(const struct lutra_tensor_role* role,
                                                  size_t element_size, size_t rows, size_t channels,
                                                  size_t stride, struct lutra_tensor* tensor) {
  if (stride < channels) {
    return LUTRA_FAIL(invalid_parameter, "%s_stride is %zu; it must be at least channels, %zu",
                      role->name, stride, channels);
  }
  size_t span;
  if (rows != 0 && channels != 0 &&
      !(size_multiply_add(rows - 1, stride, channels, &span) &&
        size_multiply_add(span, element_size, 0, &span))) {
    return LUTRA_FAIL(invalid_parameter,
                      "the size of %s overflows: batch_size is %zu, channels %zu and %s_stride %zu",
                      role->name, rows, channels, role->name, stride);
  }
  *tensor = tensor_of_rows(element_size, rows, channels * element_size, stride * element_size);
  return lutra_status_success;
}

// The caller's strides, outermost first and in elements. At most one of the two is given, and
// neither for a dense tensor.
struct lutra_given_strides {
  const size_t* plain;
  const ptrdiff_t* with_sign;
};

// Also checks that an output does not overlap itself. `strides` gets an operand of iterator.h, with
// 0 wherever the tensor broadcasts: for an extent of 1, and beyond its rank.
enum lutra_status lutra_measure_strides(const struct lutra_tensor_role* role, size_t element_size,
                                        const struct lutra_shape* shape,
                                        struct lutra_given_strides given,
                                        ptrdiff_t strides[LUTRA_MAX_DIMS],
                                        struct lutra_tensor* tensor);

// ---- Checking addresses ----

// Gives the view of a tensor that has_strides. It is asked only where two spans may meet. Where one
// tensor may be in place of another, both need views with the same loops.
typedef void lutra_view_fn(const void* owner, size_t tensor, struct lutra_view* view);

struct lutra_tensor_list {
  size_t count;
  const struct lutra_tensor_role* roles;
  // Without it, a tensor that has_strides is taken to fill its span, and none may be reversed.
  lutra_view_fn* view_of;
};

// For an output and an earlier tensor whose spans may meet.
enum lutra_status lutra_check_overlap(const struct lutra_tensor_list* list, const void* owner,
                                      const struct lutra_tensor tensors[],
                                      const void* const addresses[], size_t output, size_t other);

__attribute__((cold)) enum lutra_status lutra_refuse_address(const char* name, size_t element_size,
                                                             const void* address);

static inline enum lutra_status check_aligned(const char* name, const void* address,
                                              size_t element_size) {
  if (address != NULL && ((uintptr_t)address & (element_size - 1)) == 0)
    return lutra_status_success;
  return lutra_refuse_address(name, element_size, address);
}

// That each tensor that is not empty has a valid address, and that no output overlaps another
// tensor. `owner` is for view_of.
ALWAYS_INLINE enum lutra_status lutra_check_tensors(const struct lutra_tensor_list* list,
                                                    const void* owner,
                                                    const struct lutra_tensor tensors[],
                                                    const void* const addresses[]) {
  for (size_t i = 0; i < list->count; i++) {
    const struct lutra_tensor* tensor = &tensors[i];
    const uintptr_t address = (uintptr_t)addresses[i];
    if (tensor->span == 0 || (address == 0 && list->roles[i].is_optional)) continue;
    if (address == 0 || (address & (tensor->element_size - 1U)) != 0)
      return lutra_refuse_address(list->roles[i].name, tensor->element_size, addresses[i]);
    for (size_t j = 0; list->roles[i].is_output && j < i; j++) {
      const uintptr_t distance = (uintptr_t)addresses[j] - address;
      const bool may_meet = distance < tensor->span || 0 - distance < tensors[j].span ||
                            tensor->is_reversed || tensors[j].is_reversed;
      if (may_meet && tensors[j].span != 0 && addresses[j] != NULL)
        LUTRA_RETURN_IF_ERROR(lutra_check_overlap(list, owner, tensors, addresses, i, j));
    }
  }
  return lutra_status_success;
}
