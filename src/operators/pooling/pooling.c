// The public calls of pooling.
#include <math.h>

#include "microkernels/pooling/registry.h"
#include "src/core/operator.h"
#include "src/engine/map.h"
#include "src/engine/reduction/sums_and_extremes.h"
#include "src/operators/pooling/windows.h"
#include "src/operators/unary/unary_step.h"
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
  // As create was given them. Those of `windows` may be swapped.
  struct lutra_window_axis down, across;
  // Its kernel is NULL if there is none.
  struct lutra_step clamp;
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
  if (op->across.taps != lutra_slide_width || op->across.dilation != 1 ||
      op->down.taps != lutra_slide_width || op->across.stride > UINT8_MAX)
    return;
  key.operation = lutra_pooling_slide;
  key.variant = (uint8_t)op->across.stride;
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
  LUTRA_RETURN_IF_ERROR(lutra_read_pooling_window(window, &op->down, &op->across));
  LUTRA_RETURN_IF_ERROR(check_flags(type, datatype, flags));
  op->datatype = datatype;
  op->rounds_up = (flags & LUTRA_FLAG_CEIL_MODE) != 0;
  op->windows.is_max = type == lutra_pooling_max;
  op->windows.counts_padding = (flags & LUTRA_FLAG_COUNT_PADDING) != 0;
  op->windows.target = op->base.target;
  op->windows.slide = NULL;
  op->clamp.kernel = NULL;
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = choose_method(op, quantization, flags);
  leave_default_float_env(saved);
  return status;
}

// Not inlined, so that its comparisons stay within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status choose_clamp(
    struct pooling* op, const struct lutra_quantization_params* quantization,
    const union lutra_unary_params* bounds) {
  const float min = bounds->clamp.min, max = bounds->clamp.max;
  if (!(min <= max)) {
    return LUTRA_FAIL(invalid_parameter,
                      "output_min is %g and output_max is %g; they must be numbers with min <= max",
                      min, max);
  }
  if (min == -INFINITY && max == INFINITY) return lutra_status_success;
  const struct lutra_unary clamp = {
      lutra_unary_clamp, op->datatype, op->datatype, bounds, quantization, quantization, 0};
  return lutra_make_unary_step(&op->clamp, &op->base.target, &clamp, SIZE_MAX);
}

static enum lutra_status run_windows(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct pooling* op = (const struct pooling*)base;
  char* const* addresses = base->addresses;
  lutra_run_windows(&op->windows, op->clamp.kernel != NULL ? &op->clamp : NULL,
                    addresses[workspace_tensor], addresses[input_tensor], addresses[output_tensor],
                    threadpool);
  return lutra_status_success;
}

static enum lutra_status run_global(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct pooling* op = (const struct pooling*)base;
  char* const* addresses = base->addresses;
  lutra_run_reduction(&op->global_method, &op->global, addresses[workspace_tensor],
                      addresses[input_tensor], addresses[output_tensor], threadpool);
  if (op->clamp.kernel == NULL) return lutra_status_success;
  struct lutra_single_step clamp = {.step = op->clamp};
  lutra_run_dense_step(&clamp, &base->target, count_elements(&base->output_shape, 0, 4),
                       addresses[output_tensor], addresses[output_tensor], threadpool);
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

static enum lutra_status measure_images(struct lutra_reshape* next, size_t index,
                                        size_t element_size, const struct lutra_shape* shape,
                                        size_t stride) {
  LUTRA_RETURN_IF_ERROR(measure_dense(next, index, element_size, shape));
  const size_t pixels = is_empty_tensor(next, index) ? 0 : count_elements(shape, 0, 3);
  return measure_rows(next, index, element_size, pixels, shape->extents[3], stride);
}

// Vectors run along a row, so a window that only goes down narrow images would leave them empty.
// Each image is then taken as one row, whose pixels are its rows.
static void try_turning(struct lutra_windows* windows, bool is_dense) {
  enum { widest_row = 256 };
  const struct lutra_window_axis across = windows->across;
  if (across.taps != 1 || across.outputs != across.extent) return;
  if (across.extent != 1 && !(is_dense && across.extent * windows->input_pitch <= widest_row))
    return;
  windows->channels *= across.extent;
  windows->input_pitch *= across.extent;
  windows->output_pitch *= across.extent;
  windows->across = windows->down;
  windows->down = (struct lutra_window_axis){
      .taps = 1, .stride = 1, .dilation = 1, .span = 1, .extent = 1, .outputs = 1};
}

static enum lutra_status reshape(struct pooling* op, size_t batch_size, size_t height, size_t width,
                                 size_t channels, size_t input_stride, size_t output_stride,
                                 pthreadpool_t threadpool) {
  const size_t size = size_of(op->datatype);
  struct lutra_windows windows = op->windows;
  windows.down = op->down;
  windows.across = op->across;
  windows.batch_size = batch_size;
  windows.channels = channels;
  windows.input_pitch = input_stride * size;
  windows.output_pitch = output_stride * size;
  windows.workspace_size = 0;
  LUTRA_RETURN_IF_ERROR(
      lutra_place_pooling_windows("height", height, op->rounds_up, &windows.down));
  LUTRA_RETURN_IF_ERROR(
      lutra_place_pooling_windows("width", width, op->rounds_up, &windows.across));
  const struct lutra_shape input = {4, {batch_size, height, width, channels}};
  const struct lutra_shape output = {
      4, {batch_size, windows.down.outputs, windows.across.outputs, channels}};
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_images(&next, input_tensor, size, &input, input_stride));
  LUTRA_RETURN_IF_ERROR(measure_images(&next, output_tensor, size, &output, output_stride));
  const bool is_empty = is_empty_tensor(&next, output_tensor);
  const bool is_dense = input_stride == channels && output_stride == channels;
  const bool is_global =
      !is_empty && is_dense && is_whole_image(&windows.down) && is_whole_image(&windows.across);
  if (is_global) {
    LUTRA_RETURN_IF_ERROR(plan_global(op, &input, &windows.workspace_size, threadpool));
  } else if (!is_empty) {
    try_turning(&windows, is_dense);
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

enum lutra_status lutra_create_clamped_pooling2d_nhwc(
    enum lutra_pooling type, enum lutra_datatype datatype,
    const struct lutra_quantization_params* quantization, const struct lutra_window* window,
    float output_min, float output_max, uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  enum lutra_status status = init((struct pooling*)op, type, datatype, quantization, window, flags);
  if (status == lutra_status_success) {
    const union lutra_unary_params bounds = {.clamp = {output_min, output_max}};
    const struct lutra_float_env saved = enter_default_float_env();
    status = choose_clamp((struct pooling*)op, quantization, &bounds);
    leave_default_float_env(saved);
  }
  return lutra_publish_operator(op, status, op_out);
}

enum lutra_status lutra_reshape_pooling2d_nhwc(lutra_operator_t op, size_t batch_size,
                                               size_t height, size_t width, size_t channels,
                                               size_t* workspace_size, pthreadpool_t threadpool) {
  return lutra_reshape_strided_pooling2d_nhwc(op, batch_size, height, width, channels, channels,
                                              channels, workspace_size, threadpool);
}

enum lutra_status lutra_reshape_strided_pooling2d_nhwc(lutra_operator_t op, size_t batch_size,
                                                       size_t height, size_t width, size_t channels,
                                                       size_t input_stride, size_t output_stride,
                                                       size_t* workspace_size,
                                                       pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  const enum lutra_status status = reshape((struct pooling*)op, batch_size, height, width, channels,
                                           input_stride, output_stride, threadpool);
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
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, batch_size, height, width, channels, channels, channels, threadpool));
  return lutra_run_once(&op.base, (const void*[]){input, output, NULL}, threadpool);
}
