// The public calls of a convolution's filter.
#include "src/operators/convolution/filter.h"

#include "src/core/workspace.h"
#include "src/engine/convert_kernel.h"
#include "src/engine/program.h"
#include "src/operators/weights/pack.h"
#include "src/platform/float_env.h"

// The caller's weights, which have been checked.
struct source {
  enum lutra_datatype datatype;
  const char* data;
  const struct lutra_weight_scales* scales;
};

static size_t greatest_common_divisor(size_t a, size_t b) {
  for (size_t rest; b != 0; a = b, b = rest) rest = a % b;
  return a;
}

static enum lutra_status read_shape(const struct lutra_convolution* given, bool is_transposed,
                                    struct lutra_filter* filter) {
  LUTRA_RETURN_IF_ERROR(check_pointer("convolution", given));
  *filter = (struct lutra_filter){.is_transposed = is_transposed,
                                  .groups = given->groups,
                                  .input_channels = given->input_channels,
                                  .output_channels = given->output_channels};
  LUTRA_RETURN_IF_ERROR(lutra_read_window(&given->window, &filter->axes[0], &filter->axes[1]));
  if (given->groups == 0 || given->input_channels % given->groups != 0 ||
      given->output_channels % given->groups != 0) {
    return LUTRA_FAIL(invalid_parameter,
                      "groups is %zu; it must divide input_channels, %zu, and output_channels, %zu",
                      given->groups, given->input_channels, given->output_channels);
  }
  for (size_t i = 0; i < 2; i++) {
    const struct lutra_window_axis* axis = &filter->axes[i];
    const size_t limit = is_transposed ? size_max(axis->stride, axis->dilation) : 1;
    if (given->output_padding[i] >= limit) {
      return LUTRA_FAIL(invalid_parameter, "output_padding[%zu] is %zu; it must be %s", i,
                        given->output_padding[i],
                        is_transposed ? "less than the stride or the dilation"
                                      : "0 unless the convolution is transposed");
    }
    filter->output_padding[i] = given->output_padding[i];
    filter->tap_periods[i] =
        is_transposed ? axis->stride / greatest_common_divisor(axis->stride, axis->dilation) : 1;
  }
  return lutra_status_success;
}

static size_t count_taps(const struct lutra_filter* filter) {
  return filter->axes[0].taps * filter->axes[1].taps;
}

static enum lutra_status check_source(const struct lutra_filter* filter, struct source source,
                                      size_t size) {
  LUTRA_RETURN_IF_ERROR(
      check_datatype("datatype", source.datatype, lutra_floats | lutra_byte_codes));
  struct lutra_weights whole = {.columns = filter->output_channels, .datatype = source.datatype};
  if (!size_multiply_add(count_taps(filter), filter->input_channels / filter->groups, 0,
                         &whole.depth)) {
    return LUTRA_FAIL(invalid_parameter,
                      "the size of the weights overflows: the window has %zu taps, and "
                      "input_channels is %zu",
                      count_taps(filter), filter->input_channels);
  }
  if (has_codes(&whole) && source.scales != NULL && source.scales->block_size != 0) {
    return LUTRA_FAIL(
        unsupported_parameter,
        "scales->block_size is %zu; a filter takes a scale for the tensor or for each "
        "output channel",
        source.scales->block_size);
  }
  return lutra_check_weights(&whole, source.data, size, source.scales);
}

// `data` has the weights of the columns from `first` on.
static enum lutra_status pack_part(struct source source, size_t first, size_t columns, size_t depth,
                                   const char* data, pthreadpool_t threadpool,
                                   lutra_weights_t* part) {
  struct lutra_weight_scales scales =
      source.scales == NULL ? (struct lutra_weight_scales){0} : *source.scales;
  if (scales.count > 1) {
    scales.count = columns;
    scales.scales = (const char*)scales.scales + first * size_of(scales.datatype);
    if (scales.zero_points != NULL) scales.zero_points = (const char*)scales.zero_points + first;
  }
  return lutra_pack_weights(source.datatype, columns, depth, data,
                            columns * depth * size_of(source.datatype),
                            source.scales == NULL ? NULL : &scales, 0, threadpool, part);
}

// Copies the taps of one phase for every output channel, and returns how many there are.
static size_t gather_phase(const struct lutra_filter* filter, struct source source, size_t phase,
                           char* buffer) {
  const size_t across = count_phases(filter, 1), height = filter->axes[0].taps,
               width = filter->axes[1].taps;
  if (phase == count_phases(filter, 0) * across) return 0;
  const size_t tap_size = filter->input_channels / filter->groups * size_of(source.datatype);
  for (size_t column = 0; buffer != NULL && tap_size != 0 && column < filter->output_channels;
       column++) {
    for (size_t y = phase / across; y < height; y += filter->tap_periods[0]) {
      for (size_t x = phase % across; x < width; x += filter->tap_periods[1], buffer += tap_size)
        memcpy(buffer, source.data + ((column * height + y) * width + x) * tap_size, tap_size);
    }
  }
  return count_phase_taps(filter, 0, phase / across) * count_phase_taps(filter, 1, phase % across);
}

static enum lutra_status pack_parts(struct lutra_filter* filter, struct source source, char* buffer,
                                    pthreadpool_t threadpool) {
  const size_t groups = size_min(filter->groups, filter->part_count);
  const size_t columns = filter->output_channels / groups;
  const char* data = buffer != NULL ? buffer : source.data;
  size_t taps = count_taps(filter);
  int32_t most_steps = 0;
  for (size_t i = 0; i < filter->part_count; i++) {
    if (filter->is_transposed && !is_depthwise(filter) && i % groups == 0)
      taps = gather_phase(filter, source, i / groups, buffer);
    const size_t first = i % groups * columns,
                 depth = taps * (filter->input_channels / filter->groups);
    const size_t offset = first * depth * size_of(source.datatype);
    LUTRA_RETURN_IF_ERROR(pack_part(source, first, columns, depth,
                                    offset == 0 ? data : data + offset, threadpool,
                                    &filter->parts[i]));
    if (filter->parts[i]->most_steps > most_steps) most_steps = filter->parts[i]->most_steps;
  }
  // The first part is the deepest, and so stands for all in the check that no sum can overflow.
  filter->parts[0]->most_steps = most_steps;
  return lutra_status_success;
}

// Every input column is stacked, so the windows should leave none out.
static bool suits_stacks(const struct lutra_filter* filter) {
  const struct lutra_window_axis* across = &filter->axes[1];
  return !filter->is_transposed && filter->axes[0].taps > 1 && across->taps > 1 &&
         across->dilation == 1 && across->stride <= across->taps;
}

static char* find_in_stacks(const struct lutra_filter* filter, size_t height, size_t tap,
                            size_t column) {
  const size_t width = filter->axes[1].taps, y = tap / width;
  const size_t stack = y / height * width + tap % width;
  return (char*)find_tap_stacks(filter, height) + stack * tap_weights_size(filter) +
         column * lutra_stack_size + y % height * (lutra_stack_size / height);
}

// Not inlined, so that its arithmetic stays within the default floating-point environment.
__attribute__((noinline)) static void spread_taps(const struct lutra_filter* filter,
                                                  struct source source) {
  const struct lutra_weights* packed = filter->parts[0];
  const size_t taps = count_taps(filter), pitch = tap_weights_size(filter) / sizeof(float);
  const struct lutra_kernel* widen =
      convert_kernel(lutra_default_target, source.datatype, lutra_datatype_fp32, 0);
  for (size_t i = 0; i < filter->output_channels * taps; i++) {
    const size_t column = i / taps, place = i % taps * pitch + column;
    float* value = (float*)filter->tap_values + place;
    if (has_codes(packed)) {
      const struct lutra_weight_scales* scales = source.scales;
      const int32_t steps =
          unsigned_code(source.datatype, (const uint8_t*)source.data, i) -
          unsigned_code(source.datatype, scales->zero_points, scales->count == 1 ? 0 : column);
      ((int32_t*)filter->tap_steps)[place] = steps;
      if (filter->tap_stacks[0] != NULL) {
        *(int16_t*)find_in_stacks(filter, 2, i % taps, column) = (int16_t)steps;
        *(int8_t*)find_in_stacks(filter, 4, i % taps, column) = (int8_t)steps;
      }
      *value = (float)steps * ((const float*)packed->terms.scales.floats)[column];
    } else if (widen != NULL) {
      map_dense(widen, 1, source.data + i * sizeof(uint16_t), value, &lutra_no_params);
    } else {
      memcpy(value, source.data + i * sizeof *value, sizeof *value);
    }
  }
}

static enum lutra_status allocate_filter(struct lutra_filter* shape, enum lutra_datatype datatype,
                                         struct lutra_filter** filter) {
  const bool has_taps = is_depthwise(shape) && shape->output_channels != 0;
  const size_t phases =
      shape->is_transposed ? count_phases(shape, 0) * count_phases(shape, 1) + 1 : 1;
  size_t size = 0;
  shape->part_count = 1;
  if (!has_taps && shape->output_channels != 0 &&
      !size_multiply_add(phases, shape->groups, 0, &shape->part_count))
    size = SIZE_MAX;
  carve(&size, shape->part_count, sizeof(lutra_weights_t));
  const size_t values = carve(&size, has_taps ? count_taps(shape) : 0, tap_weights_size(shape));
  const size_t steps = carve(&size, has_taps && is_quantized(datatype) ? count_taps(shape) : 0,
                             tap_weights_size(shape));
  const bool has_stacks = has_taps && is_quantized(datatype) && suits_stacks(shape);
  size_t stacks[2];
  for (size_t i = 0; i < 2; i++) {
    stacks[i] = carve(&size, has_stacks ? count_stacks(shape, 2 << i) * shape->axes[1].taps : 0,
                      tap_weights_size(shape));
  }
  if (!size_multiply_add(1, size, sizeof *shape + lutra_piece_alignment, &shape->size))
    return LUTRA_FAIL(invalid_parameter,
                      "the size of the filter overflows; the shape is too large");
  void* memory;
  LUTRA_RETURN_IF_ERROR(lutra_allocate(shape->size, &memory));
  *filter = memcpy(memset(memory, 0, shape->size), shape, sizeof *shape);
  atomic_init(&(*filter)->references, 1);
  const char* arrays = (const char*)(*filter)->parts;
  arrays += (0 - (uintptr_t)arrays) % lutra_piece_alignment;
  (*filter)->tap_values = has_taps ? arrays + values : NULL;
  (*filter)->tap_steps = has_taps ? arrays + steps : NULL;
  for (size_t i = 0; has_stacks && i < 2; i++) (*filter)->tap_stacks[i] = arrays + stacks[i];
  return lutra_status_success;
}

static enum lutra_status fill_filter(struct lutra_filter* filter, struct source source, size_t size,
                                     pthreadpool_t threadpool) {
  void* buffer = NULL;
  if (filter->is_transposed && !is_depthwise(filter) && size != 0)
    LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &buffer));
  const enum lutra_status status = pack_parts(filter, source, buffer, threadpool);
  lutra_deallocate(buffer);
  if (status != lutra_status_success || filter->tap_values == NULL) return status;
  if (filter->parts[0]->terms.zero_points != NULL)
    filter->tap_stacks[0] = filter->tap_stacks[1] = NULL;
  const struct lutra_float_env saved = enter_default_float_env();
  spread_taps(filter, source);
  leave_default_float_env(saved);
  return lutra_status_success;
}

enum lutra_status lutra_pack_filter(const struct lutra_convolution* convolution,
                                    enum lutra_datatype datatype, const void* data, size_t size,
                                    const struct lutra_weight_scales* scales, uint32_t flags,
                                    pthreadpool_t threadpool, lutra_filter_t* filter_out) {
  LUTRA_RETURN_IF_ERROR(ensure_initialized());
  LUTRA_RETURN_IF_ERROR(check_known_flags(flags, LUTRA_FLAG_TRANSPOSED_CONVOLUTION,
                                          "a filter takes only LUTRA_FLAG_TRANSPOSED_CONVOLUTION"));
  const struct source source = {datatype, data, scales};
  struct lutra_filter shape, *filter;
  LUTRA_RETURN_IF_ERROR(read_shape(convolution, flags != 0, &shape));
  LUTRA_RETURN_IF_ERROR(check_source(&shape, source, size));
  LUTRA_RETURN_IF_ERROR(check_pointer("filter_out", filter_out));
  LUTRA_RETURN_IF_ERROR(allocate_filter(&shape, datatype, &filter));
  const enum lutra_status status = fill_filter(filter, source, size, threadpool);
  if (status == lutra_status_success) {
    *filter_out = filter;
  } else {
    lutra_delete_filter(filter);
  }
  return status;
}

size_t lutra_filter_size(lutra_filter_t filter) {
  if (filter == NULL) return 0;
  size_t size = filter->size;
  for (size_t i = 0; i < filter->part_count; i++) size += lutra_weights_size(filter->parts[i]);
  for (size_t i = 0; i < 2; i++) {
    const struct lutra_winograd_weights* form = filter->winograd[i];
    size += form == NULL ? 0 : form->size;
  }
  return size;
}

enum lutra_status lutra_delete_filter(lutra_filter_t filter) {
  if (filter == NULL || atomic_fetch_sub(&filter->references, 1) != 1) return lutra_status_success;
  for (size_t i = 0; i < filter->part_count; i++) lutra_delete_weights(filter->parts[i]);
  for (size_t i = 0; i < 2; i++) lutra_deallocate(filter->winograd[i]);
  lutra_deallocate(filter);
  return lutra_status_success;
}
