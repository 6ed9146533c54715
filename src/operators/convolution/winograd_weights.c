#include "src/operators/convolution/winograd_weights.h"

#include <math.h>

#include "src/engine/atomic_min.h"

struct transform {
  const struct lutra_filter* filter;
  lutra_winograd_weights_fn* kernel;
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
    struct lutra_strip from = {.panels = to.panels};
    find_strip(filter->parts[0], column, &from);
    for (ptrdiff_t panel = 0; panel < (ptrdiff_t)to.panels; panel++) {
      float norms[2][lutra_panel_columns];
      transform->kernel(filter->parts[0]->datatype, to.depth,
                        from.lines + panel * from.panel_stride,
                        (char*)to.lines + panel * to.panel_stride,
                        to.panels * (size_t)to.panel_stride, &norms[0][0]);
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
  const size_t column_size = count_points(side) * filter->input_channels * sizeof(float);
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
      convolution_kernel(target, lutra_convolution_winograd_weights, side, lutra_datatype_invalid);
  lutra_parallelize(threadpool, transform_strips,
                    &(struct transform){filter, (lutra_winograd_weights_fn*)kernel->function, side,
                                        panels, &largest_input, &largest_ratio},
                    filter->output_channels, lutra_strip_columns,
                    saturating_product(column_size, 8));
  *own = (struct lutra_winograd_weights){size, panels, float_from_bits((uint32_t)largest_input),
                                         float_from_bits((uint32_t)largest_ratio)};
  if (!atomic_compare_exchange_strong(kept, &earlier, own)) lutra_deallocate(own);
  *weights = *kept;
  return lutra_status_success;
}
