#include "src/core/window.h"

static enum lutra_status read_axis(const struct lutra_window* window, size_t axis,
                                   struct lutra_window_axis* read) {
  *read = (struct lutra_window_axis){.taps = window->size[axis],
                                     .stride = window->stride[axis],
                                     .dilation = window->dilation[axis],
                                     .before = window->padding_before[axis],
                                     .after = window->padding_after[axis]};
  const struct {
    const char* name;
    size_t value, least;
  } counts[] = {{"size", read->taps, 1},
                {"stride", read->stride, 1},
                {"dilation", read->dilation, 1},
                {"padding_before", read->before, 0},
                {"padding_after", read->after, 0}};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    if (counts[i].value >= counts[i].least && counts[i].value <= LUTRA_LARGEST_SPAN) continue;
    return LUTRA_FAIL(invalid_parameter, "window->%s[%zu] is %zu; it must be from %zu to %zu",
                      counts[i].name, axis, counts[i].value, counts[i].least, LUTRA_LARGEST_SPAN);
  }
  if (read->taps - 1 > LUTRA_LARGEST_SPAN / read->dilation) {
    return LUTRA_FAIL(invalid_parameter,
                      "window->size[%zu] is %zu and its dilation %zu; the span overflows", axis,
                      read->taps, read->dilation);
  }
  read->span = (read->taps - 1) * read->dilation + 1;
  return lutra_status_success;
}

enum lutra_status lutra_read_window(const struct lutra_window* window,
                                    struct lutra_window_axis* down,
                                    struct lutra_window_axis* across) {
  LUTRA_RETURN_IF_ERROR(check_pointer("window", window));
  LUTRA_RETURN_IF_ERROR(read_axis(window, lutra_height_axis, down));
  LUTRA_RETURN_IF_ERROR(read_axis(window, lutra_width_axis, across));
  size_t taps;
  if (size_multiply_add(down->taps, across->taps, 0, &taps)) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "window->size is %zu by %zu; its area overflows", down->taps,
                    across->taps);
}

enum lutra_status lutra_place_windows(const char* name, size_t extent, bool rounds_up,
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
  return lutra_status_success;
}
