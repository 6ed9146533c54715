#include "src/operators/pooling/geometry.h"

static enum lutra_status check_padding(const struct lutra_window_axis* axis, size_t index) {
  const size_t padding = size_max(axis->before, axis->after);
  if (padding < axis->span) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "window->padding_%s[%zu] is %zu; it must be less than the window's span, %zu",
                    padding == axis->before ? "before" : "after", index, padding, axis->span);
}

enum lutra_status lutra_read_pooling_window(const struct lutra_window* window,
                                            struct lutra_window_axis* down,
                                            struct lutra_window_axis* across) {
  LUTRA_RETURN_IF_ERROR(lutra_read_window(window, down, across));
  LUTRA_RETURN_IF_ERROR(check_padding(down, lutra_height_axis));
  return check_padding(across, lutra_width_axis);
}

enum lutra_status lutra_place_pooling_windows(const char* name, size_t extent, bool rounds_up,
                                              struct lutra_window_axis* axis) {
  LUTRA_RETURN_IF_ERROR(lutra_place_windows(name, extent, rounds_up, axis));
  // No window starts after the image.
  if ((axis->outputs - 1) * axis->stride >= axis->before + extent) axis->outputs--;
  return lutra_status_success;
}
