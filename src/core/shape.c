#include "src/core/shape.h"

#include <inttypes.h>
#include <stdio.h>

struct lutra_shape_text lutra_describe_shape(const struct lutra_shape* shape) {
  struct lutra_shape_text description = {""};
  size_t length = 0;
  for (size_t i = 0; i < shape->rank; i++) {
    length += (size_t)snprintf(description.text + length, sizeof description.text - length,
                               i == 0 ? "%zu" : ", %zu", shape->extents[i]);
  }
  return description;
}

enum lutra_status lutra_check_shape(const char* rank_name, const char* name, size_t rank,
                                    const size_t* extents, struct lutra_shape* shape) {
  if (rank > LUTRA_MAX_DIMS) {
    return LUTRA_FAIL(unsupported_parameter, "%s is %zu; it must be at most %d", rank_name, rank,
                      LUTRA_MAX_DIMS);
  }
  if (rank != 0) LUTRA_RETURN_IF_ERROR(check_pointer(name, extents));
  set_shape(shape, rank, extents);
  return lutra_status_success;
}

enum lutra_status lutra_check_axis(const struct lutra_shape* shape, int32_t axis, size_t* index) {
  const int32_t rank = (int32_t)shape->rank;
  if (axis < -rank || axis >= rank) {
    return LUTRA_FAIL(invalid_parameter,
                      "axis is %" PRId32 "; for shape [%s] it must be at least %" PRId32
                      " and below %" PRId32,
                      axis, lutra_describe_shape(shape).text, -rank, rank);
  }
  *index = (size_t)(axis < 0 ? axis + rank : axis);
  return lutra_status_success;
}

enum lutra_status lutra_broadcast_shapes(const char* a_name, const struct lutra_shape* a,
                                         const char* b_name, const struct lutra_shape* b,
                                         struct lutra_shape* result) {
  result->rank = a->rank > b->rank ? a->rank : b->rank;
  for (size_t d = 0; d < result->rank; d++) {
    const size_t a_extent = extent_from_end(a, d), b_extent = extent_from_end(b, d);
    if (a_extent != b_extent && a_extent != 1 && b_extent != 1) {
      return LUTRA_FAIL(invalid_parameter,
                        "%s [%s] and %s [%s] do not broadcast: %zu and %zu must be "
                        "equal, or one of them 1",
                        a_name, lutra_describe_shape(a).text, b_name, lutra_describe_shape(b).text,
                        a_extent, b_extent);
    }
    result->extents[result->rank - 1 - d] = a_extent == 1 ? b_extent : a_extent;
  }
  return lutra_status_success;
}
