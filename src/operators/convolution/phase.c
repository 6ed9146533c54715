#include "src/operators/convolution/phase.h"

// `reach` is how far the taps go beyond the lowest, which the first output has at `lowest`.
static void find_whole_windows(struct lutra_phase_axis* axis, ptrdiff_t lowest, size_t reach) {
  const ptrdiff_t room = (ptrdiff_t)(axis->extent - reach) - lowest;
  axis->first_whole = lowest >= 0 ? 0 : divide_up(0 - (size_t)lowest, axis->stride);
  axis->end_whole = room <= 0 ? 0 : size_min(divide_up((size_t)room, axis->stride), axis->outputs);
}

static struct lutra_phase_axis plain_axis(const struct lutra_window_axis* window) {
  struct lutra_phase_axis axis = {.outputs = window->outputs,
                                  .taps = window->taps,
                                  .origin = 0 - window->before,
                                  .stride = window->stride,
                                  .tap_step = window->dilation,
                                  .extent = window->extent,
                                  .output_step = 1,
                                  .tap_period = 1};
  find_whole_windows(&axis, -(ptrdiff_t)window->before, window->span - 1);
  return axis;
}

// Tap k takes input i to the output i * stride + k * dilation - before.
static struct lutra_phase_axis transposed_axis(const struct lutra_filter* filter, size_t index,
                                               const struct lutra_window_axis* window,
                                               size_t first_output) {
  const size_t stride = window->stride, start = first_output + window->before;
  struct lutra_phase_axis axis = {.outputs = divide_up(window->outputs - first_output, stride),
                                  .stride = 1,
                                  .extent = window->extent,
                                  .first_output = first_output,
                                  .output_step = stride,
                                  .tap_period = filter->tap_periods[index]};
  axis.end_whole = axis.outputs;
  for (; axis.first_tap * window->dilation % stride != start % stride; axis.first_tap++) {
    if (axis.first_tap + 1 == count_phases(filter, index)) return axis;
  }
  const size_t distance = window->dilation / (stride / axis.tap_period);
  axis.taps = count_phase_taps(filter, index, axis.first_tap);
  axis.origin = start / stride - axis.first_tap * window->dilation / stride;
  axis.tap_step = 0 - distance;
  const size_t reach = (axis.taps - 1) * distance;
  find_whole_windows(&axis, (ptrdiff_t)(axis.origin - reach), reach);
  return axis;
}

struct lutra_phase lutra_find_phase(const struct lutra_filter* filter,
                                    const struct lutra_window_axis axes[2], size_t row,
                                    size_t column) {
  struct lutra_phase phase = {
      filter->is_transposed ? transposed_axis(filter, 0, &axes[0], row) : plain_axis(&axes[0]),
      filter->is_transposed ? transposed_axis(filter, 1, &axes[1], column) : plain_axis(&axes[1]),
      0, axes[0].outputs, axes[1].outputs};
  phase.down.tap_pitch = axes[1].taps;
  phase.across.tap_pitch = 1;
  const size_t across = count_phases(filter, 1);
  const bool has_taps = phase.down.taps != 0 && phase.across.taps != 0;
  phase.part = filter->groups * (has_taps ? phase.down.first_tap * across + phase.across.first_tap
                                          : count_phases(filter, 0) * across);
  if (axes[1].extent != 1 || axes[1].outputs != 1 || axes[1].taps != 1) return phase;
  return (struct lutra_phase){phase.across, phase.down, phase.part, 1, axes[0].outputs};
}
