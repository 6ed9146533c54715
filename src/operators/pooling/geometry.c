#include "src/operators/pooling/geometry.h"

enum { height_axis, width_axis };

// With this limit, adding a few of a window's sizes to an image's cannot overflow.
#define LARGEST_SPAN ((size_t)SIZE_MAX / 8)

static enum lutra_status read_window_axis(const struct lutra_window* window, size_t axis,
                                          struct lutra_window_axis* read) {
  *read = (struct lutra_window_axis){.taps = window->size[axis],
                                     .stride = window->stride[axis],
                                     .dilation = window->dilation[axis],
                                     .before = window->padding_before[axis],
                                     .after = window->padding_after[axis]};
  const struct {
    const char* name;
    size_t value;
  } counts[] = {{"size", read->taps}, {"stride", read->stride}, {"dilation", read->dilation}};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    if (counts[i].value != 0 && counts[i].value <= LARGEST_SPAN) continue;
    return LUTRA_FAIL(invalid_parameter, "window->%s[%zu] is %zu; it must be from 1 to %zu",
                      counts[i].name, axis, counts[i].value, LARGEST_SPAN);
  }
  if (read->taps - 1 > LARGEST_SPAN / read->dilation) {
    return LUTRA_FAIL(invalid_parameter,
                      "window->size[%zu] is %zu and its dilation %zu; the span overflows", axis,
                      read->taps, read->dilation);
  }
  read->span = (read->taps - 1) * read->dilation + 1;
  const size_t padding = size_max(read->before, read->after);
  if (padding < read->span) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "window->padding_%s[%zu] is %zu; it must be less than the window's span, %zu",
                    padding == read->before ? "before" : "after", axis, padding, read->span);
}

enum lutra_status lutra_read_pooling_window(const struct lutra_window* window,
                                            struct lutra_window_axis* down,
                                            struct lutra_window_axis* across) {
  LUTRA_RETURN_IF_ERROR(check_pointer("window", window));
  LUTRA_RETURN_IF_ERROR(read_window_axis(window, height_axis, down));
  LUTRA_RETURN_IF_ERROR(read_window_axis(window, width_axis, across));
  size_t taps;
  if (size_multiply_add(window->size[height_axis], window->size[width_axis], 0, &taps))
    return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "window->size is %zu by %zu; its area overflows",
                    window->size[height_axis], window->size[width_axis]);
}

enum lutra_status lutra_place_pooling_windows(const char* name, size_t extent, bool rounds_up,
                                              struct lutra_window_axis* axis) {
  if (extent == 0 || extent > SIZE_MAX / 2)
    return LUTRA_FAIL(invalid_parameter, "%s is %zu; it must be from 1 to %zu", name, extent,
                      (size_t)SIZE_MAX / 2);
  const size_t padded = axis->before + extent + axis->after;
  const size_t room = padded + (rounds_up ? axis->stride - 1 : 0);
  if (room < axis->span) {
    return LUTRA_FAIL(invalid_parameter,
                      "%s is %zu, and %zu with its padding; it must hold the window's span, %zu",
                      name, extent, padded, axis->span);
  }
  axis->extent = extent;
  axis->outputs = (room - axis->span) / axis->stride + 1;
  // No window starts after the image.
  if ((axis->outputs - 1) * axis->stride >= axis->before + extent) axis->outputs--;
  return lutra_status_success;
}
