#include "src/operators/convolution/winograd_weights.h"

#include <math.h>
#include <stdlib.h>

#include "src/engine/atomic_min.h"

struct transform {
  const struct lutra_filter* filter;
  const struct lutra_kernel* kernel;
  size_t side;
  char* panels;
  // The least that any column allows, as the bits of floats.
  atomic_size_t *largest_input, *largest_ratio;
};

// A result's error is about 2e-7 times the tile's largest input and the root of the sum of the
// weights' squares. It must stay below 1e-5 times its window's largest input and the sum of the
// weights' magnitudes. So the more evenly the weights are spread, the more the inputs may differ.
static float largest_ratio_for(float magnitudes, float squares) {
  const float least = 1.5f, most = 6;
  if (magnitudes == 0) return most;
  const float ratio = squares >= 0x1p-100f ? magnitudes / sqrtf(squares) / 2 : least;
  return ratio > most ? most : ratio > least ? ratio : least;
}

// The transforms multiply by less than 2^12, and must not overflow.
static float largest_input_for(float magnitudes) {
  return magnitudes <= 1 ? 0x1p114f : magnitudes < 0x1p114f ? 0x1p114f / magnitudes : 0;
}

static void transform_strips(const void* context, size_t begin, size_t end) {
  const struct transform* transform = context;
  const struct lutra_filter* filter = transform->filter;
  for (size_t column = begin; column < end; column += lutra_strip_columns) {
    const struct lutra_strip to =
        winograd_strip(filter, transform->panels, transform->side, column);
    struct lutra_strip from = {.panels = to.panels, .depth = filter->parts[0]->depth};
    find_strip(filter->parts[0], column, &from);
    if (has_codes(filter->parts[0])) {
      ((lutra_code_winograd_weights_fn*)transform->kernel->function)(&from, (char*)to.lines);
      continue;
    }
    for (ptrdiff_t panel = 0; panel < (ptrdiff_t)to.panels; panel++) {
      float norms[2][lutra_panel_columns];
      ((lutra_winograd_weights_fn*)transform->kernel->function)(
          filter->parts[0]->datatype, to.depth, from.lines + panel * from.panel_stride,
          (char*)to.lines + panel * to.panel_stride, to.panels * (size_t)to.panel_stride,
          &norms[0][0]);
      for (size_t i = 0; i < lutra_panel_columns; i++) {
        lower_to(transform->largest_input, float_bits(largest_input_for(norms[0][i])));
        lower_to(transform->largest_ratio, float_bits(largest_ratio_for(norms[0][i], norms[1][i])));
      }
    }
  }
}

enum lutra_status lutra_find_winograd_weights(struct lutra_filter* filter,
                                              const struct lutra_target* target, size_t side,
                                              pthreadpool_t threadpool,
                                              const struct lutra_winograd_weights** weights) {
  _Atomic(struct lutra_winograd_weights*)* kept = &filter->winograd[side == 4];
  *weights = *kept;
  if (*weights != NULL) return lutra_status_success;
  const size_t column_size = count_points(side) * point_size(filter);
  size_t size;
  if (!size_multiply_add(round_up(filter->output_channels, lutra_panel_columns), column_size,
                         sizeof **weights + lutra_part_alignment, &size))
    return LUTRA_FAIL(invalid_parameter,
                      "the size of the filter overflows; the shape is too large");
  void* memory;
  LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &memory));
  struct lutra_winograd_weights *own = memory, *earlier = NULL;
  char* panels = (char*)(own + 1) + (0 - (uintptr_t)(own + 1)) % lutra_part_alignment;
  atomic_size_t largest_input = SIZE_MAX, largest_ratio = SIZE_MAX;
  const struct lutra_kernel* kernel =
      convolution_kernel(target,
                         has_codes(filter->parts[0]) ? lutra_convolution_code_winograd_weights
                                                     : lutra_convolution_winograd_weights,
                         side, lutra_datatype_invalid);
  lutra_parallelize(
      threadpool, transform_strips,
      &(struct transform){filter, kernel, side, panels, &largest_input, &largest_ratio},
      filter->output_channels, lutra_strip_columns, saturating_product(column_size, 8));
  *own = (struct lutra_winograd_weights){size, panels, float_from_bits((uint32_t)largest_input),
                                         float_from_bits((uint32_t)largest_ratio)};
  if (!atomic_compare_exchange_strong(kept, &earlier, own)) lutra_deallocate(own);
  *weights = *kept;
  return lutra_status_success;
}

static size_t find_largest_norm(const struct lutra_weights* weights) {
  size_t largest = 0;
  for (size_t column = 0; column < weights->columns; column++) {
    const size_t within = column % lutra_strip_columns;
    struct lutra_strip strip = {0};
    find_strip(weights, column - within, &strip);
    const uint8_t* step = (const uint8_t*)strip.lines +
                          (ptrdiff_t)(within / lutra_panel_columns) * strip.panel_stride +
                          within % lutra_panel_columns * 4;
    const int zero_point =
        strip.terms.zero_points == NULL ? strip.terms.center : strip.terms.zero_points[within];
    size_t norm = 0;
    for (size_t k = 0; k < weights->depth; k++)
      norm += (size_t)abs(step[k / 4 * lutra_panel_line_size + k % 4] - zero_point);
    largest = size_max(largest, norm);
  }
  return largest;
}

bool lutra_is_winograd_exact(struct lutra_filter* filter, size_t side) {
  const struct lutra_weights* weights = filter->parts[0];
  const size_t most_norm = (winograd_sum_limit(side) - 1) / 255;
  // The tiles add an input's point to a weight's.
  if (side == 4 && 100 * 255 + 49 * weights->most_steps > INT16_MAX) return false;
  if (weights->depth <= most_norm / (size_t)weights->most_steps) return true;
  if (filter->largest_norm == 0) filter->largest_norm = size_max(find_largest_norm(weights), 1);
  return filter->largest_norm <= most_norm;
}
