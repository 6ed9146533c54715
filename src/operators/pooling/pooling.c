// The public calls of pooling.
#include "microkernels/pooling/registry.h"
#include "src/core/operator.h"
#include "src/engine/reduction/sums_and_extremes.h"
#include "src/operators/pooling/windows.h"
#include "src/platform/float_env.h"

static const char* const names[] = {
    [lutra_pooling_max] = "max", [lutra_pooling_average] = "average"};

const char* lutra_pooling_name(enum lutra_pooling type) {
  return name_among(LUTRA_NAMES(names), type);
}

struct pooling {
  struct lutra_operator base;
  enum lutra_datatype datatype;
  bool rounds_up;
  struct lutra_windows windows;
  // These two are used instead if the window is the whole image.
  struct lutra_method global_method;
  struct lutra_reduction global;
};

enum { input_tensor, output_tensor, workspace_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"}, {"output", .is_output = true}, LUTRA_WORKSPACE_ROLE};

static const struct lutra_family family = {
    "a pooling", sizeof(struct pooling), {tensor_count, roles, NULL}};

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

static enum lutra_status read_window(const struct lutra_window* window,
                                     struct lutra_windows* windows) {
  LUTRA_RETURN_IF_ERROR(check_pointer("window", window));
  LUTRA_RETURN_IF_ERROR(read_window_axis(window, height_axis, &windows->down));
  LUTRA_RETURN_IF_ERROR(read_window_axis(window, width_axis, &windows->across));
  size_t taps;
  if (size_multiply_add(window->size[height_axis], window->size[width_axis], 0, &taps))
    return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "window->size is %zu by %zu; its area overflows",
                    window->size[height_axis], window->size[width_axis]);
}

static enum lutra_status check_flags(enum lutra_pooling type, enum lutra_datatype datatype,
                                     uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_known_flags(
      flags, LUTRA_FLAG_CEIL_MODE | LUTRA_FLAG_COUNT_PADDING | LUTRA_FLAG_ARITHMETIC_TFLITE,
      "pooling takes only LUTRA_FLAG_CEIL_MODE, LUTRA_FLAG_COUNT_PADDING and "
      "LUTRA_FLAG_ARITHMETIC_TFLITE"));
  if (type == lutra_pooling_max && flags & LUTRA_FLAG_COUNT_PADDING)
    return LUTRA_FAIL(invalid_parameter,
                      "flags has LUTRA_FLAG_COUNT_PADDING, which is for averages");
  if (!(flags & LUTRA_FLAG_ARITHMETIC_TFLITE) || !is_quantized(datatype))
    return lutra_status_success;
  if (bits_of(datatype) == 8 && !(flags & LUTRA_FLAG_COUNT_PADDING)) return lutra_status_success;
  return LUTRA_FAIL(unsupported_parameter,
                    "flags asks for TFLite arithmetic, which pooling does not have with %s",
                    bits_of(datatype) == 8 ? "LUTRA_FLAG_COUNT_PADDING" : "qint16");
}

static void choose_max(struct pooling* op, const struct lutra_reduce_types* types) {
  const lutra_features features = op->base.target.features;
  struct lutra_windows* windows = &op->windows;
  lutra_choose_extreme(features, types, false, &windows->method);
  struct lutra_kernel_key key = {.operation = lutra_pooling_max_band, .a = op->datatype};
  const struct lutra_kernel* kernel = find_pooling_kernel(features, key);
  if (kernel != NULL) {
    // The merger keeps the generic kernel, which is safe since the two never share partial state.
    windows->method.reducer.band = (lutra_reduce_band_fn*)kernel->function;
    windows->method.kernel_name = kernel->name;
  }
  windows->empty_output =
      is_quantized(op->datatype)
          ? (uint32_t)types->output_quantization.quant_min
          : windows->method.reducer.params.infinity | 1U << (bits_of(op->datatype) - 1);
  if (windows->across.taps != lutra_slide_width || windows->across.dilation != 1 ||
      windows->down.taps != lutra_slide_width || windows->across.stride > UINT8_MAX)
    return;
  key.operation = lutra_pooling_slide;
  key.variant = (uint8_t)windows->across.stride;
  kernel = find_pooling_kernel(features, key);
  if (kernel != NULL) windows->slide = (lutra_slide_fn*)kernel->function;
}

static void choose_average(struct pooling* op, struct lutra_reduce_types types, uint32_t flags) {
  const bool is_tflite = (flags & LUTRA_FLAG_ARITHMETIC_TFLITE) != 0;
  op->windows.empty_output = (uint32_t)lutra_empty_sum(&types, false);
  // TFLite averages the codes themselves, so its ties go away from code 0.
  if (is_tflite) types.input_quantization.zero_point = types.output_quantization.zero_point = 0;
  lutra_choose_sum(op->base.target.features, &types, false, &op->windows.method);
  op->windows.method.rescale.ties_away = is_tflite;
}

// Not inlined, so that its arithmetic stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status choose_method(
    struct pooling* op, const struct lutra_quantization_params* quantization, uint32_t flags) {
  struct lutra_reduce_types types = {.input = op->datatype, .output = op->datatype};
  if (is_quantized(op->datatype)) {
    LUTRA_RETURN_IF_ERROR(lutra_check_quantization("quantization", op->datatype, quantization,
                                                   &types.input_quantization));
    types.output_quantization = types.input_quantization;
  }
  if (op->windows.is_max) {
    // The greatest code is the result, whatever the scale.
    types.input_quantization.scale = types.output_quantization.scale = 1;
    choose_max(op, &types);
  } else {
    choose_average(op, types, flags);
  }
  op->base.kernel_name = op->windows.method.kernel_name;
  return lutra_status_success;
}

static enum lutra_status init(struct pooling* op, enum lutra_pooling type,
                              enum lutra_datatype datatype,
                              const struct lutra_quantization_params* quantization,
                              const struct lutra_window* window, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("type", type, LUTRA_NAMES(names)));
  LUTRA_RETURN_IF_ERROR(
      check_datatype("datatype", datatype, lutra_floats | lutra_byte_codes | DATATYPE(qint16)));
  LUTRA_RETURN_IF_ERROR(read_window(window, &op->windows));
  LUTRA_RETURN_IF_ERROR(check_flags(type, datatype, flags));
  op->datatype = datatype;
  op->rounds_up = (flags & LUTRA_FLAG_CEIL_MODE) != 0;
  op->windows.is_max = type == lutra_pooling_max;
  op->windows.counts_padding = (flags & LUTRA_FLAG_COUNT_PADDING) != 0;
  op->windows.slide = NULL;
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = choose_method(op, quantization, flags);
  leave_default_float_env(saved);
  return status;
}

static enum lutra_status run_windows(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct pooling* op = (const struct pooling*)base;
  char* const* addresses = base->addresses;
  lutra_run_windows(&op->windows, addresses[workspace_tensor], addresses[input_tensor],
                    addresses[output_tensor], threadpool);
  return lutra_status_success;
}

static enum lutra_status run_global(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct pooling* op = (const struct pooling*)base;
  char* const* addresses = base->addresses;
  lutra_run_reduction(&op->global_method, &op->global, addresses[workspace_tensor],
                      addresses[input_tensor], addresses[output_tensor], threadpool);
  return lutra_status_success;
}

static enum lutra_status place_windows(const struct pooling* op, const char* name, size_t extent,
                                       struct lutra_window_axis* axis) {
  if (extent == 0 || extent > SIZE_MAX / 2)
    return LUTRA_FAIL(invalid_parameter, "%s is %zu; it must be from 1 to %zu", name, extent,
                      (size_t)SIZE_MAX / 2);
  const size_t padded = axis->before + extent + axis->after;
  const size_t room = padded + (op->rounds_up ? axis->stride - 1 : 0);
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

static bool is_whole_image(const struct lutra_window_axis* axis) {
  return axis->outputs == 1 && axis->taps == axis->extent && axis->dilation == 1 &&
         axis->before == 0;
}

static enum lutra_status plan_global(struct pooling* op, const struct lutra_shape* input,
                                     size_t* workspace_size, pthreadpool_t threadpool) {
  struct lutra_method method = op->windows.method;
  struct lutra_reduction plan;
  if (!op->windows.is_max) {
    const size_t length = count_elements(input, 1, 3);
    const struct lutra_float_env saved = enter_default_float_env();
    lutra_scale_sum(length, length, &method);
    leave_default_float_env(saved);
  }
  LUTRA_RETURN_IF_ERROR(lutra_plan_reduction(&method, input, 1 << 1 | 1 << 2, threadpool, &plan));
  op->global_method = method;
  op->global = plan;
  *workspace_size = plan.workspace_size;
  return lutra_status_success;
}

static enum lutra_status reshape(struct pooling* op, size_t batch_size, size_t height, size_t width,
                                 size_t channels, pthreadpool_t threadpool) {
  struct lutra_windows windows = op->windows;
  windows.batch_size = batch_size;
  windows.channels = channels;
  windows.workspace_size = 0;
  LUTRA_RETURN_IF_ERROR(place_windows(op, "height", height, &windows.down));
  LUTRA_RETURN_IF_ERROR(place_windows(op, "width", width, &windows.across));
  const struct lutra_shape input = {4, {batch_size, height, width, channels}};
  const struct lutra_shape output = {
      4, {batch_size, windows.down.outputs, windows.across.outputs, channels}};
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, size_of(op->datatype), &input));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, size_of(op->datatype), &output));
  const bool is_empty = is_empty_tensor(&next, output_tensor);
  const bool is_global =
      !is_empty && is_whole_image(&windows.down) && is_whole_image(&windows.across);
  if (is_global) {
    LUTRA_RETURN_IF_ERROR(plan_global(op, &input, &windows.workspace_size, threadpool));
  } else if (!is_empty) {
    LUTRA_RETURN_IF_ERROR(lutra_plan_windows(&windows, threadpool));
  }
  next.workspace_size = windows.workspace_size;
  op->windows = windows;
  lutra_commit_reshape(&next, &output, is_global ? run_global : run_windows);
  return lutra_status_success;
}

enum lutra_status lutra_create_pooling2d_nhwc(enum lutra_pooling type, enum lutra_datatype datatype,
                                              const struct lutra_quantization_params* quantization,
                                              const struct lutra_window* window, uint32_t flags,
                                              lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  const enum lutra_status status =
      init((struct pooling*)op, type, datatype, quantization, window, flags);
  return lutra_publish_operator(op, status, op_out);
}

enum lutra_status lutra_reshape_pooling2d_nhwc(lutra_operator_t op, size_t batch_size,
                                               size_t height, size_t width, size_t channels,
                                               size_t* workspace_size, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  const enum lutra_status status =
      reshape((struct pooling*)op, batch_size, height, width, channels, threadpool);
  return report_workspace(op, status, workspace_size);
}

enum lutra_status lutra_setup_pooling2d_nhwc(lutra_operator_t op, void* workspace,
                                             const void* input, void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){input, output, workspace});
}

enum lutra_status lutra_run_pooling2d_nhwc(enum lutra_pooling type, enum lutra_datatype datatype,
                                           const struct lutra_quantization_params* quantization,
                                           const struct lutra_window* window, uint32_t flags,
                                           size_t batch_size, size_t height, size_t width,
                                           size_t channels, const void* input, void* output,
                                           pthreadpool_t threadpool) {
  struct pooling op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, type, datatype, quantization, window, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, batch_size, height, width, channels, threadpool));
  return lutra_run_once(&op.base, (const void*[]){input, output, NULL}, threadpool);
}
