#include "src/core/tensor.h"

#include "src/core/overlap.h"

enum lutra_status lutra_measure_dense(const struct lutra_tensor_role* role, size_t element_size,
                                      const struct lutra_shape* shape,
                                      struct lutra_tensor* tensor) {
  size_t size = element_size;
  bool fits = true, is_empty = false;
  for (size_t i = 0; i < shape->rank; i++) {
    fits &= size_multiply_add(size, shape->extents[i], 0, &size);
    is_empty |= shape->extents[i] == 0;
  }
  if (!fits && !is_empty) {
    return LUTRA_FAIL(invalid_parameter, "the size of %s overflows: its shape is [%s]", role->name,
                      lutra_describe_shape(shape).text);
  }
  *tensor = dense_tensor(element_size, is_empty ? 0 : size);
  return lutra_status_success;
}

static enum lutra_status check_distinct(const char* name, size_t element_size,
                                        const struct lutra_shape* shape,
                                        const ptrdiff_t strides[]) {
  struct lutra_view view;
  loop_over_shape(&view.loops, shape);
  for (size_t d = 0; d < shape->rank; d++) {
    view.strides[d] = strides[d];
    if (strides[d] != 0 || view.loops.extents[d] == 1) continue;
    return LUTRA_FAIL(invalid_parameter,
                      "the strides of %s let it overlap itself: that of dimension %zu is 0, and "
                      "only an input may repeat its elements",
                      name, shape->rank - 1 - d);
  }
  if (lutra_are_elements_distinct(view, element_size)) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "the strides of %s let it overlap itself; each stride must be greater than "
                    "the last offset that the dimensions with smaller strides address",
                    name);
}

// For a tensor that has been measured as if it were dense.
__attribute__((noinline)) static enum lutra_status apply_strides(
    const struct lutra_tensor_role* role, const struct lutra_shape* shape,
    struct lutra_given_strides given, ptrdiff_t strides[], struct lutra_tensor* tensor) {
  size_t span = tensor->element_size;
  for (size_t d = 0; d < shape->rank; d++) {
    const size_t place = shape->rank - 1 - d, extent = shape->extents[place];
    if (extent == 1) continue;
    const bool is_negative = given.plain == NULL && given.with_sign[place] < 0;
    const size_t count = given.plain ? given.plain[place] : magnitude(given.with_sign[place]);
    size_t step;
    if (!size_multiply_add(count, tensor->element_size, 0, &step) ||
        !size_multiply_add(extent - 1, step, span, &span)) {
      return LUTRA_FAIL(invalid_parameter,
                        "the size of %s overflows: its stride in dimension %zu is %s%zu",
                        role->name, place, is_negative ? "-" : "", count);
    }
    const ptrdiff_t stride = is_negative ? -(ptrdiff_t)step : (ptrdiff_t)step;
    tensor->has_strides |= stride != strides[d];
    tensor->is_reversed |= is_negative;
    strides[d] = stride;
  }
  tensor->span = span;
  if (!role->is_output || !tensor->has_strides) return lutra_status_success;
  return check_distinct(role->name, tensor->element_size, shape, strides);
}

enum lutra_status lutra_measure_strides(const struct lutra_tensor_role* role, size_t element_size,
                                        const struct lutra_shape* shape,
                                        struct lutra_given_strides given,
                                        ptrdiff_t strides[LUTRA_MAX_DIMS],
                                        struct lutra_tensor* tensor) {
  LUTRA_RETURN_IF_ERROR(lutra_measure_dense(role, element_size, shape, tensor));
  memset(strides, 0, LUTRA_MAX_DIMS * sizeof *strides);
  if (tensor->span == 0) return lutra_status_success;
  for (size_t d = 0, stride = element_size; d < shape->rank; d++) {
    const size_t extent = extent_from_end(shape, d);
    strides[d] = extent == 1 ? 0 : (ptrdiff_t)stride;
    stride *= extent;
  }
  if (given.plain == NULL && given.with_sign == NULL) return lutra_status_success;
  return apply_strides(role, shape, given, strides, tensor);
}

static void describe(const struct lutra_tensor_list* list, const void* owner, size_t index,
                     const struct lutra_tensor* tensor, struct lutra_view* view) {
  const size_t size = tensor->element_size;
  if (tensor->has_strides && list->view_of != NULL) {
    list->view_of(owner, index, view);
  } else if (tensor->pitch != 0) {
    begin_view(view, tensor->row_size / size, size);
    add_to_view(view, tensor->span / tensor->pitch + 1, tensor->pitch);
  } else {
    begin_view(view, tensor->span / size, size);
  }
}

static bool have_same_strides(const struct lutra_view* a, const struct lutra_view* b) {
  return memcmp(a->strides, b->strides, a->loops.rank * sizeof *a->strides) == 0;
}

enum lutra_status lutra_check_overlap(const struct lutra_tensor_list* list, const void* owner,
                                      const struct lutra_tensor tensors[],
                                      const void* const addresses[], size_t output, size_t other) {
  const struct lutra_tensor *a = &tensors[output], *b = &tensors[other];
  const bool may_be_in_place = list->roles[output].in_place >> other & 1;
  const bool is_in_place = may_be_in_place && addresses[output] == addresses[other] &&
                           a->element_size == b->element_size && a->span == b->span &&
                           a->pitch == b->pitch && a->has_strides == b->has_strides;
  if (is_in_place && !a->has_strides) return lutra_status_success;
  struct lutra_view first, second;
  describe(list, owner, output, a, &first);
  describe(list, owner, other, b, &second);
  if ((is_in_place && list->view_of != NULL && have_same_strides(&first, &second)) ||
      !lutra_views_overlap(&first, a->element_size, addresses[output], &second, b->element_size,
                           addresses[other]))
    return lutra_status_success;
  return LUTRA_FAIL(
      invalid_parameter, "%s (%p) overlaps %s (%p); they must be apart%s", list->roles[output].name,
      addresses[output], list->roles[other].name, addresses[other],
      may_be_in_place ? ", or have the same address, shape, strides and element size" : "");
}

enum lutra_status lutra_refuse_address(const char* name, size_t element_size, const void* address) {
  LUTRA_RETURN_IF_ERROR(check_pointer(name, address));
  return LUTRA_FAIL(invalid_parameter, "%s is %p; it must be aligned to its elements' %zu bytes",
                    name, address, element_size);
}
